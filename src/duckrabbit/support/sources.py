"""A plugin's own source files, and a fingerprint of what they say."""

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError

PACKAGE = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Source:
    files: frozenset[Path]
    fingerprint: str
    """Of names and syntax, but not of places, so that it is the same on another machine."""
    imports: frozenset[str]
    """The top-level names that it imports, also inside functions."""
    texts: frozenset[str]
    """Its string literals."""

    @classmethod
    def of(
        cls,
        module: ModuleType,
        data: Iterable[str | Path] | str | Path = (),
        home: list[Path] | None = None,
    ) -> "Source":
        """The module, what it imports from its own folder or package, and the files it declares.

        Whatever else it imports is a library, wherever that lies, and is never parsed.
        """
        path = Path(str(module.__file__)).resolve()
        top = sys.modules.get(module.__name__.partition(".")[0])
        package = [Path(folder).resolve() for folder in getattr(top, "__path__", ())]
        files = imports_of([path], home or package or home_of(path))
        parsed = {file: _parsed(file.read_bytes()) for file in files if file.suffix == ".py"}
        for entry in [data] if isinstance(data, str | Path) else data:
            if not (declared := path.parent / Path(entry).expanduser()).exists():
                raise UserError(f"{path.name} declares the file {declared}, which does not exist.")
            files.add(declared)
        digests = sorted(
            (file.name, parsed[file].digest if file in parsed else fingerprints.of_path(file))
            for file in files
        )
        imports = (found for each in parsed.values() for found in each.imports)
        return cls(
            frozenset(files),
            fingerprints.of(digests),
            frozenset(name.partition(".")[0] for level, name in imports if not level),
            frozenset(text for each in parsed.values() for text in each.texts),
        )


def home_of(file: Path) -> list[Path]:
    """Its folder, unless libraries are installed there."""
    return [] if any(file.parent.glob("*.dist-info")) else [file.parent]


def imports_of(paths: Iterable[Path], home: Iterable[Path]) -> set[Path]:
    """These files and all under `home` that they import, also inside functions. Runs nothing."""
    folders = list(home)
    roots = [str(_root(folder)) for folder in folders] + [str(each.parent) for each in folders]
    found: set[Path] = set()
    waiting = list(paths)
    while waiting:
        if (path := waiting.pop()) in found:
            continue
        found.add(path)
        for level, name in _parsed(path.read_bytes()).imports if path.suffix == ".py" else ():
            start = [str(path.parents[level - 1])] if level else [str(path.parent), *roots]
            # Both, since a file such as lime.py may import the library of its own name.
            for places in {tuple(start), tuple(start[1:])}:
                files = _resolve(name, list(places))
                waiting += [f for f in files if any(map(f.is_relative_to, folders))]
    return {path.resolve() for path in found}


def of_code(files: Iterable[Path]) -> str:
    """Of the syntax, so that comments, docstrings and layout change nothing."""
    return fingerprints.of(sorted(_parsed(file.read_bytes()).digest for file in files))


def ours(*patterns: str, but: Iterable[str] = ()) -> set[Path]:
    """Files of this package."""
    wanted, unwanted = ({f for p in each for f in PACKAGE.glob(p)} for each in (patterns, but))
    return wanted - unwanted


def _root(folder: Path) -> Path:
    return _root(folder.parent) if (folder / "__init__.py").is_file() else folder


class _Parsed(NamedTuple):
    digest: str
    imports: list[tuple[int, str]]
    """Each with its number of leading dots."""
    texts: list[str]


@lru_cache(maxsize=1024)
def _parsed(content: bytes) -> _Parsed:
    try:
        tree = ast.parse(content)
    except SyntaxError:
        return _Parsed(fingerprints.of_bytes(content), [], [])  # Importing it will say so.
    imports, texts = [], []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = f"{node.module}." if node.module else ""
            imports += [(node.level, start + alias.name) for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.append(node.value)
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [each for each in node.body if not _is_docstring(each)]
    return _Parsed(fingerprints.of(ast.unparse(tree)), imports, texts)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _resolve(name: str, folders: list[str]) -> Iterator[Path]:
    for part in name.split("."):
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return
        if spec.origin:
            yield Path(spec.origin)
            folders = list(spec.submodule_search_locations or ())
        else:
            folders = [str(Path(folder) / part) for folder in folders]
