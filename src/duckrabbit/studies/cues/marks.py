"""The red marks. Their lengths are the benchmark's, for a 224-pixel side, and scale with it."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from duckrabbit import metrics
from duckrabbit.benchmark.inputs import Resized
from duckrabbit.metrics.definitions import EYE_RADIUS, GAZE_LENGTH
from duckrabbit.metrics.maps import Floats, length_unit

Pixels = NDArray[np.uint8]
Mark = Callable[[Resized, int, np.random.Generator], Pixels]
"""From an image and its labelled animal, 0 or 1, to the marked pixels."""

RED = (255, 0, 0)
_STROKE = 5
_HEAD = 16
_FINER = 4
"""Pillow does not smooth edges, so marks are drawn this much larger and then reduced."""


def eye(image: Resized, animal: int, rng: np.random.Generator) -> Pixels:
    return _circled(image.pixels, image.eyes[animal])


def anywhere(image: Resized, animal: int, rng: np.random.Generator) -> Pixels:
    """The eye's circle, at a place that says nothing about the label."""
    margin = EYE_RADIUS * _unit(image.pixels)
    return _circled(image.pixels, rng.uniform(margin, len(image.pixels) - margin, 2))


def body(image: Resized, animal: int, rng: np.random.Generator) -> Pixels:
    """The eye's circle, on the animal but clear of both eyes, or as far from them as it gets."""
    shapes = image.masks
    if shapes is None:
        shapes = metrics.box_regions(image.boxes, image.pixels.shape[:2]).pixels
    places = np.argwhere(shapes[animal])[:, ::-1] + 0.5
    if not len(places):  # The rival's box covers all of its box.
        places = rng.uniform(image.boxes[animal, :2], image.boxes[animal, 2:], (256, 2))
    distances = np.nanmin(np.linalg.norm(places[:, None] - image.eyes, axis=2), axis=1)
    clear = min(2 * EYE_RADIUS * _unit(image.pixels), distances.max())
    return _circled(image.pixels, rng.choice(places[distances >= clear]))


def arrow(image: Resized, animal: int, rng: np.random.Generator) -> Pixels:
    return _arrowed(image.pixels, image.eyes[animal], image.gazes[animal])


def wrong_arrow(image: Resized, animal: int, rng: np.random.Generator) -> Pixels:
    """From the eye, at least a right angle off the gaze.

    The turn is random, since a fixed one would hold all that the true direction does.
    """
    dx, dy = image.gazes[animal]
    turn = rng.uniform(0.5, 1.5) if dx or dy else rng.uniform(0, 2)
    angle = math.atan2(dy, dx) + turn * math.pi
    return _arrowed(image.pixels, image.eyes[animal], np.array([math.cos(angle), math.sin(angle)]))


def _circled(pixels: Pixels, centre: Floats) -> Pixels:
    stencil = _Stencil(pixels, centre)
    stencil.disc(EYE_RADIUS)
    stencil.disc(EYE_RADIUS - _STROKE, ink=0)
    return stencil.applied()


def _arrowed(pixels: Pixels, start: Floats, direction: Floats) -> Pixels:
    stencil = _Stencil(pixels, start)
    if not direction.any():
        stencil.disc(_HEAD / 2)  # An arrow that points at the viewer.
        return stencil.applied()
    neck = GAZE_LENGTH - _HEAD
    half = [(0, _STROKE / 2), (neck, _STROKE / 2), (neck, _HEAD / 2), (GAZE_LENGTH, 0)]
    outline = np.array([*half, *((along, -across) for along, across in reversed(half))])
    stencil.polygon(outline @ np.array([direction, [-direction[1], direction[0]]]))
    return stencil.applied()


class _Stencil:
    """Where an image turns red. Shapes are given around `origin`, at the 224-pixel scale."""

    def __init__(self, pixels: Pixels, origin: Floats) -> None:
        self._pixels = pixels
        self._origin, self._scale = origin * _FINER - 0.5, _unit(pixels) * _FINER
        self._mask = Image.new("L", (len(pixels) * _FINER,) * 2)
        self._pen = ImageDraw.Draw(self._mask)

    def disc(self, radius: float, ink: int = 255) -> None:
        self._pen.circle(self._origin.tolist(), radius * self._scale, ink)

    def polygon(self, points: Floats) -> None:
        self._pen.polygon((self._origin + points * self._scale).ravel().tolist(), 255)

    def applied(self) -> Pixels:
        image = Image.fromarray(self._pixels).copy()
        image.paste(RED, mask=self._mask.reduce(_FINER))
        return np.asarray(image)


def _unit(pixels: Pixels) -> float:
    return length_unit(pixels.shape[:2])
