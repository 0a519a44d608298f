"""Reading the training images once, into two sets that share none. This is the slow part of a
fit, so it is saved as it goes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from duckrabbit.explainers.contract import Training
from duckrabbit.explainers.methods.ace import segments
from duckrabbit.explainers.methods.ace.reader import Reader, Vectors
from duckrabbit.explainers.methods.ace.segments import Segment
from duckrabbit.support import progress

_BLOCK = 32


@dataclass(frozen=True)
class Seen:
    """One training image."""

    index: int
    labels: list[int]
    held_out: bool
    """It scores and tests concepts, and takes no part in finding them."""
    segments: list[Segment]
    features: Vectors
    """(segments, channels)"""
    slopes: Vectors
    """(labels, channels) if held out, and otherwise no rows."""


def survey(reader: Reader, training: Training, wanted: tuple[int, int]) -> list[Seen]:
    """Images in seeded order, until each class has the wanted discovery and held-out images."""
    order = np.random.default_rng(training.seed % 2**32).permutation(len(training)).tolist()
    quota = np.array(wanted)[:, None]
    counts = np.zeros((2, len(training.classes)), int)
    seen: list[Seen] = []
    shown = 0
    with progress.bar("ace: images, %", 100) as advance:
        for name, start in _blocks(training):
            if (counts >= quota).all():
                break
            if (saved := training.store.load(name)) is None:
                saved = _read(reader, training, order[start : start + _BLOCK], counts, wanted)
                training.store.save(name, saved)
            for image in _restore(saved):
                counts[int(image.held_out), image.labels] += 1
                seen.append(image)
            # It ends when the classes are full or the images run out, whichever comes first.
            done = max((counts / quota).clip(max=1).mean(), min(1, (start + _BLOCK) / len(order)))
            advance(int(100 * done) - shown)
            shown = int(100 * done)
    return seen


def discard_checkpoints(training: Training) -> None:
    for name, _ in _blocks(training):
        training.store.discard(name)


def _blocks(training: Training) -> list[tuple[str, int]]:
    return [(f"survey-{start}", start) for start in range(0, len(training), _BLOCK)]


def _read(
    reader: Reader,
    training: Training,
    indices: Sequence[int],
    counts: NDArray[np.int64],
    wanted: tuple[int, int],
) -> dict[str, Tensor]:
    counts, quota = counts.copy(), np.array(wanted)[:, None]
    chosen, images = [], []
    for index in indices:
        image, present = training.examples[index]
        labels = present.nonzero().flatten().tolist()
        # The set that lacks more gets the image, so that a small training split feeds both.
        lacks = (1 - counts / quota).clip(min=0)[:, labels].sum(axis=1)
        if lacks.any():
            held_out = int(lacks.argmax())
            counts[held_out, labels] += 1
            chosen.append((index, held_out, labels))
            images.append(image)

    saved = {"images": torch.tensor([entry[:2] for entry in chosen])}
    work = zip(chosen, images, reader.segments(images), strict=True)
    for (index, held_out, labels), image, (found, features, _) in work:
        slopes = reader.slopes(image, labels) if held_out else features[:0]
        saved[f"{index}.labels"] = torch.tensor(labels)
        saved[f"{index}.boxes"], saved[f"{index}.masks"] = segments.pack(found)
        saved[f"{index}.features"] = torch.from_numpy(features)
        saved[f"{index}.slopes"] = torch.from_numpy(slopes)
    return saved


def _restore(saved: dict[str, Tensor]) -> list[Seen]:
    return [
        Seen(
            index,
            saved[f"{index}.labels"].tolist(),
            bool(held_out),
            segments.unpack(saved[f"{index}.boxes"], saved[f"{index}.masks"]),
            saved[f"{index}.features"].numpy(),
            saved[f"{index}.slopes"].numpy(),
        )
        for index, held_out in saved["images"].tolist()
    ]
