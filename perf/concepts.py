"""Do a method's concepts lie on the eye of `bistable`, and do they tell the two gazes apart?

    python perf/concepts.py RESULT.json ...

Each result needs its stored maps beside it. docs/concepts.md shows the output.
"""

import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd

import duckrabbit
from duckrabbit import metrics
from duckrabbit.benchmark.suites.bistable.drawing import FIGURES, readings
from duckrabbit.benchmark.suites.suite import Sample
from duckrabbit.leaderboard import statistics
from duckrabbit.metrics.maps import Floats
from duckrabbit.records.record import ConceptInfo
from duckrabbit.records.suite_names import spec_of

COLUMNS = (
    "Method",
    "Classes with a concept",
    "Patches that hold the eye",
    "Area on the eye",
    "By chance",
    "Beyond chance",
    "Gaze told",
    "`score`",
)


def heaviest(concepts: Sequence[ConceptInfo]) -> list[ConceptInfo]:
    """Each class's. Of equals, the one that the method lists first."""
    groups = ([c for c in concepts if c.label == name] for name in {c.label for c in concepts})
    return [max(group, key=lambda concept: concept.weight) for group in groups]


def on_the_eye(concept: ConceptInfo, training: Sequence[Sample]) -> dict[str, float]:
    """Chance is what the patches' area on the figure would hold, were it spread over the figure."""
    held = []
    for patch in concept.patches:
        x, y = training[int(patch.image.removeprefix("train-"))].animals[0].eye
        x1, y1, x2, y2 = patch.box
        held.append(x1 <= x < x2 and y1 <= y < y2)
    found, whole = concept.shares, concept.chance
    chance = (found.own + found.rival) * whole.eye / (whole.own + whole.rival)
    return {"held": np.mean(held), "area": found.eye, "chance": chance}


def gaze_told(first: Floats, second: Floats, eye: Floats) -> float:
    """Is a class's map higher on the eye in the twin that looks its way? A tie counts a half.

    Each twin's maps are its own class's and then the other's.
    """
    one, other = (metrics.resize(maps, eye.shape)[:, eye].mean(axis=1) for maps in (first, second))
    return float(np.mean(np.sign([one[0] - other[1], other[0] - one[1]])) + 1) / 2


def interval(values: Sequence[float]) -> str:
    mean, low, high, _ = statistics.estimate(np.array(values))
    return f"{mean:z.2f} [{low:z.2f}, {high:z.2f}]"


def row(result: duckrabbit.Result) -> list[str]:
    suite = duckrabbit.load_suite(spec_of(result.record.suite.fingerprint))
    (fit,) = result.record.fits
    firsts = [index for index in range(0, len(suite), 2) if suite.ids[index] in result.maps]
    pairs = [suite[index] for index in firsts]
    told = [
        gaze_told(result.maps[twin.id], result.maps[suite.ids[index + 1]], twin.masks[0])
        for index, twin in zip(firsts, pairs, strict=True)
    ]
    top, places = heaviest(fit.concepts), ["none"] * 4
    if top:
        # A figure's two classes may share a concept, so they count as one.
        figure = {name: min(readings(one)) for one in FIGURES for name in readings(one)}
        rows = pd.DataFrame([on_the_eye(concept, suite.training(fit.images)) for concept in top])
        figures = rows.groupby([figure[concept.label] for concept in top]).mean()
        places = [f"{value:.2f}" for value in figures.mean()]
        places.append(interval(figures["area"] - figures["chance"]))
    score = "{mean:z.2f} [{low:z.2f}, {high:z.2f}]".format(**result.summary.loc["score"])
    label, classes = result.record.explainer.label, f"{len(top)} of {len(suite.classes)}"
    return [f"`{label}`", classes, *places, interval(told), score]


if __name__ == "__main__":
    results = map(duckrabbit.Result.load, sys.argv[1:])
    for cells in (COLUMNS, ["---"] * len(COLUMNS), *map(row, results)):
        print(f"| {' | '.join(cells)} |")
