"""Joins two figures into one annotated image, at one of four levels of ambiguity.

Sizes, places and facing are drawn without regard to class, so that only looks give it away.
"""

import math
from collections.abc import Callable

import numpy as np
from PIL import Image

from duckrabbit.benchmark.suites.composer.apart import apart
from duckrabbit.benchmark.suites.composer.blended import blended
from duckrabbit.benchmark.suites.composer.fused import fused
from duckrabbit.benchmark.suites.composer.nested import nested
from duckrabbit.benchmark.suites.composer.scene import SIDE, Scene
from duckrabbit.benchmark.suites.figure import Figure
from duckrabbit.benchmark.suites.suite import Animal, Sample
from duckrabbit.metrics.regions import Regions, Rules, box_regions, eye_regions, gaze_regions

LEVELS = {"apart": apart, "fused": fused, "nested": nested, "blended": blended}
_EYES_APART = 30
_ATTEMPTS = 400
_POSES = 4
# These decide which scenes are kept, so they belong to the suites' versions, not to the metrics'.
_RULES = Rules(
    side=224, eye_radius=15, gaze_length=56, nested_inside=0.8, nested_area=0.8, smallest=0.005
)

FigureSource = Callable[[str, np.random.Generator], Figure]


def compose(
    name: str, level: str, labels: tuple[str, str], source: FigureSource, rng: np.random.Generator
) -> Sample:
    """One image on which every score is defined. Where there is a host, it is the first label."""
    for attempt in range(_ATTEMPTS):
        if attempt % _POSES == 0:
            first, second = (source(label, rng) for label in labels)
        scene = LEVELS[level](first, second, rng)
        if scene is not None and _scorable(scene):
            a, b = (Animal(f.label, f.box, f.eye, f.gaze) for f in scene.figures)
            image = Image.alpha_composite(_paper(scene, rng), scene.picture).convert("RGB")
            return Sample(name, image, (a, b), level, scene.masks)
    raise RuntimeError(f"No {level} image could be made of a {labels[0]} and a {labels[1]}.")


def _scorable(scene: Scene) -> bool:
    eyes = [figure.eye for figure in scene.figures]
    boxes = box_regions([figure.box for figure in scene.figures], (SIDE, SIDE), _RULES)
    gazes = gaze_regions(eyes, [figure.gaze for figure in scene.figures], (SIDE, SIDE), _RULES)
    return (
        all(
            0 <= x < SIDE and 0 <= y < SIDE and mask[int(y), int(x)]
            for (x, y), mask in zip(eyes, scene.masks, strict=True)
        )
        and math.dist(*eyes) >= _EYES_APART
        and not boxes.hold_rival(eyes)
        and all(
            regions.scorable
            for regions in (
                boxes,
                gazes,
                eye_regions(eyes, (SIDE, SIDE), _RULES),
                Regions(scene.masks, _RULES),
            )
        )
    )


def _paper(scene: Scene, rng: np.random.Generator) -> Image.Image:
    tint = rng.uniform(-7, 7, 3) if scene.tint is None else scene.tint
    red, green, blue = (int(value) for value in rng.uniform(215, 240) + tint)
    return Image.new("RGBA", (SIDE, SIDE), (red, green, blue, 255))
