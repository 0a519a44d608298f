"""The default suite: animals drawn in ink by code."""

from duckrabbit.benchmark.suites.drawn import SPECIES, draw
from duckrabbit.benchmark.suites.generated import GeneratedSuite
from duckrabbit.records.suite_names import TEST_SIZE, Split

VERSION = 1
"""Any change to the images needs a new version, and a refitted reference head."""


def load(seed: int = 0, size: int = TEST_SIZE, split: Split = "test") -> GeneratedSuite:
    return GeneratedSuite("drawn", VERSION, SPECIES, draw, seed, size, split)
