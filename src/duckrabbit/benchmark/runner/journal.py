"""A result's files: the finished record, its pictures, and progress saved on the way."""

import io
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pydantic
from numpy.typing import NDArray

from duckrabbit import fingerprints, progress
from duckrabbit.benchmark.record import Record, Row
from duckrabbit.benchmark.runner.job import Plan, Scored
from duckrabbit.errors import UserError
from duckrabbit.storage import write_atomically

Maps = dict[str, NDArray[Any]]
_Rows = pydantic.TypeAdapter(list[Row])


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """Hold `path` against other processes. The system lets go for one that is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path.with_name(f"{path.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        progress.console().print(f"Waiting for another run that is doing {what}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


class Journal:
    def __init__(self, out: Path, plan: Plan) -> None:
        header = plan.header
        self._key = header.run.key
        self._folder = out / _slug(header.suite.name) / _slug(header.model.name)
        self._name = _slug(header.explainer.name) + "-preview" * header.preview
        self.progress = out / ".progress" / header.run.digest
        self.path = self._path(header.run.digest)

    def finished(self) -> tuple[Record, Maps] | None:
        """The result of this very run, if it is there and whole."""
        with suppress(UserError):
            record = Record.read(self.path)
            if self._key and record.run.key == self._key and record.complete:
                sidecar = self.path.with_suffix(".npz")
                return record, _read_maps(sidecar) if sidecar.exists() else {}
        return None

    def saved(self) -> tuple[list[Row], Maps]:
        """What an interrupted run of the same key had scored."""
        folder = self.progress / str(self._key)
        rows = [
            row for path in folder.glob("*.json") for row in _Rows.validate_json(path.read_bytes())
        ]
        return rows, {k: v for path in folder.glob("*.npz") for k, v in _read_maps(path).items()}

    def save(self, scored: Scored) -> None:
        if self._key and scored.rows:
            path = self.progress / self._key / fingerprints.of([row.id for row in scored.rows])
            if scored.maps:
                write_atomically(path.with_suffix(".npz"), _packed(scored.maps))
            write_atomically(path.with_suffix(".json"), _Rows.dump_json(scored.rows))

    def forget(self) -> None:
        shutil.rmtree(self.progress, ignore_errors=True)

    def never_reuse(self) -> None:
        self._key = None
        self.forget()

    def finish(self, record: Record, maps: Maps, gallery: bytes | None) -> Path:
        """Write the result. An incomplete one lies beside a finished one, and never replaces it."""
        path = self._path(record.run.digest)
        unfinished = self.path.with_suffix(".incomplete.json")
        if not record.complete:
            path = unfinished
        if maps:
            write_atomically(path.with_suffix(".npz"), _packed(maps))
        if gallery:
            write_atomically(gallery_of(path), gallery)
        write_atomically(path, record.model_dump_json(indent=1).encode() + b"\n")
        if record.complete:
            self.forget()
            for stale in (unfinished, unfinished.with_suffix(".npz"), gallery_of(unfinished)):
                stale.unlink(missing_ok=True)
        return path

    def _path(self, digest: str) -> Path:
        return self._folder / f"{self._name}-{digest}.json"


def gallery_of(result: Path) -> Path:
    return result.with_suffix(".gallery.png")


def _slug(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII)[:60].strip(".-") or "unnamed"


def _packed(maps: Mapping[str, NDArray[Any]]) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(content, ids=list(maps), maps=np.array(list(maps.values()), np.float16))
    return content.getvalue()


def _read_maps(path: Path) -> Maps:
    with np.load(path) as file:
        return dict(zip(file["ids"].tolist(), file["maps"], strict=True))
