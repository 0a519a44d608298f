"""Writing any suite in the `annotations.csv` layout."""

import csv
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from PIL import Image

from duckrabbit.benchmark.suites.files.own import ANNOTATIONS, CLASSES, OPTIONAL, REQUIRED
from duckrabbit.benchmark.suites.suite import Sample
from duckrabbit.support.errors import UserError
from duckrabbit.support.spreadsheets import guarded

_IMAGES, _MASKS, _DRAFT = "images", "masks", f"{ANNOTATIONS}.part"


def export(
    folder: Path, classes: Sequence[str], test: Iterable[Sample], training: Iterable[Sample] = ()
) -> None:
    """Write into a new or empty folder. It reads back with the same pixels and annotations."""
    check_unused(folder)
    try:
        (folder / _IMAGES).mkdir(parents=True)
        try:
            _write(folder, classes, {"test": test, "train": training})
        except BaseException:
            for name in (_IMAGES, _MASKS):
                shutil.rmtree(folder / name, ignore_errors=True)
            for name in (CLASSES, _DRAFT):
                (folder / name).unlink(missing_ok=True)
            raise
    except OSError as error:
        raise UserError(f"{folder} cannot be written ({error.strerror}).") from None


def check_unused(folder: Path) -> None:
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.glob("*"))):
        raise UserError(f"{folder} is in use. Export into a new or empty folder.")


def _write(folder: Path, classes: Sequence[str], splits: dict[str, Iterable[Sample]]) -> None:
    (folder / CLASSES).write_text("".join(f"{guarded(name)}\n" for name in classes), "utf-8")
    # Excel needs the byte-order mark to read UTF-8.
    with (folder / _DRAFT).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow((*REQUIRED, *OPTIONAL))
        for split, samples in splits.items():
            for index, sample in enumerate(samples):
                # Numbered, since two ids may differ only in what a file name cannot hold.
                stem = re.sub(r"[^\w-]+", "_", sample.id, flags=re.ASCII)[:80]
                stem = f"{split}-{index:04d}-{stem}"
                name = f"{_IMAGES}/{stem}.png"
                sample.image.save(folder / name)
                writer.writerows(_rows(sample, name, split, _write_masks(folder, sample, stem)))
    # Last, so that an export that was killed is not a smaller suite.
    (folder / _DRAFT).rename(folder / ANNOTATIONS)


def _write_masks(folder: Path, sample: Sample, stem: str) -> list[str]:
    """Each animal's cell in the mask column."""
    if sample.masks is None:
        return ["", ""]
    (folder / _MASKS).mkdir(exist_ok=True)
    names = [f"{_MASKS}/{stem}-{number}.png" for number in (1, 2)]
    for name, mask in zip(names, sample.masks, strict=True):
        Image.fromarray(mask).save(folder / name)
    return names


def _rows(sample: Sample, image: str, split: str, masks: Sequence[str]) -> Iterator[list[str]]:
    for (label, box, eye, gaze), mask in zip(sample.animals, masks, strict=True):
        numbers = (*box, *(eye or (None, None)), *(gaze or (None, None)))
        cells = ["" if value is None else repr(float(value)) for value in numbers]
        yield [
            image,
            guarded(label),
            *cells,
            split,
            guarded(sample.level or ""),
            guarded(sample.id),
            mask,
        ]
