"""Resizing, blurring and ranking maps, without letting rounding break their ties."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duckrabbit.metrics.definitions import SIDE

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
_Bands = list[tuple[slice, slice, NDArray[Any]]]
"""A matrix that is zero far from its diagonal, as blocks: their rows, columns and values."""

_BAND = 28
_SAMPLED = 97


def as_floats(values: Any) -> Floats:
    """An array from an array, a list or a tensor of any type on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().double().numpy()
    return np.asarray(values, dtype=np.float64)


def length_unit(shape: tuple[int, ...]) -> float:
    """What one pixel of the definitions measures on an image that ends in this (H, W)."""
    return float(np.sqrt(shape[-2] * shape[-1]) / SIDE)


def resize(maps: Any, shape: tuple[int, int]) -> Floats:
    """Resize the last two axes bilinearly, edge to edge, averaging where they shrink."""
    values = as_floats(maps)
    height, width = values.shape[-2:]
    if (height, width) == tuple(shape):
        return values
    return _snap(_filter(_snap(values), _bilinear(height, shape[0]), _bilinear(width, shape[1])))


def blur(maps: Any, sigma: float) -> Floats:
    """Gaussian blur with reflected edges, cut at 4 sigma. `sigma` is for a 224-pixel side."""
    values = as_floats(maps)
    if sigma == 0:
        return values
    return _snap(smooth(_snap(values), sigma))


def smooth(values: NDArray[Any], sigma: float) -> NDArray[Any]:
    """`blur` for images: in their own precision, and with no care for ties."""
    sigma *= length_unit(values.shape)
    return _filter(values, *(_gaussian(side, sigma, values.dtype) for side in values.shape[-2:]))


@dataclass(frozen=True)
class Top:
    """A map's K highest pixels. Those tied at the cut share the weight that remains."""

    above: Bools
    tied: Bools
    k: int

    @classmethod
    def of(cls, values: Floats, k: int) -> "Top":
        # Partitioning is four times as quick as sorting, but ten times as slow among many ties.
        sample = np.sort(values.ravel()[::_SAMPLED])
        tied = np.count_nonzero(sample[1:] == sample[:-1]) > len(sample) // 4
        cut = (np.sort(values, axis=None) if tied else np.partition(values, -k, axis=None))[-k]
        return cls(values > cut, values == cut, k)

    def weights(self) -> Floats:
        """(H, W), summing to K."""
        share = (self.k - np.count_nonzero(self.above)) / np.count_nonzero(self.tied)
        return np.asarray(self.above + share * self.tied)

    def balance(self, own: Bools, rival: Bools) -> float:
        """(weight in `own` - weight in `rival`) / K, from counts so that 0 and 1 are exact."""

        def lead(pixels: Bools) -> int:
            return int(np.count_nonzero(pixels & own) - np.count_nonzero(pixels & rival))

        remaining = self.k - np.count_nonzero(self.above)
        tied = lead(self.tied) / np.count_nonzero(self.tied)
        return float(lead(self.above) / self.k + remaining / self.k * tied)


def _filter(values: NDArray[Any], down: _Bands, across: _Bands) -> NDArray[Any]:
    lead, height, width = values.shape[:-2], down[-1][0].stop, across[-1][0].stop
    half = np.empty((*lead, height, values.shape[-1]), values.dtype)
    for rows, columns, weights in down:
        np.matmul(weights, values[..., columns, :], out=half[..., rows, :])
    lines = half.reshape(-1, half.shape[-1])
    whole = np.empty((len(lines), width), values.dtype)
    for rows, columns, weights in across:
        np.matmul(lines[:, columns], weights.T, out=whole[:, rows])
    return whole.reshape(*lead, height, width)


def _banded(matrix: NDArray[Any]) -> _Bands:
    bands = []
    for start in range(0, len(matrix), _BAND):
        rows = slice(start, min(start + _BAND, len(matrix)))
        used = np.flatnonzero(matrix[rows].any(axis=0))
        columns = slice(used[0], used[-1] + 1)
        bands.append((rows, columns, matrix[rows, columns].copy()))
    return bands


def _snap(values: Floats) -> Floats:
    """Round to 37 significant bits, so that a plateau is still one after a weighted sum."""
    bits = np.ascontiguousarray(values).view(np.int64) + (1 << 15)
    bits &= ~((1 << 16) - 1)
    return bits.view(np.float64)


@lru_cache(maxsize=32)
def _bilinear(source: int, target: int) -> _Bands:
    step = source / target
    distance = (np.arange(target)[:, None] + 0.5) * step - (np.arange(source) + 0.5)
    weights = np.maximum(0, 1 - np.abs(distance) / max(step, 1))
    return _banded(weights / weights.sum(axis=1, keepdims=True))


@lru_cache(maxsize=32)
def _gaussian(size: int, sigma: float, dtype: np.dtype[Any]) -> _Bands:
    from scipy.ndimage import gaussian_filter1d  # Slow to import, and tables never blur.

    return _banded(gaussian_filter1d(np.eye(size), sigma, axis=0, mode="reflect").astype(dtype))
