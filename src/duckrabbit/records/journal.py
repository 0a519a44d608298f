"""One making of a result's maps: the maps, and all else that lets a stopped run go on."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from duckrabbit.records.maps import StoredMaps
from duckrabbit.records.record import Fit, Images
from duckrabbit.support import fingerprints, progress, reads
from duckrabbit.support.storage import read_sealed, write_sealed

_Saved = TypeVar("_Saved", bound=pydantic.BaseModel)


class State(pydantic.BaseModel):
    key: str | None
    """Of the explain step. None for maps that may never be reused."""
    forced: bool = False
    ended: bool = False
    """Has a run gone on to write a result from these maps, rather than been stopped?"""
    tf32: bool = False
    checked: str = ""
    """The key of the checks that its result has had."""
    read: reads.Found = {}


class Journal:
    def __init__(self, folder: Path, state: State) -> None:
        self.folder, self.state = folder, state
        self.maps = StoredMaps(folder)

    @classmethod
    def begin(cls, folder: Path, key: str | None, forced: bool = False) -> "Journal":
        shutil.rmtree(folder, ignore_errors=True)
        journal = cls(folder, State(key=key, forced=forced))
        write_sealed(folder / "state", journal.state.model_dump_json().encode())
        return journal

    @classmethod
    def open(cls, folder: Path) -> "Journal | None":
        """None where it is missing or damaged."""
        state = _loaded(folder / "state", State)
        return None if state is None else cls(folder, state)

    @property
    def randomised(self) -> Path:
        """Where the pass on the randomised model has a journal of its own."""
        return self.folder / "randomised"

    @property
    def renewal(self) -> str | None:
        """Names a forced run to its fits, so that they are discarded only when it begins."""
        return self.folder.name if self.state.forced and not self.state.ended else None

    @property
    def read(self) -> reads.Found:
        """The files and libraries that the method read to make these maps."""
        return reads.rebased(self.state.read, self.folder, stored=False)

    def note(self, **changes: Any) -> None:
        if (state := self.state.model_copy(update=changes)) != self.state:
            write_sealed(self.folder / "state", state.model_dump_json().encode())
            self.state = state

    def note_read(self, found: reads.Found) -> None:
        self.note(read=reads.merged(self.state.read, reads.rebased(found, self.folder, True)))

    def fit(self, fold: int) -> Fit | None:
        return _loaded(self.folder / f"fit-{fold}", Fit)

    @property
    def gallery(self) -> bytes | None:
        """The first fold's."""
        return read_sealed(self.folder / "gallery")

    def save_fit(self, fold: int, fit: Fit, gallery: bytes | None) -> None:
        if gallery and not self.gallery:
            write_sealed(self.folder / "gallery", gallery)
        write_sealed(self.folder / f"fit-{fold}", fit.model_dump_json().encode())

    def scores(self, key: str) -> list[Images]:
        """What a stopped run had scored under this key."""
        parts = (_loaded(path, Images) for path in (self.folder / "scores" / key).glob("[!.]*"))
        return [part for part in parts if part]

    def save_scores(self, key: str, part: Images) -> None:
        path = self.folder / "scores" / key / fingerprints.of(part.ids)
        write_sealed(path, part.model_dump_json().encode())

    def forget_scores(self) -> None:
        for folder in (self.folder, self.randomised):
            shutil.rmtree(folder / "scores", ignore_errors=True)


def joined(parts: Sequence[Images], order: Sequence[str]) -> Images:
    """Those images of `order` that the parts hold."""
    if not parts:
        return Images()
    columns: dict[str, Any] = {
        name: [value for part in parts for value in getattr(part, name)]
        for name in Images.model_fields.keys() - {"scores"}
    }
    scores = {name: [v for part in parts for v in part.scores[name]] for name in parts[0].scores}
    place = {image: index for index, image in enumerate(columns["ids"])}
    return parts[0].but(scores=scores, **columns).take([place[i] for i in order if i in place])


def _loaded(path: Path, kind: type[_Saved]) -> _Saved | None:
    if not path.exists():
        return None
    try:
        return kind.model_validate_json(read_sealed(path) or b"")
    except pydantic.ValidationError:
        progress.say(f"{path} is damaged, so that work is done again.")
        path.unlink()
        return None
