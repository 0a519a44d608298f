"""Maps that ignore the model, and show what each score gives for nothing."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from duckrabbit.explainers.contract import Explainer
from duckrabbit.support.errors import UserError


class Random(Explainer):
    """Uniform noise, drawn afresh for each image and class."""

    def explain(
        self, model: Any, images: Tensor, targets: Tensor, seeds: list[int]
    ) -> NDArray[np.float64]:
        pairs = zip(seeds, targets.tolist(), strict=True)
        return np.stack([np.random.default_rng(pair).random(images.shape[2:]) for pair in pairs])


class Center(Explainer):
    """A Gaussian bump in the middle of the image."""

    def explain(self, model: Any, images: Tensor, targets: Tensor) -> Tensor:
        down, across = (torch.linspace(-2, 2, side) for side in images.shape[2:])
        return torch.exp(-(down[:, None] ** 2 + across**2) / 2).expand(len(images), -1, -1)


class Edges(Explainer):
    """The Sobel gradient's magnitude."""

    def explain(self, model: Any, images: Tensor, targets: Tensor) -> NDArray[np.float32]:
        from scipy import ndimage  # Slow to import, and the other controls do without.

        greys = images.mean(dim=1).cpu().numpy()
        return np.stack([ndimage.generic_gradient_magnitude(g, ndimage.sobel) for g in greys])


class _Annotated(Explainer):
    """The runner supplies its maps, since no explainer sees an annotation."""

    def explain(self, model: Any, images: Tensor, targets: Tensor) -> Tensor:
        raise UserError(f"{self.name} is made from annotations, so it needs a suite's image.")


class Oracle(_Annotated):
    """The box regions."""


class Outline(_Annotated):
    """The regions that `score` is taken on: the masks, or without them the box regions."""
