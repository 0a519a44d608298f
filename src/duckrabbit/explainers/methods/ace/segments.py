"""Cutting an image into SLIC segments at several scales, and showing one segment to a model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage.segmentation import slic
from torch import Tensor

Pixels = NDArray[np.uint8]
Depth = NDArray[np.int64]

_SMALLEST_SHARE = 0.001
_MOST_JACCARD = 0.5
_BACKGROUND_TOLERANCE = 8
_BACKGROUND_SHARE = 0.95


class Segment(NamedTuple):
    box: tuple[int, int, int, int]
    """x1, y1, x2, y2, the ends excluded."""
    mask: NDArray[np.bool_]
    """Of the box's size."""

    @property
    def window(self) -> tuple[slice, slice]:
        x1, y1, x2, y2 = self.box
        return slice(y1, y2), slice(x1, x2)


def pixels_of(image: Tensor) -> Pixels:
    """(3, H, W) in [0, 1] -> (H, W, 3) bytes."""
    values = (image.detach().float().clamp(0, 1) * 255).round().byte()
    return values.permute(1, 2, 0).contiguous().cpu().numpy()


def cut(
    pixels: Pixels, scales: Sequence[int], skip_background: bool
) -> tuple[list[Segment], Depth]:
    """The segments of every scale, without specks and repeats, and how many hold each pixel.

    Skipped ones count too, or a segment's stretch of background would outshine the animal.
    """
    picture = pixels.astype(np.float32) / 255
    partitions = [slic(picture, count, compactness=20, sigma=1, start_label=1) for count in scales]
    found = distinct(partitions)
    depth = np.zeros(pixels.shape[:2], np.int64)
    for segment in found:
        depth[segment.window] += segment.mask
    if not skip_background:
        return found, depth
    plain = _background(pixels)
    return [s for s in found if plain[s.window][s.mask].mean() < _BACKGROUND_SHARE], depth


def distinct(partitions: Sequence[NDArray[np.int64]]) -> list[Segment]:
    """Segments above the least area that repeat no kept segment of an earlier partition.

    Labels start at 1.
    """
    found = []
    earlier: list[tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]] = []
    for labels in partitions:
        areas = np.bincount(labels.ravel())
        kept = areas > _SMALLEST_SHARE * labels.size
        for old_labels, old_areas, old_kept in earlier:
            pairs = (labels * len(old_areas) + old_labels).ravel()
            shared = np.bincount(pairs, minlength=len(areas) * len(old_areas))
            shared = shared.reshape(len(areas), -1)
            repeats = shared > _MOST_JACCARD * (areas[:, None] + old_areas - shared)
            kept &= ~repeats[:, old_kept].any(axis=1)
        earlier.append((labels, areas, kept))
        for label, window in enumerate(ndimage.find_objects(labels), start=1):
            if kept[label]:
                rows, columns = window
                box = columns.start, rows.start, columns.stop, rows.stop
                found.append(Segment(box, labels[window] == label))
    return found


def _background(pixels: Pixels) -> NDArray[np.bool_]:
    """Pixels of the border's colour. Flatness would not do: a flat patch may be the very cue."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    gap = np.abs(pixels - np.median(border, axis=0)).max(axis=2)
    return np.asarray(gap <= _BACKGROUND_TOLERANCE)


def isolate(pixels: Pixels, segment: Segment, fill: Pixels, size: tuple[int, int]) -> Pixels:
    """The segment alone on the fill colour, cropped to its box and stretched to (height, width)."""
    crop = np.where(segment.mask[..., None], pixels[segment.window], fill)
    return np.asarray(Image.fromarray(crop).resize(size[::-1], Image.Resampling.BICUBIC))


def pack(segments: Sequence[Segment]) -> tuple[Tensor, Tensor]:
    """Boxes (N, 4), and all masks as one run of bits, for a store."""
    boxes = torch.tensor([s.box for s in segments], dtype=torch.int64).reshape(-1, 4)
    bits = np.concatenate([np.zeros(0, bool), *(s.mask.ravel() for s in segments)])
    return boxes, torch.from_numpy(np.packbits(bits))


def unpack(boxes: Tensor, packed: Tensor) -> list[Segment]:
    """The inverse of `pack`."""
    bits, start, segments = np.unpackbits(packed.numpy()).astype(bool), 0, []
    for x1, y1, x2, y2 in boxes.tolist():
        end = start + (y2 - y1) * (x2 - x1)
        segments.append(Segment((x1, y1, x2, y2), bits[start:end].reshape(y2 - y1, x2 - x1)))
        start = end
    return segments
