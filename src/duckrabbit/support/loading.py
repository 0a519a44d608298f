"""Loading a user's object from `file.py:name` or `module:name`."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError, suggestion

_LIBRARIES = ("captum", "duckrabbit", "lime", "open_clip", "pytorch_grad_cam", "quantus", "timm")
_searched: set[Path] = set()


def file_of(reference: str) -> Path | None:
    """The file that `file.py:name` or `maps.npz` names."""
    source = reference if reference.endswith(".npz") else reference.rpartition(":")[0]
    return Path(source).expanduser().absolute() if source.endswith((".py", ".npz")) else None


def load_object(reference: str) -> Any:
    source, _, name = reference.rpartition(":")
    if not source or not name.isidentifier():
        raise UserError(f"{reference!r} does not name an object. Write file.py:name.")
    path = file_of(reference)
    module = _import(source) if path is None else _run(path)
    if not hasattr(module, name):
        names = [key for key, value in vars(module).items() if callable(value)]
        raise UserError(f"{source} defines no {name!r}. {suggestion(name, names)}")
    return getattr(module, name)


def module_of(reference: str) -> ModuleType:
    """The module that `load_object` took the object from."""
    path = file_of(reference)
    return sys.modules[reference.rpartition(":")[0] if path is None else _module_name(path)]


def _module_name(path: Path) -> str:
    return f"duckrabbit_plugin_{fingerprints.of(str(path))[:8]}"


def _run(path: Path) -> ModuleType:
    """Always from source, and under a name of its own, so that `lime.py` hides no library."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    _search(path.parent)
    module = ModuleType(_module_name(path))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _import(name: str) -> ModuleType:
    _search(Path.cwd())
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise UserError(f"There is no module {name!r}. For a file, write file.py:name.") from None


def _search(folder: Path) -> None:
    """Let code in `folder` import the helpers beside it, and not another plugin's namesakes."""
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        theirs = any(file.startswith(str(other / top)) for other in _searched - {folder})
        if theirs and ((folder / f"{top}.py").exists() or (folder / top / "__init__.py").exists()):
            del sys.modules[name]
    _searched.add(folder)
    # First, as for a script; but last where a file such as lime.py would hide a library we need.
    hides = any((folder / f"{name}.py").exists() for name in _LIBRARIES)
    rest = [entry for entry in sys.path if entry != str(folder)]
    sys.path[:] = [*rest, str(folder)] if hides else [str(folder), *rest]
