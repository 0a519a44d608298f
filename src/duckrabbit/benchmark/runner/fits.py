"""Keeping what a method learns in the cache, and describing it for the result."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from duckrabbit.benchmark import patches
from duckrabbit.benchmark.inputs import Resized
from duckrabbit.benchmark.runner.loaded import LoadedTask
from duckrabbit.benchmark.runner.plugin import plain
from duckrabbit.benchmark.suites.suite import Samples
from duckrabbit.explainers.contract import Explainer
from duckrabbit.explainers.store import Store
from duckrabbit.records.record import Fit
from duckrabbit.support import progress
from duckrabbit.support.reads import Reads
from duckrabbit.support.storage import locked, read_sealed, write_atomically, write_sealed

_READ, _RENEWAL = "read", "renewal"


@contextmanager
def store_in(
    folder: Path | None, reads: Reads, renewal: str | None, files: dict[str, bytes]
) -> Iterator[Store]:
    """The store, held against other runs, and emptied of what may not be reused.

    `renewal` names a forced run, which keeps only what it saved itself before it was stopped.
    `files` are the store as another machine made it.
    """
    if folder is None:
        yield Store()
        return

    def note_reads() -> None:
        write_sealed(folder / _READ, json.dumps(reads.found()).encode())

    with locked(folder.with_name(f"{folder.name}.lock"), "the same fit"):
        if files or (renewal and read_sealed(folder / _RENEWAL) != renewal.encode()):
            shutil.rmtree(folder, ignore_errors=True)
        elif any(folder.glob("*.tensors")) and (reason := _outdated(folder, reads)):
            progress.say(f"The saved fit in {folder} is made again, because {reason}.")
            shutil.rmtree(folder)
        for name, content in files.items():
            write_atomically(folder / name, content)
        if files and (listing := read_sealed(folder / _READ)):
            reads.adopt(json.loads(listing))
        if renewal:
            write_sealed(folder / _RENEWAL, renewal.encode())
        yield Store(folder, note_reads)
        note_reads()


def shared(folder: Path | None) -> dict[str, bytes]:
    """The files of a store."""
    paths = sorted(folder.glob("[!.]*")) if folder else []
    return {path.name: path.read_bytes() for path in paths}


def _outdated(folder: Path, reads: Reads) -> str | None:
    listing = read_sealed(folder / _READ)
    if listing is None or any(read_sealed(path) is None for path in folder.glob("*.tensors")):
        return "it is damaged"
    if changed := reads.first_changed(read := json.loads(listing)):
        return f"{changed} has changed"
    reads.adopt(read)
    return None


def report(
    explainer: Explainer, task: LoadedTask, samples: Samples, seconds: float | None
) -> tuple[Fit, bytes | None]:
    """The fit's part of the result, and its gallery if it has concepts."""
    image = lru_cache(1024)(lambda index: Resized.of(samples[index], task.model))
    concepts, classes = list(explainer.hook("concepts")), task.suite.classes
    described = Fit(
        images=len(samples),
        seconds=seconds,
        own_model=explainer.own_model is not None,
        facts=plain(explainer.hook("facts")),
        notes=list(explainer.hook("notes")),
        concepts=[patches.describe(concept, classes, len(samples), image) for concept in concepts],
    )
    if not concepts:
        return described, None
    from duckrabbit.benchmark.pictures.gallery import draw_gallery

    return described, draw_gallery(concepts, classes, lambda index: image(int(index)).pixels)
