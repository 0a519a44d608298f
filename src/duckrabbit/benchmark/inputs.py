"""From a sample to what the model and the metrics work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from duckrabbit.benchmark.suites.geometry import scaled, scaled_masks
from duckrabbit.benchmark.suites.suite import Sample
from duckrabbit.metrics.maps import Floats
from duckrabbit.metrics.pair import Kind, Pair


def pixels_of(image: Image.Image, model: Any) -> NDArray[np.uint8]:
    """(H, W, 3): the whole image at the model's size, never cropped."""
    resampling = Image.Resampling[model.interpolation.upper()]
    return np.asarray(image.resize((model.input_size, model.input_size), resampling))


def batch_of(pixels: Sequence[NDArray[np.uint8]], device: torch.device | str = "cpu") -> Tensor:
    """(N, 3, H, W) in [0, 1]."""
    return torch.from_numpy(np.stack(pixels)).to(device).permute(0, 3, 1, 2).contiguous() / 255


@dataclass(frozen=True)
class Resized:
    """A sample at the model's size. Each annotation has a row an animal, NaN where unknown."""

    id: str
    level: str | None
    pixels: NDArray[np.uint8]
    labels: tuple[str, str]
    boxes: NDArray[np.float64]
    eyes: NDArray[np.float64]
    gazes: NDArray[np.float64]
    masks: NDArray[np.bool_] | None
    original: tuple[int, int]
    """The sample's own height and width."""

    @classmethod
    def of(cls, sample: Sample, model: Any) -> "Resized":
        side = model.input_size
        first, second = sample.animals
        return cls(
            sample.id,
            sample.level,
            pixels_of(sample.image, model),
            (first.label, second.label),
            *scaled(sample, side),
            scaled_masks(sample, side),
            (sample.image.height, sample.image.width),
        )

    def pair(self, maps: Floats) -> Pair:
        """Its annotations, with maps (2, H, W) of its size."""
        return Pair(maps, self.boxes, self.eyes, self.gazes, self.masks)

    def regions(self, kind: Kind) -> NDArray[np.bool_]:
        return self.pair(np.empty((2, *self.pixels.shape[:2]))).regions(kind).pixels


class Examples(Sequence[tuple[Tensor, Tensor]]):
    """Samples as a fit may see them: pixels, and which classes are present, in no order."""

    def __init__(
        self, samples: Sequence[Sample], classes: Sequence[str], model: Any, both: bool = True
    ) -> None:
        """Without `both`, only the first animal is present."""
        self._samples, self._classes, self._model, self._both = samples, classes, model, both

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Examples(self._samples[index], self._classes, self._model, self._both)
        sample = self._samples[int(index)]
        present = {animal.label for animal in sample.animals[: 1 + self._both]}
        labels = torch.tensor([float(name in present) for name in self._classes])
        return batch_of([pixels_of(sample.image, self._model)])[0], labels
