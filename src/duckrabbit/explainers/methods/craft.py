"""CRAFT: Concept Recursive Activation FacTorization (Fel et al., 2023)."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from scipy.optimize import nnls
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from torch import Tensor, nn
from torch.nn import functional

from duckrabbit.explainers import layers
from duckrabbit.explainers.chunks import in_chunks
from duckrabbit.explainers.contract import Training
from duckrabbit.explainers.methods.concepts.bank import PATCHES, BankExplainer, Entry, tensors_of
from duckrabbit.explainers.methods.concepts.interventions import grids, logits_with
from duckrabbit.explainers.methods.concepts.sampling import by_class
from duckrabbit.explainers.methods.concepts.sizes import usable_size
from duckrabbit.support import progress

_STRIDE = 0.8
_SMALLEST_INPUT = 64

Count = Annotated[int, Field(ge=1)]


@dataclass
class CRAFT(BankExplainer):
    """Factorises crops of each class into concepts, and paints them by their total Sobol index.

    docs/concepts.md describes the options, and the departures from the paper.
    """

    name = "craft"
    images: Count = 40
    scoring_images: Count = 10
    rank: Count = 10
    crop: Annotated[float, Field(gt=0, le=1)] = 2 / 7
    designs: Annotated[int, Field(ge=2)] = 32
    preview_options: ClassVar = {"images": 3, "scoring_images": 1, "rank": 5, "designs": 8}

    def learn(self, model: Any, training: Training) -> dict[str, Tensor]:
        layer = layers.need(model, "spatial_layer")
        first = training.examples[0][0].to(training.device)
        side = max(round(self.crop * min(first.shape[1:])), 1)
        size = usable_size(model, layer, first, max(side, _SMALLEST_INPUT))
        read = defaultdict(list)
        for index, image, labels in by_class(training, self.images, "craft: images"):
            boxes = _boxes(image, side)
            places = functional.pad(boxes, (1, 0), value=index)
            pooled = _pooled(model, layer, image, boxes, size)
            for label in labels:
                read[label].append((pooled, places))

        entries = []
        for target in progress.track(sorted(read), "craft: concepts"):
            pooled, places = map(torch.cat, zip(*read[target], strict=True))
            amounts, basis = factorise(pooled, self.rank, training.seed)
            if not len(basis):
                continue
            scoring = [int(where[0, 0]) for _, where in read[target][: self.scoring_images]]
            weights = self._importance(model, training, scoring, target, basis)
            for amount, vector, weight in zip(amounts.T, basis, weights.tolist(), strict=True):
                top = amount.argsort(descending=True, stable=True)[:PATCHES]
                if weight > 0:
                    entries.append(Entry(target, weight, vector, places[top[amount[top] > 0]]))
        return tensors_of(entries)

    def _importance(
        self, model: Any, training: Training, indices: list[int], target: int, basis: Tensor
    ) -> Tensor:
        """Each concept's total Sobol index for the class's logit, averaged over the images."""
        layer = model.spatial_layer
        positive, negative = basis.to(training.device).chunk(2, dim=1)

        def indices_on(index: int) -> Tensor:
            image = training.examples[index][0].to(training.device)
            amounts = coefficients(grids(model, layer, image[None])[0], basis).to(image.device)
            parts = torch.einsum("khw,kc->kchw", amounts, positive - negative)

            def logit(masks: Tensor) -> Tensor:
                variants = torch.tensordot(masks.to(image.device), parts, dims=1)
                return logits_with(model, layer, image, variants)[:, target].cpu()

            return total_indices(logit, len(basis), self.designs, training.seed + index)

        return torch.stack([indices_on(index) for index in indices]).mean(dim=0)

    def explain_many(self, model: Any, images: Tensor, targets: Tensor) -> Tensor:
        bank = self.bank
        found = grids(model, layers.need(model, "spatial_layer"), images)
        maps = torch.zeros(*targets.shape, *found.shape[2:])
        for (row, column), target in np.ndenumerate(targets.cpu().numpy()):
            if (own := bank["targets"] == target).any():
                amounts = coefficients(found[row], bank["vectors"][own])
                maps[row, column] = torch.tensordot(bank["weights"][own], amounts, dims=1)
        return maps


def factorise(pooled: Tensor, rank: int, seed: int) -> tuple[Tensor, Tensor]:
    """Amounts (N, K) and concepts (K, C) of length 1, whose product is near `pooled` (N, C)."""
    nmf = NMF(min(rank, *pooled.shape), init="nndsvda", max_iter=500, random_state=seed % 2**32)
    if not pooled.any():
        return pooled[:, :0], pooled[:0]
    with warnings.catch_warnings():
        # An exact optimum is not needed, and NMF has no unique one.
        warnings.simplefilter("ignore", ConvergenceWarning)
        amounts = torch.from_numpy(nmf.fit_transform(pooled.double().numpy())).float()
    basis = torch.from_numpy(nmf.components_).float()
    lengths = basis.norm(dim=1)
    used = (amounts * lengths).any(dim=0)
    return (amounts * lengths)[:, used], (basis / lengths[:, None])[used]


def coefficients(grid: Tensor, basis: Tensor) -> Tensor:
    """(K, h, w): how much of each concept is at each place, by non-negative least squares."""
    # Within the concepts' span the problem is the same, and has only K equations.
    span, concepts = torch.linalg.qr(basis.double().T)
    cells = _unsigned(grid[None].cpu())[0].flatten(1).T.double() @ span
    solved = [nnls(concepts.numpy(), cell, maxiter=100 * len(basis))[0] for cell in cells.numpy()]
    return torch.from_numpy(np.stack(solved, axis=1)).float().view(-1, *grid.shape[1:])


def total_indices(
    function: Callable[[Tensor], Tensor], count: int, designs: int, seed: int
) -> Tensor:
    """Jansen's estimate of each input's total Sobol index, for `count` inputs uniform in [0, 1]."""
    engine = torch.quasirandom.SobolEngine(2 * count, scramble=True, seed=seed % 2**32)
    first, second = engine.draw(designs).chunk(2, dim=1)
    mixed = torch.where(torch.eye(count, dtype=torch.bool)[:, None], second, first)
    values = function(torch.cat([first, second, *mixed])).double().view(-1, designs)
    variance = values[:2].var()
    if not variance > 0:
        return torch.zeros(count)
    return ((values[2:] - values[0]).square().mean(dim=1) / (2 * variance)).float()


def _boxes(image: Tensor, side: int) -> Tensor:
    """Overlapping squares that reach every edge."""
    starts = [
        torch.linspace(0, length - side, 1 + round((length - side) / (_STRIDE * side))).round()
        for length in image.shape[1:]
    ]
    corners = torch.cartesian_prod(*starts).flip(1).long()
    return torch.cat([corners, corners + side], dim=1)


def _pooled(
    model: Any, layer: nn.Module, image: Tensor, boxes: Tensor, size: tuple[int, int]
) -> Tensor:
    crops = torch.stack([image[:, y1:y2, x1:x2] for x1, y1, x2, y2 in boxes.tolist()])

    def run(count: int) -> Tensor:
        shown = (functional.interpolate(c, size, mode="bilinear") for c in crops.split(count))
        return torch.cat([_unsigned(grids(model, layer, c)).mean(dim=(2, 3)) for c in shown])

    return in_chunks(run, image.device, model, len(crops)).cpu()


def _unsigned(found: Tensor) -> Tensor:
    """Each channel's positive part, then each one's negative part: NMF takes no negative value."""
    return torch.cat([found.relu(), (-found).relu()], dim=1)
