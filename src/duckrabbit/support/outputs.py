"""The one rule for what a command writes.

An output never replaces one of the command's inputs. It replaces a file that duckrabbit did not
write, or that was changed since, only with --force.

A single file says who wrote it with a `seal` at its end. A `Folder` lists its files in a manifest.
"""

import os
import re
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pydantic

from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError
from duckrabbit.support.storage import write_atomically

_SEAL = re.compile(rb"Written by duckrabbit(?: from (\d+) images)?, checksum [0-9a-f]{12}")
_COPYING_SECONDS = 60


@dataclass(frozen=True)
class Guard:
    """What a command reads, and whether it was given --force."""

    inputs: Collection[Path] = ()
    force: bool = False

    def check(self, paths: Collection[Path], is_ours: Callable[[Path], bool]) -> None:
        """Refuse any path that may not be written. `is_ours` is asked about an existing file."""
        read = self.reads(paths)
        for path in filter(os.path.lexists, paths):
            if path in read:
                raise UserError(
                    f"{path} is one of this command's inputs, and would be lost. Write elsewhere."
                )
            if path.exists() and not path.is_file():
                kind = "a folder" if path.is_dir() else "no file"
                raise UserError(f"{path} is {kind}. Name a file.")
            if not (self.force or (path.is_file() and is_ours(path))):
                raise UserError(
                    f"{path} would be lost: duckrabbit did not write it, or it was changed since. "
                    "Write elsewhere, or add --force to replace it."
                )

    def reads(self, paths: Iterable[Path]) -> set[Path]:
        """Those that are inputs, under whatever name or link."""
        if not (present := _identities(paths)):
            return set()
        inputs = set(_identities(self.inputs).values())
        return {path for path, identity in present.items() if identity in inputs}


def _identities(paths: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    found = {path: path.stat() for path in filter(os.path.exists, paths)}
    return {path: (status.st_dev, status.st_ino) for path, status in found.items()}


def seal(before: bytes, following: int = 0, images: int = 0) -> bytes:
    """Words to put after `before`, in a comment that ends the file within `following` more bytes.

    `images` says how large a run the file shows.
    """
    # Git and editors change line endings, which loses nothing.
    content = fingerprints.of_bytes(before.replace(b"\r\n", b"\n"))
    checksum = fingerprints.of(content, following, images)[:12]
    origin = f" from {images} images" if images else ""
    return f"Written by duckrabbit{origin}, checksum {checksum}".encode()


def commented(content: bytes, opening: bytes, closing: bytes = b"", images: int = 0) -> bytes:
    """The content, and then its seal as a comment on a line of its own."""
    before = content + b"\n" * (not content.endswith(b"\n")) + opening
    return before + seal(before, len(closing), images) + closing + b"\n"


@dataclass(frozen=True)
class Sealed:
    intact: bool
    images: int

    @classmethod
    def find(cls, content: bytes) -> "Sealed | None":
        if not (matches := list(_SEAL.finditer(content))):
            return None
        last = matches[-1]
        images, following = int(last[1] or 0), len(content[last.end() :].rstrip())
        return cls(last[0] == seal(content[: last.start()], following, images), images)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"{path} cannot be written ({error.strerror}). What it held before is kept."
        ) from None


class Manifest(pydantic.BaseModel):
    files: dict[str, list[str]] = {}
    """The digests that each file may have. One without any is known by its name and its age."""
    size: dict[str, int] = {}
    """How large a run wrote them."""


@dataclass(frozen=True)
class Folder:
    """A folder of outputs, which may also hold files of the user's."""

    listing: Path
    """The manifest's file, in the folder."""
    manifest: Manifest
    written: float = 0
    """When the files without a digest were written."""

    @classmethod
    def read(cls, listing: Path) -> "Folder":
        if not listing.is_file():
            return cls(listing, Manifest())
        text = listing.read_text("utf-8", errors="replace")
        try:
            manifest = Manifest.model_validate_json(text)
        except pydantic.ValidationError:
            # Version 0.1 listed a site's files by name alone.
            manifest = Manifest(files={name: [] for name in text.splitlines()})
        return cls(listing, manifest, listing.stat().st_mtime)

    @property
    def path(self) -> Path:
        return self.listing.parent

    def check(self, names: Iterable[str], guard: Guard) -> None:
        guard.check([self.path / name for name in names], self._is_ours)

    def write(
        self, files: Mapping[str, bytes], guard: Guard, size: Mapping[str, int] | None = None
    ) -> None:
        """Write all of the files, or none. Then remove the unchanged rest of the last write."""
        # Found by a walk, so that no name in a manifest leads out of the folder.
        present = {path.relative_to(self.path).as_posix() for path in self.path.rglob("*")}
        self.check(files, guard)
        earlier = {
            name: [fingerprints.of_path(self.path / name)]
            for name in present & self.manifest.files.keys()
            if self._is_ours(self.path / name)
        }
        new = {name: [fingerprints.of_bytes(content)] for name, content in files.items()}
        either = {name: earlier.get(name, []) + new.get(name, []) for name in earlier | new}
        # The first manifest is right at any moment, in case the process is killed on the way.
        during, after = (
            Manifest(files=dict(sorted(listed.items())), size=dict(size or {})).model_dump_json()
            for listed in (either, new)
        )
        with writing(self.path):
            _write_together(
                [
                    (self.listing, during.encode()),
                    *((self.path / name, content) for name, content in files.items()),
                    (self.listing, after.encode()),
                ]
            )
        stale = {self.path / name for name in earlier.keys() - files.keys()}
        for path in stale - guard.reads(stale):
            path.unlink()
            _remove_if_empty(self.path / each for each in path.relative_to(self.path).parents[:-1])

    def _is_ours(self, path: Path) -> bool:
        digests = self.manifest.files.get(path.relative_to(self.path).as_posix())
        if digests is None or not path.is_file():
            return False
        if digests:
            return fingerprints.of_path(path) in digests
        return path.stat().st_mtime <= self.written + _COPYING_SECONDS


def _write_together(files: Collection[tuple[Path, bytes]]) -> None:
    """Nothing is replaced until all is on the disk, and a rename needs no room."""
    drafts = [path.with_name(f".{uuid.uuid4().hex}.tmp") for path, _ in files]
    made = {folder for path, _ in files for folder in path.parents if not folder.exists()}
    try:
        for draft, (_, content) in zip(drafts, files, strict=True):
            write_atomically(draft, content)
        for draft, (path, _) in zip(drafts, files, strict=True):
            draft.replace(path)
    except BaseException:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()
        _remove_if_empty(sorted(made, reverse=True))
        raise


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
