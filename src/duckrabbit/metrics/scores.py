"""The scores that need no model, for arrays of images. Each gives one number an image, or NaN
where the annotation is absent or its region too small.

Boxes are (N, 2, 4) as x1 y1 x2 y2, eyes and gazes (N, 2, 2) as x y, and masks (N, 2, H, W), all
in the pixels of the maps.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from duckrabbit.metrics.maps import Floats, as_floats
from duckrabbit.metrics.pair import Pair


def discrimination(maps: Any, masks: Any, sigma: float = 0) -> Floats:
    """Is each map higher on its own animal than on the rival? -1 to 1, and 0 by chance."""
    return _each(lambda pair: pair.discrimination("mask", sigma), maps, masks=masks)


def difference(maps: Any, masks: Any, sigma: float = 0) -> Floats:
    """`discrimination` of each map less the other."""
    return _each(lambda pair: pair.difference("mask", sigma), maps, masks=masks)


def separation(maps: Any, boxes: Any, sigma: float = 0) -> Floats:
    """Top pixels in the own box minus those in the rival's: -1 to 1, and 0 by chance."""
    return _each(lambda pair: pair.separation("box", sigma), maps, boxes=boxes)


def eye_separation(maps: Any, eyes: Any) -> Floats:
    """`separation` on the discs around the eyes."""
    return _each(lambda pair: pair.separation("eye", 0), maps, eyes=eyes)


def gaze_separation(maps: Any, eyes: Any, gazes: Any) -> Floats:
    """`separation` on the strips along the gaze."""
    return _each(lambda pair: pair.separation("gaze", 0), maps, eyes=eyes, gazes=gazes)


def mask_separation(maps: Any, masks: Any) -> Floats:
    """`separation` on the visible masks."""
    return _each(lambda pair: pair.separation("mask", 0), maps, masks=masks)


def box_hit(maps: Any, boxes: Any) -> Floats:
    """The share of each map's maximal pixels in its own box region: 0 to 1."""
    return _each(lambda pair: pair.hit("box"), maps, boxes=boxes)


def eye_hit(maps: Any, eyes: Any) -> Floats:
    """The share of each map's maximal pixels in its own eye region: 0 to 1."""
    return _each(lambda pair: pair.hit("eye"), maps, eyes=eyes)


def gaze_hit(maps: Any, eyes: Any, gazes: Any) -> Floats:
    """The share of each map's maximal pixels in its own gaze region: 0 to 1."""
    return _each(lambda pair: pair.hit("gaze"), maps, eyes=eyes, gazes=gazes)


def box_mass(maps: Any, boxes: Any) -> Floats:
    """The share of each map's positive mass in its own box region: 0 to 1."""
    return _each(lambda pair: pair.mass("box"), maps, boxes=boxes)


def distinctiveness(maps: Any, boxes: Any) -> Floats:
    """One minus the overlap of the two maps' top pixels: 0 to 1."""
    return _each(lambda pair: pair.distinctiveness("box"), maps, boxes=boxes)


def pairs_of(maps: Any, **annotations: Any) -> Iterator[Pair]:
    """Checks the shapes, and refuses boxes that are in the pixels of another image."""
    values = as_floats(maps)
    if values.ndim != 4 or values.shape[1] != 2:
        raise ValueError(f"maps must have shape (N, 2, H, W), not {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError("maps hold NaN or infinity.")
    count, _, height, width = values.shape
    ends = {"boxes": (4,), "eyes": (2,), "gazes": (2,), "masks": (height, width)}
    given: dict[str, Any] = {
        name: checked(array, name, (count, 2, *ends[name])) for name, array in annotations.items()
    }
    if "masks" in given:
        given["masks"] = given["masks"] > 0
    if "boxes" in given and (given["boxes"][..., 2:] > 1.25 * np.array([width, height])).any():
        raise ValueError(
            f"boxes reach far outside the {width}x{height} maps. Bring the maps to the image's "
            "size first, with metrics.resize(maps, (height, width))."
        )
    return (Pair(values[i], **{name: a[i] for name, a in given.items()}) for i in range(count))


def checked(annotation: Any, name: str, shape: tuple[int, ...]) -> Floats:
    values = as_floats(annotation)
    if values.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {values.shape}.")
    return values


def _each(score: Callable[[Pair], Floats], maps: Any, **annotations: Any) -> Floats:
    return np.array([score(pair).mean() for pair in pairs_of(maps, **annotations)])
