"""Figures that are two animals at once, in twins that differ only in where the eye looks."""
