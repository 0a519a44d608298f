"""Calling a plugin so that batch size and order cannot change its maps."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from duckrabbit.explainers.contract import Explainer
from duckrabbit.explainers.seeding import seeded
from duckrabbit.support.errors import BadMapError, UserError


def takes_seeds(function: Callable[..., Any]) -> bool:
    return "seeds" in inspect.signature(function).parameters


def call(
    explainer: Explainer,
    model: nn.Module,
    images: Tensor,
    targets: Any,
    seeds: Sequence[int] | None,
    handed: list[tuple[Tensor, Tensor]] | None = None,
) -> Tensor:
    """See `Explainer.__call__`. `handed` collects each input that it got, with the original."""
    targets = torch.as_tensor(targets, device=images.device)
    seeds = [0] * len(images) if seeds is None else [int(seed) for seed in seeds]
    _check_request(model, images, targets, seeds)
    grid = targets.long().reshape(len(images), -1)
    method = _most_derived(type(explainer))
    ask = partial(_repeatably, explainer, model, images, seeds, handed)
    if method == "explain_many":
        maps = ask(explainer.explain_many, grid)
    elif method == "explain":
        maps = _join([ask(explainer.explain, column) for column in grid.T], torch.stack, 1)
    else:
        raise UserError(f"{type(explainer).__name__} must define explain or explain_many.")
    return maps[:, 0] if targets.ndim == 1 else maps


def _most_derived(kind: type) -> str | None:
    """So that a subclass's `explain` is not passed over for its parent's `explain_many`."""
    for ancestor in kind.__mro__[: kind.__mro__.index(Explainer)]:
        for method in ("explain_many", "explain"):
            if method in vars(ancestor):
                return method
    return None


def _check_request(model: nn.Module, images: Tensor, targets: Tensor, seeds: list[int]) -> None:
    if images.ndim != 4 or len(images) == 0 or not images.is_floating_point():
        raise UserError(f"images must be floats of shape (N, 3, H, W), not {tuple(images.shape)}.")
    if targets.ndim not in (1, 2) or len(targets) != len(images) or len(seeds) != len(images):
        raise UserError(
            f"Each of the {len(images)} images needs its own target and seed, but targets have "
            f"shape {tuple(targets.shape)} and there are {len(seeds)} seeds."
        )
    count = len(getattr(model, "classes", ())) or float("inf")
    if targets.is_floating_point() or targets.min() < 0 or targets.max() >= count:
        raise UserError(f"targets must be indices of the model's classes, not {targets.tolist()}.")


def _repeatably(
    explainer: Explainer,
    model: nn.Module,
    images: Tensor,
    seeds: list[int],
    handed: list[tuple[Tensor, Tensor]] | None,
    method: Callable[..., Any],
    targets: Tensor,
) -> Tensor:
    """One call for the batch, unless the plugin draws global random numbers: then one an image."""

    def attempt(part: slice) -> tuple[Tensor, bool]:
        extra = {"seeds": seeds[part]} if takes_seeds(method) else {}
        with seeded(seeds[part][0], images.device) as drew, torch.enable_grad():
            # Copies, so that a plugin that writes to its inputs spoils no other call.
            given = images[part].clone(), targets[part].clone()
            if handed is not None:
                handed.extend(zip(given, (images[part], targets[part]), strict=True))
            maps = method(model, *given, **extra)
            return checked(maps, targets[part].shape), drew()

    if not vars(explainer).get("_draws"):
        maps, drew = attempt(slice(None))
        vars(explainer)["_draws"] = drew
        if not drew or len(images) == 1:
            return maps
    return _join([attempt(slice(i, i + 1))[0] for i in range(len(images))], torch.cat, 0)


def checked(output: Any, lead: tuple[int, ...]) -> Tensor:
    """Maps of shape (*lead, h, w), with their channels summed."""
    if isinstance(output, np.ndarray) and output.dtype.kind in "biuf":
        output = torch.from_numpy(
            output.astype(np.result_type(output.dtype, np.float32), order="C")
        )
    if not isinstance(output, Tensor) or output.is_complex():
        raise BadMapError(
            f"The explainer returned {type(output).__name__}, not a real tensor or array."
        )
    shape, start = tuple(output.shape), "".join(f"{size}, " for size in lead)
    if shape[: len(lead)] != lead or len(shape) - len(lead) not in (2, 3) or 0 in shape:
        raise BadMapError(
            f"The explainer returned shape {shape}; expected ({start}h, w) or ({start}C, h, w)."
        )
    if len(shape) - len(lead) == 3 and shape[-1] in (1, 3) and shape[-3] == shape[-2] > 4:
        raise BadMapError(
            f"The explainer returned shape {shape}, which looks like channels last; "
            f"return ({start}C, h, w)."
        )
    maps = output.detach().to(torch.promote_types(output.dtype, torch.float32))
    # Copied either way: a plugin may hand out one buffer again and again.
    maps = maps.sum(dim=-3) if len(shape) - len(lead) == 3 else maps.clone()
    if not maps.isfinite().all():
        raise BadMapError(
            "A map holds NaN or infinity. Does the method divide by the range of a flat map?",
            "finite",
        )
    return maps


def _join(parts: list[Tensor], join: Callable[..., Tensor], dim: int) -> Tensor:
    if len({part.shape for part in parts}) > 1:
        raise BadMapError("The explainer's maps differ in size from one call to the next.")
    return join(parts, dim)
