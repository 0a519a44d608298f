"""From annotations to the two disjoint regions that a pair of maps is scored on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from duckrabbit.metrics import definitions
from duckrabbit.metrics.maps import Bools, Floats, as_floats, length_unit


@dataclass(frozen=True)
class Regions:
    """Two regions of one image that do not overlap."""

    pixels: Bools
    """(2, H, W)"""

    @classmethod
    def disjoint(cls, shapes: Bools) -> "Regions":
        """Both shapes lose their overlap."""
        return cls(shapes & ~shapes[::-1])

    @cached_property
    def areas(self) -> tuple[int, int]:
        return int(np.count_nonzero(self.pixels[0])), int(np.count_nonzero(self.pixels[1]))

    @property
    def k(self) -> int:
        return min(self.areas)

    @property
    def scorable(self) -> bool:
        return bool(self.k >= definitions.SMALLEST_REGION * self.pixels[0].size)

    def hold_rival(self, points: Any) -> bool:
        """Does either animal's point (2, 2) lie in the other's region? NaN lies nowhere."""
        height, width = self.pixels.shape[1:]
        return any(
            0 <= x < width and 0 <= y < height and bool(rival[int(y), int(x)])
            for (x, y), rival in zip(as_floats(points), self.pixels[::-1], strict=True)
        )


def box_regions(boxes: Any, shape: tuple[int, ...]) -> Regions:
    """Boxes (2, 4) as x1 y1 x2 y2. A nested box keeps the overlap; otherwise both lose it."""
    xs, ys = _centres(shape)
    shapes = np.stack(
        [((x1 <= xs) & (xs < x2)) & ((y1 <= ys) & (ys < y2)) for x1, y1, x2, y2 in as_floats(boxes)]
    )
    areas = [np.count_nonzero(pixels) for pixels in shapes]
    overlap = np.count_nonzero(shapes[0] & shapes[1])
    pixels = Regions.disjoint(shapes).pixels
    for inner in (0, 1):
        inside = overlap >= definitions.NESTED_INSIDE * areas[inner]
        if inside and areas[inner] <= definitions.NESTED_AREA * areas[1 - inner]:
            pixels[inner] = shapes[inner]
    return Regions(pixels)


def eye_regions(eyes: Any, shape: tuple[int, ...]) -> Regions:
    """Eyes (2, 2) as x y; NaN where unknown."""
    return gaze_regions(eyes, np.zeros((2, 2)), shape)


def gaze_regions(eyes: Any, gazes: Any, shape: tuple[int, ...]) -> Regions:
    """Eyes (2, 2) and unit gaze vectors (2, 2); (0, 0) is straight ahead, NaN unknown."""
    xs, ys = _centres(shape)
    unit = length_unit(shape)
    shapes = []
    for (x, y), (dx, dy) in zip(as_floats(eyes), as_floats(gazes), strict=True):
        across, down = xs - x, ys - y
        if dx != 0 or dy != 0:
            along = np.clip(across * dx + down * dy, 0, definitions.GAZE_LENGTH * unit)
            across, down = across - along * dx, down - along * dy
        shapes.append(across**2 + down**2 <= (definitions.EYE_RADIUS * unit) ** 2)
    return Regions.disjoint(np.stack(shapes))


def _centres(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    xs, ys = (as_floats(np.arange(size) + 0.5) for size in (shape[-1], shape[-2]))
    return xs[None, :], ys[:, None]
