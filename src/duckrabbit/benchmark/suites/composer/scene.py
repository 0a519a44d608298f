"""What the levels share: the canvas, their result, and class-blind posing and sizing."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from duckrabbit.benchmark.suites.figure import Figure

SIDE = 224
SMALL = (78, 88)
"""The size of an animal that is hidden or apart: the square root of its box's area."""


@dataclass(frozen=True)
class Scene:
    picture: Image.Image
    """RGBA, without a background."""
    figures: tuple[Figure, Figure]
    """Each on a canvas of its own, where it stands in the picture."""
    masks: NDArray[np.bool_]
    tint: NDArray[np.float64] | None = None
    """An RGB offset that the background must share."""

    @classmethod
    def stacked(cls, below: Figure, above: Figure) -> "Scene":
        masks = np.stack([below.solid & ~above.solid, above.solid])
        return cls(Image.alpha_composite(below.image, above.image), (below, above), masks)


def posed(figure: Figure, size: float, longest: float, rng: np.random.Generator) -> Figure:
    """Facing either way, tilted a little, and sized by area, which treats all shapes alike."""
    if rng.random() < 0.5:
        figure = figure.mirrored()
    figure = figure.rotated(rng.uniform(-8, 8))
    width, height = figure.image.size
    return figure.scaled(min(size / math.sqrt(width * height), longest / max(width, height)))


def centred(figure: Figure, x: float, y: float) -> Figure:
    """On the canvas, with its centre as near (x, y) as leaves it whole."""
    width, height = figure.image.size
    left = min(max(x - width / 2, 0), SIDE - width)
    top = min(max(y - height / 2, 0), SIDE - height)
    return figure.placed(left, top, SIDE)
