"""Suites whose images and annotations are files."""
