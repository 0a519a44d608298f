"""A board's images, maps and galleries, encoded afresh and only as far as a page shows them."""

import io
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from PIL import Image

from duckrabbit.leaderboard.board import Entry
from duckrabbit.records import sidecars
from duckrabbit.support.errors import UserError
from duckrabbit.support.paths import portable_values

_SIDE = 224
_GALLERY_SIDE = 1600
_LARGEST_GALLERY = 50_000_000


class Scene(NamedTuple):
    """A test image with its two animals, in the order of a result's maps."""

    image: Image.Image
    labels: Sequence[str]
    boxes: Sequence[Sequence[float]]


Scenes = Callable[[str], Scene]
"""From an image's id."""


class Pictures:
    """Without `scenes`, the suite's pictures may not be published, and nothing here has any."""

    def __init__(self, scenes: Scenes | None) -> None:
        self.files: dict[str, bytes] = {}
        self.faults: list[str] = []
        self._scenes = scenes
        self._shown: dict[int, dict[str, Any]] = {}
        self._thumbnails = cache(self._read_thumbnails)

    def has_maps(self, entry: Entry, index: int) -> bool:
        return entry.record.images.ids[index] in self._thumbnails(entry)

    def scene(self, entry: Entry, index: int) -> dict[str, Any]:
        """The picture of the board's image `index`, and its boxes in percent of it."""
        if index not in self._shown:
            assert self._scenes
            name = entry.record.images.ids[index]
            image, labels, boxes = self._scenes(name)
            corners = np.array(boxes).reshape(2, 2, 2) / image.size * 100
            self._shown[index] = {
                "id": portable_values(name),
                "file": self._add(f"image-{index}", image.resize((_SIDE, _SIDE))),
                "labels": list(labels),
                "boxes": [np.round([*start, *(end - start)], 1).tolist() for start, end in corners],
            }
        return self._shown[index]

    def maps(self, entry: Entry, key: str, index: int) -> str:
        """One picture, with the two maps side by side."""
        name = f"maps-{key}-{index}"
        if (file := _file(name)) not in self.files:
            pair = np.hstack(list(self._thumbnails(entry)[entry.record.images.ids[index]]))
            colours = matplotlib.colormaps["inferno"](pair / sidecars.THUMBNAIL_TOP, bytes=True)
            self._add(name, Image.fromarray(colours[..., :3]))
        return file

    def gallery(self, entry: Entry, key: str) -> str | None:
        path = entry.filed.path and entry.filed.path.with_suffix(sidecars.GALLERY)
        if not (self._scenes and path and path.is_file()):
            return None
        try:
            with Image.open(path, formats=["PNG"]) as image:
                if image.width * image.height > _LARGEST_GALLERY:
                    raise OSError("it is too large")
                image.thumbnail((_GALLERY_SIDE, 4 * _GALLERY_SIDE))
                return self._add(f"gallery-{key}", image.convert("RGB"))
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            self.faults.append(f"{path} cannot be read as a picture: {error}.")
            return None

    def _read_thumbnails(self, entry: Entry) -> sidecars.Maps:
        if not (self._scenes and entry.filed.path and entry.record.complete):
            return {}
        try:
            return sidecars.read_thumbnails(entry.filed.path)
        except UserError as error:
            self.faults.append(str(error))
            return {}

    def _add(self, name: str, image: Image.Image) -> str:
        content = io.BytesIO()
        image.save(content, "WEBP", quality=80, method=2)
        self.files[_file(name)] = content.getvalue()
        return _file(name)


def _file(name: str) -> str:
    return f"pictures/{name}.webp"
