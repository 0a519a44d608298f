"""A result's files: the finished record, its pictures, and progress saved on the way."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import filelock
import pydantic

from duckrabbit.benchmark.runner.job import Outcome, Plan, Scored
from duckrabbit.records import sidecars
from duckrabbit.records.record import Record, Row
from duckrabbit.support import fingerprints, progress
from duckrabbit.support.errors import UserError
from duckrabbit.support.storage import slug, write_atomically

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
        self._folder = out / slug(header.suite.name) / slug(header.model.name)
        self._name = slug(header.explainer.name) + "-preview" * header.preview
        self.progress = out / ".progress" / header.run.digest
        self.path = self._path(header.run.digest)

    def nested(self, plan: Plan) -> "Journal":
        """For the progress of a further pass, which is forgotten with this one's."""
        return Journal(self.progress, plan)

    def finished(self) -> Outcome | None:
        """The result of this very run, if it is there and whole."""
        with suppress(UserError):
            record = Record.read(self.path)
            if self._key and record.run.key == self._key and record.complete:
                maps = sidecars.read_maps(self.path.with_suffix(sidecars.MAPS))
                return Outcome(record, maps, path=self.path)
        return None

    def saved(self) -> Scored:
        """What an interrupted run of the same key had scored."""
        scored = Scored("")
        for path in (self.progress / str(self._key)).glob("*.json"):
            scored.rows += _Rows.validate_json(path.read_bytes())
            scored.maps |= sidecars.read_maps(path.with_suffix(sidecars.MAPS))
            scored.thumbnails |= sidecars.read_maps(path.with_suffix(sidecars.THUMBNAILS))
        return scored

    def save(self, scored: Scored) -> None:
        if self._key and scored.rows:
            path = self.progress / self._key / fingerprints.of([row.id for row in scored.rows])
            _write_maps(path, scored)
            write_atomically(path.with_suffix(".json"), _Rows.dump_json(scored.rows))

    def forget(self) -> None:
        shutil.rmtree(self.progress, ignore_errors=True)

    def never_reuse(self) -> None:
        self._key = None
        self.forget()

    def finish(self, outcome: Outcome) -> Outcome:
        """Write the result. An incomplete one lies beside a finished one, and never replaces it."""
        record, unfinished = outcome.record, self.path.with_suffix(".incomplete.json")
        path = self._path(record.run.digest) if record.complete else unfinished
        _write_maps(path, outcome)
        if outcome.gallery:
            write_atomically(path.with_suffix(sidecars.GALLERY), outcome.gallery)
        _write_record(path, record)
        if record.complete:
            self.forget()
            for suffix in (".json", sidecars.MAPS, sidecars.THUMBNAILS, sidecars.GALLERY):
                unfinished.with_suffix(suffix).unlink(missing_ok=True)
        return replace(outcome, path=path)

    def amend(self, record: Record) -> None:
        """Replace a finished result with one that has its checks."""
        _write_record(self._path(record.run.digest), record)
        self.forget()

    def _path(self, digest: str) -> Path:
        return self._folder / f"{self._name}-{digest}.json"


def _write_record(path: Path, record: Record) -> None:
    write_atomically(path, record.model_dump_json(indent=1).encode() + b"\n")


def _write_maps(path: Path, done: Scored | Outcome) -> None:
    for suffix, maps in {sidecars.MAPS: done.maps, sidecars.THUMBNAILS: done.thumbnails}.items():
        if maps:
            write_atomically(path.with_suffix(suffix), sidecars.packed(maps))
