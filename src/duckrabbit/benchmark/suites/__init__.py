"""Suites of two-animal images."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from duckrabbit import specs
from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.errors import UserError, suggestion

SUITES = {
    "drawn": "Ink drawings made by code; nothing to download",
    "photos": "Cut-out photographs from Tux Paint's stamps",
}


def load_suite(spec: str | os.PathLike[str] | Suite = "drawn", **options: Any) -> Suite:
    """A suite by name or path. Options come as keywords or in the text: `"drawn,seed=7"`."""
    if isinstance(spec, Suite):
        return spec
    name, written = specs.parse(spec) if isinstance(spec, str) else (os.fspath(spec), {})
    options = written | options
    if name in SUITES and isinstance(spec, str):
        load = import_module(f"{__name__}.{name}.suite").load
        suite: Suite = load(**specs.typed_options(load, options, f"Suite {name}"))
        return suite
    if not Path(name).exists():
        raise UserError(f"{name!r} is neither a suite nor a path. {suggestion(name, SUITES)}")
    raise UserError(f"{name} is not a suite.")
