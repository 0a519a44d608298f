"""One body with a head at each end: the front halves of two animals, back to back."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from duckrabbit.benchmark.suites.composer.scene import SIDE, Scene
from duckrabbit.benchmark.suites.figure import Figure

_SHARED = 12
"""The shared body reaches this far to each side of the seam."""
_EYE_CLEARANCE = 14
_REACH = 56
_SIZE = (104, 128)
_ASPECT = (0.66, 0.86)
_WIDEN = 1.09


@dataclass(frozen=True)
class _Half:
    """A front half that faces right. The seam is `_SHARED` from its left edge."""

    figure: Figure
    back: float
    belly: float
    """Where its body meets the seam."""


def fused(first: Figure, second: Figure, rng: np.random.Generator) -> Scene | None:
    one, other = _front_half(first, rng), _front_half(second, rng)
    if one is None or other is None:
        return None
    halves = (one, other)
    depth = np.mean([half.belly - half.back for half in halves])
    middles = [(half.back + half.belly) / 2 for half in halves]
    # Leave room for what the bending adds above and below a thinner body.
    grown = [max(0, depth - (half.belly - half.back)) / 2 for half in halves]
    up = max(m + g for m, g in zip(middles, grown, strict=True))
    down = max(
        half.figure.image.height - m + g for half, m, g in zip(halves, middles, grown, strict=True)
    )
    if up + down > SIDE - 2:
        return None
    level = rng.uniform(up + 1, SIDE - 1 - down)
    bent = [
        _bent(half, level - middle, level - depth / 2, level + depth / 2)
        for half, middle in zip(halves, middles, strict=True)
    ]
    left = int(rng.integers(2))
    bent[left] = bent[left].mirrored()

    offset = np.arange(SIDE) + 0.5 - SIDE / 2
    fade = _ease((offset + _SHARED) / (2 * _SHARED))[:, None]
    pixels = fade * _premultiplied(bent[1 - left]) + (1 - fade) * _premultiplied(bent[left])
    picture = _straight(pixels)
    # A limb that only one half has would fade to a ghost; end it cleanly instead.
    alpha = pixels[..., 3]
    alpha = np.where(np.abs(offset) < _SHARED, np.clip(4 * (alpha - 128) + 128, 0, 255), alpha)
    alpha = alpha * _attached(alpha > 127, SIDE // 2, int(level))
    picture.putalpha(Image.fromarray(np.rint(alpha).astype(np.uint8)))

    for index, figure in enumerate(bent):
        kept = offset < _SHARED if index == left else offset > -_SHARED
        image = picture.copy()
        image.putalpha(Image.fromarray(np.rint(alpha * kept).astype(np.uint8)))
        bent[index] = replace(figure, image=image)
    masks = np.stack([figure.solid & (np.abs(offset) > _SHARED) for figure in bent])
    shift = int(rng.integers(-bent[left].box[0], SIDE - bent[1 - left].box[2] + 1))
    return Scene(
        picture.crop((-shift, 0, SIDE - shift, SIDE)),
        (bent[0].placed(shift, 0, SIDE), bent[1].placed(shift, 0, SIDE)),
        np.roll(masks, shift, axis=2),
    )


def _front_half(figure: Figure, rng: np.random.Generator) -> _Half | None:
    x, y = _body_centre(figure)
    head_x, head_y = np.mean(figure.eyes, axis=0)
    if head_x - x + 0.2 * figure.image.width * figure.gaze[0] < 0:
        figure, x, head_x = figure.mirrored(), figure.image.width - x, figure.image.width - head_x
    # An upright animal leans out, or its head would sit on the seam.
    rise = math.degrees(math.atan2(y - head_y, head_x - x))
    figure = figure.rotated(float(np.clip(rng.uniform(20, 50) - rise, -60, 12)))

    x, y = _body_centre(figure)
    width, height = figure.image.size
    x -= rng.uniform(0.02, 0.12) * width
    # The seam fixes one edge of the box, so its width would show in its position. The half is
    # therefore stretched a little towards a drawn shape, as well as scaled to a drawn size.
    rows = np.flatnonzero(figure.solid[:, max(0, round(x - 0.06 * width)) :].any(axis=1))
    tall, wide, size = rows[-1] + 1 - rows[0], width - x, rng.uniform(*_SIZE)
    root = math.sqrt(rng.uniform(*_ASPECT))
    wanted = math.sqrt((size * root - _SHARED) / wide / (size / root / tall))
    widen = float(np.clip(wanted, 1 / _WIDEN, _WIDEN))
    tall, wide = tall / widen, wide * widen
    scale = (math.sqrt(_SHARED**2 + 4 * wide * size**2 / tall) - _SHARED) / (2 * wide)
    figure = figure.scaled(min(scale, (SIDE / 2 - 2) / wide), widen)
    x, y = x * figure.image.width / width, y * figure.image.height / height
    figure = figure.cropped((round(x) - _SHARED, 0, *figure.image.size))
    if min(eye_x for eye_x, _ in figure.eyes) < 2 * _SHARED + _EYE_CLEARANCE:
        return None

    if not figure.solid[int(y), _SHARED]:
        return None
    keep = _attached(figure.solid, _SHARED, int(y))
    image = figure.image.copy()
    image.putalpha(Image.fromarray(np.asarray(image.getchannel("A")) * keep))
    figure = replace(figure, image=image)
    _, top, _, bottom = figure.box
    figure = figure.cropped((0, top, image.width, bottom))

    runs, _ = ndimage.label(figure.solid[:, _SHARED])
    rows = np.flatnonzero(runs == runs[int(y) - top])
    return _Half(figure, float(rows[0]), float(rows[-1] + 1))


def _attached(solid: NDArray[np.bool_], x: int, y: int) -> NDArray[np.bool_]:
    """The piece that holds (x, y), without what a cut set adrift, such as a hind foot."""
    pieces, _ = ndimage.label(solid, np.ones((3, 3)))
    return np.asarray(ndimage.binary_dilation(pieces == pieces[y, x], iterations=2))


def _body_centre(figure: Figure) -> tuple[float, float]:
    """The middle of the figure's thickest part, discounting the head."""
    step = 4
    depth = ndimage.distance_transform_edt(np.pad(figure.solid[::step, ::step], 1))[1:-1, 1:-1]
    ys, xs = np.indices(depth.shape) * step + 0.5
    head_x, head_y = np.mean(figure.eyes, axis=0)
    away = np.hypot(xs - head_x, ys - head_y) / max(figure.image.size)
    weight = depth**4 * np.clip(away / 0.35, 0, 1) ** 4
    return float(np.average(xs, weights=weight)), float(np.average(ys, weights=weight))


def _bent(half: _Half, top: float, back: float, belly: float) -> Figure:
    """On the canvas, stretched to span `back` to `belly` at the seam. The eyes stay put."""
    figure = half.figure.placed(SIDE / 2 - _SHARED, top, SIDE)
    start = SIDE / 2 + _SHARED
    end = min(min(x for x, _ in figure.eyes) - 4, start + _REACH)
    rows, columns = np.arange(SIDE, dtype=float), np.arange(SIDE)
    strength = 1 - _ease((columns + 0.5 - SIDE / 2) / (end - SIDE / 2))
    shifts = [half.back + round(top) - back, half.belly + round(top) - belly]
    source = rows[:, None] + np.interp(rows, [back, belly], shifts)[:, None] * strength
    source = np.clip(source + 1, 0, SIDE + 1 - 1e-6)
    upper, part = source.astype(int), (source % 1)[..., None]
    pixels = np.pad(_premultiplied(figure), ((1, 1), (0, 0), (0, 0)))
    stretched = (1 - part) * pixels[upper, columns] + part * pixels[upper + 1, columns]
    return replace(figure, image=_straight(stretched))


def _ease(values: NDArray[np.float64]) -> NDArray[np.float64]:
    clipped = np.clip(values, 0, 1)
    return np.asarray(clipped**2 * (3 - 2 * clipped))


def _premultiplied(figure: Figure) -> NDArray[np.uint8]:
    return np.asarray(figure.image.convert("RGBa"))


def _straight(pixels: NDArray[np.float64]) -> Image.Image:
    data = np.rint(pixels).astype(np.uint8).tobytes()
    return Image.frombytes("RGBa", (SIDE, SIDE), data).convert("RGBA")
