"""Reading a user's files, from a folder or from inside a zip, up to a stated size."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from duckrabbit.support.errors import UserError


@dataclass(frozen=True)
class Member:
    """A file in a zip. It holds no open handle, so it can go to another thread or process."""

    archive: Path
    name: str
    size: int

    def read_bytes(self) -> bytes:
        with zipfile.ZipFile(self.archive) as archive:
            return archive.read(self.name)

    def __str__(self) -> str:
        return str(self.archive / self.name)


Source = Path | Member


def read_bytes(source: Source, megabytes: int) -> bytes:
    """The file's content. One over the limit is refused before any of it is read."""
    try:
        size = source.size if isinstance(source, Member) else source.stat().st_size
        if size <= megabytes * 1e6:
            return source.read_bytes()
    except FileNotFoundError:
        raise UserError(f"{source} is missing.") from None
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"{source} cannot be read ({reason}).") from None
    raise UserError(f"{source} has {size / 1e6:,.0f} MB, over the limit of {megabytes:,} MB.")


def read_text(source: Source, megabytes: int) -> str:
    try:
        return read_bytes(source, megabytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(
            f'{source} is not UTF-8 text. Save it as UTF-8; Excel calls that "CSV UTF-8".'
        ) from None


def members(path: Path) -> list[Member]:
    """The files in a zip."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    except (OSError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} cannot be read as a zip ({error}). Download it again.") from None
    return [Member(path, entry.filename, entry.file_size) for entry in entries]


def folder_option(named: Path, annotations: Path) -> Path:
    """The folder of an `images=` option: from here, or else from the annotation file."""
    for folder in (named.expanduser(), annotations.parent / named):
        if folder.is_dir():
            return folder.absolute()
    raise UserError(f"images={named} is not a folder, here or beside {annotations}.")
