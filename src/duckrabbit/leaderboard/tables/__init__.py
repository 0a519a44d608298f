"""Boards as tables: one file for each format."""
