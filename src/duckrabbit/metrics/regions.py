"""From annotations to the two disjoint regions that a pair of maps is scored on."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from duckrabbit.metrics import definitions
from duckrabbit.metrics.maps import Bools, Floats, as_floats


class Rules(NamedTuple):
    """The sizes that make regions. What must not change with the metrics passes its own."""

    side: float = definitions.SIDE
    eye_radius: float = definitions.EYE_RADIUS
    gaze_length: float = definitions.GAZE_LENGTH
    nested_inside: float = definitions.NESTED_INSIDE
    nested_area: float = definitions.NESTED_AREA
    smallest: float = definitions.SMALLEST_REGION


RULES = Rules()


@dataclass(frozen=True)
class Regions:
    """Two regions of one image that do not overlap."""

    pixels: Bools
    """(2, H, W)"""
    rules: Rules = RULES

    @classmethod
    def disjoint(cls, shapes: Bools, rules: Rules = RULES) -> "Regions":
        """Both shapes lose their overlap."""
        return cls(shapes & ~shapes[::-1], rules)

    @cached_property
    def areas(self) -> tuple[int, int]:
        return int(np.count_nonzero(self.pixels[0])), int(np.count_nonzero(self.pixels[1]))

    @cached_property
    def places(self) -> list[np.typing.NDArray[np.intp]]:
        """Each region's pixels, as positions in a flattened map."""
        return [np.flatnonzero(region) for region in self.pixels]

    @property
    def k(self) -> int:
        return min(self.areas)

    @property
    def scorable(self) -> bool:
        return bool(self.k >= self.rules.smallest * self.pixels[0].size)

    def hold_rival(self, points: Any) -> bool:
        """Does either animal's point (2, 2) lie in the other's region? NaN lies nowhere."""
        height, width = self.pixels.shape[1:]
        return any(
            0 <= x < width and 0 <= y < height and bool(rival[int(y), int(x)])
            for (x, y), rival in zip(as_floats(points), self.pixels[::-1], strict=True)
        )


def box_regions(boxes: Any, shape: tuple[int, ...], rules: Rules = RULES) -> Regions:
    """Boxes (2, 4) as x1 y1 x2 y2. A nested box keeps the overlap; otherwise both lose it."""
    xs, ys = _centres(shape)
    shapes = np.zeros((2, *shape[-2:]), bool)
    for pixels, (x1, y1, x2, y2) in zip(shapes, as_floats(boxes), strict=True):
        pixels[(y1 <= ys) & (ys < y2)] = (x1 <= xs) & (xs < x2)
    areas = [np.count_nonzero(pixels) for pixels in shapes]
    overlap = np.count_nonzero(shapes[0] & shapes[1])
    pixels = Regions.disjoint(shapes).pixels
    for inner in (0, 1):
        inside = overlap >= rules.nested_inside * areas[inner]
        if inside and areas[inner] <= rules.nested_area * areas[1 - inner]:
            pixels[inner] = shapes[inner]
    return Regions(pixels, rules)


def eye_regions(eyes: Any, shape: tuple[int, ...], rules: Rules = RULES) -> Regions:
    """Eyes (2, 2) as x y; NaN where unknown."""
    return gaze_regions(eyes, np.zeros((2, 2)), shape, rules)


def gaze_regions(eyes: Any, gazes: Any, shape: tuple[int, ...], rules: Rules = RULES) -> Regions:
    """Eyes (2, 2) and unit gaze vectors (2, 2); (0, 0) is straight ahead, NaN unknown."""
    xs, ys = _centres(shape)
    unit = math.sqrt(shape[-2] * shape[-1]) / rules.side
    radius, length = rules.eye_radius * unit, rules.gaze_length * unit
    shapes = np.zeros((2, *shape[-2:]), bool)
    for pixels, (x, y), (dx, dy) in zip(shapes, as_floats(eyes), as_floats(gazes), strict=True):
        columns, rows = _near(xs, x, length * dx, radius), _near(ys, y, length * dy, radius)
        across, down = xs[None, columns] - x, ys[rows, None] - y
        if dx != 0 or dy != 0:
            along = np.clip(across * dx + down * dy, 0, length)
            across, down = across - along * dx, down - along * dy
        pixels[rows, columns] = across**2 + down**2 <= radius**2
    return Regions.disjoint(shapes, rules)


def _near(centres: Floats, start: float, reach: float, radius: float) -> slice:
    """The only pixels of an axis that a strip can cover. NaN sorts last, and so gives none."""
    middle, half = start + reach / 2, abs(reach) / 2 + radius + 1
    return slice(*np.searchsorted(centres, [middle - half, middle + half]))


def _centres(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    return as_floats(np.arange(shape[-1]) + 0.5), as_floats(np.arange(shape[-2]) + 0.5)
