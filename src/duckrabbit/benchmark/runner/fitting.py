"""Giving a method its training images, and keeping what it learns."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from torch import nn

from duckrabbit.benchmark import patches
from duckrabbit.benchmark.inputs import Examples, Resized
from duckrabbit.benchmark.runner.journal import locked
from duckrabbit.benchmark.runner.plugin import plain
from duckrabbit.benchmark.runner.stage import Stage
from duckrabbit.benchmark.suites.suite import Samples, Suite
from duckrabbit.explainers.contract import Explainer, Training
from duckrabbit.explainers.seeding import seeded
from duckrabbit.explainers.store import Store
from duckrabbit.records.record import Fit
from duckrabbit.support import progress
from duckrabbit.support.errors import UserError
from duckrabbit.support.storage import write_atomically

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


@contextmanager
def store_in(folder: Path | None, clear: bool, files: dict[str, bytes]) -> Iterator[Store]:
    """The store, held against other runs, emptied if asked, and then given these files."""
    if folder is None:
        yield Store()
        return
    with locked(folder, "the same fit"):
        if clear:
            shutil.rmtree(folder, ignore_errors=True)
        for name, content in files.items():
            write_atomically(folder / name, content)
        yield Store(folder)


def fit(
    explainer: Explainer, model: nn.Module, stage: Stage, samples: Samples, seed: int, store: Store
) -> float | None:
    """The seconds that it took, unless some of the work came from the store."""
    examples = Examples(samples, stage.suite.classes, stage.model)
    start = time.perf_counter()
    with seeded(seed, stage.device):
        explainer.fit(model, Training(examples, stage.suite.classes, stage.device, seed, store))
    if store.reused:
        progress.console().print(f"{explainer.name}: reused a saved fit, from {store.folder}")
    return None if store.reused else time.perf_counter() - start


def report(
    explainer: Explainer, stage: Stage, samples: Samples, seconds: float | None
) -> tuple[Fit, bytes | None]:
    """The fit's part of the result, and its gallery if it has concepts."""
    image = lru_cache(1024)(lambda index: Resized.of(samples[index], stage.model))
    concepts, classes = list(explainer.hook("concepts")), stage.suite.classes
    described = Fit(
        images=len(samples),
        seconds=seconds,
        own_model=explainer.own_model is not None,
        facts=plain(explainer.hook("facts")),
        notes=list(explainer.hook("notes")),
        concepts=[patches.describe(concept, classes, len(samples), image) for concept in concepts],
    )
    if not concepts:
        return described, None
    from duckrabbit.benchmark.pictures.gallery import draw_gallery

    return described, draw_gallery(concepts, classes, lambda index: image(int(index)).pixels)
