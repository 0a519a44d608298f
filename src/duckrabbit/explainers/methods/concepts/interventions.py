"""Running the rest of a model on a layer's output that a method has changed."""

from typing import Any

import torch
from torch import Tensor, nn

from duckrabbit.explainers import layers
from duckrabbit.explainers.chunks import in_chunks

_CHUNK = 512


def grids(model: Any, layer: nn.Module, images: Tensor) -> Tensor:
    """The layer's output as (N, C, h, w)."""
    return torch.as_tensor(model.reshape(layers.activations(model, layer, images))).float()


def logits_with(model: Any, layer: nn.Module, image: Tensor, variants: Tensor) -> Tensor:
    """(K, classes): the logits for an image (3, H, W), had the layer given each of K grids.

    What is no part of the grid, such as a class token, stays as the image makes it.
    """

    def run(images: Tensor, chunk: Tensor) -> Tensor:
        def replace(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
            order = torch.arange(output[0].numel(), device=output.device)
            places = model.reshape(order.view(output[:1].shape)).flatten()
            changed = output[:1].reshape(1, -1).repeat(len(chunk), 1)
            changed[:, places] = chunk.flatten(1).to(changed.dtype)
            return changed.view(len(chunk), *output.shape[1:])

        with layer.register_forward_hook(replace), torch.no_grad():
            return torch.as_tensor(model(images))

    def in_full(size: int) -> Tensor:
        chunks = variants.split(size)
        return torch.cat([run(image.expand(len(c), -1, -1, -1), c) for c in chunks])

    # Most models let the batch grow at the layer, so that all before it runs once.
    try:
        logits = torch.cat([run(image[None], chunk) for chunk in variants.split(_CHUNK)])
        if len(logits) == len(variants):
            return logits
    except (RuntimeError, AssertionError, ValueError):
        pass
    return in_chunks(in_full, image.device, model, len(variants))
