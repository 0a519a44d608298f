"""Stored maps: every map of a run, at the method's own resolution and without loss."""

import io
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError, suggestion
from duckrabbit.support.storage import write_atomically

Maps = NDArray[np.floating[Any]]
"""One image's (2, h, w), in the order of its animals."""

_LARGEST = 512 << 20


class Made(NamedTuple):
    """What one call of a method gave."""

    ids: list[str]
    maps: list[Maps]
    seconds: float
    """For each image."""
    warm: bool
    """False for a process's first call, whose time holds imports and a device's warm-up."""


class _Place(NamedTuple):
    file: Path
    member: int
    seconds: float
    warm: bool


class StoredMaps(Mapping[str, Maps]):
    """By image id. A map is read when it is asked for. Each call's maps are one `.npz` file."""

    def __init__(self, folder: Path, order: Sequence[str] = ()) -> None:
        """They come in the `order` of these ids, and otherwise as they were made."""
        self.folder, self._order = folder, order
        self._damaged: set[Path] = set()

    def __getitem__(self, image: str) -> Maps:
        if (place := self._places.get(image)) is None:
            hint = suggestion(str(image), self)
            raise KeyError(f"No maps are stored for {image!r}. {hint * hint.startswith('Did')}")
        with _opened(place.file) as archive:
            maps = _read(archive, str(place.member))
            if maps.ndim != 3 or len(maps) != 2 or maps.dtype.kind != "f":
                raise ValueError(f"it holds an array of shape {maps.shape}")
            return maps

    def __contains__(self, image: object) -> bool:
        return image in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*filter(self.__contains__, self._order), *self._places]))

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<The stored maps of {len(self)} images>"

    def delete_with(self, temporary: tempfile.TemporaryDirectory[str]) -> None:
        """Keep the folder that they lie in for as long as this object is in use."""
        weakref.finalize(self, temporary.cleanup)

    def add(self, made: Made) -> None:
        content = io.BytesIO()
        about = {"ids": made.ids, "seconds": made.seconds, "warm": made.warm}
        with zipfile.ZipFile(content, "w") as archive:
            for name, values in about.items():
                _write(archive, name, np.array(values), False)
            for member, maps in enumerate(made.maps):
                with np.errstate(over="ignore"):
                    single = maps.astype(np.float32, copy=False)
                maps = single if np.array_equal(single, maps) else maps
                # Deflating a smooth map would take longer than scoring it, and save a tenth.
                plateaus = np.count_nonzero(maps[..., 1:] == maps[..., :-1]) > 0.75 * maps.size
                _write(archive, str(member), maps, bool(plateaus))
        file = self.folder / f"{len(self):06}-{fingerprints.of(made.ids)[:8]}.npz"
        write_atomically(file, content.getvalue())
        self._note(self._places, file, made.ids, made.seconds, made.warm)

    def seconds(self, ids: Sequence[str]) -> list[float]:
        """The images of a first call count as the mean of the others."""
        places = [self._places[image] for image in ids]
        warm = [place.seconds for place in places if place.warm]
        usual = sum(warm) / len(warm) if warm else None
        return [place.seconds if place.warm or usual is None else usual for place in places]

    def discard_damaged(self) -> int:
        """Read every file through, delete those that are damaged, and say how many were."""
        for file in {place.file for place in self._places.values()}:
            try:
                with _opened(file) as archive:
                    if archive.testzip():
                        self._damaged.add(file)
            except UserError:
                self._damaged.add(file)
        damaged, self._damaged = self._damaged, set()
        for file in damaged:
            file.unlink(missing_ok=True)
        self._places = {k: place for k, place in self._places.items() if place.file not in damaged}
        return len(damaged)

    @cached_property
    def _places(self) -> dict[str, _Place]:
        places: dict[str, _Place] = {}
        for file in sorted(self.folder.glob("*.npz")):
            try:
                with _opened(file) as archive:
                    about = [_read(archive, name).tolist() for name in ("ids", "seconds", "warm")]
                    self._note(places, file, *about)
            except UserError:
                self._damaged.add(file)
        return places

    @staticmethod
    def _note(
        places: dict[str, _Place], file: Path, ids: list[str], seconds: float, warm: bool
    ) -> None:
        places |= {image: _Place(file, index, seconds, warm) for index, image in enumerate(ids)}


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except (
        *(OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError),
        *(zipfile.BadZipFile, zlib.error),
    ) as error:
        raise UserError(f"{file} is damaged ({error}). The same run makes it again.") from None


def _read(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    if archive.getinfo(f"{name}.npy").file_size > _LARGEST:
        raise ValueError(f"an array is over {_LARGEST >> 20} MB")
    return np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)


def _write(archive: zipfile.ZipFile, name: str, values: NDArray[Any], deflate: bool) -> None:
    content = io.BytesIO()
    np.lib.format.write_array(content, values, allow_pickle=False)
    kind = zipfile.ZIP_DEFLATED if deflate else zipfile.ZIP_STORED
    archive.writestr(f"{name}.npy", content.getvalue(), kind, 1)
