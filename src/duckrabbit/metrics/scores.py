"""The scores that need no model. Each public function gives one number an image, or NaN where
the annotation is absent or its region too small.

Boxes are (N, 2, 4) as x1 y1 x2 y2, eyes and gazes (N, 2, 2) as x y, and masks (N, 2, H, W), all
in the pixels of the maps.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from duckrabbit.metrics.definitions import BLURS
from duckrabbit.metrics.maps import Floats, Top, as_floats, blur
from duckrabbit.metrics.regions import Regions, box_regions, eye_regions, gaze_regions

Score = Callable[[Floats, Regions], Floats]
"""One image's maps (2, H, W) and regions -> a value for each animal."""


def separation(maps: Any, boxes: Any, sigma: float = 0) -> Floats:
    """Top pixels in the own box minus those in the rival's: -1 to 1, and 0 by chance."""
    return _on_boxes(lambda pair, regions: _separation(blur(pair, sigma), regions), maps, boxes)


def eye_separation(maps: Any, eyes: Any) -> Floats:
    """`separation` on the discs around the eyes."""
    return _on_gaze(_separation, maps, eyes, np.zeros_like(as_floats(eyes)))


def gaze_separation(maps: Any, eyes: Any, gazes: Any) -> Floats:
    """`separation` on the strips along the gaze."""
    return _on_gaze(_separation, maps, eyes, gazes)


def mask_separation(maps: Any, masks: Any) -> Floats:
    """`separation` on the visible masks."""
    values = checked_maps(maps)
    shapes = checked(masks, "masks", values.shape) > 0
    return _each(_separation, values, [Regions.disjoint(pair) for pair in shapes])


def box_hit(maps: Any, boxes: Any) -> Floats:
    """The share of each map's maximal pixels in its own box region: 0 to 1."""
    return _on_boxes(_hit, maps, boxes)


def eye_hit(maps: Any, eyes: Any) -> Floats:
    """The share of each map's maximal pixels in its own eye region: 0 to 1."""
    return _on_gaze(_hit, maps, eyes, np.zeros_like(as_floats(eyes)))


def gaze_hit(maps: Any, eyes: Any, gazes: Any) -> Floats:
    """The share of each map's maximal pixels in its own gaze region: 0 to 1."""
    return _on_gaze(_hit, maps, eyes, gazes)


def box_mass(maps: Any, boxes: Any) -> Floats:
    """The share of each map's positive mass in its own box region: 0 to 1."""
    return _on_boxes(_mass, maps, boxes)


def distinctiveness(maps: Any, boxes: Any) -> Floats:
    """One minus the overlap of the two maps' top pixels: 0 to 1."""
    return _on_boxes(_distinctiveness, maps, boxes)


def score_all(maps: Any, boxes: Any, eyes: Any, gazes: Any, masks: Any = None) -> dict[str, float]:
    """Every score but `deletion` for one image, whose arguments therefore lack the N axis."""
    pair = checked_maps(as_floats(maps)[None])[0]
    corners = as_floats(boxes)
    regions = {
        "box": box_regions(corners, pair.shape),
        "eye": eye_regions(eyes, pair.shape),
        "gaze": gaze_regions(eyes, gazes, pair.shape),
        "mask": Regions.disjoint(np.zeros(pair.shape, bool) if masks is None else masks > 0),
    }
    box = regions["box"]
    values = {name: _both(_separation, blur(pair, sigma), box) for name, sigma in BLURS.items()}
    larger = int(np.argmax(np.prod(corners[:, 2:] - corners[:, :2], axis=1)))
    values["separation_larger"] = values["separation"][larger]
    values["separation_smaller"] = values["separation"][1 - larger]
    for kind in ("eye", "gaze", "mask"):
        values[f"{kind}_separation"] = _both(_separation, pair, regions[kind])
    for kind in ("box", "eye", "gaze"):
        values[f"{kind}_hit"] = _both(_hit, pair, regions[kind])
    values["box_mass"] = _both(_mass, pair, box)
    values["distinctiveness"] = _both(_distinctiveness, pair, box)
    return {name: float(np.mean(value)) for name, value in values.items()}


def checked_maps(maps: Any) -> Floats:
    values = as_floats(maps)
    if values.ndim != 4 or values.shape[1] != 2:
        raise ValueError(f"maps must have shape (N, 2, H, W), not {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError("maps hold NaN or infinity.")
    return values


def checked(annotation: Any, name: str, shape: tuple[int, ...]) -> Floats:
    values = as_floats(annotation)
    if values.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {values.shape}.")
    return values


def regions_of_boxes(maps: Floats, boxes: Any) -> list[Regions]:
    """Refuses boxes that leave the maps, since those are in the pixels of another image."""
    corners = checked(boxes, "boxes", (len(maps), 2, 4))
    height, width = maps.shape[-2:]
    if (corners[..., 2:] > 1.25 * np.array([width, height])).any():
        raise ValueError(
            f"boxes reach far outside the {width}x{height} maps. Bring the maps to the image's "
            "size first, with metrics.resize(maps, (height, width))."
        )
    return [box_regions(pair, maps.shape) for pair in corners]


def _on_boxes(score: Score, maps: Any, boxes: Any) -> Floats:
    values = checked_maps(maps)
    return _each(score, values, regions_of_boxes(values, boxes))


def _on_gaze(score: Score, maps: Any, eyes: Any, gazes: Any) -> Floats:
    values = checked_maps(maps)
    shape = (len(values), 2, 2)
    pairs = zip(checked(eyes, "eyes", shape), checked(gazes, "gazes", shape), strict=True)
    return _each(score, values, [gaze_regions(eye, gaze, values.shape) for eye, gaze in pairs])


def _each(score: Score, maps: Floats, regions: list[Regions]) -> Floats:
    return np.array([_both(score, *image).mean() for image in zip(maps, regions, strict=True)])


def _both(score: Score, pair: Floats, regions: Regions) -> Floats:
    return score(pair, regions) if regions.scorable else np.full(2, np.nan)


def _separation(pair: Floats, regions: Regions) -> Floats:
    values = np.empty(2)
    for own, rival in ((0, 1), (1, 0)):
        raw = Top.of(pair[own], regions.k).balance(regions.pixels[own], regions.pixels[rival])
        chance = (regions.areas[own] - regions.areas[rival]) / pair[own].size
        values[own] = (raw - chance) / (1 - chance if raw >= chance else 1 + chance)
    return values


def _hit(pair: Floats, regions: Regions) -> Floats:
    peaks = pair == pair.max(axis=(1, 2), keepdims=True)
    return np.array(
        [
            np.count_nonzero(peak & own) / np.count_nonzero(peak)
            for peak, own in zip(peaks, regions.pixels, strict=True)
        ]
    )


def _mass(pair: Floats, regions: Regions) -> Floats:
    values: Floats = np.array(regions.areas) / pair[0].size
    for animal, own in enumerate(regions.pixels):
        if (peak := pair[animal].max()) > 0:
            mass = np.maximum(pair[animal], 0) / peak
            values[animal] = min(1, mass[own].sum() / mass.sum())
    return values


def _distinctiveness(pair: Floats, regions: Regions) -> Floats:
    first, second = (Top.of(values, regions.k).weights() for values in pair)
    # Both sum to K, so this is 1 - sum(min) / K, and is exactly 0 for equal maps.
    return np.full(2, min(1, np.abs(first - second).sum() / (2 * regions.k)))
