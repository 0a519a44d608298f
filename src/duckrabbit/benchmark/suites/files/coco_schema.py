"""The parts of a COCO annotation file that a suite needs, read and type-checked."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import Field, FiniteFloat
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
    file_name: str
    width: int | None = None
    height: int | None = None


@dataclass(slots=True)
class Annotation:
    image_id: Id
    category_id: Id
    bbox: tuple[FiniteFloat, ...] | None = None
    iscrowd: bool | None = False
    keypoints: tuple[float, ...] | None = None


@dataclass(slots=True)
class Category:
    id: Id
    name: Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]
    keypoints: tuple[str, ...] | None = None


@dataclass
class Document:
    images: list[Picture]
    annotations: list[Annotation]
    categories: list[Category]


def read_document(path: Path) -> Document:
    content = read_bytes(path, MAX_MEGABYTES)
    try:
        parsed = json.loads(content, object_hook=_without_outline)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON ({error}). Export it again.") from None
    del content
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


def _without_outline(entry: dict[str, Any]) -> dict[str, Any]:
    """Outlines are most of a file, and would take gigabytes if they were all kept to the end."""
    entry.pop("segmentation", None)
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
    known = {category.id for category in document.categories}
    return faults + [
        f"annotations.{index}: No category has the id {annotation.category_id!r}."
        for index, annotation in enumerate(document.annotations)
        if annotation.category_id not in known
    ]
