"""Where a result lies with its stored maps, and how a new one takes an earlier one's place."""

import shutil
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from duckrabbit.records import sidecars
from duckrabbit.records.journal import Journal
from duckrabbit.records.maps import StoredMaps
from duckrabbit.records.record import Record
from duckrabbit.support import fingerprints, progress
from duckrabbit.support.errors import UserError
from duckrabbit.support.storage import locked, slug, write_atomically

REPLACED = ".replaced"
_MAPS, _INCOMPLETE = ".maps", ".incomplete"
_BESIDE = (sidecars.THUMBNAILS, sidecars.GALLERY, sidecars.VERIFIED)


class Shelf:
    def __init__(self, path: Path) -> None:
        """`path` is the result's file, finished or not."""
        self.path = path.with_name(path.stem.removesuffix(_INCOMPLETE) + ".json")
        self._journals = self.path.with_suffix(_MAPS)

    @classmethod
    def under(cls, out: Path, record: Record) -> "Shelf":
        name = slug(record.explainer.name) + "-preview" * record.preview
        folder = out / slug(record.suite.name) / slug(record.model.name)
        return cls(folder / f"{name}-{record.run.digest}.json")

    def locked(self, label: str) -> AbstractContextManager[None]:
        _ignored_by_git(locks := self.path.parent / ".locks")
        return locked(locks / self.path.stem, f"the same run of {label}")

    def result(self) -> Record | None:
        with suppress(UserError):
            return Record.read(self.path)
        return None

    def maps_of(self, record: Record) -> StoredMaps:
        if record.run.maps is None:
            raise UserError(
                f"{self.path} is of format {record.format}, which stored no maps. Run it again."
            )
        if not (folder := self._journals / record.run.maps).is_dir():
            raise UserError(
                f"The maps of {self.path} are not in {self._journals}. They are not kept in git: "
                "run the method again to make them."
            )
        return StoredMaps(folder, record.images.ids)

    def newest(self, key: str | None) -> Journal | None:
        """The last journal of this key. None behind a damaged one, which may have outdated it."""
        for folder in reversed(self._folders()) if key else ():
            if (journal := Journal.open(folder)) is None or journal.state.key == key:
                return journal
        return None

    def begin(self, key: str | None, forced: bool) -> Journal:
        _ignored_by_git(self._journals)
        last = max((int(folder.name) for folder in self._folders()), default=0)
        return Journal.begin(
            self._journals / str(max(time.time_ns() // 1000, last + 1)), key, forced
        )

    def put(self, record: Record, journal: Journal) -> tuple[Path, Record]:
        """Write the result. An incomplete one lies beside a finished one, and never replaces it."""
        unfinished = self.path.with_suffix(f"{_INCOMPLETE}.json")
        if not record.complete:
            write_atomically(unfinished, record.encoded())
            journal.note(ended=True)
            self._prune(journal, self.result())
            return unfinished, record
        if record.run.key is None and not journal.state.ended:
            # Two closures of one name may be different methods; only their scores can tell.
            ours = [k for k, metric in record.metrics.listed.items() if not metric.own]
            digest = fingerprints.of(record.run.digest, [record.images.scores[k] for k in ours])[:8]
            record = record.but(run=record.run.but(digest=digest))
            shelf = Shelf.under(self.path.parents[2], record)
            _ignored_by_git(shelf._journals)
            journal = Journal(
                journal.folder.rename(shelf._journals / journal.folder.name), journal.state
            )
            self._prune(None, None)
            unfinished.unlink(missing_ok=True)
            with shelf.locked(record.explainer.label):
                return shelf._finish(record, journal), record
        unfinished.unlink(missing_ok=True)
        return self._finish(record, journal), record

    def _finish(self, record: Record, journal: Journal) -> Path:
        self.write(record, journal)
        journal.note(ended=True)
        self._prune(journal, None)
        return self.path

    def write(self, record: Record, journal: Journal) -> None:
        """A finished result from this journal's maps. Any other journal is left as it is."""
        earlier = self.result()
        if not (earlier and earlier.content == record.content):
            same_maps = earlier is not None and earlier.run.maps == record.run.maps
            files = {} if same_maps else sidecars.made_from(record, journal.maps, journal.gallery)
            kept = self._set_aside() if self._would_lose(earlier, record) else None
            for ending, content in (files | {".json": record.encoded()}).items():
                write_atomically(self.path.with_suffix(ending), content)
            for ending in {sidecars.VERIFIED} if same_maps else {*_BESIDE} - files.keys():
                self.path.with_suffix(ending).unlink(missing_ok=True)
            if kept:
                if earlier and not same_maps:
                    self._move_maps(earlier, kept)
                progress.say(
                    f"{record.explainer.label}: replaced a result, which is kept as {kept}"
                )
        journal.forget_scores()

    def _would_lose(self, earlier: Record | None, record: Record) -> bool:
        """More checks or more metrics lose nothing."""
        if earlier is None:
            return self.path.exists()
        return (
            earlier.run.maps != record.run.maps
            or any(record.images.scores.get(k) != v for k, v in earlier.images.scores.items())
            or self.path.with_suffix(sidecars.VERIFIED).exists()
        )

    def _set_aside(self) -> Path:
        """A copy of the result and its sidecars, where no leaderboard finds it unasked."""
        _ignored_by_git(home := self.path.parent / REPLACED)
        stamp = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(self.path.stat().st_mtime))
        kept = home / f"{stamp}-{fingerprints.of_path(self.path)[:4]}" / self.path.name
        for ending in (*_BESIDE, ".json"):
            if (file := self.path.with_suffix(ending)).is_file():
                write_atomically(kept.with_suffix(ending), file.read_bytes())
        return kept

    def _move_maps(self, earlier: Record, kept: Path) -> None:
        """Maps are large, so only the last replaced result keeps its own."""
        if earlier.run.maps and (folder := self._journals / earlier.run.maps).is_dir():
            for older in kept.parents[1].glob(f"*/{self._journals.name}"):
                shutil.rmtree(older)
            kept.with_suffix(_MAPS).mkdir()
            folder.rename(kept.with_suffix(_MAPS) / folder.name)

    def _prune(self, current: Journal | None, result: Record | None) -> None:
        """Remove the journals of runs that were stopped, and have since been outdated."""
        for folder in self._folders():
            if folder.name not in (current and current.folder.name, result and result.run.maps):
                shutil.rmtree(folder)
        if not self._folders():
            (self._journals / ".gitignore").unlink(missing_ok=True)
            with suppress(OSError):
                self._journals.rmdir()

    def _folders(self) -> list[Path]:
        found = (path for path in self._journals.glob("*") if path.name.isdecimal())
        return sorted(found, key=lambda path: int(path.name))


def _ignored_by_git(folder: Path) -> None:
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n", durable=False)
