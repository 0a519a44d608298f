"""One cut-out animal: the composer's raw material."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Point = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    """An RGBA animal. Coordinates are pixels, y points down, and pixel (0, 0) spans 0 to 1."""

    label: str
    image: Image.Image
    eye: Point
    """The animal's right eye where both show (on the viewer's left), else the one that shows."""
    gaze: Point
    """A unit vector, or (0, 0) for straight at the viewer."""
    other_eye: Point | None = None
    """The left eye where both show. A mirror image makes it the right eye."""

    def mirrored(self) -> "Figure":
        width = self.image.width
        moved = self._moved(ImageOps.mirror(self.image), lambda x, y: (width - x, y))
        if moved.other_eye is None:
            return moved
        return replace(moved, eye=moved.other_eye, other_eye=moved.eye)

    def rotated(self, degrees: float) -> "Figure":
        """Turned anticlockwise."""
        image = self.image.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))

        def turn(x: float, y: float) -> Point:
            x, y = x - self.image.width / 2, y - self.image.height / 2
            return cos * x + sin * y + image.width / 2, cos * y - sin * x + image.height / 2

        return self._moved(image, turn).trimmed()

    def scaled(self, factor: float, widen: float = 1) -> "Figure":
        width = max(1, round(self.image.width * factor * widen))
        height = max(1, round(self.image.height * factor / widen))
        across, down = width / self.image.width, height / self.image.height
        image = self.image.resize((width, height), Image.Resampling.LANCZOS)
        return self._moved(image, lambda x, y: (x * across, y * down))

    def cropped(self, box: tuple[int, int, int, int]) -> "Figure":
        return self._moved(self.image.crop(box), lambda x, y: (x - box[0], y - box[1]))

    def trimmed(self) -> "Figure":
        return self.cropped(self.box)

    def placed(self, left: float, top: float, side: int) -> "Figure":
        """On a clear square canvas, with its corner at the whole pixel nearest (left, top)."""
        x, y = round(left), round(top)
        return self.cropped((-x, -y, side - x, side - y))

    @property
    def solid(self) -> NDArray[np.bool_]:
        """(H, W): the pixels that are more animal than background."""
        return np.asarray(self.image.getchannel("A")) > 127

    @property
    def box(self) -> tuple[int, int, int, int]:
        solid = self.solid
        xs, ys = np.flatnonzero(solid.any(axis=0)), np.flatnonzero(solid.any(axis=1))
        return int(xs[0]), int(ys[0]), int(xs[-1]) + 1, int(ys[-1]) + 1

    @property
    def eyes(self) -> list[Point]:
        return [self.eye] if self.other_eye is None else [self.eye, self.other_eye]

    def _moved(self, image: Image.Image, move: Callable[[float, float], Point]) -> "Figure":
        eye = move(*self.eye)
        ahead = move(self.eye[0] + self.gaze[0], self.eye[1] + self.gaze[1])
        length = math.dist(eye, ahead) or 1
        gaze = (ahead[0] - eye[0]) / length, (ahead[1] - eye[1]) / length
        other_eye = None if self.other_eye is None else move(*self.other_eye)
        return Figure(self.label, image, eye, gaze, other_eye)
