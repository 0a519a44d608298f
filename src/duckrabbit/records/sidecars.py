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
from duckrabbit.support.errors import UserError

Maps = dict[str, NDArray[Any]]
"""A pair of maps for each image id, in the order of the animals."""

MAPS = ".npz"
THUMBNAILS = ".thumbnails.npz"
GALLERY = ".gallery.png"
VERIFIED = ".verified"

THUMBNAIL_SIDE = 56
THUMBNAIL_TOP = 31
_LARGEST = 64 << 20


def brightness(maps: NDArray[Any]) -> NDArray[np.float64]:
    """0 up to each map's median and 1 from its 99.5th percentile, whatever its sign."""
    maps = maps.astype(float)
    marks: Any = np.quantile(maps, [0, 0.5, 0.995, 1], axis=(-2, -1), keepdims=True)
    least, low, high, top = marks
    high = np.where(high > low, high, top)
    low = np.where(high > low, low, least)
    return np.asarray((maps - low) / np.where(high > low, high - low, 1)).clip(0, 1)


def thumbnail(pair: NDArray[np.float64]) -> NDArray[np.uint8]:
    small = metrics.resize(pair, (THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return np.asarray(np.rint(brightness(small) * THUMBNAIL_TOP), np.uint8)


def read_thumbnails(result: Path) -> Maps:
    path = result.with_suffix(THUMBNAILS)
    maps = read_maps(path)
    if any(pair.shape[1:] != (THUMBNAIL_SIDE,) * 2 for pair in maps.values()):
        raise UserError(f"{path} does not hold maps of side {THUMBNAIL_SIDE}.")
    return maps


def packed(maps: Mapping[str, NDArray[Any]]) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(content, ids=list(maps), maps=np.array(list(maps.values())))
    return content.getvalue()


def read_maps(path: Path) -> Maps:
    """Empty where there is no such file."""
    if not path.is_file():
        return {}
    try:
        with zipfile.ZipFile(path) as archive, np.load(path) as file:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST:
                raise ValueError(f"it holds over {_LARGEST >> 20} MB")
            ids, maps = np.asarray(file["ids"]), np.asarray(file["maps"])
            if maps.ndim != 4 or maps.shape[1] != 2 or maps.dtype.kind not in "uf":
                raise ValueError(f"its maps have shape {maps.shape} and type {maps.dtype}")
            return dict(zip(map(str, ids), maps, strict=True))
    except (ValueError, KeyError, TypeError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path} cannot be read as maps: {error}.") from None
