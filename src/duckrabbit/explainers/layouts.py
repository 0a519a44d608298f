"""Which arrays are maps. One in another layout would be scored as noise, so it is refused."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from duckrabbit.support.errors import BadMapError

Size = tuple[int, int]

_MOST_STRETCH = 2
_EXTRA_TOKENS = (0, 1, 2, 5)
"""None; a class token; a distillation token too; or a class token and four registers."""
_ATTENTION_SIDES = (197, 198, 577, 785, 1370)


def checked(output: Any, lead: tuple[int, ...], size: Size) -> Tensor:
    """Maps of shape (*lead, h, w), with their channels summed, for images of this size."""
    if isinstance(output, np.ndarray) and output.dtype.kind in "biuf":
        output = torch.from_numpy(
            output.astype(np.result_type(output.dtype, np.float32), order="C")
        )
    if not isinstance(output, Tensor) or output.is_complex():
        raise BadMapError(
            f"The explainer returned {type(output).__name__}, not a real tensor or array."
        )
    shape, start = tuple(output.shape), "".join(f"{side}, " for side in lead)
    forms = f"({start}h, w) or ({start}C, h, w)"
    if shape[: len(lead)] != lead or len(shape) - len(lead) not in (2, 3) or 0 in shape:
        raise BadMapError(f"The explainer returned shape {shape}; expected {forms}.")
    if mistake := _mistake(shape[len(lead) :], size):
        raise BadMapError(f"The explainer returned shape {shape}, {mistake} Maps are {forms}.")
    maps = output.detach().to(torch.promote_types(output.dtype, torch.float32))
    # Copied either way: a plugin may hand out one buffer again and again.
    maps = maps.sum(dim=-3) if len(shape) - len(lead) == 3 else maps.clone()
    if not maps.isfinite().all():
        raise BadMapError(
            "A map holds NaN or infinity. Does the method divide by the range of a flat map?",
            "finite",
        )
    return maps


def _mistake(shape: tuple[int, ...], size: Size) -> str | None:
    """The likely layout and the fix, for one map's shape that is not (h, w) or (C, h, w)."""
    height, width = grid = shape[-2], shape[-1]
    if height == width in _ATTENTION_SIDES and grid != size:
        return (
            "which looks like attention from every token to every other. Take the class token's "
            "row, drop its first entry, and reshape the rest to the grid of patches."
        )
    if _fits(grid, size):
        return None
    if len(shape) == 3 and shape[0] > 1:
        first = shape[0], shape[1]
        nearer = _stretch(first, size) < _stretch(grid, size)
        if _fits(first, size) or (nearer and _stretch(first, size) <= _MOST_STRETCH):
            return (
                "which looks like channels last. Sum over the last axis, or move it before the "
                "rows. A coloured heat map is a picture of a map: give the values."
            )
    for count, features in (grid, grid[::-1]):
        side = math.isqrt(count)
        wide = features >= 96 and features % 32 == 0
        if side >= 4 and count - side**2 in _EXTRA_TOKENS and (wide or features <= side):
            return (
                f"which looks like {count} tokens. Sum over their features, keep the last "
                f"{side**2}, and reshape those to {side} x {side}; model.reshape(tokens) gives "
                "(N, C, h, w)."
            )
    if _fits(grid[::-1], size):
        return f"which looks transposed: the image has {size[0]} rows and {size[1]} columns."
    if _stretch(grid, size) > _MOST_STRETCH:
        return f"whose {height} x {width} grid cannot cover an image of {size[0]} x {size[1]}."
    return None


def _fits(grid: Size, size: Size) -> bool:
    """Square, as the model's input is, or in the image's proportions to within rounding."""
    scale = max(grid) / max(size)
    near = all(abs(cells - scale * side) < 1 for cells, side in zip(grid, size, strict=True))
    return grid[0] == grid[1] or near


def _stretch(grid: Size, size: Size) -> float:
    ratios = (grid[0] / grid[1] / usual for usual in (1, size[0] / size[1]))
    return min(max(ratio, 1 / ratio) for ratio in ratios)
