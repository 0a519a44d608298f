"""A convolutional network's stages, with its own weights or a control's."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import timm
import torch
from torch import Tensor, nn

from duckrabbit.benchmark.models.backbones import download, torchvision_name
from duckrabbit.benchmark.models.classifier import preprocessing
from duckrabbit.support.errors import UserError

PRETRAINED, UNTRAINED, SHUFFLED = WEIGHTS = ("pretrained", "untrained", "shuffled")
PIXELS = "pixels"
_PIXELS_AT_ONCE = 4 * 224 * 224


@dataclass(frozen=True)
class Backbone:
    name: str
    """timm's, with the tag that pins the weights."""
    weights: str
    seed: int
    device: torch.device

    def layers(self, pictures: Tensor) -> list[Tensor]:
        """The pictures themselves, then each stage's output, as (N, C, h, w)."""
        return [pictures[:, None].float().to(self.device), *self._run(pictures, None)]

    def features(self, pictures: Tensor, stride: int) -> Tensor:
        """The output of `stage_at(stride)`. Later stages are not computed."""
        index = list(stages(self.name)).index(stage_at(self.name, stride))
        return self._run(pictures, index)[0]

    @torch.no_grad()
    def _run(self, pictures: Tensor, only: int | None) -> list[Tensor]:
        network = build(self, only)
        mean, std = (
            torch.tensor(preprocessing(network)[key], device=self.device).view(1, 3, 1, 1)
            for key in ("mean", "std")
        )
        outputs = []
        # TF32, the default of CUDA's convolutions, would drown a finite difference in rounding.
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            for chunk in pictures.split(max(1, _PIXELS_AT_ONCE // pictures[0].numel())):
                inputs = (chunk[:, None].float().to(self.device) - mean) / std
                outputs.append(network(inputs.contiguous(memory_format=torch.channels_last)))
        return [torch.cat(stage) for stage in zip(*outputs, strict=True)]


def checked_name(name: str) -> str:
    """The full name of a convolutional backbone. Any other is refused before its download."""
    try:
        name = torchvision_name(name)
    except UserError as error:
        cause = str(error).partition(" A model is")[0].strip()
        raise UserError(f"{cause} A backbone is a timm name, such as resnet18 or vgg16.") from None
    stages(name)
    return name


@lru_cache
def stages(name: str) -> dict[str, int]:
    """Each stage's name and stride."""
    try:
        with torch.device("meta"):
            network = timm.create_model(name, features_only=True)
        found = {each["module"]: each["reduction"] for each in network.feature_info.get_dicts()}
        attends = any("Attention" in type(module).__name__ for module in network.modules())
    except RuntimeError:
        found, attends = {}, False
    if attends or len(set(found.values())) < 2:
        raise UserError(
            f"{name} is not a convolutional backbone with stages. Use one such as resnet18, vgg16 "
            "or convnext_tiny."
        )
    return found


def stage_at(name: str, stride: int) -> str:
    """The stage whose stride is nearest."""
    return min(stages(name), key=lambda stage: abs(stages(name)[stage] - stride))


@lru_cache(maxsize=3)
def build(backbone: Backbone, only: int | None) -> Any:
    """Cut off after the stage `only`, a control has the same weights as its whole network."""
    settings: dict[str, Any] = {"features_only": True}
    settings |= {} if only is None else {"out_indices": (only,)}
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(backbone.seed)
        create = timm.create_model if backbone.weights == UNTRAINED else download
        network = create(backbone.name, **settings)
        for module in network.modules():
            if backbone.weights == SHUFFLED and isinstance(module, nn.Conv2d | nn.Linear):
                values = module.weight.flatten()
                module.weight.copy_(values[torch.randperm(len(values))].view_as(module.weight))
            elif backbone.weights == UNTRAINED and isinstance(module, nn.BatchNorm2d):
                # timm starts residual branches at zero, which would leave most layers out.
                module.weight.fill_(1)
            elif backbone.weights == UNTRAINED and getattr(module, "gamma", None) is not None:
                module.gamma.fill_(1)  # ConvNeXt's layer scale, which likewise starts near zero.
    return network.eval().to(backbone.device, memory_format=torch.channels_last)
