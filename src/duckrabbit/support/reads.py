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

_Stamp = tuple[int, int] | None

_CHANGED = "changed while it was in use"
_SYSTEM = ("/proc/", "/sys/", "/etc/")
_WRITING = ("os.rename", "os.mkdir")
_LISTING = ("os.listdir", "os.scandir")
_EVENTS = frozenset(("open", "sqlite3.connect", *_WRITING, *_LISTING))
_MOST_FILES = 50_000
_OUR_METHODS = "duckrabbit.explainers.methods"
_watchers: list["Reads"] = []
_ours = threading.local()


class Reads:
    def __init__(self, store: Path, results: Iterable[Path] = ()) -> None:
        """Nothing in `store` counts. The `results` folders are left out of any that holds them."""
        self.own: frozenset[Path] = frozenset()
        """The files that a fingerprint covers already."""
        self._found: Found = {}
        self._home, self._store = Path.cwd(), _prefix(store.resolve())
        self._results = tuple(str(folder.resolve()) for folder in results)
        self._stamps: dict[str, _Stamp] = {}
        self._unjudged: set[str] = set()
        self._opened: set[str] = set()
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
            self.uses(name.partition(".")[0] for name in set(sys.modules) - before)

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
            covered, theirs = self._judge_libraries()
            while self._unjudged:
                kind, _, name = (key := self._unjudged.pop()).partition(":")
                if key not in self._found and self._counts(key, covered, theirs):
                    same = kind != "file" or self._stamps[key] == _stamp(name)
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

    def _judge_libraries(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Digests the libraries. Returns their places, and those of the plugin's own packages."""
        # Our methods may be in the process from an earlier job, and a plugin can call any by name.
        loaded = {name for name in sys.modules if name.startswith(f"{_OUR_METHODS}.")}
        built_in = any(file.is_relative_to(sources.PACKAGE) for file in self.own)
        wraps = not built_in and bool(loaded - {f"{_OUR_METHODS}.controls"})
        covered: list[str] = []
        theirs: list[str] = []
        for name in self._libraries | ({_OUR_METHODS} if wraps else set()):
            places = libraries.places_of(name)
            inside = any(file.is_relative_to(place) for place in places for file in self.own)
            (theirs if inside else covered).extend(map(_prefix, places))
            if places and not inside and f"library:{name}" not in self._found:
                self._found[f"library:{name}"] = libraries.digest_of(name)
        return tuple(covered), tuple(theirs)

    def _counts(self, key: str, covered: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
        place = os.path.realpath(key.partition(":")[2])
        inside = _prefix(place).startswith
        unread = key.startswith("file:") and key not in self._opened
        if place in self._written and (unread or self._stamps[key] is None or inside(_scratch())):
            return False  # It is the plugin's own product.
        if place.endswith(libraries.CODE):
            return Path(place) not in self.own and (
                inside(theirs) or not inside((*covered, *_installed()))
            )
        metadata = any(ending + os.sep in place for ending in (".dist-info", ".egg-info"))
        return unread or not (inside((self._store, *_SYSTEM)) or metadata)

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
            files = islice(libraries.files_under(Path(name).resolve(), self._results), _MOST_FILES)
            return fingerprints.of(sorted((file.name, _stamp(file.path)) for file in files))
        except OSError:
            return "absent"

    def _is_ours(self, entry: os.DirEntry[str]) -> bool:
        return os.path.realpath(entry) in self._results

    def _notice(self, kind: str, name: str) -> None:
        if (key := f"{kind}:{name}") not in self._stamps:
            self._stamps[key] = _stamp(name)
            self._unjudged.add(key)

    def _hear(self, event: str, name: str, flags: int) -> None:
        if not Path(name).is_absolute() and Path.cwd() != self._home:
            name = str(Path(name).absolute())
        if event in _WRITING or flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._written.add(os.path.realpath(name))
        elif event in _LISTING:
            self._notice("listing", name)
        elif (path := Path(name)).is_file() or not path.exists():
            with suppress(ValueError):
                name = importlib.util.source_from_cache(name) if name.endswith(".pyc") else name
            self._opened.add(f"file:{name}")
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
    if event not in _EVENTS:
        return
    path = arguments[event == "os.rename"]
    if not _watchers or getattr(_ours, "reading", False) or isinstance(path, int):
        return
    # Python lists folders to find modules and packages, and reads sources to quote them.
    caller = sys._getframe(1).f_code.co_filename
    if ("importlib" in caller and event != "open") or caller.endswith("tokenize.py"):
        return
    flags = arguments[2] if event == "open" else 0
    with suppress(TypeError, ValueError, OSError):
        name = os.fsdecode("." if path is None else path)
        _watchers[-1]._hear(event, name, flags)


def _prefix(place: str | Path) -> str:
    return f"{place}{os.sep}"


def _stamp(name: str) -> _Stamp:
    try:
        stat = Path(name).stat()
    except (OSError, ValueError):
        return None
    return stat.st_size, stat.st_mtime_ns


@cache
def _scratch() -> str:
    return _prefix(os.path.realpath(tempfile.gettempdir()))


@cache
def _installed() -> tuple[str, ...]:
    kinds = ("stdlib", "platstdlib", "purelib", "platlib")
    folders = [os.path.realpath(sysconfig.get_path(kind)) for kind in kinds]
    return tuple(map(_prefix, [str(sources.PACKAGE), *folders]))
