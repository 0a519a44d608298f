"""Ambivision's own marked images, and which animal each is marked on."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from duckrabbit.benchmark.inputs import pixels_of
from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.ambivision.layout import MARKS
from duckrabbit.benchmark.suites.ambivision.names import CLASSES
from duckrabbit.benchmark.suites.suite import Sample, Suite
from duckrabbit.metrics.maps import Floats, as_floats
from duckrabbit.studies.cues.marks import Pixels
from duckrabbit.support import progress
from duckrabbit.support.errors import UserError

_REDDER = 60
"""Of 255: well over what JPEG or resizing does to a colour."""
_OR_DRAW = "add --draw-marks to draw marks on the clean images instead."


@dataclass(frozen=True)
class Marked:
    animal: int
    pixels: dict[str, Pixels]
    """By variant."""


def is_ambivision(suite: Suite) -> bool:
    return suite.name.startswith("ambivision") and suite.classes == tuple(CLASSES)


def read(spec: str, clean: Suite, size: object) -> dict[str, Marked]:
    """By id, the images that are in all four folders, with the marks on one and the same animal."""
    try:
        suites = {variant: load_suite(spec, variant=variant) for variant in MARKS}
    except UserError as error:
        raise UserError(
            f"Ambivision's marked folders could not be read: {error}\n"
            f"Give --suite the folder or zip that holds all four, or {_OR_DRAW}"
        ) from None
    found = {}
    for sample in progress.track(clean, "Reading Ambivision's marks"):
        if all(sample.id in suite.ids for suite in suites.values()):
            images = {key: suite[suite.ids.index(sample.id)].image for key, suite in suites.items()}
            animal = marked_animal(sample, images["direction"], images["only_eyes"])
            if animal is not None:
                pixels = {key: pixels_of(image, size) for key, image in images.items()}
                found[sample.id] = Marked(animal, pixels)
    if len(found) < len(clean) / 2:
        raise UserError(
            f"Only {len(found)} of Ambivision's {len(clean)} clean images have a namesake in each "
            f"marked folder, with red marks on one animal. Check the copy, or {_OR_DRAW}"
        )
    return found


def marked_animal(clean: Sample, arrowed: Image.Image, circled: Image.Image) -> int | None:
    """None if neither image has a mark, or if the two disagree.

    The label files do not say. An arrow starts at its animal's eye, and a circle is centred on it.
    """
    eyes = np.array([animal.eye for animal in clean.animals], float)
    votes = set()
    if len(arrow := _new_red(clean.image, arrowed)):
        votes.add(int(np.linalg.norm(arrow[:, None] - eyes, axis=2).min(axis=0).argmin()))
    if len(circle := _new_red(clean.image, circled)):
        votes.add(int(np.linalg.norm(np.median(circle, axis=0) - eyes, axis=1).argmin()))
    return votes.pop() if len(votes) == 1 else None


def _new_red(clean: Image.Image, marked: Image.Image) -> Floats:
    """(N, 2) as x y, in the clean image's pixels."""
    both = np.stack([np.asarray(each, np.int16) for each in (clean, marked.resize(clean.size))])
    before, after = both[..., 0] - np.maximum(both[..., 1], both[..., 2])
    rows, columns = np.nonzero((after > _REDDER) & (after - before > _REDDER))
    return as_floats(np.column_stack([columns, rows]) + 0.5)
