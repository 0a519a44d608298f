"""From the objects that a COCO file gives for one image, to its two animals and their masks."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from duckrabbit.benchmark.suites.files import table
from duckrabbit.benchmark.suites.files.coco_outlines import Outline, outline_of
from duckrabbit.benchmark.suites.files.coco_schema import Annotation, Category, Id
from duckrabbit.benchmark.suites.files.validation import check_mask, checked_animal
from duckrabbit.benchmark.suites.images import Frame
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.support.errors import UserError

_EYE = re.compile(r"(l|r|left|right)?eye(l|r|left|right)?")
_NOSE = re.compile(r"nose(tip)?")
_LABELLED, _VISIBLE = 1, 2


class _Object(NamedTuple):
    animal: Animal
    outline: Outline | None


def pair_of(
    groups: Sequence[Sequence[Annotation]],
    kinds: Mapping[Id, Category],
    placed: Frame,
    own: Frame,
    masks: bool,
) -> tuple[tuple[Animal, Animal], tuple[Outline, Outline] | None]:
    """The two largest of the groups, which hold one class each.

    `placed` takes the annotations to the displayed image, and `own` is the image's own frame.
    """
    # A rectangle is a true outline only beside others, as a television's is.
    with _about_masks():
        masks = masks and not all(one.is_only_box() for group in groups for one in group)
    classes = [
        [_object(one, kinds[one.category_id], placed, masks) for one in group] for group in groups
    ]
    first, second = (_union(objects) for objects in _two_largest(classes, placed))
    animals = checked_animal(first.animal, own), checked_animal(second.animal, own)
    if first.outline is None or second.outline is None:
        return animals, None
    outlines = first.outline.around(second.outline), second.outline.around(first.outline)
    with _about_masks():
        for animal, outline in zip(animals, outlines, strict=True):
            check_mask(animal, outline.pixels())
    return animals, outlines


@contextmanager
def _about_masks() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{error} The option masks=false uses the boxes alone.") from None


def _two_largest(classes: list[list[_Object]], frame: Frame) -> list[list[_Object]]:
    """In the file's order. All are measured alike, since a box is larger than its mask."""
    if len(classes) == 2:
        return classes
    shapes = [[one.outline for one in objects if one.outline] for objects in classes]
    if list(map(len, shapes)) != list(map(len, classes)):
        shapes = [[Outline.of_box(one.animal.box, frame) for one in objects] for objects in classes]
    order = sorted(range(len(classes)), key=lambda index: -Outline.union(shapes[index]).area)
    return [classes[index] for index in sorted(order[:2])]


def _union(objects: Sequence[_Object]) -> _Object:
    """Several objects have no one eye, and have a mask only if each has one."""
    if len(objects) == 1:
        return objects[0]
    x1, y1, x2, y2 = zip(*(one.animal.box for one in objects), strict=True)
    outlines = [one.outline for one in objects if one.outline]
    return _Object(
        Animal(objects[0].animal.label, (min(x1), min(y1), max(x2), max(y2))),
        Outline.union(outlines) if len(outlines) == len(objects) else None,
    )


def _object(annotation: Annotation, category: Category, frame: Frame, masks: bool) -> _Object:
    label = table.text(category.name)
    if annotation.bbox is None or len(annotation.bbox) != 4:
        raise UserError(f"The {label} needs a bbox of four numbers: x, y, width, height.")
    x, y, width, height = annotation.bbox
    if width <= 0 or height <= 0:
        raise UserError(f"The {label}'s bbox {list(annotation.bbox)} has no area.")
    with _about_masks():
        # The bbox of an outline is already the upright box around it.
        turned = annotation.rotation and annotation.is_only_box()
        outline = outline_of(annotation, frame) if masks and not turned else None
    (x1, y1), (x2, y2) = frame.displayed(x, y), frame.displayed(x + width, y + height)
    box = min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
    if turned:
        box = _around_turned(box, annotation.rotation, frame)
    # A hidden eye cannot be evidence, but a hidden nose still shows where the head points.
    eye = _keypoint(annotation, category, _EYE, _VISIBLE, frame)
    nose = _keypoint(annotation, category, _NOSE, _LABELLED, frame)
    gaze = (nose[0] - eye[0], nose[1] - eye[1]) if eye and nose and eye != nose else None
    return _Object(Animal(label, box, eye, gaze), outline)


def _around_turned(
    box: Sequence[float], degrees: float, frame: Frame
) -> tuple[float, float, float, float]:
    """The upright box around one that is turned about its centre, cut off at the image's edge."""
    x1, y1, x2, y2 = box
    x, y, across, down = (x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) / 2, (y2 - y1) / 2
    # Rounded, so that a quarter turn is exact.
    cos, sin = (abs(round(part(math.radians(degrees)), 12)) for part in (math.cos, math.sin))
    across, down = across * cos + down * sin, across * sin + down * cos
    right, bottom = min(x + across, float(frame.width)), min(y + down, float(frame.height))
    return max(x - across, 0.0), max(y - down, 0.0), right, bottom


def _keypoint(
    annotation: Annotation, category: Category, kind: re.Pattern[str], least: int, frame: Frame
) -> tuple[float, float] | None:
    """The first keypoint of this kind whose visibility flag is at least `least`."""
    names, values = category.keypoints, annotation.keypoints
    if not names or not values:
        return None
    if len(values) != 3 * len(names):
        raise UserError(
            f"The {category.name} has {len(values)} keypoint numbers, and needs x, y and "
            f"visibility for each of its category's {len(names)} keypoints."
        )
    for name, x, y, flag in zip(names, values[::3], values[1::3], values[2::3], strict=True):
        if flag >= least and kind.fullmatch(re.sub("[^a-z]", "", name.lower())):
            return frame.displayed(x, y)
    return None
