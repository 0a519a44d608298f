"""Suites of two-animal images."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.support import specs
from duckrabbit.support.errors import UserError, suggestion

SUITES = {
    "drawn": "Ink drawings made by code; nothing to download",
    "photos": "Cut-out photographs from Tux Paint's stamps",
    "bistable": "Duck-rabbits and their kind, where only the eye decides; nothing to download",
    "ambivision": "The paper's optical illusions, downloaded from Kaggle",
}


def load_suite(spec: str | os.PathLike[str] | Suite = "drawn", **options: Any) -> Suite:
    """A suite by name or path. Options come as keywords or in the text: `"drawn,seed=7"`."""
    if isinstance(spec, Suite):
        return spec
    if not isinstance(spec, str | os.PathLike):
        raise UserError("A suite is a name, a path or a whole Suite. For a part of one, set limit.")
    name, written = specs.parse(spec) if isinstance(spec, str) else (os.fspath(spec), {})
    if name in SUITES and isinstance(spec, str):
        load = import_module(f"{__name__}.{name}.suite").load
    elif path := _existing(name):
        load = import_module(f"{__name__}.files.formats").reader_for(path)
    else:
        raise UserError(f"{name!r} is neither a suite nor a path. {suggestion(name, SUITES)}")
    suite: Suite = load(**specs.typed_options(load, written | options, f"Suite {name}"))
    # A reader is bound to the annotation file, which a folder's name does not tell.
    named = [each for each in getattr(load, "args", ()) if isinstance(each, Path)]
    suite.files = [*named, *suite.files]
    return suite


def _existing(name: str) -> Path | None:
    """Absolute, so that images are still found after a change of directory."""
    try:
        path = Path(name).expanduser()
        if not name or not path.exists():
            return None
    except (OSError, RuntimeError):
        return None
    # Resolving a link would lose the name that the user knows, and the folder with the images.
    return path.resolve() if path.name == ".." else path.absolute()
