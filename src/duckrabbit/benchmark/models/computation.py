"""What a model computes, apart from its weights' values: each operation that its logits depend on.

Operations are known by their names and settings, and not by their results, whose last bits differ
between machines. So a ReLU is the same as a module or a function, and a hook that only looks is
no part of the model.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

from duckrabbit.explainers.seeding import seeded
from duckrabbit.support import fingerprints

_SETTINGS = (bool, int, float, str, tuple, type(None))
_MOVES = {"clone", "contiguous", "cpu", "cuda", "detach", "requires_grad_"}


@torch.no_grad()
def traced(model: nn.Module, images: Tensor) -> str:
    """A fingerprint, from one pass."""
    trace = _Trace()
    trace.known.update({value: name for name, value in model.state_dict(keep_vars=True).items()})
    trace.known[images] = "images"
    with seeded(0, images.device), trace:
        logits = model(images)
    return fingerprints.of(trace.describe(logits))


def outline(network: nn.Module) -> list[Any]:
    """Quick to take, and changed by a swapped layer, method or setting. Valid in one process."""

    def settings(layer: nn.Module) -> dict[str, Any]:
        public = {k: v for k, v in vars(layer).items() if k[0] != "_" and k != "training"}
        return {k: v for k, v in public.items() if isinstance(v, _SETTINGS) or callable(v)}

    return [(type(layer), settings(layer)) for layer in network.modules()]


class _Trace(TorchFunctionMode):
    """Names each tensor by a digest of the operation that made it, and of that one's arguments."""

    def __init__(self) -> None:
        super().__init__()
        self.known = WeakIdKeyDictionary()

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        name = getattr(function, "__name__", type(function).__name__)
        if name == "__get__":  # A property, such as .T.
            name = function.__self__.__name__  # type: ignore[attr-defined]
        given = self.describe([args, {k: v for k, v in kwargs.items() if k != "inplace"}])
        result = function(*args, **kwargs)
        made = [args[0]] if name == "__setitem__" else tree_leaves(result)
        for index, tensor in enumerate(made):
            if not isinstance(tensor, Tensor):
                continue
            if name in _MOVES:
                self.known[tensor] = given[0][0]
                continue
            written = name == "__setitem__" or (name.endswith("_") and not name.endswith("__"))
            if written or name.startswith("__i") or not (args and tensor is args[0]):
                self.known[tensor] = fingerprints.of(name, given, index)
                if args and tensor is args[0] and tensor._base is not None:
                    base = tensor._base
                    self.known[base] = fingerprints.of(self.describe(base), self.known[tensor])
        return result

    def describe(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            if value not in self.known:
                self.known[value] = _summary(value)
            return self.known[value]
        if isinstance(value, list | tuple):
            return [self.describe(part) for part in value]
        if isinstance(value, dict):
            return {str(key): self.describe(part) for key, part in value.items()}
        if isinstance(value, slice):
            return self.describe([value.start, value.stop, value.step])
        if isinstance(value, float):
            return f"{value:.5g}"
        if isinstance(value, int | str | torch.dtype):
            return str(value)
        return type(value).__name__


def _summary(tensor: Tensor) -> list[Any]:
    """Of a constant outside the state dict. Coarse, as each machine may have computed its own."""
    values = tensor.detach().cpu().to_dense().flatten()
    values = (values.abs() if values.is_complex() else values).double().nan_to_num(0, 1e9, -1e9)
    ramp = torch.linspace(1, 2, len(values), dtype=torch.float64)
    sums = [(part * ramp).sum() for part in (values.relu(), (-values).relu())]
    return [list(tensor.shape), *(f"{float(total):.4g}" for total in sums)]
