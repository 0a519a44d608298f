"""Calling a plugin so that batch size and order cannot change its maps."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from duckrabbit.explainers.layouts import checked
from duckrabbit.explainers.seeding import seeded
from duckrabbit.support.errors import BadMapError, UserError

_PROBED_ABOVE = 2
"""A larger batch is tried only once one image has shown that the plugin draws no numbers."""


class Callee(Protocol):
    """What calling needs of an `Explainer`."""

    @property
    def takes_rivals(self) -> bool: ...
    def _answers_by(self) -> str: ...
    def defines(self, method: str) -> bool: ...


def extras_of(function: Callable[..., Any]) -> list[str]:
    """Which of `seeds` and `rivals` it asks for. With a default, `rivals=3` is an option."""
    parameters = inspect.signature(function).parameters
    rivals = parameters.get("rivals")
    wanted = rivals is not None and (rivals.default is None or rivals.default is rivals.empty)
    return ["seeds"] * ("seeds" in parameters) + ["rivals"] * wanted


@torch.inference_mode(False)
def call(
    explainer: Callee,
    model: nn.Module,
    images: Tensor,
    targets: Any,
    seeds: Sequence[int] | None,
    rivals: Any = None,
    handed: list[tuple[Tensor, Tensor]] | None = None,
) -> Tensor:
    """See `Explainer.__call__`. `handed` collects each input that it got, with the original."""
    targets = torch.as_tensor(targets, device=images.device)
    numbers = [0] * len(images) if seeds is None else [int(seed) for seed in seeds]
    _check_request(model, images, targets, numbers)
    grid = targets.long().reshape(len(images), -1)
    others = _rivals(model, images, targets, rivals) if explainer.takes_rivals else grid
    if not explainer.defines(name := explainer._answers_by()):
        raise UserError(f"{type(explainer).__name__} must define explain or explain_many.")
    method = getattr(explainer, name)

    def attempt(rows: slice, columns: slice | int) -> tuple[Tensor, bool]:
        asked = grid[rows, columns]
        offered = {"seeds": numbers[rows], "rivals": others[rows, columns].clone()}
        extra = {key: offered[key] for key in extras_of(method)}
        with seeded(numbers[rows][0], images.device) as drew, torch.enable_grad():
            # Copies, so that a plugin that writes to its inputs spoils no other call.
            given = images[rows].clone(), asked.clone()
            if handed is not None:
                handed.extend(zip(given, (images[rows], asked), strict=True))
            maps = method(model, *given, **extra)
            return checked(maps, asked.shape, (images.shape[2], images.shape[3])), drew()

    def ask(columns: slice | int) -> Tensor:
        """One call for the batch, unless it draws global random numbers: then one an image."""
        state, singles = vars(explainer), []
        if "_draws" not in state and len(images) > _PROBED_ABOVE:
            first, state["_draws"] = attempt(slice(0, 1), columns)
            singles = [first] * state["_draws"]
        if not state.get("_draws"):
            maps, state["_draws"] = attempt(slice(None), columns)
            if not state["_draws"] or len(images) == 1:
                return maps
        rest = range(len(singles), len(images))
        return _join(
            [*singles, *(attempt(slice(i, i + 1), columns)[0] for i in rest)], torch.cat, 0
        )

    if name == "explain_many":
        maps = ask(slice(None))
    else:
        maps = _join([ask(column) for column in range(grid.shape[1])], torch.stack, 1)
    return maps[:, 0] if targets.ndim == 1 else maps


def _rivals(model: nn.Module, images: Tensor, targets: Tensor, rivals: Any) -> Tensor:
    if rivals is None and targets.shape[1:] == (2,):
        rivals = targets.flip(1)
    if rivals is None or torch.as_tensor(rivals).shape != targets.shape:
        raise UserError("This method takes `rivals`. Give the other class for each target.")
    others = torch.as_tensor(rivals, device=images.device)
    _check_request(model, images, others, [0] * len(images))
    return others.long().reshape(len(images), -1)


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


def _join(parts: list[Tensor], join: Callable[..., Tensor], dim: int) -> Tensor:
    if len({part.shape for part in parts}) > 1:
        raise BadMapError("The explainer's maps differ in size from one call to the next.")
    return join(parts, dim)
