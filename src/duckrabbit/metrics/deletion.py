"""The one score that asks the model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from duckrabbit.metrics.definitions import DELETION_SIGMA
from duckrabbit.metrics.maps import Floats, Top, as_floats, blur
from duckrabbit.metrics.scores import checked, checked_maps, regions_of_boxes


def deletion(
    maps: Any, boxes: Any, images: Any, targets: Any, predict: Callable[[Floats], Any]
) -> Floats:
    """How much more A leads B with B's top pixels blurred than with A's. In logits; 0 by chance.

    Images are (N, 3, H, W) and targets (N, 2). `predict` takes an array of images to logits.
    """
    values = checked_maps(maps)
    pixels = checked(images, "images", (len(values), 3, *values.shape[2:]))
    classes = checked(targets, "targets", (len(values), 2)).astype(int)
    scores = np.full(len(values), np.nan)
    asked, damaged = [], []
    for index, regions in enumerate(regions_of_boxes(values, boxes)):
        if not regions.scorable:
            continue
        tops = np.stack([Top.of(one, regions.k).weights() for one in values[index]])
        if np.array_equal(*tops):
            scores[index] = 0
            continue
        image = pixels[index]
        asked.append(index)
        damaged.append(image + tops[:, None] * (blur(image, DELETION_SIGMA) - image))
    if asked:
        logits = as_floats(predict(np.concatenate(damaged))).reshape(len(asked), 2, -1)
        pairs = np.take_along_axis(logits, classes[asked, None], axis=2)
        lead = pairs[..., 0] - pairs[..., 1]
        scores[asked] = lead[:, 1] - lead[:, 0]
    return scores
