"""A pretrained ResNet or VGG with a new head, cut into a frozen part and one that learns."""

from itertools import pairwise
from typing import Any

import timm
import torch
from torch import Tensor, nn

from duckrabbit.benchmark.models import backbones
from duckrabbit.benchmark.models.classifier import preprocessing
from duckrabbit.explainers.precision import make_trainable
from duckrabbit.studies.cues.settings import MODELS
from duckrabbit.support.errors import UserError

_COORDINATES, _HIDDEN = 4, 256


def checked_name(name: str) -> str:
    """With the tag of its weights, which are fetched now and not hours into a grid."""
    name = backbones.torchvision_name(name)
    _stages(backbones.download(name))
    return name


class Learner(nn.Module):
    """The logits are `learner(learner.fixed(images), coordinates)`."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, classes: int, frozen: int, joined: bool) -> None:
        super().__init__()
        self.network = backbones.download(name)
        self.network.reset_classifier(classes)
        stages = _stages(self.network)
        self._early = nn.Sequential(*stages[:frozen]).requires_grad_(False).eval()
        self._late = nn.Sequential(*stages[frozen:])
        for key in ("mean", "std"):
            self.register_buffer(key, torch.tensor(preprocessing(self.network)[key]).view(3, 1, 1))

        self.heads = nn.ModuleDict({"linear": _zeroed(self.network.get_classifier())})
        if joined:
            # Beside the linear head and from zero, so that it starts as the baseline's equal.
            self.heads["mlp"] = nn.Sequential(
                nn.Linear(self.network.head_hidden_size + _COORDINATES, _HIDDEN),
                nn.ReLU(),
                _zeroed(nn.Linear(_HIDDEN, classes)),
            )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        make_trainable(self)

    @torch.no_grad()
    def fixed(self, images: Tensor) -> Tensor:
        """The frozen stages' output, which is the same in every epoch."""
        pixels = ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
        output: Tensor = self._early.eval()(pixels)
        return output

    def forward(self, fixed: Tensor, coordinates: Tensor) -> Tensor:
        features = self.network.forward_head(self._late(fixed), pre_logits=True).float()
        # Logits in bfloat16 have so few digits that classes would tie.
        with torch.autocast(features.device.type, enabled=False):
            logits: Tensor = self.heads["linear"](features)
            if "mlp" in self.heads:
                logits = logits + self.heads["mlp"](torch.cat([features, coordinates], dim=1))
        return logits

    def optimiser(self, rate: float, head_boost: float) -> torch.optim.Optimizer:
        new = list(self.heads.parameters())
        known = set(new)
        old = [each for each in self.parameters() if each.requires_grad and each not in known]
        groups: list[dict[str, Any]] = [{"params": old}, {"params": new, "lr": rate * head_boost}]
        return torch.optim.Adam(groups, rate, fused=True)


def _stages(network: Any) -> list[nn.Module]:
    if isinstance(network, timm.models.ResNet):
        stem = nn.Sequential(network.conv1, network.bn1, network.act1, network.maxpool)
        return [stem, network.layer1, network.layer2, network.layer3, network.layer4]
    if isinstance(network, timm.models.VGG):
        layers = network.features
        ends = [index + 1 for index, layer in enumerate(layers) if isinstance(layer, nn.MaxPool2d)]
        return [layers[start:end] for start, end in pairwise([0, *ends])]
    raise UserError(
        f"The study trains ResNets and VGGs, such as {', '.join(MODELS)}, "
        f"and not a {type(network).__name__}."
    )


def _zeroed(layer: nn.Linear) -> nn.Linear:
    """A random head's first gradients would only damage the pretrained layers."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
