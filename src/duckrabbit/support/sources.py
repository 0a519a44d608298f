"""Which files a plugin's behaviour depends on, and their fingerprint."""

import ast
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError

_PACKAGE = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Source:
    files: frozenset[Path]
    fingerprint: str
    """Of names and content, but not of places, so that it is the same on another machine."""

    @classmethod
    def of(
        cls,
        module: ModuleType,
        imported: Iterable[Path] = (),
        data: Iterable[str | Path] | str | Path = (),
        home: list[Path] | None = None,
    ) -> "Source":
        """The module, the local modules that it imports, and the data files that it declares."""
        path = Path(str(module.__file__)).resolve()
        top = sys.modules.get(module.__name__.partition(".")[0])
        # An installed plugin's own package counts, though other installed packages do not.
        home = home or [Path(folder).resolve() for folder in getattr(top, "__path__", ())]
        files = imports_of([path, *imported], home)
        for entry in [data] if isinstance(data, str | Path) else data:
            if not (declared := path.parent / entry).exists():
                raise UserError(f"{path.name} declares the file {declared}, which does not exist.")
            files.add(declared)
        digests = sorted((file.name, fingerprints.of_path(file)) for file in files)
        return cls(frozenset(files), fingerprints.of(digests))


def imports_of(paths: Iterable[Path], home: Iterable[Path] = ()) -> set[Path]:
    """These files and all the local ones that they import, also inside functions. Runs nothing."""
    found: set[Path] = set()
    waiting = list(paths)
    while waiting:
        if (path := waiting.pop()) in found:
            continue
        found.add(path)
        if path.suffix == ".py":
            waiting += [
                file
                for file in _imported_by(path)
                if _is_local(file) or any(file.is_relative_to(folder) for folder in home)
            ]
    return found


@contextmanager
def watch() -> Iterator[set[Path]]:
    """Collects the local modules first imported in the block, by whatever means."""
    before = set(sys.modules)
    files: set[Path] = set()
    try:
        yield files
    finally:
        for name in set(sys.modules) - before:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if isinstance(file, str) and Path(file).is_file() and _is_local(Path(file).resolve()):
                files.add(Path(file).resolve())


@cache
def own_fingerprint() -> str:
    """Of our code that decides scores, which an editable install changes without a new version."""
    parts = ("*.py", "support/*.py", "benchmark/**/*.py", "explainers/**/*.py", "metrics/**/*.py")
    files = sorted(file for part in parts for file in _PACKAGE.glob(part))
    return fingerprints.of([fingerprints.of_path(file) for file in files])


def _imported_by(path: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:
        return  # Importing it will say so, with the line.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _resolve(alias.name, [str(path.parent), *sys.path])
        elif isinstance(node, ast.ImportFrom):
            base = [str(path.parents[node.level - 1])] if node.level else None
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if node.module else alias.name
                yield from _resolve(name, base or [str(path.parent), *sys.path], bool(node.level))


def _resolve(name: str, folders: list[str], relative: bool = False) -> Iterator[Path]:
    parts = name.split(".")
    if not relative and (loaded := getattr(sys.modules.get(parts[0]), "__spec__", None)):
        # Editable installs may be found by a finder of their own, and not on the path.
        origin = Path(loaded.origin or "")
        if loaded.has_location:
            folders = [str(origin.parents[1 if loaded.submodule_search_locations else 0]), *folders]
    for part in parts:
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return
        if spec.origin:
            yield Path(spec.origin).resolve()
            folders = list(spec.submodule_search_locations or ())
        else:
            folders = [str(Path(folder) / part) for folder in folders]


def _is_local(path: Path) -> bool:
    return not any(path.is_relative_to(folder) for folder in _installed())


@cache
def _installed() -> list[Path]:
    folders = [sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    return [_PACKAGE, *(Path(folder).resolve() for folder in folders)]
