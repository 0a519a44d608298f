"""Fitting a multi-label linear head on a frozen network's features."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from duckrabbit.benchmark.inputs import Examples
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.benchmark.suites.suite import Sample
from duckrabbit.support import progress

_DECAY = 10.0
_APART = 3.0
"""The weight of an `apart` image: the sanity level has to be right almost always."""
_BATCH = 16


def fit_head(
    extractor: Classifier, samples: Sequence[Sample], classes: Sequence[str]
) -> dict[str, Tensor]:
    """The `weight` and `bias` of a linear layer on the output of `extractor`."""
    features: list[Tensor] = []
    labels: list[Tensor] = []
    emphasis: list[float] = []
    with progress.bar(f"Fitting a head on {extractor.name}", len(samples)) as advance:
        for start in range(0, len(samples), _BATCH):
            batch = list(samples[start : start + _BATCH])
            images, present = zip(*Examples(batch, classes, extractor), strict=True)
            with torch.no_grad():
                features.append(extractor(torch.stack(images).to(extractor.mean.device)).cpu())
            labels += present
            emphasis += [_APART if sample.level == "apart" else 1.0 for sample in batch]
            advance(len(batch))
    return logistic_regression(torch.cat(features), torch.stack(labels), torch.tensor(emphasis))


@torch.enable_grad()
def logistic_regression(features: Tensor, labels: Tensor, emphasis: Tensor) -> dict[str, Tensor]:
    """One L2-penalised regression a class. The problem is convex, so no seed is needed."""
    emphasis = (emphasis / emphasis.mean()).double()[:, None]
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
        error = functional.binary_cross_entropy_with_logits(
            logits, labels, emphasis, reduction="sum"
        )
        total = (error + _DECAY / 2 * weight.square().sum()) / len(features)
        total.backward()
        return total

    optimiser.step(loss)
    slope = weight.detach() / spread
    return {"weight": slope.float(), "bias": (bias.detach() - slope @ centre).float()}
