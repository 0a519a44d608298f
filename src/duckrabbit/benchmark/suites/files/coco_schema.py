"""The parts of a COCO annotation file that a suite needs, read and type-checked."""

import json
import marshal
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import Field, FiniteFloat, NonNegativeInt
from pydantic.dataclasses import dataclass

from duckrabbit.benchmark.suites.files.validation import refusal
from duckrabbit.benchmark.suites.sources import read_bytes
from duckrabbit.support.errors import UserError

MAX_MEGABYTES = 2000
_SHOWN = 20

# Left to right, so that "7" and 7 are one id.
Id = Annotated[int | str, Field(union_mode="left_to_right")]


@dataclass(slots=True)
class Picture:
    id: Id
    file_name: str | None = None
    coco_url: str | None = None
    width: int | None = None
    height: int | None = None
    not_exhaustive_category_ids: tuple[Id, ...] | None = None
    """LVIS's list of the categories that have further objects, which nobody marked."""

    @property
    def name(self) -> str:
        """LVIS gives only an address, which ends in the folder and name of COCO's download."""
        name = self.file_name or "/".join((self.coco_url or "").split("/")[-2:])
        return name.strip().replace("\\", "/")


@dataclass(slots=True)
class RunLengths:
    size: tuple[int, int]
    counts: list[NonNegativeInt] | str


_POLYGONS, _RUN_LENGTHS = (
    pydantic.TypeAdapter(list[list[FiniteFloat]]),
    pydantic.TypeAdapter(RunLengths),
)
_ANGLE = pydantic.TypeAdapter[float](FiniteFloat)


@dataclass(slots=True)
class Annotation:
    image_id: Id
    category_id: Id
    bbox: tuple[FiniteFloat, ...] | None = None
    iscrowd: bool | None = False
    keypoints: tuple[float, ...] | None = None
    segmentation: bytes | None = None
    """Packed by `_packing`, and checked only if the object is used."""
    attributes: Any = None

    @property
    def from_cvat(self) -> bool:
        return isinstance(self.attributes, dict) and "occluded" in self.attributes

    @property
    def rotation(self) -> float:
        """The degrees by which CVAT shows the box turned. Users' own attributes may be words."""
        try:
            return _ANGLE.validate_python(self.attributes["rotation"])
        except (TypeError, KeyError, pydantic.ValidationError):
            return 0

    def drawn(self) -> RunLengths | list[list[float]]:
        """The outline, without polygons of under three points, which have no area."""
        value = marshal.loads(self.segmentation) if self.segmentation else []
        try:
            if isinstance(value, dict):
                return _RUN_LENGTHS.validate_python(value)
            flat = isinstance(value, list) and not any(isinstance(part, list) for part in value)
            polygons = _POLYGONS.validate_python([value] if flat else value)
        except pydantic.ValidationError:
            raise UserError(
                "A segmentation is neither polygons, as [[x, y, x, y, ...]], nor run lengths "
                "with size and counts."
            ) from None
        if any(len(polygon) % 2 for polygon in polygons):
            raise UserError("A polygon has an odd count of numbers, and needs x and y in turn.")
        return [polygon for polygon in polygons if len(polygon) >= 6]

    def is_only_box(self) -> bool:
        """Whether it lacks an outline, or has its box's corners for one, as some tools write."""
        drawn = self.drawn()
        if not drawn or isinstance(drawn, RunLengths):
            return not drawn
        polygon, *others = drawn
        if others or len(polygon) > 10 or self.bbox is None or len(self.bbox) != 4:
            return False
        x, y, width, height = self.bbox
        points = list(zip(polygon[::2], polygon[1::2], strict=True))
        corners = ((across, down) for across in (x, x + width) for down in (y, y + height))
        return all(any(math.dist(point, corner) < 1.5 for point in points) for corner in corners)


@dataclass(slots=True)
class Category:
    id: Id
    name: Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]
    keypoints: tuple[str, ...] | None = None
    supercategory: Any = None


@dataclass
class Document:
    images: list[Picture]
    annotations: list[Annotation]
    categories: list[Category]


def read_document(path: Path) -> Document:
    try:
        # The bytes get no name here, so that they are freed before the parsing starts.
        parsed = json.loads(read_bytes(path, MAX_MEGABYTES), object_hook=_packing)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON ({error}). Export it again.") from None
    parts = ("images", "annotations", "categories")
    if lacking := [part for part in parts if not isinstance(parsed, dict) or part not in parsed]:
        raise UserError(f"{path} is not a COCO annotation file: it lacks {', '.join(lacking)}.")
    try:
        document = pydantic.TypeAdapter(Document).validate_python(parsed)
    except pydantic.ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors()]
    else:
        faults = _broken_links(document)
    if faults:
        raise refusal(path, faults, _SHOWN)
    return document


def _packing(entry: dict[str, Any]) -> dict[str, Any]:
    """Outlines are most of a file, and would take gigabytes if they were kept as Python's lists."""
    if outline := entry.pop("segmentation", None):
        entry["segmentation"] = marshal.dumps(outline)
    return entry


def _reused_ids(part: str, entries: Sequence[Picture | Category]) -> list[str]:
    first: dict[Id, object] = {}
    return [
        f"{part}.{index}: Another entry has the id {entry.id!r}."
        for index, entry in enumerate(entries)
        if first.setdefault(entry.id, entry) != entry
    ]


def _broken_links(document: Document) -> list[str]:
    faults = _reused_ids("images", document.images) + _reused_ids("categories", document.categories)
    faults += [
        f"images.{index}: It needs a file_name."
        for index, picture in enumerate(document.images)
        if not picture.name
    ]
    known = {category.id for category in document.categories}
    return faults + [
        f"annotations.{index}: No category has the id {annotation.category_id!r}."
        for index, annotation in enumerate(document.annotations)
        if annotation.category_id not in known
    ]
