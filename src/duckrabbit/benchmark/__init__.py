"""Suites, models, the batch runner and result records."""
