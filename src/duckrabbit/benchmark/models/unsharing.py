"""Giving each use of an activation its own layer, as DeepLift and LRP need."""

import copy
from collections import Counter
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from duckrabbit.benchmark.models.hooks import hooked

_STATELESS = ("torch.nn.modules.activation", "torch.nn.modules.pooling")


class InTurn(nn.Module):
    """Equal copies of a layer, each of which is used once in a pass."""

    def __init__(self, layer: nn.Module, uses: int) -> None:
        super().__init__()
        self.turn = 0
        for use in range(uses):
            self.add_module(str(use), copy.deepcopy(layer))
        self.train(layer.training)

    def forward(self, *inputs: Any) -> Any:
        layers = list(self.children())
        layer, self.turn = layers[self.turn], (self.turn + 1) % len(layers)
        return layer(*inputs)

    def __getattr__(self, name: str) -> Any:
        """The network may read the layer's settings, such as its stride."""
        layers = vars(self).get("_modules", {})
        if name in layers or name.startswith("_") or not layers:
            return super().__getattr__(name)
        return getattr(layers["0"], name)


@torch.no_grad()
def unshare(network: nn.Module, images: Tensor) -> None:
    """In place. torchvision's blocks, for one, call a single ReLU two or three times."""
    uses: Counter[nn.Module] = Counter()
    with ExitStack() as stack:
        for layer in network.modules():
            # A layer that the network itself hooks must go on seeing every use.
            if type(layer).__module__ in _STATELESS and not (layer.state_dict() or hooked(layer)):
                hook = layer.register_forward_pre_hook(lambda layer, _: uses.update([layer]))
                stack.enter_context(hook)
        network(images)
    turns = {layer: InTurn(layer, count) for layer, count in uses.items() if count > 1}
    for parent in list(network.modules()):
        # Not named_children, which lists a layer once however many names it has.
        for name, child in parent._modules.items():
            if child in turns:
                parent._modules[name] = turns[child]


def restart(network: nn.Module) -> None:
    """A pass that was cut short must not shift the next one's turns."""
    for layer in network.modules():
        if isinstance(layer, InTurn):
            layer.turn = 0
