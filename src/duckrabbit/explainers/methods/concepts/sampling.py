"""Choosing each class's training images."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from duckrabbit.explainers.contract import Training
from duckrabbit.support import progress


def by_class(
    training: Training, wanted: int, title: str
) -> Iterator[tuple[int, Tensor, list[int]]]:
    """In seeded order: an image's index, the image, and those of its classes that still lack
    `wanted` images.
    """
    lacking = np.full(len(training.classes), wanted)
    order = np.random.default_rng(training.seed % 2**32).permutation(len(training))
    with progress.bar(title, int(lacking.sum())) as advance:
        for index in order.tolist():
            if not lacking.any():
                break
            image, present = training.examples[index]
            if labels := [c for c in present.nonzero().flatten().tolist() if lacking[c]]:
                lacking[labels] -= 1
                yield index, image.to(training.device), labels
                advance(len(labels))
