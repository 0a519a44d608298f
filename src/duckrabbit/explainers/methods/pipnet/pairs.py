"""Two views of each training image, as the trunk's features: cached, or made at every update."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from duckrabbit.explainers import precision
from duckrabbit.explainers.contract import Training
from duckrabbit.explainers.methods.pipnet import views
from duckrabbit.explainers.methods.pipnet.trunk import Trunk, resized
from duckrabbit.support import progress

_SHARD = 250
_VIEW_STREAM = 0


class Pairs(Protocol):
    labels: Tensor
    """(N, C), on the device."""
    sizes: Tensor
    """(N, 2): the height and width that each image came in."""

    def views(self, indices: list[int], rng: np.random.Generator) -> Tensor:
        """(2, n, h, w, channels)."""

    def plain(self, indices: list[int]) -> Tensor:
        """(n, h, w, channels), of the images as they are."""


class Cached:
    """For a frozen trunk: each image as it is, and one changed view of it, encoded once."""

    def __init__(self, trunk: Trunk, training: Training) -> None:
        self._features = torch.empty(0)
        labels, sizes = [], []
        with progress.bar("PIP-Net: encoding images", len(training)) as advance:
            for name, indices in shards(training):
                if (shard := training.store.load(name)) is None:
                    shard = _encode(trunk, training, indices)
                    training.store.save(name, shard)
                features = shard["features"].to(
                    training.device, precision.quickest(training.device)
                )
                if indices.start == 0:
                    self._features = features.new_empty(2, len(training), *features.shape[2:])
                self._features[:, indices.start : indices.stop] = features
                labels.append(shard["labels"])
                sizes.append(shard["sizes"])
                advance(len(indices))
        self.labels, self.sizes = torch.cat(labels).to(training.device), torch.cat(sizes)

    def views(self, indices: list[int], rng: np.random.Generator) -> Tensor:
        return self._features.index_select(1, torch.tensor(indices, device=self.labels.device))

    def plain(self, indices: list[int]) -> Tensor:
        return self._features[0, indices]


class Live:
    """For a trunk in training: new views each time, as in the original."""

    def __init__(self, trunk: Trunk, training: Training) -> None:
        self._trunk = trunk
        parts = []
        with progress.bar("PIP-Net: reading images", len(training)) as advance:
            for _, indices in shards(training):
                parts.append(_read(training, indices))
                advance(len(indices))
        self._images, labels, self.sizes = (torch.cat(part) for part in zip(*parts, strict=True))
        self.labels = labels.to(training.device)

    def views(self, indices: list[int], rng: np.random.Generator) -> Tensor:
        posed = [views.posed(self._images[index], rng) for index in indices]
        both = torch.stack([views.varied(image, rng) for image in posed * 2])
        return torch.unflatten(_features(self._trunk, both), 0, (2, -1))

    def plain(self, indices: list[int]) -> Tensor:
        return _features(self._trunk, self._images[indices])


def shards(training: Training) -> Iterator[tuple[str, range]]:
    """Each group of images that is encoded and saved together, and its name in the store."""
    for start in range(0, len(training), _SHARD):
        yield f"features-{start}", range(start, min(start + _SHARD, len(training)))


def chunks(count: int, device: torch.device) -> Iterator[list[int]]:
    """Indices, as many at a time as suit the device."""
    size = 8 if device.type == "cpu" else 128
    for start in range(0, count, size):
        yield list(range(start, min(start + size, count)))


def _read(training: Training, indices: range) -> tuple[Tensor, Tensor, Tensor]:
    """Images as uint8 at the trunk's size, their labels, and their own sizes."""

    def one(index: int) -> tuple[Tensor, Tensor, Tensor]:
        image, labels = (part.cpu() for part in training.examples[index])
        pixels = (resized(image[None])[0] * 255).round().clamp(0, 255).byte()
        return pixels, labels.float(), torch.tensor(image.shape[1:])

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        columns = zip(*pool.map(one, indices), strict=True)
    images, labels, sizes = (torch.stack(column) for column in columns)
    return images, labels, sizes


def _encode(trunk: Trunk, training: Training, indices: range) -> dict[str, Tensor]:
    images, labels, sizes = _read(training, indices)
    rng = np.random.default_rng([training.seed % 2**64, _VIEW_STREAM, indices.start])
    changed = torch.stack([views.varied(image, rng) for image in images])
    features = [
        torch.cat([_features(trunk, view[part]) for part in chunks(len(view), training.device)])
        for view in (images, changed)
    ]
    return {"features": torch.stack(features), "labels": labels, "sizes": sizes}


def _features(trunk: Trunk, images: Tensor) -> Tensor:
    device = trunk.mean.device
    with precision.autocast(device):
        features: Tensor = trunk(images.to(device) / 255)
    return features.to(precision.quickest(device))
