"""The checks that annotations of every format pass, so that a misread one is never scored."""

import math
from collections.abc import Sequence

import numpy as np

from duckrabbit.benchmark.suites.images import Frame
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.metrics.maps import Bools
from duckrabbit.support.errors import UserError

_OVERHANG = 0.01
"""How far a box or an eye may pass the image's edge, as a share of its longer side."""
_NEAR = 0.05
"""How far an eye may lie outside its box, likewise."""
_MOST_ASTRAY, _SPECKS = 0.1, 0.001
"""What may lie outside a mask's box: this share of the mask, or this share of the image."""
_MOST_BROKEN = 0.1


def checked_animal(animal: Animal, frame: Frame) -> Animal:
    """The animal with a unit gaze. Raises `UserError` if it cannot lie in this image."""
    x1, y1, x2, y2 = animal.box
    side = max(frame.width, frame.height)
    whole, overhang = (0, 0, frame.width, frame.height), max(1, _OVERHANG * side)
    image = f"the {frame.width} x {frame.height} image"
    if any(frame.turn):
        image += " (as displayed, after its EXIF rotation)"
    box = f"The {animal.label}'s box {_shown(animal.box)}"
    if any(animal.box) and _within_one(animal.box):
        raise UserError(f"{box} looks normalised. Give pixels of {image}.")
    if not (x1 < x2 and y1 < y2):
        raise UserError(f"{box} has no area. It needs x1 < x2 and y1 < y2: two corners, no size.")
    if not (_near((x1, y1), whole, overhang) and _near((x2, y2), whole, overhang)):
        raise UserError(f"{box} reaches outside {image}.")
    if animal.eye is None:
        if animal.gaze is not None:
            raise UserError(f"The {animal.label} has a gaze but no eye for it to start from.")
        return animal
    eye = f"The {animal.label}'s eye {_shown(animal.eye)}"
    if _within_one(animal.eye):
        raise UserError(f"{eye} looks normalised or unknown. Give pixels, or leave it out.")
    if not _near(animal.eye, whole, overhang):
        raise UserError(f"{eye} lies outside {image}.")
    if not _near(animal.eye, animal.box, _NEAR * side):
        raise UserError(f"{eye} lies far from its box {_shown(animal.box)}.")
    return animal if animal.gaze is None else animal._replace(gaze=_unit(*animal.gaze))


def check_mask(animal: Animal, mask: Bools) -> None:
    """A mask that leaves its box is inverted, turned or another animal's."""
    area = np.count_nonzero(mask)
    if not area:
        raise UserError(f"The {animal.label}'s mask is empty. Mark its pixels, or leave it out.")
    slack = max(1, _OVERHANG * max(mask.shape))
    x1, y1, x2, y2 = np.add(animal.box, (-slack, -slack, slack, slack)).clip(0).round().astype(int)
    astray = area - np.count_nonzero(mask[y1:y2, x1:x2])
    if astray > max(_MOST_ASTRAY * area, _SPECKS * mask.size):
        raise UserError(
            f"{astray / area:.0%} of the {animal.label}'s mask lies outside its box "
            f"{_shown(animal.box)}. Is the mask inverted, turned, or another animal's?"
        )


def check_pair(labels: Sequence[str]) -> None:
    if len(labels) != 2:
        animals = f"{len(labels)} animal{'s' * (len(labels) != 1)}"
        raise UserError(f"The image has {animals} ({', '.join(labels)}), and needs exactly two.")
    if labels[0] == labels[1]:
        raise UserError(f"Both animals have the class {labels[0]!r}, and need different ones.")


def too_broken(broken: int, sound: int) -> bool:
    """A few broken records are the data's fault. Many mean that the format was misread."""
    return broken > _MOST_BROKEN * (broken + sound)


def refusal(subject: object, faults: Sequence[str], most: int | None = None) -> UserError:
    """One error that lists every fault, so that one round of editing mends them all."""
    heading = f"{subject} has {len(faults)} problem{'s' * (len(faults) != 1)}:"
    shown = faults[:most]
    rest = [f"And {len(faults) - len(shown)} more."] if len(shown) < len(faults) else []
    return UserError("\n  ".join([heading, *shown, *rest]))


def _unit(dx: float, dy: float) -> tuple[float, float]:
    length = math.hypot(dx, dy)
    # Dividing a unit vector again would change its last digit, and an export would not read back.
    return (dx, dy) if length == 0 or math.isclose(length, 1) else (dx / length, dy / length)


def _near(point: tuple[float, float], box: Sequence[float], slack: float) -> bool:
    (x, y), (x1, y1, x2, y2) = point, box
    return x1 - slack <= x <= x2 + slack and y1 - slack <= y <= y2 + slack


def _within_one(numbers: Sequence[float]) -> bool:
    # A detector's normalised boxes often pass the edge by a little.
    return all(abs(number) <= 1.1 for number in numbers)


def _shown(numbers: Sequence[float]) -> str:
    return f"({', '.join(f'{number:g}' for number in numbers)})"
