"""The suite of real photographs."""

from functools import partial
from pathlib import Path

import numpy as np

from duckrabbit.benchmark.suites.figure import Figure
from duckrabbit.benchmark.suites.generated import GeneratedSuite
from duckrabbit.benchmark.suites.photos.stamps import read_figures
from duckrabbit.records.suite_names import TEST_SIZE, Split

VERSION = 1
"""Any change to the images needs a new version, and a refitted reference head."""


def load(
    seed: int = 0, size: int = TEST_SIZE, stamps: Path | None = None, split: Split = "test"
) -> GeneratedSuite:
    figures = read_figures(stamps)
    return GeneratedSuite(
        "photos", VERSION, sorted(figures), partial(_pick, figures), seed, size, split
    )


def _pick(figures: dict[str, list[Figure]], label: str, rng: np.random.Generator) -> Figure:
    return figures[label][rng.integers(len(figures[label]))]
