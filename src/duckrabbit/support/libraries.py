"""Which libraries are installed: their versions, and a digest of each one's code as it is now."""

import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType

import duckrabbit
from duckrabbit.support import fingerprints, storage

_NAMED = (
    "torch torchvision timm open_clip_torch captum grad-cam lime numpy scipy pillow scikit-image "
    "scikit-learn"
)
CODE = (".py", ".so", ".pyd", ".dylib")
_LARGEST_READ = 8 << 20


@cache
def versions() -> dict[str, str]:
    found = {"duckrabbit": duckrabbit.__version__, "python": sys.version.split()[0]}
    for name in _NAMED.split():
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def places_of(name: str) -> list[Path]:
    """The file or folders of the module that this name imports, without importing it."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    found = spec.submodule_search_locations or [str(spec.origin)] * spec.has_location
    return [Path(place).resolve() for place in found]


def digest_of(name: str) -> str:
    """Of its code and not its version, so that a patched or reinstalled library is noticed.

    It is read once, and again only when a file's size or time has changed.
    """
    module = sys.modules.get(name)
    return _digest(name) if module is None else _as_imported(name, module)


@cache
def _as_imported(name: str, module: ModuleType) -> str:
    """What a process has imported does not change with the disk."""
    return _digest(name)


def _digest(name: str) -> str:
    files = sorted(
        (entry.path[len(str(place)) :], entry.path, stat.st_size, stat.st_ctime_ns)
        for place in places_of(name)
        for entry in files_under(place)
        if entry.name.endswith(CODE) and (stat := entry.stat())
    )
    path = storage.cache_folder() / "libraries" / fingerprints.of(files)
    if (kept := storage.read_sealed(path)) is not None:
        return kept.decode()
    digest = fingerprints.of(
        [
            (inner, size if size > _LARGEST_READ else fingerprints.of_path(Path(file)))
            for inner, file, size, _ in files
        ]
    )
    storage.keep(path, digest.encode())
    return digest


def files_under(place: Path, skipped: tuple[str, ...] = ()) -> Iterator[os.DirEntry[str]]:
    """Outside hidden, compiled and `skipped` folders. A file stands for itself."""
    if not place.is_dir():
        yield from (entry for entry in os.scandir(place.parent) if entry.name == place.name)
        return
    for entry in os.scandir(place):
        if entry.name.startswith(".") or entry.name == "__pycache__" or entry.path in skipped:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from files_under(Path(entry.path), skipped)
        elif entry.is_file():
            yield entry
