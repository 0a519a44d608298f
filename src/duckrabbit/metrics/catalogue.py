"""The metrics that come with duckrabbit. To add one, declare it here."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from duckrabbit.metrics.definitions import SIGMAS
from duckrabbit.metrics.deletion import deletion
from duckrabbit.metrics.maps import Floats, as_floats
from duckrabbit.metrics.metric import Metric, Ranking
from duckrabbit.metrics.pair import Kind, Pair

_signed = partial(Metric, low=-1, high=1, chance=0, main=False)
_share = partial(Metric, low=0, high=1, main=False)


def blurs_of(name: str) -> dict[str, int]:
    return {f"{name}_{sigma}" if sigma else name: sigma for sigma in SIGMAS}


def _at_each_blur(
    name: str, score: Callable[..., Floats], kind: Kind, meaning: str, heading: str = ""
) -> Iterator[Metric]:
    """They turn on many pixels, so a rerun must come close on nearly every image."""
    for blurred, sigma in blurs_of(name).items():
        yield _signed(
            blurred,
            lambda pair, sigma=sigma: score(pair, kind, sigma),
            f"{name} after a blur of {sigma} pixels." if sigma else meaning,
            heading="" if sigma else heading,
            main=bool(heading) and not sigma,
            tolerance=0.01,
            image_tolerance=0.02,
        )


_DECLARED = (
    *_at_each_blur(
        "discrimination",
        Pair.discrimination,
        "animal",
        "Is each map, as delivered, higher on its own animal than on the other?",
        "discrim.",
    ),
    *_at_each_blur(
        "difference", Pair.difference, "animal", "discrimination of each map less the other."
    ),
    *_at_each_blur(
        "separation",
        Pair.separation,
        "box",
        "Do a map's top pixels lie in its own box rather than the rival's?",
        "separation",
    ),
    _signed(
        "separation_larger",
        lambda pair: pair.separation("box", 0)[pair.larger],
        "separation of the animal with the larger box.",
    ),
    _signed(
        "separation_smaller",
        lambda pair: pair.separation("box", 0)[1 - pair.larger],
        "separation of the animal with the smaller box.",
    ),
    _signed(
        "eye_separation",
        lambda pair: pair.separation("eye", 0),
        "separation on the discs around the eyes.",
        heading="eye",
        main=True,
    ),
    _signed(
        "gaze_separation",
        lambda pair: pair.separation("gaze", 0),
        "separation on the strips along the gaze.",
        heading="gaze",
        main=True,
    ),
    _signed(
        "mask_separation",
        lambda pair: pair.separation("mask", 0),
        "separation on each animal's visible pixels.",
        heading="mask",
    ),
    _share(
        "box_hit",
        lambda pair: pair.hit("box"),
        "The share of a map's highest pixels in its own box.",
    ),
    _share(
        "eye_hit",
        lambda pair: pair.hit("eye"),
        "The share of a map's highest pixels on its own eye.",
    ),
    _share(
        "gaze_hit",
        lambda pair: pair.hit("gaze"),
        "The share of a map's highest pixels along its own gaze.",
    ),
    _share(
        "box_mass",
        lambda pair: pair.mass("box"),
        "The share of a map's positive mass in its own box.",
    ),
    _share(
        "distinctiveness",
        lambda pair: pair.distinctiveness("box"),
        "How little the two maps' top pixels overlap. Noise wins it.",
        heading="distinct.",
        best=None,
        main=True,
    ),
    Metric(
        "deletion",
        deletion,
        "How far, in logits, blurring the marked pixels moves the model between the two classes.",
        chance=0,
    ),
)
METRICS = {metric.name: metric for metric in _DECLARED}

RANKINGS = {
    "score": Ranking(
        "Is each map higher on its own animal than on the other, at the method's best blur?",
        blurs_of("discrimination"),
    ),
    "contrast": Ranking(
        "The same for each map less the other, so that subtracting the rival gains nothing.",
        blurs_of("difference"),
    ),
}


def score_all(maps: Any, boxes: Any, eyes: Any, gazes: Any, masks: Any = None) -> dict[str, float]:
    """Every score but `deletion` for one image, whose arguments therefore lack the N axis."""
    shapes = None if masks is None else as_floats(masks) > 0
    pair = Pair(as_floats(maps), as_floats(boxes), as_floats(eyes), as_floats(gazes), shapes)
    return {
        name: float(np.mean(metric.function(pair)))
        for name, metric in METRICS.items()
        if metric.needs == ("pair",)
    }
