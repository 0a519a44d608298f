"""What the model's concept layer says about an image: its segments' features, and gradients."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from duckrabbit.explainers import layers
from duckrabbit.explainers.chunks import in_chunks
from duckrabbit.explainers.methods.ace import segments
from duckrabbit.explainers.methods.ace.segments import Depth, Pixels, Segment

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Reader:
    """No two images share a pass through the model, whose rounding may depend on the batch: a
    last digit could move a segment from one cluster to another.
    """

    model: Any
    device: torch.device
    scales: Sequence[int]
    skip_background: bool
    size: tuple[int, int]

    def segments(self, images: Sequence[Tensor]) -> Iterator[tuple[list[Segment], Vectors, Depth]]:
        """For each image (3, H, W), its segments, their features (segments, channels) and depth."""
        pictures = [segments.pixels_of(image) for image in images]
        cut = partial(segments.cut, scales=self.scales, skip_background=self.skip_background)
        # SLIC releases the GIL, so later images are cut while the model reads this one.
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            for pixels, (found, depth) in zip(pictures, pool.map(cut, pictures), strict=True):
                yield found, self._features(pixels, found), depth

    def slopes(self, image: Tensor, targets: Sequence[int]) -> Vectors:
        """(targets, channels): each logit's response to raising a channel at every position."""
        layer = layers.need(self.model, "concept_layer")
        columns = torch.tensor([targets], device=self.device)
        _, found = layers.gradients(self.model, layer, image[None].to(self.device), columns)
        return _vectors([self.model.reshape(slope).sum(dim=(2, 3)) for slope in found])

    def _features(self, pixels: Pixels, found: Sequence[Segment]) -> Vectors:
        layer = layers.need(self.model, "concept_layer")
        fill = segments.pixels_of(layers.need(self.model, "mean")[0])
        # Without segments, one pixel stands in to give the empty result its width.
        speck = Segment((0, 0, 1, 1), np.ones((1, 1), bool))
        crops = [segments.isolate(pixels, piece, fill, self.size) for piece in found or [speck]]
        batch = torch.from_numpy(np.stack(crops)).to(self.device).permute(0, 3, 1, 2)

        def run(size: int) -> Vectors:
            outputs = (layers.activations(self.model, layer, b / 255) for b in batch.split(size))
            return _vectors([self.model.reshape(output).mean(dim=(2, 3)) for output in outputs])

        return in_chunks(run, self.device, self.model, len(batch))[: len(found)]


def _vectors(parts: list[Tensor]) -> Vectors:
    return torch.cat(parts).float().cpu().numpy()
