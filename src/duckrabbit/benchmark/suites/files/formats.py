"""Telling from a path which reader it needs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from duckrabbit.benchmark.suites.ambivision import layout
from duckrabbit.benchmark.suites.ambivision import suite as ambivision
from duckrabbit.benchmark.suites.files import coco, own
from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.support.errors import UserError

_READERS: dict[str, Callable[..., Suite]] = {".csv": own.load, ".tsv": own.load, ".json": coco.load}


def reader_for(path: Path) -> Callable[..., Suite]:
    """A function that takes the suite's options and loads it."""
    if path.is_file() and (read := _READERS.get(path.suffix.lower())):
        return partial(read, path)
    beside = _files(path)
    if tables := [file for file in beside if own.has_usual_name(file)]:
        return partial(own.load, min(tables, key=lambda file: len(file.name)))
    # Before JSON, because a download from Kaggle may come with metadata.
    if folders := layout.find_folders(path):
        return partial(ambivision.read, folders)
    others = [
        file for file in beside + _files(path / "annotations") if file.suffix.lower() in _READERS
    ]
    documents = [file for file in others if file.suffix.lower() == ".json"]
    if len(documents) == 1:
        return partial(coco.load, documents[0])
    if others:
        listed = "".join(f"\n  {file}" for file in others)
        raise UserError(f"Which file in {path} holds the annotations? Pass it to --suite:{listed}")
    raise UserError(
        f"{path} is not a suite. Name a CSV file or a folder with {own.ANNOTATIONS}, a COCO JSON "
        "file or its folder, or Ambivision's folder or zip. Only Ambivision is read from a zip."
    )


def _files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("[!.]*") if file.is_file())
