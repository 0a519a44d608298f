"""Asking an explainer about both animals, without telling it which is which."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from duckrabbit import metrics
from duckrabbit.benchmark.inputs import batch_of
from duckrabbit.explainers.contract import Explainer
from duckrabbit.support import fingerprints


def ask(
    explainer: Explainer,
    model: nn.Module,
    pixels: Sequence[NDArray[np.uint8]],
    targets: Sequence[Sequence[int]],
    seed: int,
    device: torch.device,
) -> tuple[NDArray[np.float64], float]:
    """Maps (N, 2, H, W) in the order of the targets, and the explainer's seconds an image."""
    # From the pixels, so that a map depends on neither an image's name nor its place.
    digests = [fingerprints.of(seed, fingerprints.of_bytes(image.tobytes())) for image in pixels]
    seeds = [int(digest[:8], 16) >> 1 for digest in digests]
    # A coin says whether the lower class index goes first, so annotation order plays no part.
    coins = np.array([int(digest[-1], 16) % 2 for digest in digests], bool)
    asked = np.array(targets)
    swapped = (asked[:, 0] > asked[:, 1]) != coins
    asked[swapped] = asked[swapped, ::-1]
    images = batch_of(pixels, device)

    start = time.perf_counter()
    raw = explainer(model, images, torch.from_numpy(asked), seeds).cpu()
    seconds = (time.perf_counter() - start) / len(pixels)

    maps = metrics.resize(raw, (images.shape[2], images.shape[3]))
    maps[swapped] = maps[swapped, ::-1]
    return maps, seconds
