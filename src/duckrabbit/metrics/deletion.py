"""The one score that asks the model."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duckrabbit.metrics.definitions import DELETION_SIGMA
from duckrabbit.metrics.maps import Floats, as_floats, smooth
from duckrabbit.metrics.pair import Pair
from duckrabbit.metrics.scores import checked, pairs_of


def deletion(
    maps: Any,
    boxes: Any,
    images: Any,
    targets: Any,
    predict: Callable[[NDArray[Any]], Any],
    each: Callable[..., Iterable[Any]] = map,
) -> Floats:
    """How much more A leads B with B's top pixels blurred than with A's. In logits; 0 by chance.

    Images are (N, 3, H, W) and targets (N, 2). `predict` takes an array of images to logits.
    `each` stands in for `map`, to prepare the images in several threads.
    """
    pairs = list(pairs_of(maps, boxes=boxes))
    single = isinstance(images, np.ndarray) and images.dtype == np.float32
    pixels = images if single else as_floats(images)
    if pixels.shape != (shape := (len(pairs), 3, *np.shape(maps)[2:])):
        raise ValueError(f"images must have shape {shape}, not {pixels.shape}.")
    classes = checked(targets, "targets", (len(pairs), 2)).astype(int)
    damaged = list(each(_damaged, pairs, pixels))
    scores = np.array([0 if pair.regions("box").scorable else np.nan for pair in pairs], float)
    if asked := [index for index, both in enumerate(damaged) if both is not None]:
        logits = as_floats(predict(np.concatenate([damaged[index] for index in asked])))
        chosen = np.take_along_axis(logits.reshape(len(asked), 2, -1), classes[asked, None], axis=2)
        lead = chosen[..., 0] - chosen[..., 1]
        scores[asked] = lead[:, 1] - lead[:, 0]
    return scores


def _damaged(pair: Pair, image: NDArray[Any]) -> NDArray[Any] | None:
    """The image with each map's top pixels blurred, unless the model need not be asked."""
    if not (regions := pair.regions("box")).scorable:
        return None
    tops = np.stack([top.weights() for top in pair.tops(regions.k, 0)], dtype=image.dtype)
    if np.array_equal(*tops):
        return None
    return np.asarray(image + tops[:, None] * (smooth(image, DELETION_SIGMA) - image))
