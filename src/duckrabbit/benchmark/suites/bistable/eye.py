"""The eye that both readings share. Only its pupil moves."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from duckrabbit.benchmark.suites.drawn.raster import DARK, INK, WHITE
from duckrabbit.benchmark.suites.figure import Point

RADIUS = 15
"""Of the disc, in pixels, that holds all of the eye's paint."""

_OVERSAMPLE = 4
_PUPIL_SHIFT = 4.8


def disc(centre: Point, side: int) -> NDArray[np.bool_]:
    ys, xs = np.indices((side, side)) + 0.5
    return np.asarray(np.hypot(xs - centre[0], ys - centre[1]) <= RADIUS)


def painted(image: Image.Image, centre: Point, gaze: Point, palette: bytes) -> Image.Image:
    """A copy of the image with the eye on it."""
    left, top = (int(value) - RADIUS for value in centre)
    ys, xs = (np.indices([(2 * RADIUS + 1) * _OVERSAMPLE] * 2) + 0.5) / _OVERSAMPLE
    way = 1 if gaze[0] > 0 else -1
    # In the lids' own frame, which is the same for both gazes.
    points = (xs + left - centre[0] + 1j * (ys + top - centre[1])) / (way * complex(*gaze))

    def lens(width: float, height: float, rise: float = 0) -> NDArray[np.bool_]:
        taper = np.maximum(1 - (points.real / width) ** 2, 0) ** 0.7
        return np.asarray(np.abs(points.imag + rise * taper) < height * taper)

    opening, pupil = lens(10, 7), points - way * _PUPIL_SHIFT
    tones = np.zeros(points.shape, np.uint8)
    tones[lens(13.5, 10.6, 0.4)] = WHITE
    tones[lens(12.6, 8.9, 0.7)] = INK
    tones[opening] = WHITE
    tones[opening & (np.abs(pupil) < 5.6)] = DARK
    tones[opening & (np.abs(pupil) < 3.8)] = INK
    tones[np.abs(pupil - (way * 0.4 - 2.1j)) < 1.3] = WHITE

    colours = np.frombuffer(palette, np.uint8).reshape(-1, 3)[tones]
    paint = np.dstack([colours, (tones > 0) * np.uint8(255)])
    patch = Image.fromarray(paint).reduce(_OVERSAMPLE)
    image = image.copy()
    image.paste(patch, (left, top), patch)
    return image
