"""Turns a list of marks into a cropped, anti-aliased RGBA image."""

import colorsys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from duckrabbit.benchmark.suites.drawn.curves import Points, unit

# Marks are painted in one grey channel, in which 0 is kept for "nothing here".
INK, DARK, GREY, LIGHT, WASH, WHITE = 1, 30, 150, 196, 224, 255

_SIDE = 256
_OVERSAMPLE = 3
_ASPECT = (0.74, 1.38)
_SHADE_CELL = 10
_SHADE_DEPTH = 0.58
_SEAM = 2.6
_PAINTED = [0] + [255] * 255
_BLANK = [255] + [0] * 255


class Fill(NamedTuple):
    """Polygons of one tone."""

    polygons: Points | Sequence[Points]
    tone: int


@dataclass(frozen=True)
class Patch:
    """A shaded shape that clips the marks inside it."""

    outline: Points
    tone: int
    lit: Points
    """The polygon that is left lit, in a shape that is otherwise in shadow."""
    blends: bool
    """Whether it fades into what lies beneath, along the gap between the outline's two ends."""
    marks: "list[Fill | Patch]"


Mark = Fill | Patch


def random_palette(rng: np.random.Generator) -> bytes:
    """A ramp from near-black ink through a pale wash to its highlight."""
    hue, lightness, saturation = rng.uniform((0, 0.83, 0.08), (1, 0.95, 0.45))
    wash = np.array(colorsys.hls_to_rgb(hue, lightness, saturation)) * 255
    stops = np.array([wash * 0.07, wash, wash * 0.25 + 255 * 0.75])
    ramp = [np.interp(np.arange(256), (INK, WASH, WHITE), channel) for channel in stops.T]
    return np.stack(ramp, axis=1).astype(np.uint8).tobytes()


def render(marks: list[Mark], palette: bytes) -> tuple[Image.Image, Callable[[complex], complex]]:
    """The image, and the map from the page's units to its pixels."""
    points = np.concatenate(list(_extent(marks)))
    corner = complex(points.real.min(), points.imag.min())
    width, height = np.ptp(points.real), np.ptp(points.imag)
    # An extreme pose is squeezed a little, rather than redrawn, to keep the figure compact.
    aspect = float(np.clip(width / height, *_ASPECT))
    size = round(_SIDE * min(aspect, 1)), round(_SIDE / max(aspect, 1))
    scale = np.array(size) / (width, height)

    canvas = Image.new("L", (size[0] * _OVERSAMPLE, size[1] * _OVERSAMPLE))
    zoom = scale * _OVERSAMPLE
    _paint(canvas, marks, zoom, np.array([corner.real, corner.imag]) * zoom)
    alpha = canvas.point(_PAINTED).reduce(_OVERSAMPLE)
    # Averaging with the blank 0 darkens the rim, which is harmless because the rim is ink.
    tones = canvas.reduce(_OVERSAMPLE)
    tones.putpalette(palette)
    image = tones.convert("RGBA")
    image.putalpha(alpha)
    box = alpha.getbbox() or (0, 0, *size)

    def to_pixels(point: complex) -> complex:
        offset = point - corner
        return complex(offset.real * scale[0] - box[0], offset.imag * scale[1] - box[1])

    return image.crop(box), to_pixels


def _extent(marks: list[Mark]) -> Iterator[Points]:
    for mark in marks:
        if isinstance(mark, Patch):
            yield mark.outline
        elif isinstance(mark.polygons, np.ndarray):
            yield mark.polygons.ravel()
        else:
            yield from mark.polygons


def _pixels(points: Points, zoom: np.ndarray, origin: np.ndarray) -> np.ndarray:
    pairs = np.ascontiguousarray(points).view(np.float64).reshape(*points.shape, 2)
    return np.asarray(pairs * zoom - origin)


def _paint(canvas: Image.Image, marks: list[Mark], zoom: np.ndarray, origin: np.ndarray) -> None:
    brush = ImageDraw.Draw(canvas)
    for mark in marks:
        if isinstance(mark, Patch):
            _paint_patch(canvas, mark, zoom, origin)
        elif isinstance(mark.polygons, np.ndarray):
            batch = _pixels(mark.polygons, zoom, origin)
            for polygon in batch.reshape(len(batch), 2 * batch.shape[1]).tolist():
                brush.polygon(polygon, mark.tone)
        else:
            for points in mark.polygons:
                brush.polygon(_pixels(points, zoom, origin).ravel().tolist(), mark.tone)


def _paint_patch(canvas: Image.Image, patch: Patch, zoom: np.ndarray, origin: np.ndarray) -> None:
    outline = _pixels(patch.outline, zoom, origin)
    corner = outline.min(axis=0).astype(int)
    width, height = (outline.max(axis=0).astype(int) - corner + 2).tolist()
    left, top = corner.tolist()
    box = (left, top, left + width, top + height)
    origin = origin + corner

    # Soft shading has no detail to lose, so it is blurred on a coarse grid and enlarged.
    cells = (width // _SHADE_CELL + 1, height // _SHADE_CELL + 1)
    shade = Image.new("L", cells, max(INK, round(patch.tone * _SHADE_DEPTH)))
    _paint(shade, [Fill(patch.lit[None], patch.tone)], zoom / _SHADE_CELL, origin / _SHADE_CELL)
    shade = shade.filter(ImageFilter.GaussianBlur(1.2))
    half = shade.resize((cells[0] * 5, cells[1] * 5), Image.Resampling.BILINEAR)
    whole = (cells[0] * _SHADE_CELL, cells[1] * _SHADE_CELL)
    tile = half.resize(whole, Image.Resampling.NEAREST).crop((0, 0, width, height))
    _paint(tile, patch.marks, zoom, origin)

    mask = Image.new("L", tile.size)
    _paint(mask, [Fill(patch.outline[None], 255)], zoom, origin)
    if patch.blends:
        # The seam may only fade where there is paint beneath it, or the body would have a hole.
        seam = Image.new("L", tile.size, 255)
        _paint(seam, _seam(patch.outline), zoom, origin)
        mask = ImageChops.darker(mask, ImageChops.lighter(seam, canvas.crop(box).point(_BLANK)))
    canvas.paste(tile, box, mask)


def _seam(outline: Points) -> list[Mark]:
    ends = outline[[0, -1]]
    side = unit(ends[1:] - ends[:1]) * 1j * _SEAM
    return [
        Fill(np.concatenate([ends + side * k, ends[::-1] - side * k])[None], round(255 * k - 40))
        for k in (1.0, 0.8, 0.6, 0.4, 0.2)
    ]
