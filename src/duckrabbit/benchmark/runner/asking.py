"""Where maps come from: an explainer, a file that was handed in, or a suite's own annotations."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from duckrabbit import metrics
from duckrabbit.benchmark.inputs import Resized, batch_of
from duckrabbit.explainers.contract import Explainer
from duckrabbit.explainers.methods.controls import Oracle, Outline
from duckrabbit.explainers.saved import SavedMaps
from duckrabbit.records.maps import Maps
from duckrabbit.support import fingerprints

Source = Callable[[Sequence[Resized]], Sequence[Maps]]


def looked_up(explainer: Explainer) -> Source | None:
    """For the few whose maps are found and not made. By exact type: no plugin sees annotations."""
    known: dict[type, Callable[[Resized], Maps]] = {
        Oracle: lambda image: image.regions("box").astype(np.float32),
        Outline: lambda image: image.regions("animal").astype(np.float32),
    }
    if isinstance(explainer, SavedMaps):
        known[SavedMaps] = partial(_handed_in, explainer)
    find = known.get(type(explainer))
    return (lambda images: [find(image) for image in images]) if find else None


def ask(
    explainer: Explainer,
    model: nn.Module,
    pixels: Sequence[NDArray[np.uint8]],
    targets: Sequence[Sequence[int]],
    seed: int,
    device: torch.device,
) -> list[Maps]:
    """Each image's maps in the order of its targets, without telling which animal is which."""
    # From the pixels, so that a map depends on neither an image's name nor its place.
    digests = [fingerprints.of(seed, fingerprints.of_bytes(image.tobytes())) for image in pixels]
    seeds = [int(digest[:8], 16) >> 1 for digest in digests]
    # A coin says whether the lower class index goes first, so annotation order plays no part.
    coins = np.array([int(digest[-1], 16) % 2 for digest in digests], bool)
    asked = np.array(targets)
    swapped = (asked[:, 0] > asked[:, 1]) != coins
    asked[swapped] = asked[swapped, ::-1]
    maps = explainer(model, batch_of(pixels, device), torch.from_numpy(asked), seeds).cpu().numpy()
    maps[swapped] = maps[swapped, ::-1]
    return list(maps)


def _handed_in(saved: SavedMaps, image: Resized) -> Maps:
    pair = [saved.look_up(image.id, label, image.original).numpy() for label in image.labels]
    if pair[0].shape != pair[1].shape:
        pair = [metrics.resize(one, (image.pixels.shape[0], image.pixels.shape[1])) for one in pair]
    return np.stack(pair)
