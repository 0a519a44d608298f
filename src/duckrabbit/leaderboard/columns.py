"""The columns that the tables and the site share, and how their numbers are written."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from duckrabbit.leaderboard.board import Entry
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.leaderboard.statistics import Estimate
from duckrabbit.metrics import METRICS


class Column(NamedTuple):
    name: str
    heading: str
    sentence: str
    interval: bool = False
    has_best: bool = True

    def estimate(self, scores: Scores, subset: str = "ranked") -> Estimate:
        if subset not in scores.subsets:
            return Estimate(np.nan, np.nan, np.nan, 0)
        return scores.estimate(self.name, subset)

    def text(self, value: float) -> str:
        """Two decimals; for a time, two digits, since it spans orders of magnitude."""
        if self.name == "seconds" and np.isfinite(value):
            return np.format_float_positional(value, 2, fractional=False, trim="-")
        return number(value)


def _metric(name: str, heading: str, interval: bool = False, has_best: bool = True) -> Column:
    return Column(name, heading, METRICS[name], interval, has_best)


SCORE = Column(
    "score",
    "score",
    "separation at the method's best blur, chosen on the other half of the images. It ranks.",
    interval=True,
)
SEPARATION = _metric("separation", "separation", interval=True)
DISTINCTIVENESS = _metric("distinctiveness", "distinct.", has_best=False)
SECONDS = Column(
    "seconds",
    "s/image",
    "Seconds for one image's two maps, on the machine of whoever ran the method.",
    has_best=False,
)
MAIN = (
    SCORE,
    SEPARATION,
    _metric("mask_separation", "mask"),
    _metric("eye_separation", "eye"),
    _metric("gaze_separation", "gaze"),
    DISTINCTIVENESS,
    _metric("deletion", "deletion"),
    SECONDS,
)
EVERY = (SCORE, *(_metric(name, name) for name in METRICS), SECONDS)


def number(value: float) -> str:
    return f"{value:z.2f}" if np.isfinite(value) else "-"


class Cell(NamedTuple):
    value: float
    text: str
    interval: str
    """`[low, high]`, or nothing."""
    best: bool


def cells(
    section: Sequence[Entry], columns: Sequence[Column] = MAIN, subset: str = "ranked"
) -> list[list[Cell]]:
    """A row for each entry. The best is the highest mean, as written, among ranked rivals."""
    rivals = len(section) > 1 and all(entry.rank for entry in section)
    table = []
    for column in columns:
        estimates = [column.estimate(entry.scores, subset) for entry in section]
        top = max((e.mean for e in estimates if np.isfinite(e.mean)), default=None)
        best = column.text(top) if top is not None and rivals and column.has_best else None
        table.append([_cell(column, estimate, best) for estimate in estimates])
    return [list(row) for row in zip(*table, strict=True)]


def interval(estimate: Estimate) -> str:
    return "" if np.isnan(estimate.low) else f"[{number(estimate.low)}, {number(estimate.high)}]"


def _cell(column: Column, estimate: Estimate, best: str | None) -> Cell:
    text = column.text(estimate.mean)
    return Cell(estimate.mean, text, interval(estimate) * column.interval, text == best)
