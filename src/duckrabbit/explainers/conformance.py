"""Small named checks that a plugin keeps the contract. Each failure says how to mend it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from duckrabbit.explainers.calling import call
from duckrabbit.explainers.contract import Explainer
from duckrabbit.support.errors import BadMapError

_FIXES = {
    "seed": "The same image and seed gave another map. Take a `seeds` argument and seed your "
    "generator from it, or use the global ones; and keep no state between calls.",
    "batch": "An image's map changed with the rest of its batch. Take every maximum, mean and "
    "norm for each image, and give each image its own seed.",
    "other-target": "A target's map changed when it was asked alone. Let no map depend on which "
    "other class is asked about.",
    "model": "The model's {} changed. Remove your hooks before returning, leave it in eval mode, "
    "and make other changes on a copy.deepcopy.",
    "inputs": "The images or the targets were overwritten. Work on images.clone(), or avoid "
    "in-place operations such as -= on them.",
}
_PASSES = {
    "shape": "It returns one map for each image and target.",
    "finite": "The maps hold no NaN and no infinity.",
    "seed": "The same seed gives the same map.",
    "batch": "A map does not depend on the rest of its batch.",
    "other-target": "A map does not depend on the other target.",
    "model": "The model is left unchanged.",
    "inputs": "The images and targets are left unchanged.",
}
NAMES = tuple(_PASSES)
_REPEAT_TOLERANCE = 1e-3
# Another batch size takes other kernels, and their rounding flips a few ReLUs.
_BATCH_TOLERANCE = 2e-2


class Finding(NamedTuple):
    name: str
    status: str
    """`passed`, `failed`, `skipped`, or `noted` for what is only reported."""
    message: str


STOCHASTIC = Finding("stochastic", "noted", "Another seed gives another map.")


def check(
    explainer: Explainer,
    model: nn.Module,
    original: nn.Module,
    images: Tensor,
    targets: Tensor,
    batches: bool = True,
) -> list[Finding]:
    """Ask about two images, each with two targets. `original` is `model` before any use.

    Without `batches`, the method only ever gets one image at a time, here as in a run.
    """
    before = {kind: list(parts) for kind, parts in _state(original)}
    before["weights"] = [tensor.clone() for tensor in before["weights"]]
    handed: list[tuple[Tensor, Tensor]] = []

    def ask(rows: list[int], columns: slice = slice(None), reseed: int = 0) -> Tensor:
        asked, rivals = targets[rows, columns], targets.flip(1)[rows, columns]
        seeds = [row + reseed for row in rows]
        return call(explainer, model, images[rows], asked, seeds, rivals, handed).cpu()

    try:
        first = [ask([0, 1])] if batches else []
        alone = [ask([0]), ask([1])]
        together = torch.cat(first or alone)
        # One that ignores its seed also shows, by this, that the same seed gives the same map.
        stochastic = not _same(alone[0], ask([0], reseed=2), _REPEAT_TOLERANCE)
        held = {"shape": True, "finite": True}
        held["seed"] = not stochastic or _same(alone[0], ask([0]), _REPEAT_TOLERANCE)
        if held["seed"]:
            held["batch"] = all(_same(together[[i]], alone[i]) for i in (0, 1))
            held["other-target"] = all(
                _same(alone[0][:, [i]], ask([0], slice(i, i + 1))) for i in (1, 0)
            )
    except BadMapError as error:
        return [
            Finding(name, "failed", str(error))
            if name == error.check
            else Finding(name, "skipped", f"It needs {error.check} to pass.")
            for name in _PASSES
        ]

    changed = [kind for kind, parts in _state(model) if not _equal(list(parts), before[kind])]
    held["model"] = not changed
    held["inputs"] = all(torch.equal(given, kept) for given, kept in handed)
    findings = [
        Finding(name, "skipped", "It needs seed to pass.")
        if name not in held
        else Finding(name, "passed", passed)
        if held[name]
        else Finding(name, "failed", _FIXES[name].format(" and ".join(changed)))
        for name, passed in _PASSES.items()
    ]
    if _same(together[:, 0], together[:, 1], _REPEAT_TOLERANCE):
        sensitivity = "Both classes got the same map, which scores 0. Is `targets` used?"
    else:
        sensitivity = "The maps change with the class."
    noted = [Finding("class", "noted", sensitivity), *[STOCHASTIC] * stochastic]
    return [*findings, *noted]


def _same(first: Tensor, second: Tensor, tolerance: float = _BATCH_TOLERANCE) -> bool:
    """Each map, measured against its own spread, so that an offset hides no difference."""
    if first.shape != second.shape:
        return False
    first, second = first.double().flatten(-2), second.double().flatten(-2)
    spread = (first - first.mean(dim=-1, keepdim=True)).norm(dim=-1)
    allowed = tolerance * spread + 1e-6 * first.norm(dim=-1)
    return bool(((first - second).norm(dim=-1) <= allowed).all())


def _state(model: nn.Module) -> Iterator[tuple[str, Any]]:
    modules = list(model.modules())
    yield "weights", [*model.parameters(), *model.buffers()]
    yield "layers", [(type(module), "forward" in vars(module)) for module in modules]
    yield "mode", [module.training for module in modules]
    kinds = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
    yield "hooks", [sum(len(vars(module)[kind]) for module in modules for kind in kinds)]


def _equal(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(
        torch.equal(a, b) if isinstance(a, Tensor) else a == b
        for a, b in zip(first, second, strict=True)
    )
