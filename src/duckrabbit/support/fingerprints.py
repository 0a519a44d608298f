"""Short digests that say whether two things are the same."""

import hashlib
import json
from pathlib import Path
from typing import Any


def of(*parts: Any) -> str:
    """Of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def of_bytes(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def of_path(path: Path) -> str:
    """Of a file's content, or of the names and content of all that a folder holds."""
    if path.is_dir():
        inside = (entry for entry in path.iterdir() if entry.name != "__pycache__")
        return of({entry.name: of_path(entry) for entry in inside})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
