"""The user's own images, described by `annotations.csv`: one row an animal."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from duckrabbit.benchmark.suites.files import table
from duckrabbit.benchmark.suites.files.masks import MaskFile
from duckrabbit.benchmark.suites.files.suite import FileSuite, ImageFile, Record, ids_for
from duckrabbit.benchmark.suites.files.table import Row
from duckrabbit.benchmark.suites.files.validation import check_pair, checked_animal, refusal
from duckrabbit.benchmark.suites.images import Frame
from duckrabbit.benchmark.suites.sources import folder_option, read_text
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.support.errors import UserError, suggestion

ANNOTATIONS, CLASSES = "annotations.csv", "classes.txt"
BOX, EYE, GAZE = ("x1", "y1", "x2", "y2"), ("eye_x", "eye_y"), ("gaze_x", "gaze_y")
REQUIRED = ("image", "label", *BOX)
OPTIONAL = (*EYE, *GAZE, "split", "level", "image_id", "mask")
_SIZE = ("image_width", "image_height")
_ALIASES = {
    **dict(zip(REQUIRED, ("filename", "class", "xmin", "ymin", "xmax", "ymax"), strict=True)),
    **dict(zip(_SIZE, ("width", "height"), strict=True)),
    "mask": "mask_path",
}
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def has_usual_name(path: Path) -> bool:
    """Roboflow puts an underscore first."""
    return path.name.lower().removeprefix("_") == ANNOTATIONS


def load(path: Path, images: Path | None = None) -> FileSuite:
    """`images` is the folder that the image column starts from; by default, the file's own."""
    root = folder_option(images, path) if images else path.parent
    reader = _Reader(path, root)
    splits: dict[str, list[Record]] = defaultdict(list)
    for name, rows in reader.images.items():
        if found := reader.record(name, rows):
            splits[found[0]].append(found[1])
    if reader.faults:
        faults = sorted(reader.faults)
        raise refusal(path, [f"{path.name}, line {line}: {fault}" for line, fault in faults])
    test = splits["test"] or splits["val"]
    if not test:
        raise UserError(f"{path} has no test images. Add rows, or give some the split 'test'.")
    unused = splits["val"] if splits["test"] else []
    skipped = [f"{record.id}: In the validation split, beside a test split." for record in unused]
    name = path.parent.name if has_usual_name(path) else path.stem
    return FileSuite(name, reader.classes, test, splits["train"], skipped)


class _Reader:
    """Turns rows into records, and collects every fault on the way."""

    def __init__(self, path: Path, root: Path) -> None:
        found = table.read_table(path, REQUIRED, (*OPTIONAL, *_SIZE), aliases=_ALIASES)
        self.faults: list[tuple[int, str]] = []
        self.images: dict[str, list[Row]] = defaultdict(list)
        for row in found.rows:
            if row.cells["image"]:
                self.images[_path(row.cells["image"])].append(row)
            else:
                self.faults.append((row.line, "The image cell is empty. Fill it in every row."))
        self.classes = _classes(path.with_name(CLASSES), found.rows)
        self._root, self._home = root, path.parent
        self._ids = ids_for(list(self.images))
        self._marks = found.decimal_marks((*BOX, *EYE, *GAZE))
        self._has_splits = any(row.cells["split"] for row in found.rows)

    def record(self, name: str, rows: Sequence[Row]) -> tuple[str, Record] | None:
        """The image's split and record, or None where it has a fault."""
        before, image, animals, masks = len(self.faults), None, [], list[MaskFile]()
        with self._noting(rows[0]):
            image = ImageFile.checked(self._root / name)
        for row in rows:
            with self._noting(row):
                animal = self._animal(row)
                if image:
                    self._check_size(row, animal, image.frame)
                    animals.append(checked_animal(animal, image.frame))
                    if not table.is_empty(row.cells["mask"]):
                        masks.append(self._mask(row, animal, image.frame, masks))
        with self._noting(rows[-1], f"{name}: "):
            check_pair([table.text(row.cells["label"]) for row in rows])
        if any(row.fault for row in rows):
            return None
        with self._noting(rows[-1], f"{name}: "):
            split = _agreed("split", [self._split(row) for row in rows])
            level, id_ = (
                _agreed(column, [table.text(row.cells[column]) for row in rows])
                for column in ("level", "image_id")
            )
        if image is None or len(self.faults) > before:
            return None
        pair, both = (animals[0], animals[1]), (masks[0], masks[1]) if len(masks) == 2 else None
        return split, Record(id_ or self._ids[name], image, pair, level or None, both)

    def _animal(self, row: Row) -> Animal:
        if row.fault:
            raise UserError(row.fault)
        label = table.text(row.cells["label"])
        if not label:
            raise UserError("The label is empty.")
        if label not in self.classes:
            twin = [name for name in self.classes if table.likeness(name) == table.likeness(label)]
            raise UserError(
                f"The label {label!r} is also written {twin[0]!r}. Use one spelling."
                if twin
                else f"The label {label!r} is not in {CLASSES}. {suggestion(label, self.classes)}"
            )
        box = _numbers(row, BOX, self._marks)
        if box is None:
            raise UserError(f"The box is empty. Fill in {', '.join(BOX)}.")
        return Animal(label, box, _numbers(row, EYE, self._marks), _numbers(row, GAZE, None))

    def _check_size(self, row: Row, animal: Animal, frame: Frame) -> None:
        """Boxes that were drawn on a larger, smaller or unturned copy would lie elsewhere."""
        width, height = (table.number(row, column, self._marks) for column in _SIZE)
        if not width or not height or (width, height) == frame[:2]:
            return
        x1, y1, x2, y2 = animal.box
        # Some tables give the box's own width and height.
        if abs(x2 - x1 - width) > 1 or abs(y2 - y1 - height) > 1:
            raise UserError(
                f"The image is {frame.width} x {frame.height} as displayed, but was annotated at "
                f"{width:g} x {height:g}. Use the image that was annotated."
            )

    def _mask(self, row: Row, animal: Animal, frame: Frame, others: list[MaskFile]) -> MaskFile:
        """From the file's own folder first, as the images' folder may hold the same names."""
        places = [folder / _path(row.cells["mask"]) for folder in (self._home, self._root)]
        mask = MaskFile.checked(next(filter(Path.is_file, places), places[0]))
        if any(other.source == mask.source for other in others):
            raise UserError(f"Both animals have the mask {mask.source}. Give each its own file.")
        mask.check(animal, frame)
        return mask

    def _split(self, row: Row) -> str:
        cell = row.cells["split"]
        if self._has_splits and cell.casefold() not in _SPLITS:
            raise UserError(f"The split is {cell!r}. Write train or test.")
        return _SPLITS.get(cell.casefold(), "test")

    @contextmanager
    def _noting(self, row: Row, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.faults.append((row.line, f"{prefix}{error}"))


def _path(cell: str) -> str:
    return posixpath.normpath(cell.replace("\\", "/"))


def _classes(listing: Path, rows: Sequence[Row]) -> list[str]:
    """Those listed beside the file, else the labels in alphabetical order."""
    if not listing.is_file():
        labels = Counter(table.text(row.cells["label"]) for row in rows)
        commonest = {table.likeness(label): label for label, _ in reversed(labels.most_common())}
        return sorted(commonest.values())
    classes = [name for name in map(table.text, read_text(listing, 10).splitlines()) if name]
    if twice := [name for name, count in Counter(classes).items() if count > 1]:
        raise UserError(f"{listing} lists {', '.join(twice)} more than once. List each class once.")
    return classes


def _numbers(row: Row, columns: Sequence[str], marks: set[str] | None) -> Any:
    """A tuple with one number a column, or None where all are empty."""
    values = tuple(table.number(row, column, marks) for column in columns)
    empty = [column for column, value in zip(columns, values, strict=True) if value is None]
    if 0 < len(empty) < len(columns):
        raise UserError(f"There is no {' or '.join(empty)}. {', '.join(columns)} go together.")
    return None if empty else values


def _agreed(column: str, values: Sequence[str]) -> str:
    if len(distinct := sorted(set(values))) > 1:
        raise UserError(f"Its rows differ in {column}: {distinct}. An image can have only one.")
    return values[0]
