"""Draws a figure, lays it on paper, and gives it an eye that looks either way."""

import importlib
import math
import pkgutil
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from duckrabbit.benchmark.suites.bistable import eye, figures
from duckrabbit.benchmark.suites.drawn import curves, raster
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.figure import Figure, Point

SIDE = 224
FIGURES: tuple[str, ...] = tuple(
    sorted(
        (module.name for module in pkgutil.iter_modules(figures.__path__)),
        key=lambda name: (name != "duck_rabbit", name),
    )
)

_SIZE = (156, 180)
"""The square root of the area of a figure's box."""
_MARGIN = 3
_TILT = 10
_FADE = 22


@dataclass(frozen=True)
class Drawing:
    """A figure on paper, which has no eye yet."""

    readings: tuple[str, str]
    eyeless: Image.Image
    solid: NDArray[np.bool_]
    """(H, W): the pixels that are more figure than paper."""
    box: tuple[int, int, int, int]
    eye: Point
    gazes: tuple[Point, Point]
    """Where each reading faces."""
    palette: bytes

    def looking(self, reading: int) -> Image.Image:
        """With an eye that looks the way that this reading, 0 or 1, faces."""
        return eye.painted(self.eyeless, self.eye, self.gazes[reading], self.palette)


def readings(figure: str) -> tuple[str, str]:
    left, right = figure.split("_")
    return left, right


def draw(name: str, rng: np.random.Generator) -> Drawing:
    """Colour, facing, tilt, size and place come from `rng` before the figure is consulted."""
    palette = raster.random_palette(rng)
    paper = tuple(int(value) for value in rng.uniform(232, 248) + rng.uniform(-5, 5, 3))
    mirrored, tilt = rng.random() < 0.5, rng.uniform(-_TILT, _TILT)
    size, shift = rng.uniform(*_SIZE), rng.uniform(-1, 1, 2)

    figure = _cut_out(name, Pen(rng), palette)
    figure = (figure.mirrored() if mirrored else figure).rotated(tilt)
    width, height = figure.image.size
    longest = SIDE - 2 * _MARGIN
    figure = figure.scaled(min(size / math.sqrt(width * height), longest / max(width, height)))
    room = (SIDE - np.array(figure.image.size)) / 2
    left, top = room + shift * (room.min() - _MARGIN)
    figure = figure.placed(left, top, SIDE)

    image = Image.alpha_composite(Image.new("RGBA", (SIDE, SIDE), paper), figure.image)
    x, y = figure.gaze
    gazes = (x, y), (-x, -y)
    return Drawing(
        readings(name), image.convert("RGB"), figure.solid, figure.box, figure.eye, gazes, palette
    )


def _cut_out(name: str, pen: Pen, palette: bytes) -> Figure:
    module = importlib.import_module(f"{figures.__name__}.{name}")
    module.draw(pen)
    image, to_pixels = raster.render(pen.marks, palette)
    if module.NECK:
        image = _vignetted(image, pen.rng)
    centre = to_pixels(pen.place(curves.controls(module.EYE))[0])
    figure = Figure(name, image, (float(centre.real), float(centre.imag)), (-1.0, 0.0))
    # Without a border, turning it leaves steps where the outline touches the edge.
    return figure.cropped((-2, -2, image.width + 2, image.height + 2))


def _vignetted(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """The neck runs out into the paper, as in an engraving: first its wash, and then its ink."""
    pixels = np.array(image)
    columns = np.arange(image.width)
    # The last rows fray into strands, which are longest in the middle of the neck.
    roots = np.cumsum(rng.uniform(2, 4.5, image.width // 2))
    fray = np.interp(columns, roots, np.arange(len(roots)) % 2 * rng.uniform(6, 16, len(roots)))
    neck = np.flatnonzero(pixels[-_FADE // 2, :, 3])
    sag = 8 * ((columns - neck.mean()) / (np.ptp(neck) / 2)) ** 2
    height = np.arange(image.height)[::-1, None] - np.minimum(sag, 12)
    ink = 1 - pixels[..., :3].mean(axis=2) / 255
    wash, strokes = np.clip((height - 6) / _FADE, 0, 1), np.clip((height - fray) / 2, 0, 1)
    pixels[..., 3] = pixels[..., 3] * strokes * np.maximum(wash, np.clip(2.5 * ink - 1, 0, 1))
    return Image.fromarray(pixels)
