"""A faster route through a network, taken only while no plugin could tell the difference.

Images go through channels last, and a ResNet's first convolution can be run apart from the rest.
The network is never altered, and once a plugin hooks, swaps or patches any layer, it runs as it is.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Stage = Callable[[Tensor], Tensor]


class Shortcut:
    def __init__(self, network: nn.Module) -> None:
        self._structure = _structure(network)

    def stages(self, network: Any, split: bool) -> tuple[Stage, Stage] | None:
        """An affine start and the rest, or None where the network must run as it is."""
        if (
            torch.jit.is_tracing()  # type: ignore[attr-defined]
            or torch.compiler.is_compiling()
            or _structure(network) != self._structure
        ):
            return None
        if not (split and _has_plain_stem(network)):
            return (lambda images: images), network

        def rest(values: Tensor) -> Tensor:
            # The two commute, and pooling first leaves a quarter of the values to clip.
            values = network.act1(network.maxpool(values))
            for stage in (network.layer1, network.layer2, network.layer3, network.layer4):
                values = stage(values)
            output: Tensor = network.forward_head(values)
            return output

        return lambda images: network.bn1(network.conv1(images)), rest


def _has_plain_stem(network: Any) -> bool:
    return type(network).__module__ == "timm.models.resnet" and [
        type(getattr(network, name)) for name in ("conv1", "bn1", "act1", "maxpool")
    ] == [nn.Conv2d, nn.BatchNorm2d, nn.ReLU, nn.MaxPool2d]


def _structure(network: nn.Module) -> list[Any]:
    """All that the route depends on: the layers, their mode, and the code that they run."""
    modules = list(network.modules())
    owners = [*modules, *dict.fromkeys(map(type, modules))]
    return [
        [(module, module.training) for module in modules],
        [[value for value in vars(owner).values() if callable(value)] for owner in owners],
        [functional.conv2d, functional.batch_norm, functional.relu],
    ]
