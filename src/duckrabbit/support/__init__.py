"""Small modules that every part may use. They know nothing of suites, models or scores."""
