"""COCO's polygons and run lengths, checked and handed to pycocotools.

pycocotools trusts its input: run lengths with a wrong sum give arbitrary pixels, or never end.
"""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools import mask as rle

from duckrabbit.benchmark.suites.files.coco_schema import Annotation, RunLengths
from duckrabbit.benchmark.suites.images import Frame, Turn
from duckrabbit.metrics.definitions import NESTED_AREA, NESTED_INSIDE
from duckrabbit.metrics.maps import Bools
from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError

_COMPRESSED = re.compile("([P-o]{0,6}[0-O])+")

_Runs = dict[str, Any]


@dataclass(frozen=True)
class Outline:
    """A mask as compressed run lengths, with the turn that takes it to the displayed image."""

    runs: _Runs
    turn: Turn

    @classmethod
    def union(cls, outlines: Sequence["Outline"]) -> "Outline":
        return cls(rle.merge([outline.runs for outline in outlines]), outlines[0].turn)

    @classmethod
    def of_box(cls, box: Sequence[float], frame: Frame) -> "Outline":
        """From the corners of a box in the displayed image."""
        x1, y1, x2, y2 = np.clip(box, 0, (frame.width, frame.height) * 2)
        corners = [x1, y1, x2, y1, x2, y2, x1, y2]
        return cls(rle.frPyObjects([corners], frame.height, frame.width)[0], Turn())

    def around(self, other: "Outline") -> "Outline":
        """Without the other, if that is nested in it.

        Polygons have no holes, so a table's covers the pizza on it, which would lose every pixel.
        """
        overlap = rle.area(rle.merge([self.runs, other.runs], intersect=True))
        if overlap < NESTED_INSIDE * other.area or other.area > NESTED_AREA * self.area:
            return self
        return Outline(rle.encode(_decoded(self.runs) & ~_decoded(other.runs)), self.turn)

    @property
    def area(self) -> int:
        return int(rle.area(self.runs))

    @property
    def digest(self) -> str:
        return fingerprints.of(self.runs["counts"].decode(), self.turn)

    def pixels(self) -> Bools:
        return self.turn.apply(_decoded(self.runs).view(bool))


def outline_of(annotation: Annotation, frame: Frame) -> Outline | None:
    """None where the object has only a box."""
    drawn = annotation.drawn()
    if not drawn:
        return None
    size = (frame.width, frame.height) if frame.turn.swap else (frame.height, frame.width)
    if isinstance(drawn, RunLengths):
        return Outline(_from_runs(drawn, size), frame.turn)
    if max(max(map(abs, polygon)) for polygon in drawn) > 2 * max(size):
        raise UserError("A polygon reaches far outside the image.")
    return Outline(rle.merge(rle.frPyObjects(drawn, *size)), frame.turn)


def _from_runs(drawn: RunLengths, size: tuple[int, int]) -> _Runs:
    if drawn.size != size:
        raise UserError(
            f"A mask has the size {list(drawn.size)}, and needs the image's height and width, "
            f"{list(size)}."
        )
    runs: _Runs = {"size": list(size), "counts": drawn.counts}
    if isinstance(drawn.counts, list):
        if sum(drawn.counts) == size[0] * size[1]:
            return dict(rle.frPyObjects(runs, *size))
    elif _COMPRESSED.fullmatch(drawn.counts):
        runs["counts"] = drawn.counts.encode()
        # Too many pixels raise an error, and too few come back as another text.
        with suppress(ValueError):
            if rle.encode(_decoded(runs)) == runs:
                return runs
    raise UserError("A mask's run lengths do not add up to the image. Export it again.")


def _decoded(runs: _Runs) -> Any:
    # pycocotools 2.0.11 hands over its pixels in a way that NumPy 2 warns of.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return rle.decode(runs)
