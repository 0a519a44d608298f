"""Where a prototype's or concept's top patches lie: on its animal, on the rival, on an eye."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from duckrabbit import metrics
from duckrabbit.benchmark.inputs import Resized
from duckrabbit.explainers.contract import Concept, Patch
from duckrabbit.records.record import ConceptInfo, PatchInfo, Shares
from duckrabbit.support.errors import PluginError


def describe(
    concept: Concept, classes: Sequence[str], size: int, image: Callable[[int], Resized]
) -> ConceptInfo:
    """The mean share of a patch's area on each region. Chance is that region's share of the image.

    An animal's region is its visible mask, or failing that its box region. Any animal of another
    class is a rival, so a patch from an image without the class is never on its own animal.
    """
    if not 0 <= concept.target < len(classes) or not concept.patches:
        raise PluginError(f"The concept {concept.name!r} needs a class index and some patches.")
    label = classes[concept.target]
    shares, chance, places = [], [], []
    for patch in concept.patches:
        if not 0 <= patch.image < size:
            raise PluginError(f"A patch of {concept.name!r} is from no training image.")
        sample = image(int(patch.image))
        regions = _regions(sample, label)
        shares.append(regions[:, _pixels(patch, regions.shape[1:])].mean(axis=1))
        chance.append(regions.mean(axis=(1, 2)))
        places.append(PatchInfo(image=sample.id, box=patch.box))
    return ConceptInfo(
        label=label,
        name=concept.name,
        weight=float(concept.weight),
        patches=places,
        shares=_mean(shares),
        chance=_mean(chance),
    )


def _regions(sample: Resized, label: str) -> NDArray[np.float64]:
    shape = sample.pixels.shape[:2]
    animals = sample.regions("animal")
    own = np.array(sample.labels) == label
    # One at a time, so that an eye that both animals share is still an eye.
    alone = ([eye, (np.nan, np.nan)] for eye in sample.eyes)
    eyes = np.any([metrics.eye_regions(eye, shape).pixels[0] for eye in alone], axis=0)
    unknown = np.full(shape, np.nan)
    parts = animals[own].any(axis=0), animals[~own].any(axis=0)
    return np.stack([*parts, unknown if np.isnan(sample.eyes).any() else eyes], dtype=float)


def _pixels(patch: Patch, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    x1, y1, x2, y2 = patch.box
    if not (0 <= x1 < x2 <= shape[1] and 0 <= y1 < y2 <= shape[0]):
        raise PluginError(f"The patch {patch.box} is empty or leaves its image.")
    if patch.mask is not None and (patch.mask.shape != (y2 - y1, x2 - x1) or not patch.mask.any()):
        raise PluginError(f"The mask of the patch {patch.box} is empty or not of its box's size.")
    pixels = np.zeros(shape, bool)
    pixels[y1:y2, x1:x2] = True if patch.mask is None else patch.mask
    return pixels


def _mean(rows: list[NDArray[np.float64]]) -> Shares:
    own, rival, eyes = np.transpose(rows)
    known = eyes[~np.isnan(eyes)]
    return Shares(own=own.mean(), rival=rival.mean(), eye=known.mean() if len(known) else None)
