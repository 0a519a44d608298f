"""Ink drawings of single animals, made from splines and a random generator."""

from duckrabbit.benchmark.suites.drawn.catalogue import SPECIES, draw

__all__ = ["SPECIES", "draw"]
