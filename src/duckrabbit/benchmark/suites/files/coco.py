"""A suite of those images of a COCO file that hold two objects of different classes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from duckrabbit.benchmark.suites.files import coco_schema, table
from duckrabbit.benchmark.suites.files.coco_schema import Annotation, Category, Id, Picture
from duckrabbit.benchmark.suites.files.suite import FileSuite, ImageFile, Record, ids_for
from duckrabbit.benchmark.suites.files.validation import checked_animal, refusal, too_broken
from duckrabbit.benchmark.suites.images import Frame, Turn
from duckrabbit.benchmark.suites.sources import folder_option
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.support.errors import UserError, suggestion

_EYE = re.compile(r"(l|r|left|right)?eye(l|r|left|right)?")
_NOSE = re.compile(r"nose(tip)?")
_LABELLED, _VISIBLE = 1, 2

FrameName = Literal["displayed", "stored"]


def load(
    path: Path,
    categories: str | Sequence[str] | None = None,
    images: Path | None = None,
    frame: FrameName | None = None,
) -> FileSuite:
    """`frame` says which pixels the annotations of EXIF-rotated images refer to."""
    folders = [folder_option(images, path)] if images else _usual_folders(path)
    document = coco_schema.read_document(path)
    kinds = {category.id: category for category in document.categories}
    labels = {category.id: table.text(category.name) for category in document.categories}
    classes = _chosen(list(dict.fromkeys(labels.values())), categories)
    pairs = _pairs(document.annotations, {k: name for k, name in labels.items() if name in classes})
    pictures = {picture.id: picture for picture in document.images if picture.id in pairs}
    if not pictures:
        raise UserError(
            f"None of the {len(document.images)} images of {path} holds exactly two classes with "
            "one object each. Choose which classes count with the option categories=cat,dog."
        )
    names = {key: picture.file_name.replace("\\", "/") for key, picture in pictures.items()}
    root = max(folders, key=lambda folder: sum((folder / n).is_file() for n in names.values()))
    ids = ids_for(list(names.values()))
    records, absent, broken = [], [], []
    for key, name in names.items():
        if not (root / name).is_file():
            absent.append(f"{name}: The image is not in {root.name}.")
            continue
        try:
            image = ImageFile.checked(root / name)
            placed = _placement(pictures[key], image.frame, frame)
            first, second = (
                checked_animal(_animal(found, kinds[found.category_id], placed), image.frame)
                for found in pairs[key]
            )
            records.append(Record(ids[name], image, (first, second)))
        except UserError as error:
            broken.append(f"{name}: {error}")
    if too_broken(len(broken), len(records)):
        raise refusal(path, broken)
    if not records:
        raise UserError(
            f"None of the {len(names)} images of {path} that hold a pair, such as "
            f"{next(iter(names.values()))}, is in {root}. Name their folder with images=FOLDER."
        )
    chosen = "".join(f"-{name}" for name in classes) if categories and len(classes) < 4 else ""
    return FileSuite(path.stem + chosen, classes, records, skipped=broken + absent)


def _usual_folders(path: Path) -> list[Path]:
    """Beside the file, in `images`, or as in COCO's download: `instances_val2017` in `val2017`."""
    split = path.stem.rpartition("_")[2]
    homes = [path.parent, *([path.parent.parent] if path.parent.name == "annotations" else [])]
    places = (home / end for home in homes for end in ("", split, f"images/{split}", "images"))
    return [place for place in places if place.is_dir()]


def _chosen(classes: list[str], categories: str | Sequence[str] | None) -> list[str]:
    """In the file's order, so that `cat,dog` and `dog,cat` are one suite."""
    if categories is None:
        return classes
    names = categories.split(",") if isinstance(categories, str) else categories
    wanted = {table.text(name).casefold(): name for name in names if name.strip()}
    for unknown in sorted(wanted.keys() - {name.casefold() for name in classes}):
        raise UserError(f"There is no category {wanted[unknown]!r}. {suggestion(unknown, classes)}")
    if len(wanted) < 2:
        raise UserError("Name at least two categories, as in categories=cat,dog.")
    return [name for name in classes if name.casefold() in wanted]


def _pairs(annotations: list[Annotation], labels: Mapping[Id, str]) -> dict[Id, list[Annotation]]:
    """The images on which exactly two classes have one object each.

    A class with several objects, or with a crowd, has no one box that its map should mark.
    """
    found: dict[Id, dict[str, Annotation | None]] = defaultdict(dict)
    for annotation in annotations:
        if label := labels.get(annotation.category_id):
            objects = found[annotation.image_id]
            objects[label] = None if label in objects or annotation.iscrowd else annotation
    single = ((key, [one for one in objects.values() if one]) for key, objects in found.items())
    return {key: objects for key, objects in single if len(objects) == 2}


def _placement(picture: Picture, actual: Frame, named: FrameName | None) -> Frame:
    """The frame that takes the record's coordinates to the displayed image.

    Tools differ on whether they apply EXIF rotation. The record's size tells, after a quarter turn.
    """
    displayed = actual.width, actual.height
    sizes = {"displayed": displayed, "stored": displayed[::-1] if actual.turn.swap else displayed}
    stated = picture.width, picture.height
    fitting = [name for name, size in sizes.items() if size == stated or not all(stated)]
    if not fitting:
        raise UserError(
            f"The image is {actual.width} x {actual.height}, but was annotated at "
            f"{picture.width} x {picture.height}. Use the original image."
        )
    if named is None and any(actual.turn) and len(fitting) > 1:
        raise UserError(
            "The image has an EXIF rotation, and its size does not tell whether the boxes follow "
            "it. Say so with the option frame=displayed or frame=stored."
        )
    return actual if (named or fitting[0]) == "stored" else actual._replace(turn=Turn())


def _animal(annotation: Annotation, category: Category, frame: Frame) -> Animal:
    label = table.text(category.name)
    if annotation.bbox is None or len(annotation.bbox) != 4:
        raise UserError(f"The {label} needs a bbox of four numbers: x, y, width, height.")
    x, y, width, height = annotation.bbox
    if width <= 0 or height <= 0:
        raise UserError(f"The {label}'s bbox {list(annotation.bbox)} has no area.")
    (x1, y1), (x2, y2) = frame.displayed(x, y), frame.displayed(x + width, y + height)
    box = min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
    # A hidden eye cannot be evidence, but a hidden nose still shows where the head points.
    eye = _keypoint(annotation, category, _EYE, _VISIBLE, frame)
    nose = _keypoint(annotation, category, _NOSE, _LABELLED, frame)
    gaze = (nose[0] - eye[0], nose[1] - eye[1]) if eye and nose and eye != nose else None
    return Animal(label, box, eye, gaze)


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
