"""The small place in an image where the model's choice between its top two classes hangs."""

import math
from typing import Any, NamedTuple

import torch
from scipy import ndimage
from torch import Tensor, nn

from duckrabbit.explainers import layers
from duckrabbit.support.errors import UserError


class Site(NamedTuple):
    image: int
    winner: int
    runner_up: int
    box: tuple[int, int, int, int]
    cells: tuple[slice, slice, slice]
    """The box's window, as an index into the layer's grid (C, h, w)."""
    window: Tensor
    """The layer's output there."""
    slope: Tensor
    """There, the gradient of the winner's lead."""
    average: Tensor
    """(C,): the mean over the whole grid."""


def find(model: Any, index: int, image: Tensor, labels: list[int], size: float) -> Site | None:
    """None unless the model's answer is among `labels`. `size` is a share of the image's side."""
    outputs: list[Tensor] = []

    def keep(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        outputs.append(output)
        # A copy, which an in-place ReLU further on may overwrite.
        return output.clone()

    pixels = image[None].clone().requires_grad_()
    with layers.need(model, "spatial_layer").register_forward_hook(keep), torch.enable_grad():
        top = model(pixels)[0].topk(2)
        lead = top.values[0] - top.values[1]
    winner, runner_up = top.indices.tolist()
    if winner not in labels:
        return None
    if not (outputs and outputs[-1].requires_grad and lead.requires_grad):
        raise UserError("gaze-concepts needs gradients from the logits, through spatial_layer.")
    on_pixels, on_layer = torch.autograd.grad(lead, [pixels, outputs[-1]], materialize_grads=True)
    grid, slope = (model.reshape(v.detach())[0].float().cpu() for v in (outputs[-1], on_layer))

    shape = image.shape[1:]
    centre = _most_telling(image.cpu(), on_pixels[0].cpu(), math.ceil(size * min(shape)))
    rows, columns = (_span(at, size, length) for at, length in zip(centre, shape, strict=True))
    down, across = (_span(at, size, n) for at, n in zip(centre, grid.shape[1:], strict=True))
    box, cells = (columns.start, rows.start, columns.stop, rows.stop), (slice(None), down, across)
    parts = grid[cells].clone(), slope[cells].clone(), grid.mean(dim=(1, 2))
    return Site(index, winner, runner_up, box, cells, *parts)


def _most_telling(image: Tensor, gradient: Tensor, side: int) -> tuple[float, float]:
    """Where blurring the image would most move the lead, as shares of its height and width.

    The gradient alone is also high on blank paper, where something could be and nothing is.
    """
    detail = image.numpy() - ndimage.uniform_filter(image.numpy(), (1, side, side))
    energy = ((gradient.numpy() * detail) ** 2).sum(axis=0)
    # A square holds a small thing equally well off centre. A second pass puts it in the middle.
    for _ in range(2):
        energy = ndimage.uniform_filter(energy, side, mode="constant")
    y, x = ndimage.maximum_position(energy)
    return (y + 0.5) / energy.shape[0], (x + 0.5) / energy.shape[1]


def _span(centre: float, size: float, length: int) -> slice:
    count = math.ceil(size * length)
    start = min(max(round(centre * length - count / 2), 0), length - count)
    return slice(start, start + count)
