"""Fitting a multi-label linear head on a frozen network's features."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from duckrabbit import progress
from duckrabbit.benchmark.inputs import Examples
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.benchmark.suites.suite import Sample
from duckrabbit.explainers.contract import Training

_DECAY = 3.0
_BATCH = 16


def fit_head(
    extractor: Classifier, samples: Sequence[Sample], classes: Sequence[str]
) -> dict[str, Tensor]:
    """The `weight` and `bias` of a linear layer on the output of `extractor`."""
    examples = Examples(samples, classes, extractor)
    batches = Training(examples, tuple(classes), extractor.mean.device).batches(_BATCH)
    features, labels = [], []
    with progress.bar(f"Fitting a head on {extractor.name}", len(samples)) as advance:
        for images, present in batches:
            with torch.no_grad():
                features.append(extractor(images).cpu())
            labels.append(present.cpu())
            advance(len(images))
    return logistic_regression(torch.cat(features), torch.cat(labels))


@torch.enable_grad()
def logistic_regression(
    features: Tensor, labels: Tensor, decay: float = _DECAY
) -> dict[str, Tensor]:
    """One L2-penalised regression a class. The problem is convex, so no seed is needed."""
    features, labels = features.double(), labels.double()
    centre = features.mean(dim=0)
    spread = features.std(dim=0, correction=0)
    spread += 0.1 * spread.mean() + 1e-8
    standard = (features - centre) / spread
    weight = features.new_zeros(labels.shape[1], features.shape[1], requires_grad=True)
    bias = features.new_zeros(labels.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = functional.linear(standard, weight, bias)
        error = functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
        total = (error + decay / 2 * weight.square().sum()) / len(features)
        total.backward()
        return total

    optimiser.step(loss)
    slope = weight.detach() / spread
    return {"weight": slope.float(), "bias": (bias.detach() - slope @ centre).float()}
