"""Annotations as they lie once their image is resized, whole, to a square."""

import numpy as np

from duckrabbit.benchmark.suites.suite import Sample
from duckrabbit.metrics.maps import Bools, Floats

_UNKNOWN = (np.nan, np.nan)


def scaled(sample: Sample, side: int) -> tuple[Floats, Floats, Floats]:
    """Boxes (2, 4), eyes (2, 2) and unit gazes (2, 2); NaN where unknown."""
    size = np.array(sample.image.size)
    boxes = np.array([animal.box for animal in sample.animals]) * side / np.tile(size, 2)
    eyes = np.array([animal.eye or _UNKNOWN for animal in sample.animals]) * side / size
    gazes = np.array([animal.gaze or _UNKNOWN for animal in sample.animals]) / size
    lengths = np.hypot(*gazes.T)[:, None]
    return boxes, eyes, gazes / np.where(lengths == 0, 1, lengths)


def scaled_masks(sample: Sample, side: int) -> Bools | None:
    """(2, side, side): each pixel takes the value under its centre."""
    if sample.masks is None:
        return None
    size = np.array(sample.image.size)
    columns, rows = ((np.arange(side) + 0.5) * size[:, None] / side).astype(int)
    masks: Bools = sample.masks.take(rows, axis=1).take(columns, axis=2)
    return masks
