"""Finding Ambivision's flat folders, wherever they lie in a folder or a zip."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from duckrabbit.benchmark.suites.ambivision.labels import BOX_HEADING
from duckrabbit.benchmark.suites.sources import Source, members, read_text
from duckrabbit.support.errors import UserError

CLEAN = "no_direction"
MARKS = {
    "direction": "a red arrow",
    "only_eyes": "a red circle round an eye",
    "random_baseline": "a random mark",
}
VARIANTS = (CLEAN, *MARKS)
MAX_LABEL_MEGABYTES = 1
_IMAGES = (".png", ".jpg", ".jpeg")


class Folder(NamedTuple):
    """Label files and images, each under its name without the ending."""

    path: PurePath
    labels: dict[str, Source]
    images: dict[str, list[Source]]

    @property
    def variant(self) -> str | None:
        return variant_named(self.path.name.lower().removesuffix(".zip"))


def variant_named(name: str) -> str | None:
    name = name.lower().replace("-", "_").replace(" ", "_")
    return name if name in VARIANTS else CLEAN if name == "clean" else None


def find_folders(path: Path) -> list[Folder]:
    """The folders below `path` that hold label files. Zips count only where nothing else does."""
    files = list(_walk(path)) if path.is_dir() else [path]
    zips = [file for file in files if file.suffix.lower() == ".zip"]
    return _labelled(files) or _labelled([member for file in zips for member in members(file)])


def _walk(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in names)


def _labelled(files: Iterable[Source]) -> list[Folder]:
    folders: dict[PurePath, Folder] = {}
    for file in sorted(files, key=str):
        path = PurePath(str(file))
        # macOS puts a hidden twin of every file into a zip.
        if path.name.startswith("."):
            continue
        folder = folders.setdefault(path.parent, Folder(path.parent, {}, defaultdict(list)))
        if path.suffix.lower() == ".txt":
            folder.labels[path.stem] = file
        elif path.suffix.lower() in _IMAGES:
            folder.images[path.stem].append(file)
    return [folder for folder in folders.values() if _is_ambivision(folder)]


def _is_ambivision(folder: Folder) -> bool:
    if folder.variant:
        return bool(folder.labels)
    paired = [file for stem, file in folder.labels.items() if stem in folder.images]
    try:
        return any(BOX_HEADING.search(read_text(file, MAX_LABEL_MEGABYTES)) for file in paired[:3])
    except UserError:
        return False
