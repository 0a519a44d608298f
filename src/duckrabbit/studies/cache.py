"""Units of work that are kept once done, so that a stopped study resumes."""

import dataclasses
import inspect
import io
import zipfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np
import torch
from numpy.typing import NDArray

from duckrabbit.explainers.precision import quickest
from duckrabbit.support import fingerprints, libraries, sources
from duckrabbit.support.storage import write_atomically

Arrays = dict[str, NDArray[Any]]
P = ParamSpec("P")


class Cache:
    """A unit is one call of a function that returns named arrays of numbers or text."""

    def __init__(self, folder: Path, force: bool = False) -> None:
        self.folder, self.force = folder, force
        self.computed: set[Path] = set()
        self.reused: set[Path] = set()

    def unit(self, function: Callable[P, Arrays], *args: P.args, **kwargs: P.kwargs) -> Arrays:
        """The call's result, from disk if the arguments, the code and the libraries are the same.

        The function must depend on nothing but its arguments. Each is a plain value, an array, a
        device, a dataclass or container of such, or has a `fingerprint`. The code is the
        function's module and all of ours that it imports, so drawing belongs in another module.
        """
        call = inspect.signature(function).bind(*args, **kwargs)
        call.apply_defaults()
        code = _code(Path(inspect.getfile(function)).resolve())
        key = fingerprints.of(code, function.__qualname__, _described(call.arguments))
        path = self.folder / f"{function.__name__}-{key}.npz"
        if (path in self.computed or not self.force) and (kept := _load(path)) is not None:
            self.reused |= {path} - self.computed
            return kept
        result = {name: np.asarray(value) for name, value in function(*args, **kwargs).items()}
        if any(value.dtype.hasobject for value in result.values()):
            raise TypeError(f"{function.__name__} returned objects, which would need a pickle.")
        content = io.BytesIO()
        np.savez(content, **result)  # type: ignore[arg-type]
        write_atomically(path, content.getvalue())
        self.computed.add(path)
        return result


def _load(path: Path) -> Arrays | None:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as content:
            return dict(content)
    except (FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile):
        return None  # A damaged unit is only work to do again.


@cache
def _code(module: Path) -> str:
    """Of the syntax, so that comments and layout do not cost a run."""
    return fingerprints.of(sources.of_code(code_files(module)), libraries.versions())


def code_files(module: Path) -> set[Path]:
    """With the explainers where they can be reached, since those are imported by name."""
    files = sources.imports_of([module], [sources.PACKAGE])
    if (explainers := sources.PACKAGE / "explainers") / "registry.py" in files:
        files |= set(explainers.rglob("*.py"))
    return {file for file in files if file.suffix == ".py"}


def _described(value: Any) -> Any:
    """As JSON can hold it. An unknown kind is refused, since its `repr` may hide a difference."""
    if value is None or isinstance(value, str | int | float):
        return value
    if (own := getattr(value, "fingerprint", None)) is not None:
        return own() if callable(own) else own
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return [value.dtype.str, value.shape, fingerprints.of_bytes(value.tobytes())]
    if isinstance(value, torch.device):
        return [value.type, str(quickest(value))]
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return [type(value).__name__, _described(fields)]
    if isinstance(value, Mapping):
        return [[_described(key), _described(item)] for key, item in value.items()]
    if isinstance(value, list | tuple | range):
        return [_described(item) for item in value]
    raise TypeError(f"A {type(value).__name__} cannot be part of a unit's key.")
