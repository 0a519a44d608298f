"""One image's two maps with its annotations, and the scores that need nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Literal, TypeVar, cast

import numpy as np

from duckrabbit.metrics.maps import Bools, Floats, Top, blur
from duckrabbit.metrics.regions import Regions, box_regions, eye_regions, gaze_regions

Kind = Literal["box", "eye", "gaze", "mask", "animal"]
"""`animal` is the mask where the image has masks, and otherwise the box."""

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _kept(method: _Method) -> _Method:
    @wraps(method)
    def once(pair: "Pair", *arguments: Any) -> Any:
        if (key := (method, *arguments)) not in pair.known:
            pair.known[key] = method(pair, *arguments)
        return pair.known[key]

    return cast(_Method, once)


def _scored(method: Callable[..., Floats]) -> Callable[..., Floats]:
    """A value for each animal, and NaN where the regions of that kind are absent or too small."""

    @wraps(method)
    def where_scorable(pair: "Pair", kind: Kind, *arguments: Any) -> Floats:
        regions = pair.regions(kind)
        return method(pair, regions, *arguments) if regions.scorable else np.full(2, np.nan)

    return _kept(where_scorable)


@dataclass(frozen=True)
class Pair:
    """Each array has a row an animal. Regions, blurs and scores are computed once, when asked."""

    maps: Floats
    boxes: Floats = field(default_factory=lambda: np.full((2, 4), np.nan))
    eyes: Floats = field(default_factory=lambda: np.full((2, 2), np.nan))
    gazes: Floats = field(default_factory=lambda: np.full((2, 2), np.nan))
    masks: Bools | None = None
    known: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @_kept
    def regions(self, kind: Kind) -> Regions:
        shape = self.maps.shape
        match kind:
            case "box":
                return box_regions(self.boxes, shape)
            case "eye":
                return eye_regions(self.eyes, shape)
            case "gaze":
                return gaze_regions(self.eyes, self.gazes, shape)
            case "mask":
                return Regions.disjoint(np.zeros(shape, bool) if self.masks is None else self.masks)
            case "animal":
                return self.regions("box" if self.masks is None else "mask")

    @property
    def larger(self) -> int:
        """The animal with the larger box."""
        return int(np.argmax(np.prod(self.boxes[:, 2:] - self.boxes[:, :2], axis=1)))

    @_kept
    def blurred(self, sigma: float) -> Floats:
        return blur(self.maps, sigma)

    @_kept
    def tops(self, k: int, sigma: float) -> list[Top]:
        return [Top.of(values, k) for values in self.blurred(sigma)]

    @_scored
    def discrimination(self, regions: Regions, sigma: float) -> Floats:
        (a_on_a, b_on_a), (a_on_b, b_on_b) = self._on(regions, sigma)
        return np.array([_dominance(a_on_a, a_on_b), _dominance(b_on_b, b_on_a)])

    @_scored
    def difference(self, regions: Regions, sigma: float) -> Floats:
        # B's map less A's, on B against A, makes the very same comparisons.
        on_a, on_b = (first - second for first, second in self._on(regions, sigma))
        return np.full(2, _dominance(on_a, on_b))

    @_scored
    def separation(self, regions: Regions, sigma: float) -> Floats:
        values = np.empty(2)
        for own, top in enumerate(self.tops(regions.k, sigma)):
            raw = top.balance(regions.pixels[own], regions.pixels[1 - own])
            chance = (regions.areas[own] - regions.areas[1 - own]) / self.maps[own].size
            values[own] = (raw - chance) / (1 - chance if raw >= chance else 1 + chance)
        return values

    @_scored
    def hit(self, regions: Regions) -> Floats:
        peaks = zip(self._peaks(), regions.pixels, strict=True)
        return np.array([np.count_nonzero(p & own) / np.count_nonzero(p) for p, own in peaks])

    @_scored
    def mass(self, regions: Regions) -> Floats:
        values: Floats = np.array(regions.areas) / self.maps[0].size
        for animal, own in enumerate(regions.pixels):
            if (peak := self.maps[animal].max()) > 0:
                mass = np.maximum(self.maps[animal], 0) / peak
                values[animal] = min(1, mass[own].sum() / mass.sum())
        return values

    @_scored
    def distinctiveness(self, regions: Regions) -> Floats:
        first, second = (top.weights() for top in self.tops(regions.k, 0))
        # Both sum to K, so this is 1 - sum(min) / K, and is exactly 0 for equal maps.
        return np.full(2, min(1, np.abs(first - second).sum() / (2 * regions.k)))

    @_kept
    def _peaks(self) -> Bools:
        return np.asarray(self.maps == self.maps.max(axis=(1, 2), keepdims=True))

    def _on(self, regions: Regions, sigma: float) -> list[Floats]:
        """For each region, both maps' values in it."""
        flat = self.blurred(sigma).reshape(2, -1)
        return [flat.take(places, axis=1) for places in regions.places]


def _dominance(own: Floats, rival: Floats) -> float:
    """P(own > rival) - P(own < rival), from counts so that 0 and 1 are exact."""
    if len(own) > len(rival):
        return 0.0 - _dominance(rival, own)
    own, rival = np.sort(own), np.sort(rival)
    below = np.searchsorted(rival, own)
    tied = rival[np.minimum(below, len(rival) - 1)] == own
    ties = np.searchsorted(rival, own[tied], "right") - below[tied]
    pairs = len(own) * len(rival)
    return (2 * int(below.sum()) + int(ties.sum()) - pairs) / pairs
