"""Means, intervals and ranks. All are seeded, so a table is a pure function of its results."""

from collections.abc import Iterator, Sequence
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


def p_values(differences: Sequence[Floats], groups: Groups, flips: int = FLIPS) -> Floats:
    """For each, of a two-sided paired sign-flip test that the mean difference is 0."""
    terms = np.array([np.nan_to_num(each) * weights(each, groups) for each in differences]).T
    terms = terms[~np.isnan(differences).all(axis=0)]
    thresholds = np.abs(terms.sum(axis=0)) * (1 - 1e-9)
    extreme = np.zeros(len(differences))
    for start, count in _blocks(flips, len(terms)):
        signs = _signs(len(terms), start, count)
        for first, width in _blocks(len(differences), count):
            part = slice(first, first + width)
            extreme[part] += (np.abs(signs @ terms[:, part]) >= thresholds[part]).sum(axis=0)
    return (extreme + 1) / (flips + 1)


def ranks(scores: Sequence[Floats], groups: Groups) -> list[int]:
    """1 + the number of methods significantly better, with Holm's correction over all pairs."""
    pairs = list(combinations(range(len(scores)), 2))
    places = [1] * len(scores)
    if not pairs:
        return places
    differences = [scores[a] - scores[b] for a, b in pairs]
    # The least p is 1 / flips. On a large board, FLIPS would leave it above Holm's first bar.
    tested = p_values(differences, groups, max(FLIPS, round(2 * len(pairs) / ALPHA)))
    for done, pair in enumerate(np.argsort(tested, kind="stable")):
        if tested[pair] > ALPHA / (len(pairs) - done):
            break
        places[pairs[pair][int(mean(differences[pair], groups) > 0)]] += 1
    return places


def _resampled(values: Floats, seed: int) -> Floats:
    if RESAMPLES * len(values) <= _CELLS:
        return _counts(len(values), seed) @ values / len(values)
    return np.concatenate([values[draws].mean(axis=1) for draws in _draws(len(values), seed)])


def _draws(size: int, seed: int) -> Iterator[Groups]:
    rng = np.random.default_rng(seed)
    return (rng.integers(size, size=(count, size)) for _, count in _blocks(RESAMPLES, size))


@lru_cache(maxsize=8)
def _counts(size: int, seed: int) -> Floats:
    """How often each resample draws each image. A board's thousands of intervals share these."""
    (draws,) = _draws(size, seed)
    cells = (draws + size * np.arange(RESAMPLES)[:, None]).ravel()
    return np.bincount(cells, minlength=cells.size).reshape(draws.shape).astype(float)


@lru_cache(maxsize=2)
def _signs(size: int, start: int, count: int) -> Floats:
    bits = np.random.default_rng([size, start]).integers(2, size=(count, size), dtype=np.int8)
    return (2 * bits - 1).astype(float)


def _blocks(total: int, width: int) -> list[tuple[int, int]]:
    step = max(1, _CELLS // max(width, 1))
    return [(start, min(step, total - start)) for start in range(0, total, step)]
