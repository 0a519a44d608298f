"""What every suite provides."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_HOSTED = ("nested", "blended")


class Animal(NamedTuple):
    """One annotated animal, in its image's pixels; y points down."""

    label: str
    box: tuple[float, float, float, float]
    """x1, y1, x2, y2. A pixel is inside when its centre is."""
    eye: tuple[float, float] | None = None
    gaze: tuple[float, float] | None = None
    """A unit vector, (0, 0) for straight at the viewer, or None where unknown."""


@dataclass(frozen=True)
class Sample:
    """An RGB image that holds two animals of different classes."""

    id: str
    image: Image.Image
    animals: tuple[Animal, Animal]
    level: str | None = None
    masks: NDArray[np.bool_] | None = None
    """(2, H, W): the visible pixels of each animal, where the suite knows them."""


class Samples(Sequence[Sample]):
    """Samples that are made when asked for, so that memory does not grow with their number."""

    def __init__(self, size: int, make: Callable[[int], Sample]) -> None:
        self._size = size
        self._make = make

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> "Samples": ...
    def __getitem__(self, index: int | slice) -> "Sample | Samples":
        if isinstance(index, slice):
            return self.take(range(self._size)[index])
        return self._make(range(self._size)[index])

    def take(self, indices: Sequence[int]) -> "Samples":
        """The samples at these positions."""
        return Samples(len(indices), partial(self._at, indices))

    def _at(self, indices: Sequence[int], position: int) -> Sample:
        return self[indices[position]]


class Suite(Samples):
    """A sequence of test samples."""

    name: str
    classes: tuple[str, ...]
    """Class names, in logit order."""
    fingerprint: str
    """Changes whenever a test image, a training image or an annotation does."""
    training_fingerprint: str | None = None
    """Where set, suites with the same value have the same training split, and share fits."""
    ids: Sequence[str]
    levels: Sequence[str | None]
    """Each test sample's id and level, known without loading its image."""
    digests: Sequence[str] | None = None
    """Where two test samples may be one picture: a hash of each."""
    files: Sequence[Path] = ()
    """The user's files that it is read from, which no output may replace."""
    code: Path | None = None
    """The folder of the code that makes its images, where code does. Such images are cached."""
    unit: int = 1
    """This many neighbouring images, such as twins, are kept together."""
    both_present: bool = True
    """False where only the first animal is an image's label, and the second its other reading."""
    reference_model: str = "clip"
    skipped: Sequence[str] = ()
    """Broken records that were left out, each named with its reason."""
    unranked: str | None = None
    """Why results on this suite must not be ranked, if there is a reason."""

    @abstractmethod
    def training(self, size: int | None = None) -> Samples | None:
        """Up to `size` training samples, or None where the suite has no training split."""

    def roles(self, level: str | None) -> tuple[str, str]:
        """What the first and the second animal are, at this level."""
        if not self.both_present:
            return "chosen", "other"
        return ("host", "hidden") if self.code and level in _HOSTED else ("first", "second")

    def __repr__(self) -> str:
        return f"<Suite {self.name}: {len(self)} test images, {len(self.classes)} classes>"
