"""Noticing the files and libraries that a plugin reads, so that it need not declare them."""

import importlib.util
import os
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from duckrabbit.support import fingerprints, libraries, sources

Found = dict[str, str]
"""`KIND:NAME` and its digest. A kind is `file`, `listing`, `folder` or `library`."""

_CHANGED = "changed while it was in use"
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/run/")
_MOST_FILES = 50_000
_OUR_METHODS = "duckrabbit.explainers.methods"
_watchers: list["Reads"] = []
_ours = threading.local()


class Reads:
    """`own` are files that a fingerprint covers already, and `skipped` folders are duckrabbit's."""

    def __init__(self, skipped: Iterable[Path] = ()) -> None:
        self.own: frozenset[Path] = frozenset()
        self._found: Found = {}
        self._skipped = tuple(str(folder.resolve()) for folder in skipped)
        self._noticed: dict[str, tuple[int, int] | None] = {}
        self._written: set[str] = set()
        self._libraries: set[str] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install_hook()
        before = set(sys.modules)
        _watchers.append(self)
        try:
            yield
        finally:
            _watchers.remove(self)
            new = set(sys.modules) - before
            ours = any(name.startswith(_OUR_METHODS) for name in new) and not any(
                file.is_relative_to(sources.PACKAGE) for file in self.own
            )
            self.uses([name.partition(".")[0] for name in new] + [_OUR_METHODS] * ours)

    def uses(self, names: Iterable[str]) -> None:
        """Libraries, by the names that import them."""
        self._libraries |= set(names) - sys.stdlib_module_names - {"duckrabbit"}

    def names(self, path: Path) -> None:
        """A file or folder that it may read in a way that Python does not see."""
        self._notice("folder" if path.is_dir() else "file", str(path))

    def adopt(self, found: Found) -> None:
        """What an earlier run read, whose work this one builds on."""
        self._found = merged(self._found, found)

    def found(self) -> Found:
        with unwatched():
            places = {name: libraries.places_of(name) for name in self._libraries}
            for name, where in places.items():
                inside = any(file.is_relative_to(p) for p in where for file in self.own)
                if where and not inside and f"library:{name}" not in self._found:
                    self._found[f"library:{name}"] = libraries.digest_of(name)
            covered = tuple(str(place) for where in places.values() for place in where)
            for key, stamp in list(self._noticed.items()):
                if key not in self._found and self._counts(key.partition(":")[2], stamp, covered):
                    same = stamp == _stamp(key.partition(":")[2]) or not key.startswith("file:")
                    self._found[key] = self._digest(key) if same else _CHANGED
        return dict(self._found)

    def first_changed(self, found: Mapping[str, str]) -> str | None:
        """The name of something that is no longer as it was read."""
        with unwatched():
            for key, digest in found.items():
                if self._digest(key) != digest:
                    kind, _, name = key.partition(":")
                    return f"the library {name}" if kind == "library" else name
        return None

    def _counts(self, name: str, stamp: tuple[int, int] | None, covered: tuple[str, ...]) -> bool:
        place = os.path.realpath(name)
        if place in self._written and (stamp is None or place.startswith(_scratch())):
            return False  # It is the plugin's own product.
        if any(f"{place}{os.sep}".startswith(folder + os.sep) for folder in self._skipped):
            return False
        if place.endswith(libraries.CODE):
            return Path(place) not in self.own and not place.startswith((*covered, *_installed()))
        return not place.startswith(_SYSTEM) and "-info" + os.sep not in place

    def _digest(self, key: str) -> str:
        kind, _, name = key.partition(":")
        try:
            if kind == "library":
                return libraries.digest_of(name)
            if kind == "file":
                return fingerprints.of_path(Path(name)) if Path(name).is_file() else "absent"
            if kind == "listing":
                entries = (e for e in os.scandir(name) if e.name != "__pycache__")
                return fingerprints.of(sorted(e.name for e in entries if not self._is_ours(e)))
            # By sizes and times, since the folder may be a whole data set.
            files = islice(libraries.files_under(Path(name).resolve(), self._skipped), _MOST_FILES)
            return fingerprints.of(sorted((file.name, _stamp(file.path)) for file in files))
        except OSError:
            return "absent"

    def _is_ours(self, entry: os.DirEntry[str]) -> bool:
        return os.path.realpath(entry) in self._skipped

    def _notice(self, kind: str, name: str) -> None:
        if (key := f"{kind}:{name}") not in self._noticed:
            self._noticed[key] = _stamp(name)

    def _hear(self, event: str, name: str, flags: int) -> None:
        if event == "os.rename" or flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._written.add(os.path.realpath(name))
        elif event != "open":
            self._notice("listing", name)
        else:
            with suppress(ValueError):
                name = importlib.util.source_from_cache(name) if name.endswith(".pyc") else name
            self._notice("file", name)


def merged(first: Mapping[str, str], second: Mapping[str, str]) -> Found:
    """What two processes read differently matches nothing afterwards."""
    return {**first} | {k: v if first.get(k, v) == v else _CHANGED for k, v in second.items()}


def rebased(found: Mapping[str, str], folder: Path, stored: bool) -> Found:
    """To store, with absolute paths as `@` and a path from `folder`; or else back again."""

    def moved(key: str) -> str:
        kind, _, name = key.partition(":")
        if stored and Path(name).is_absolute() and Path(name).drive == base.drive:
            return f"@{kind}:{os.path.relpath(name, base)}"
        return f"{kind[1:]}:{os.path.normpath(base / name)}" if kind.startswith("@") else key

    base = folder.resolve()
    return {moved(key): digest for key, digest in found.items()}


@contextmanager
def unwatched() -> Iterator[None]:
    """For what duckrabbit itself reads in this thread, such as a suite's images."""
    before, _ours.reading = getattr(_ours, "reading", False), True
    try:
        yield
    finally:
        _ours.reading = before


@cache
def _install_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.rename", "os.listdir", "os.scandir", "sqlite3.connect"):
        return
    path = arguments[event == "os.rename"]
    if not _watchers or getattr(_ours, "reading", False) or isinstance(path, int):
        return
    # Python lists folders to find modules and packages, and reads sources to quote them.
    caller = sys._getframe(1).f_code.co_filename
    if ("importlib" in caller and event != "open") or caller.endswith("tokenize.py"):
        return
    flags = arguments[2] if event == "open" else 0
    with suppress(TypeError, ValueError):
        name = os.fsdecode("." if path is None else path)
        _watchers[-1]._hear("open" if event == "sqlite3.connect" else event, name, flags)


def _stamp(name: str) -> tuple[int, int] | None:
    try:
        stat = Path(name).stat()
    except (OSError, ValueError):
        return None
    return stat.st_size, stat.st_mtime_ns


@cache
def _scratch() -> str:
    return os.path.realpath(tempfile.gettempdir()) + os.sep


@cache
def _installed() -> tuple[str, ...]:
    kinds = ("stdlib", "platstdlib", "purelib", "platlib")
    return str(sources.PACKAGE), *(os.path.realpath(sysconfig.get_path(kind)) for kind in kinds)
