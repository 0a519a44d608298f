"""Means, intervals and ranks. All are seeded, so a table is a pure function of its results."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Groups = NDArray[np.intp]

RESAMPLES = 2000
FLIPS = 20000
ALPHA = 0.05
_CELLS = 4_000_000
"""Random draws are made in blocks of this many, so that memory does not grow with a suite."""


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float
    n: int


def weights(values: Floats, groups: Groups) -> Floats:
    """Each image's weight in a mean in which groups count equally and NaN does not count."""
    known = ~np.isnan(values)
    sizes = np.bincount(groups, known)
    return np.asarray(known / np.maximum(sizes[groups], 1) / max(int((sizes > 0).sum()), 1))


def mean(values: Floats, groups: Groups | None = None) -> float:
    """The mean of the groups' means."""
    groups = np.zeros(len(values), np.intp) if groups is None else groups
    known = ~np.isnan(values)
    means = [values[known & (groups == group)].mean() for group in np.unique(groups[known])]
    return float(np.mean(means)) if means else np.nan


def estimate(values: Floats, groups: Groups | None = None) -> Estimate:
    """The mean and its 95% percentile interval, resampling images within each group."""
    groups = np.zeros(len(values), np.intp) if groups is None else groups
    known = ~np.isnan(values)
    parts = [values[known & (groups == group)] for group in np.unique(groups[known])]
    if not parts or min(map(len, parts)) < 2:
        # A lone image resamples to itself, which would pass for certainty.
        return Estimate(mean(values, groups), np.nan, np.nan, int(known.sum()))
    means = np.mean([_resampled(part, seed) for seed, part in enumerate(parts)], axis=0)
    low, high = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    return Estimate(mean(values, groups), float(low), float(high), int(known.sum()))


def p_value(differences: Floats, groups: Groups) -> float:
    """Of a two-sided paired sign-flip test that the mean difference is 0."""
    terms = np.nan_to_num(differences) * weights(differences, groups)
    threshold = abs(terms.sum()) * (1 - 1e-9)
    extreme = sum(
        np.count_nonzero(np.abs(_signs(len(terms), start, count) @ terms) >= threshold)
        for start, count in _blocks(FLIPS, len(terms))
    )
    return float((extreme + 1) / (FLIPS + 1))


def ranks(scores: Sequence[Floats], groups: Groups) -> list[int]:
    """1 + the number of methods significantly better, with Holm's correction over all pairs."""
    pairs = list(combinations(range(len(scores)), 2))
    tested = sorted((p_value(scores[a] - scores[b], groups), a, b) for a, b in pairs)
    places = [1] * len(scores)
    for done, (p, a, b) in enumerate(tested):
        if p > ALPHA / (len(pairs) - done):
            break
        places[b if mean(scores[a] - scores[b], groups) > 0 else a] += 1
    return places


def _resampled(values: Floats, seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    return np.concatenate(
        [
            values[rng.integers(len(values), size=(count, len(values)))].mean(axis=1)
            for _, count in _blocks(RESAMPLES, len(values))
        ]
    )


@lru_cache(maxsize=2)
def _signs(size: int, start: int, count: int) -> Floats:
    bits = np.random.default_rng([size, start]).integers(2, size=(count, size), dtype=np.int8)
    return (2 * bits - 1).astype(float)


def _blocks(total: int, width: int) -> list[tuple[int, int]]:
    step = max(1, _CELLS // width)
    return [(start, min(step, total - start)) for start in range(0, total, step)]
