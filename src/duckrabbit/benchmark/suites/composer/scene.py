"""What the levels share: the canvas, their result, and class-blind posing and sizing."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from duckrabbit.benchmark.suites.figure import Figure

SIDE = 224


@dataclass(frozen=True)
class Scene:
    picture: Image.Image
    """RGBA, without a background."""
    figures: tuple[Figure, Figure]
    """Each on a canvas of its own, where it stands in the picture."""
    masks: NDArray[np.bool_]
    tint: NDArray[np.float64] | None = None
    """An RGB offset that the background must share."""


def posed(figure: Figure, size: float, longest: float, rng: np.random.Generator) -> Figure:
    """Facing either way and tilted a little. `size` is the square root of the box's area."""
    if rng.random() < 0.5:
        figure = figure.mirrored()
    figure = figure.rotated(rng.uniform(-8, 8))
    # Twice, since whiskers and other thin parts drop out of the box as it shrinks.
    trial = figure.scaled(size / math.sqrt(math.prod(figure.image.size)))
    x1, y1, x2, y2 = trial.box
    factor = min(size / math.sqrt((x2 - x1) * (y2 - y1)), longest / max(x2 - x1, y2 - y1))
    return figure.scaled(factor * trial.image.width / figure.image.width).trimmed()


def centred(figure: Figure, x: float, y: float) -> Figure:
    """On the canvas, with its centre as near (x, y) as leaves it whole."""
    width, height = figure.image.size
    left = min(max(x - width / 2, 0), SIDE - width)
    top = min(max(y - height / 2, 0), SIDE - height)
    return figure.placed(left, top, SIDE)
