"""One result's per-image numbers as arrays, with the `score` that ranks it."""

from functools import cached_property

import numpy as np

from duckrabbit import metrics
from duckrabbit.leaderboard import statistics
from duckrabbit.leaderboard.statistics import Estimate, Floats
from duckrabbit.records.record import Record

FLAGS = ("top_two", "sees_both", "contested", "flat_maps", "seconds")


class Scores:
    def __init__(self, record: Record) -> None:
        self.record = record
        rows = record.images
        self.columns: dict[str, Floats] = {
            name: np.array([row.scores[name] for row in rows], float) for name in metrics.METRICS
        } | {name: np.array([getattr(row, name) for row in rows], float) for name in FLAGS}
        if record.explainer.handed_in:
            self.columns["seconds"][:] = np.nan
        self._estimates: dict[tuple[str, str], Estimate] = {}

        levels = np.array([row.level for row in rows], object)
        self.levels = [level for level in dict.fromkeys(levels) if level is not None]
        self.ranked_levels = [level for level in self.levels if level in metrics.RANKED_LEVELS]
        self.groups = np.zeros(len(rows), np.intp)
        for group, level in enumerate(self.ranked_levels):
            self.groups[levels == level] = group
        ranked = (
            np.isin(levels, self.ranked_levels) if self.ranked_levels else np.ones(len(rows), bool)
        )
        self.subsets = {
            **{level: levels == level for level in self.levels},
            "all": np.ones(len(rows), bool),
            "ranked": ranked,
            "sees_both": ranked & (self.columns["sees_both"] > 0),
            "uncontested": ranked & (self.columns["contested"] == 0),
        }
        # Every other image of each level, so that both halves have all levels.
        self._half = np.zeros(len(rows), bool)
        for level in set(levels):
            self._half[np.flatnonzero(levels == level)[1::2]] = True
        self.columns["score"] = np.where(self._half, *(self.columns[name] for name in self.blurs))

    @cached_property
    def blurs(self) -> tuple[str, str]:
        """The separation that is best on each half, and so is used on the other."""

        def best(half: np.typing.NDArray[np.bool_]) -> str:
            means = [self._mean(name, half & self.subsets["ranked"]) for name in metrics.BLURS]
            # Rounded, so that a tie goes to the least blur on every machine.
            return list(metrics.BLURS)[int(np.argmax(np.nan_to_num(np.round(means, 9), nan=-2)))]

        return best(~self._half), best(self._half)

    def values(self, name: str, subset: str = "ranked") -> Floats:
        """One for each image, and NaN outside the subset."""
        return np.where(self.subsets[subset], self.columns[name], np.nan)

    def mean(self, name: str, subset: str = "ranked") -> float:
        """NaN for an incomplete run, whose images are those that happened to work."""
        if not self.record.complete:
            return np.nan
        return statistics.mean(self.values(name, subset), None if subset == "all" else self.groups)

    def estimate(self, name: str, subset: str = "ranked") -> Estimate:
        values = self.values(name, subset)
        if not self.record.complete:
            return Estimate(np.nan, np.nan, np.nan, int(np.isfinite(values).sum()))
        if (name, subset) not in self._estimates:
            groups = None if subset == "all" else self.groups
            self._estimates[name, subset] = statistics.estimate(values, groups)
        return self._estimates[name, subset]

    def randomised(self) -> float:
        """The `score` on the randomised model, each image at the blur that it has in the run."""
        found = self.record.randomised
        again = {row.id: row.scores for row in found.images} if found and not found.failures else {}
        values = [
            again[row.id][self.blurs[0 if half else 1]] if row.id in again else None
            for row, half in zip(self.record.images, self._half, strict=True)
        ]
        ranked = np.where(self.subsets["ranked"], np.array(values, float), np.nan)
        return statistics.mean(ranked, self.groups)

    def _mean(self, name: str, among: np.typing.NDArray[np.bool_]) -> float:
        return statistics.mean(np.where(among, self.columns[name], np.nan), self.groups)
