"""Giving a method its training images."""

from torch import nn

from duckrabbit.benchmark.inputs import Examples
from duckrabbit.benchmark.runner.loaded import LoadedTask
from duckrabbit.benchmark.suites.suite import Samples, Suite
from duckrabbit.explainers.contract import Explainer, Training
from duckrabbit.explainers.seeding import seeded
from duckrabbit.explainers.store import Store
from duckrabbit.support.errors import UserError

FOLDS = 5


def folds_of(suite: Suite) -> list[int]:
    """Each test image's fold. Only a suite without a training split has more than one."""
    if suite.training(1) is not None:
        return [0] * len(suite)
    # Copies of one picture share a fold, or each would be scored by a fit that saw the other.
    pictures = suite.digests or suite.ids
    order = {picture: index for index, picture in enumerate(dict.fromkeys(pictures))}
    if len(order) < 2:
        raise UserError(
            f"{suite.name} has one image and no training split, so a method has nothing to fit on."
        )
    return [order[picture] % FOLDS for picture in pictures]


def training_for(suite: Suite, fold: int, size: int | None) -> Samples:
    if (samples := suite.training(size)) is not None:
        return samples
    others = [index for index, other in enumerate(folds_of(suite)) if other != fold]
    step = max(1, len(others) / (size or len(others)))
    return suite.take([others[int(i * step)] for i in range(min(size or len(others), len(others)))])


def fit(
    explainer: Explainer,
    model: nn.Module,
    task: LoadedTask,
    samples: Samples,
    seed: int,
    store: Store,
) -> None:
    suite = task.suite
    examples = Examples(samples, suite.classes, task.model, suite.both_present)
    with seeded(seed, task.device):
        explainer.fit(model, Training(examples, suite.classes, task.device, seed, store))
