"""The files that may lie beside a result. None is needed to read it."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duckrabbit import metrics
from duckrabbit.records.record import Record
from duckrabbit.support.errors import UserError

Maps = dict[str, NDArray[Any]]
"""A pair of maps for each image id, in the order of the animals."""

THUMBNAILS = ".thumbnails.npz"
GALLERY = ".gallery.png"
VERIFIED = ".verified"

THUMBNAIL_SIDE = 56
THUMBNAIL_TOP = 31
_THUMBNAILED = 1000
_LARGEST = 64 << 20


def brightness(maps: NDArray[Any]) -> NDArray[np.float64]:
    """0 up to each map's median and 1 from its 99.5th percentile, whatever its sign.

    A map that mainly dips below its median is shown over its whole range, or the dip would be lost.
    """
    maps = maps.astype(float)
    marks: Any = np.quantile(maps, [0, 0.005, 0.5, 0.995, 1], axis=(-2, -1), keepdims=True)
    least, dip, low, high, top = marks
    high = np.where(high > low, high, top)
    low = np.where(high - low > (low - dip) / 4, low, least)
    return np.asarray((maps - low) / np.where(high > low, high - low, 1)).clip(0, 1)


def made_from(
    record: Record, maps: Mapping[str, NDArray[Any]], gallery: bytes | None
) -> dict[str, bytes]:
    """The content of a new result's sidecars, by ending."""
    ids = record.images.ids[:_THUMBNAILED]
    content = io.BytesIO()
    np.savez_compressed(content, ids=ids, maps=np.array([thumbnail(maps[image]) for image in ids]))
    return {THUMBNAILS: content.getvalue()} | ({GALLERY: gallery} if gallery else {})


def thumbnail(pair: NDArray[Any]) -> NDArray[np.uint8]:
    small = metrics.resize(pair, (THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return np.asarray(np.rint(brightness(small) * THUMBNAIL_TOP), np.uint8)


def read_thumbnails(result: Path) -> Maps:
    """Empty where there are none."""
    path = result.with_suffix(THUMBNAILS)
    if not path.is_file():
        return {}
    try:
        with zipfile.ZipFile(path) as archive, np.load(path) as file:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST:
                raise ValueError(f"it holds over {_LARGEST >> 20} MB")
            ids, maps = np.asarray(file["ids"]), np.asarray(file["maps"])
            if maps.shape[1:] != (2, THUMBNAIL_SIDE, THUMBNAIL_SIDE) or maps.dtype.kind not in "uf":
                raise ValueError(f"its maps have shape {maps.shape} and type {maps.dtype}")
            return dict(zip(map(str, ids), maps, strict=True))
    except (ValueError, KeyError, TypeError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path} cannot be read as maps: {error}.") from None
