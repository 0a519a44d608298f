"""Pictures of suites and of explanations."""
