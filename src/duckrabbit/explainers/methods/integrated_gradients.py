"""Integrated Gradients (Sundararajan et al., 2017), with Captum's quadrature."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import torch
from captum.attr._utils.approximation_methods import approximation_parameters
from pydantic import PositiveInt
from torch import Tensor

from duckrabbit.explainers import layers
from duckrabbit.explainers.chunks import in_chunks
from duckrabbit.explainers.contract import Explainer

Stage = Callable[[Tensor], Tensor]


@dataclass
class IntegratedGradients(Explainer):
    """Of the logit, from a baseline of the model's mean colour, at Gauss-Legendre nodes.

    Captum's loop over the path is replaced, so that one forward pass serves every class, and a
    model's first linear layer runs once an image rather than once a step.
    """

    steps: PositiveInt = 50
    preview_options: ClassVar = {"steps": 16}

    def batch_size(self, device: torch.device) -> int:
        return 2 if device.type == "cpu" else 20

    def explain_many(self, model: Any, images: Tensor, targets: Tensor) -> Tensor:
        baseline: Tensor = layers.need(model, "mean").expand_as(images[:1])
        stem, rest = model.stages() if hasattr(model, "stages") else (torch.clone, model)
        pixels = images.detach().requires_grad_()
        start, ends = stem(baseline).detach(), stem(pixels)
        integrate = partial(self._integrate, rest, start, ends.detach(), targets)
        slopes = in_chunks(integrate, images.device, model, len(images) * self.steps)
        maps = [torch.autograd.grad(ends, pixels, slope, retain_graph=True)[0] for slope in slopes]
        return torch.stack(maps, dim=1) * (images - baseline)[:, None]

    def _integrate(
        self, rest: Stage, start: Tensor, ends: Tensor, targets: Tensor, size: int
    ) -> list[Tensor]:
        """For each column of targets, the mean gradient of `rest` on the way to each end."""
        weights, nodes = (
            ends.new_tensor(values(self.steps))
            for values in approximation_parameters("gausslegendre")
        )
        sums = [torch.zeros_like(ends) for _ in targets.T]
        work = torch.arange(len(ends) * self.steps, device=ends.device)
        for chunk in work.split(size):
            image, step = chunk // self.steps, chunk % self.steps
            points = ends[image].sub_(start).mul_(nodes[step, None, None, None]).add_(start)
            logits = rest(points.requires_grad_()).gather(1, targets[image])
            owners = image.tolist()
            for total, column in zip(sums, logits.T, strict=True):
                (slopes,) = torch.autograd.grad(column, points, weights[step], retain_graph=True)
                for owner, slope in zip(owners, slopes, strict=True):
                    total[owner].add_(slope)
        return sums
