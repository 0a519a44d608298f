"""What one model is trained and tested on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from duckrabbit.benchmark.inputs import Resized

AS_TRAINED, UNMARKED = "as trained", "unmarked"


@dataclass(frozen=True)
class Case:
    """An image in which one of the two animals is the label."""

    image: Resized
    animal: int
    coordinates: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    """That animal's eye, from -1 to 1 across the image, and its gaze; zeros where withheld."""

    @property
    def label(self) -> str:
        return self.image.labels[self.animal]


@dataclass(frozen=True)
class Task:
    classes: tuple[str, ...]
    training: Sequence[Case]
    tests: Mapping[str, Sequence[Case]]
    """The same images `AS_TRAINED` and, where that is another thing, `UNMARKED`."""
    joined: bool
    """Does the model take coordinates as well as pixels?"""
