"""The model as explainers get it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from duckrabbit.benchmark.models.folding import Folded, hooked
from duckrabbit.benchmark.models.layers import find_layers
from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError, suggestion

IMAGENET_MEAN = (0.485, 0.456, 0.406)
Stage = Callable[[Tensor], Tensor]


def preprocessing(network: Any) -> dict[str, Any]:
    """The Classifier settings that a timm network was trained with."""
    config = network.pretrained_cfg
    settings = {key: config[key] for key in ("mean", "std", "interpolation")}
    return settings | {"input_size": config["input_size"][-1]}


class Classifier(nn.Module):
    """Takes (N, 3, H, W) pixels in [0, 1] to logits. Frozen, in eval mode, and open to hooks.

    With `std`, pixels are normalised before `network`. Either way, `mean` is the colour that
    methods use as their baseline. `head` turns the network's output into logits for `classes`.
    """

    mean: Tensor
    std: Tensor | None

    def __init__(
        self,
        network: nn.Module,
        classes: Sequence[str],
        *,
        name: str,
        head: nn.Module | None = None,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] | None = None,
        input_size: int = 224,
        interpolation: str = "bilinear",
        multilabel: bool = False,
        spatial_layer: str | None = None,
        concept_layer: str | None = None,
    ) -> None:
        super().__init__()
        self.network, self.head = network, head
        self.name, self.classes, self.multilabel = name, tuple(classes), multilabel
        self.input_size, self.interpolation = input_size, interpolation
        self.register_buffer("mean", torch.tensor(mean).float().view(1, 3, 1, 1))
        self.register_buffer(
            "std", None if std is None else torch.tensor(std).float().view(1, 3, 1, 1)
        )
        self.source = ""
        """The fingerprint of the user's code that defines the network, if any does."""
        self.reference = False
        """Is this a generated suite's reference model?"""
        self._folded: Folded | None = None
        self.eval().requires_grad_(False)

        for module in network.modules():
            # Backward hooks refuse, and forward hooks misread, a tensor that is then overwritten.
            if getattr(module, "inplace", False):
                module.inplace = False  # type: ignore[assignment]
        found = find_layers(network, self._normalised(self.mean.expand(2, 3, *[input_size] * 2)))
        self._layers = {"spatial_layer": spatial_layer or found[0]}
        self._layers["concept_layer"] = concept_layer or found[1]
        names = dict(network.named_modules())
        for layer in filter(None, self._layers.values()):
            if layer not in names:
                raise UserError(f"The model has no layer {layer!r}. {suggestion(layer, names)}")

    def accelerate(self) -> "Classifier":
        """For networks that are known to allow it: channels last, and batch norm folded."""
        self._folded = Folded(self.network)
        return self

    def forward(self, images: Tensor) -> Tensor:
        # Plugins redefine gradients in ways that no check could list, so those are never folded.
        first, rest = self.stages(fold=not (torch.is_grad_enabled() and images.requires_grad))
        return rest(first(images))

    def stages(self, fold: bool = True) -> tuple[Stage, Stage]:
        """The model as `rest(first(images))`, where `first` is affine and as deep as is safe."""
        fast = (
            self._folded.stages(self.network, fold) if self._folded and not hooked(self) else None
        )
        stem, body = fast or (None, self.network)

        def first(images: Tensor) -> Tensor:
            if stem and images.requires_grad:
                # So that the caller's gradient has the usual layout, and `view` works on it.
                images = images.flatten(1).view(images.shape)
            pixels = self._normalised(images if self._folded else images.contiguous())
            if stem:
                return stem(pixels.contiguous(memory_format=torch.channels_last))
            if torch.is_grad_enabled() and not pixels.requires_grad and hooked(self):
                # The weights are frozen, yet a hook must see gradients as on any other module.
                return pixels.requires_grad_().clone()
            return pixels

        def rest(values: Tensor) -> Tensor:
            output: Tensor = body(values)
            if self.head is not None:
                output = self.head(output)
            return output

        return first, rest

    @property
    def spatial_layer(self) -> nn.Module:
        """The last layer whose output has positions that matter to the logits."""
        return self._layer("spatial_layer")

    @property
    def concept_layer(self) -> nn.Module:
        """The layer before the last stage, where the gradient still depends on the image."""
        return self._layer("concept_layer")

    @staticmethod
    def reshape(output: Tensor) -> Tensor:
        """Either layer's output, or its gradient, as (N, C, h, w)."""
        if output.ndim == 3:
            # Class, distillation and register tokens come before the square of patches.
            side = math.isqrt(output.shape[1])
            return output[:, -side * side :].mT.reshape(len(output), -1, side, side)
        channels_last = output.shape[1] == output.shape[2] != output.shape[3]
        return output.permute(0, 3, 1, 2) if channels_last else output

    def fingerprint(self) -> str:
        """Of the weights, and of all else that decides the logits and the maps."""
        settings: list[Any] = [self.classes, self.multilabel, self.input_size, self.interpolation]
        return fingerprints.of(self.weights(), settings, self._layers, self.source)

    def weights(self) -> dict[str, object]:
        """A digest of each tensor."""
        return {
            key: fingerprints.of_bytes(value.cpu().flatten().view(torch.uint8).numpy().data)
            for key, value in self.state_dict().items()
            if isinstance(value, Tensor)
        }

    def _normalised(self, images: Tensor) -> Tensor:
        return images.clone() if self.std is None else (images - self.mean) / self.std

    def _layer(self, kind: str) -> nn.Module:
        name = self._layers[kind]
        if name is None:
            raise UserError(f"No {kind} was found in {self.name}. Name one: {kind}=LAYER.")
        return self.network.get_submodule(name)
