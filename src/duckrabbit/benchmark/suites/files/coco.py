"""A suite of those images of a COCO file that hold two classes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from duckrabbit.benchmark.suites.files import coco_schema, table
from duckrabbit.benchmark.suites.files.coco_objects import pair_of
from duckrabbit.benchmark.suites.files.coco_schema import Annotation, Document, Id, Picture
from duckrabbit.benchmark.suites.files.suite import FileSuite, ImageFile, Record, ids_for
from duckrabbit.benchmark.suites.files.validation import refusal, too_broken
from duckrabbit.benchmark.suites.images import Frame, Turn
from duckrabbit.benchmark.suites.sources import folder_option
from duckrabbit.support.errors import UserError, suggestion

FrameName = Literal["displayed", "stored"]
Pairing = Literal["single", "largest"]

_NO_PAIR = {
    "single": "holds exactly two classes with one object each, not marked iscrowd. Take each "
    "image's two largest classes with the option pairs=largest, or choose which classes count "
    "with categories=cat,dog.",
    "largest": "holds objects of two of the classes.",
}


def load(
    path: Path,
    categories: str | Sequence[str] | None = None,
    images: Path | None = None,
    frame: FrameName | None = None,
    pairs: Pairing = "single",
    masks: bool = True,
) -> FileSuite:
    """`frame` says which pixels the annotations of EXIF-rotated images refer to."""
    folders = [folder_option(images, path)] if images else _usual_folders(path)
    document = coco_schema.read_document(path)
    kinds = {category.id: category for category in document.categories}
    labels = _labels(document)
    classes = _chosen(list(dict.fromkeys(labels.values())), categories)
    groups = _groups(document, {k: name for k, name in labels.items() if name in classes}, pairs)
    pictures = list({one.id: one for one in document.images if one.id in groups}.values())
    if not pictures:
        raise UserError(f"None of the {len(document.images)} images of {path} {_NO_PAIR[pairs]}")
    names = [picture.name for picture in pictures]
    root, files = _located(folders, names, {picture.name for picture in document.images})
    ids = ids_for(names)
    records, absent, broken = [], [], []
    for picture, name in zip(pictures, names, strict=True):
        if name not in files:
            absent.append(f"{name}: The image is not in {root.name}.")
            continue
        try:
            image = ImageFile.checked(files[name])
            placed = _placement(picture, image.frame, frame)
            animals, outlines = pair_of(groups[picture.id], kinds, placed, image.frame, masks)
            records.append(Record(ids[name], image, animals, masks=outlines))
        except UserError as error:
            broken.append(f"{name}: {error}")
    if too_broken(len(broken), len(records)):
        raise refusal(path, broken)
    if not records:
        advice = "Check the folder's name." if images else "Name their folder with images=FOLDER."
        raise UserError(
            f"None of the {len(names)} images of {path} that hold a pair, such as "
            f"{names[0]}, is in {root}. {advice}"
        )
    chosen = classes if categories and len(classes) < 4 else []
    options = ["largest"] * (pairs == "largest") + ["boxes"] * (not masks)
    name = "-".join([path.stem, *chosen, *options])
    return FileSuite(name, classes, records, skipped=broken + absent)


def _usual_folders(path: Path) -> list[Path]:
    """Beside the file, in `images`, or as in COCO's download: `instances_val2017` in `val2017`."""
    split = path.stem.rpartition("_")[2]
    homes = [path.parent, *([path.parent.parent] if path.parent.name == "annotations" else [])]
    places = (home / end for home in homes for end in ("", split, f"images/{split}", "images"))
    return [place for place in places if place.is_dir()]


def _located(
    folders: Sequence[Path], names: Sequence[str], every: set[str]
) -> tuple[Path, dict[str, Path]]:
    """The folder that holds most of the images, and the file of each that it holds.

    Exports often keep the paths of the machine that made them. So a path's end may stand for it,
    if no other of `every` name ends alike.
    """
    spellings = [{name: name for name in names}]
    for parts in (2, 1):
        ends = {name: "/".join(name.split("/")[-parts:]) for name in every}
        uses = Counter(ends.values())
        spelling = {name: ends[name] for name in names if uses[ends[name]] == 1}
        if spelling not in spellings:
            spellings.append(spelling)
    found = (
        (folder, {name: folder / end for name, end in ends.items() if (folder / end).is_file()})
        for ends in spellings
        for folder in folders
    )
    return max(found, key=lambda place: len(place[1]))


def _labels(document: Document) -> dict[Id, str]:
    """Without the category that Roboflow adds as the others' parent, which has no objects."""
    used = {annotation.category_id for annotation in document.annotations}
    parents = {str(category.supercategory).strip() for category in document.categories}
    return {
        category.id: table.text(category.name)
        for category in document.categories
        if category.id in used
        or category.name not in parents
        or category.supercategory not in (None, "", "none")
    }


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


def _groups(
    document: Document, labels: Mapping[Id, str], pairs: Pairing
) -> dict[Id, list[list[Annotation]]]:
    """For each image that has a pair, the objects of each class that may be in it."""
    found: dict[Id, dict[str, list[Annotation]]] = defaultdict(lambda: defaultdict(list))
    for annotation in document.annotations:
        if label := labels.get(annotation.category_id):
            found[annotation.image_id][label].append(annotation)
    if pairs == "largest":
        return {key: list(classes.values()) for key, classes in found.items() if len(classes) > 1}
    # CVAT and some converters set iscrowd on every mask, to say that it is in run lengths.
    crowds = not all(annotation.iscrowd for annotation in document.annotations)
    groups = {}
    for picture in document.images:
        single = [
            [first]
            for first, *others in found[picture.id].values()
            if not others
            and not (crowds and first.iscrowd and not first.from_cvat)
            and first.category_id not in (picture.not_exhaustive_category_ids or ())
        ]
        if len(single) == 2:
            groups[picture.id] = single
    return groups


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
