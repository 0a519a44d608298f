"""Fine-tuning one model, and testing it as it learns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from duckrabbit.benchmark.inputs import batch_of
from duckrabbit.explainers.precision import autocast
from duckrabbit.metrics.maps import Floats
from duckrabbit.studies.cues.cases import Case, Task
from duckrabbit.studies.cues.network import Learner
from duckrabbit.studies.cues.settings import Recipe
from duckrabbit.support import progress
from duckrabbit.support.errors import UserError

ACCURACIES = ("either", "marked")
MOST_TESTS = 30


class _Prepared(NamedTuple):
    fixed: Tensor
    coordinates: Tensor
    classes: Tensor
    """(N, 2): the labelled animal's, then the other's."""


def tested_epochs(epochs: int) -> list[int]:
    """All of a short run's. Testing after each of a thousand would double its cost."""
    if epochs <= MOST_TESTS:
        return list(range(1, epochs + 1))
    return sorted({round(float(epoch)) for epoch in np.geomspace(1, epochs, MOST_TESTS)})


def train(learner: Learner, task: Task, rate: float, recipe: Recipe, seed: int) -> Floats:
    """In percent: (tested epochs, the task's tests, `ACCURACIES`)."""
    device, size = learner.mean.device, recipe.batch_size
    training, *tests = (
        _prepared(learner, cases, task.classes, size)
        for cases in (task.training, *task.tests.values())
    )
    optimiser = learner.optimiser(rate, recipe.head_boost)
    # Its own generator, so that every condition gets the same batches.
    order, count = torch.Generator().manual_seed(seed), len(task.training)
    tested, accuracies = tested_epochs(recipe.epochs), []
    for epoch in progress.track(range(1, recipe.epochs + 1), "Epochs"):
        learner.train()
        # Of even sizes: a last batch of one or two images would upset the batch norms.
        for batch in torch.randperm(count, generator=order).tensor_split(math.ceil(count / size)):
            with autocast(device):
                logits = learner(training.fixed[batch], training.coordinates[batch])
            optimiser.zero_grad()
            functional.cross_entropy(logits, training.classes[batch, 0]).backward()
            optimiser.step()
        if epoch in tested:
            if not logits.isfinite().all():
                raise UserError(f"Training diverged at a learning rate of {rate:g}. Lower --lr.")
            accuracies.append([_accuracies(learner, test, size) for test in tests])
    optimiser.zero_grad()
    return np.array(accuracies)


def _prepared(
    learner: Learner, cases: Sequence[Case], classes: Sequence[str], size: int
) -> _Prepared:
    device, pixels = learner.mean.device, [case.image.pixels for case in cases]
    with autocast(device):
        starts = range(0, len(cases), size)
        fixed = torch.cat(
            [learner.fixed(batch_of(pixels[at : at + size], device)) for at in starts]
        )
    names = [(case.label, case.image.labels[1 - case.animal]) for case in cases]
    return _Prepared(
        fixed,
        torch.tensor([case.coordinates for case in cases], device=device),
        torch.tensor([[classes.index(name) for name in pair] for pair in names], device=device),
    )


@torch.no_grad()
def _accuracies(learner: Learner, test: _Prepared, size: int) -> tuple[float, float]:
    learner.eval()
    with autocast(test.fixed.device):
        logits = torch.cat([*map(learner, test.fixed.split(size), test.coordinates.split(size))])
    marked, other = (logits.argmax(dim=1, keepdim=True) == test.classes).sum(dim=0).tolist()
    return 100 * (marked + other) / len(logits), 100 * marked / len(logits)
