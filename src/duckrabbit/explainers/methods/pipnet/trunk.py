"""A pretrained network, cut and restrided to give a fine grid of features."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from duckrabbit.explainers.precision import make_trainable
from duckrabbit.support import weights

SIDE = 224
Backbone = Literal["resnet18", "convnext_tiny"]
WEIGHTS = {"resnet18": "resnet18.tv_in1k", "convnext_tiny": "convnext_tiny.fb_in1k"}


def resized(images: Tensor) -> Tensor:
    """At the one size that the trunk works at, so that the grid is the same for any input."""
    if images.shape[-2:] == (SIDE, SIDE):
        return images
    return functional.interpolate(images, (SIDE, SIDE), mode="bilinear", antialias=True)


class Trunk(nn.Module):
    """From [0, 1] pixels (N, 3, H, W) to features (N, h, w, channels)."""

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        source = weights.timm_network(WEIGHTS[backbone])
        if backbone == "resnet18":
            stem = source.conv1, source.bn1, source.act1, source.maxpool
            self.early = nn.Sequential(*stem, source.layer1, source.layer2, source.layer3)
            # The last block is tuned to ImageNet's classes, and finds ours worse than its input.
            self.late: nn.Module = source.layer4[0]
        else:
            self.early = nn.Sequential(source.stem, *source.stages[:-1])
            self.late = source.stages[-1]
        for layer in self.late.modules():
            if isinstance(layer, nn.Conv2d):
                layer.stride = (1, 1)
        self.channels: int = source.num_features
        for name in ("mean", "std"):
            self.register_buffer(name, torch.tensor(source.pretrained_cfg[name])[:, None, None])
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        make_trainable(self)

    def forward(self, images: Tensor) -> Tensor:
        pixels = (resized(images) - self.mean) / self.std
        features: Tensor = self.late(
            self.early(pixels.contiguous(memory_format=torch.channels_last))
        )
        return features.permute(0, 2, 3, 1)
