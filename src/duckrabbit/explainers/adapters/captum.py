"""A Captum attribution class as a plugin."""

import inspect
import warnings
from typing import Any

import torch
from captum import attr
from torch import Tensor

from duckrabbit.explainers import layers
from duckrabbit.explainers.adapters.adapter import Adapter, parameters_of
from duckrabbit.explainers.chunks import in_chunks
from duckrabbit.support.errors import UserError


def from_captum(method: type, **keywords: Any) -> Adapter:
    """`from_captum(captum.attr.Saliency, abs=False)`: the keywords are those of `attribute`.

    The baseline is the model's mean colour, and a layer method reads its last spatial layer.
    With `nt_samples` or `nt_type`, the method runs in a NoiseTunnel.
    """
    if not (inspect.isclass(method) and hasattr(method, "attribute")):
        raise UserError("from_captum takes a class, such as captum.attr.Saliency, with no model.")
    shares = method in (attr.Occlusion, attr.FeatureAblation) and not _tunnelled(keywords)
    return (_Ablation if shares else _Captum)(method, keywords)


class _Captum(Adapter):
    def accepted(self) -> set[str]:
        tunnel = parameters_of(attr.NoiseTunnel.attribute) if _tunnelled(self.keywords) else set()
        return (parameters_of(self.method.attribute) | tunnel) - {"inputs", "target"}

    def explain(self, model: Any, images: Tensor, targets: Tensor) -> Any:
        takes_layer = "layer" in parameters_of(self.method)
        method = self.method(model, *([_layer(model, images)] if takes_layer else []))
        images.requires_grad_(isinstance(method, attr.GradientAttribution))
        method = attr.NoiseTunnel(method) if _tunnelled(self.keywords) else method
        with warnings.catch_warnings():
            # Captum announces the hooks that it sets, and removes, at every call.
            warnings.filterwarnings("ignore", "Setting (forward, )?backward hooks")
            return self._attribute(method, model, images, targets)

    def _attribute(self, method: Any, model: Any, images: Tensor, targets: Tensor | None) -> Any:
        def attribute(size: int) -> Any:
            return method.attribute(images, target=targets, **self._keywords(model, images, size))

        return in_chunks(attribute, images.device)

    def _keywords(self, model: Any, images: Tensor, size: int) -> dict[str, Any]:
        window = [max(side // 4, 2) for side in images.shape[2:]]
        shape = self.keywords.get("sliding_window_shapes", (3, *window))
        copies = 2 if issubclass(self.method, attr.DeepLiftShap) else 1  # It refuses just one.
        usual = {
            "baselines": layers.need(model, "mean").repeat(copies, 1, *images.shape[2:]),
            "sliding_window_shapes": shape,
            "strides": (shape[0], *(max(side // 2, 1) for side in shape[1:])),
            "internal_batch_size": max(size, len(images)),
            "perturbations_per_eval": max(size // len(images), 1),
        }
        taken = parameters_of(self.method.attribute)
        return {key: value for key, value in usual.items() if key in taken} | self.keywords


class _Ablation(_Captum):
    """One set of perturbed images serves all of an image's targets."""

    def accepted(self) -> set[str]:
        return parameters_of(self.method.attribute) - {"inputs", "target"}

    def explain_many(self, model: Any, images: Tensor, targets: Tensor) -> Tensor:
        def one(image: Tensor, asked: Tensor) -> Any:
            method = self.method(lambda batch: model(batch)[:, asked])
            return self._attribute(method, model, image[None], None)

        return torch.stack(list(map(one, images, targets)))


def _tunnelled(keywords: dict[str, Any]) -> bool:
    return any(key.startswith("nt_") for key in keywords)


def _layer(model: Any, images: Tensor) -> Any:
    layer = layers.need(model, "spatial_layer")
    output = layers.activations(model, layer, images[:1])
    if model.reshape(output).shape != output.shape:
        raise UserError(
            "Captum's layer methods need a layer of shape (N, C, h, w), which this model lacks. "
            "from_grad_cam works on it."
        )
    return layer
