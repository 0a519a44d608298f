"""Keeping the places of a user's files out of what they publish."""

import re
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from duckrabbit.support import specs

_ROOT = r"(?:/(?![/\s])|[A-Za-z]:[\\/]|\\\\)"
_FOLDERS = re.compile(
    # Between quotes, as in a traceback, a path may hold spaces.
    rf"""(?<=["']){_ROOT}[^"'\n]*[\\/](?=[^"'\n\\/]+["'])"""
    # Elsewhere it starts a word, which a fraction's slash or those of an address do not.
    rf"""|(?:(?<![^\s"'=(\[{{,;:`])|(?<=file://)){_ROOT}(?:[^\s"'\\/]+(?: [^\s"'\\/.]+)?[\\/]+)+"""
)


def portable(text: str) -> str:
    """With each absolute path cut to its last part, as `.../weights.pt`."""
    return _FOLDERS.sub(".../", text)


def portable_spec(spec: str) -> str:
    """The same for a spec's name and for each of its options."""
    name, options = specs.parse(spec)
    return ",".join(
        [portable_values(name), *(f"{k}={portable_values(v)}" for k, v in options.items())]
    )


def portable_values(value: Any) -> Any:
    """The same for all text in what JSON can hold. A value that is a path may hold anything."""
    if isinstance(value, dict):
        return {portable_values(key): portable_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return [portable_values(item) for item in value]
    if not isinstance(value, str):
        return value
    for path in (PurePosixPath(value), PureWindowsPath(value)):
        if path.is_absolute() and path.name and "\n" not in value:
            return f".../{path.name}"
    return portable(value)
