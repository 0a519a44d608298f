"""Destroying what a model's last layer knows about the classes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from duckrabbit.support.errors import UserError


class NothingToRandomiseError(UserError):
    """The model uses no matrix of weights."""


@torch.no_grad()
def randomise_last_layer(model: nn.Module, image: Tensor) -> Callable[[], object]:
    """Shuffle, in place, the last matrix of weights that the model uses. Returns how to undo it.

    A shuffle keeps the weights' scale, sign and sparsity, which methods such as PIP-Net rely on.
    """
    tensors = [*model.parameters(), *model.buffers()]
    with _Watch({id(tensor) for tensor in tensors}) as watch:
        model(image)
    weights = next(filter(_is_layer, reversed(watch.used)), None)
    if weights is None:
        raise NothingToRandomiseError("The model has no layer of weights to randomise.")
    order = torch.randperm(weights.numel(), generator=torch.Generator().manual_seed(0))
    original = weights.clone()
    weights.copy_(original.flatten()[order.to(weights.device)].view(weights.shape))
    return partial(weights.data.copy_, original)


def _is_layer(tensor: Tensor) -> bool:
    """Not a bias, a norm's scale or a mask."""
    return (
        tensor.is_floating_point()
        and sum(side > 1 for side in tensor.shape) > 1
        and bool(tensor.isfinite().all() and tensor.min() < tensor.max())
    )


class _Watch(TorchFunctionMode):
    def __init__(self, wanted: set[int]) -> None:
        super().__init__()
        self._wanted = wanted
        self.used: list[Tensor] = []

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        result = function(*args, **kwargs)
        if isinstance(result, Tensor):  # Reading a tensor's shape or type is no use of it.
            self.used += [value for value in (*args, *kwargs.values()) if id(value) in self._wanted]
        return result
