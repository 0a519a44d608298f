"""Writing files so that a crash, a full disk or a second writer never leaves half of one."""

import os
import re
import uuid
from pathlib import Path

import platformdirs


def write_atomically(path: Path, content: bytes) -> None:
    """Afterwards `path` holds all of `content`, or whatever it held before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def slug(name: str) -> str:
    """A stranger's name as one harmless part of a path."""
    return re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII)[:60].strip(".-") or "unnamed"


def cache_folder() -> Path:
    """Where fits are kept. Everything in it can be deleted, at the cost of fitting again."""
    return Path(os.environ.get("DUCKRABBIT_CACHE") or platformdirs.user_cache_dir("duckrabbit"))
