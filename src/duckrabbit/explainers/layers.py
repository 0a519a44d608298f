"""Reading a layer of the model under explanation, leaving no hook behind."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch import Tensor, nn

from duckrabbit.support.errors import UserError


def need(model: nn.Module, attribute: str) -> Any:
    """One of the attributes that `load_model` gives every model."""
    if not hasattr(model, attribute):
        raise UserError(
            f"This model has no `{attribute}`. Pass it through "
            "duckrabbit.load_model(model, suite, classes=[...]) first."
        )
    return getattr(model, attribute)


class _ReachedError(Exception):
    pass


def activations(model: nn.Module, layer: nn.Module, images: Tensor) -> Tensor:
    """The layer's output. The rest of the model does not run."""
    found = []

    def stop(module: nn.Module, inputs: Any, output: Tensor) -> None:
        found.append(output)
        raise _ReachedError

    with layer.register_forward_hook(stop), torch.no_grad(), suppress(_ReachedError):
        model(_quickest(images))
    return found[0]


def _quickest(images: Tensor) -> Tensor:
    """Convolutions are quicker channels last. A model that cannot take it converts it back."""
    return images.contiguous(memory_format=torch.channels_last)


@contextmanager
def _graph_from(layer: nn.Module) -> Iterator[list[Tensor]]:
    found: list[Tensor] = []

    def start(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        torch.set_grad_enabled(True)
        found.append(output.detach().requires_grad_())
        # A copy, which an in-place ReLU further on may overwrite.
        return found[-1].clone()

    with layer.register_forward_hook(start), torch.no_grad():
        yield found


def gradients(
    model: nn.Module, layer: nn.Module, images: Tensor, targets: Tensor
) -> tuple[Tensor, list[Tensor]]:
    """The layer's output, and there the gradient of the logit for each column of targets (N, T).

    One forward pass serves all targets, and nothing before the layer is differentiated.
    """
    with _graph_from(layer) as found:
        logits = model(_quickest(images)).gather(1, targets)
        if not found or not logits.requires_grad:
            raise UserError("The model's logits do not depend on its layer. Set spatial_layer.")
        slopes = [
            torch.autograd.grad(column.sum(), found[-1], retain_graph=True)[0]
            for column in logits.T
        ]
    return found[-1].detach(), slopes
