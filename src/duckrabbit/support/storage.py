"""Writing files so that a crash, a full disk or a second writer never leaves half of one."""

import errno
import os
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from duckrabbit.support import progress


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    """Afterwards `path` holds all of `content`, or whatever it held before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_sealed(path: Path, content: bytes) -> None:
    """With a checksum, for work that can be done again if the file is damaged."""
    write_atomically(path, content + zlib.crc32(content).to_bytes(4), durable=False)


def read_sealed(path: Path) -> bytes | None:
    """None where the file is missing or damaged."""
    try:
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    whole = len(content) > 4 and zlib.crc32(memoryview(content)[:-4]).to_bytes(4) == content[-4:]
    return content[:-4] if whole else None


def keep(path: Path, content: bytes) -> None:
    """Seal what only saves time, so that a cache that may not be written stops nothing."""
    try:
        write_sealed(path, content)
    except OSError as error:
        if is_full(error):
            raise


def is_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """Hold the lock file against other processes. The system lets go for one that is killed."""
    import filelock

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        progress.say(f"Waiting for another run that is doing {what}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def slug(name: str) -> str:
    """A stranger's name as one harmless part of a path."""
    return re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII)[:60].strip(".-") or "unnamed"


def cache_folder() -> Path:
    """For fits, generated images and logits. All of it can be deleted, at the cost of time."""
    return Path(os.environ.get("DUCKRABBIT_CACHE") or platformdirs.user_cache_dir("duckrabbit"))
