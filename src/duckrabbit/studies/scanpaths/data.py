"""Trials of fixations, laid end to end, and their division by participant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

TRIAL = ["participant", "trial"]
FOLDS = 5
_VALIDATION_ONE_IN = 6


@dataclass(frozen=True)
class Scanpaths:
    classes: tuple[str, ...]
    participants: NDArray[np.str_]
    trials: NDArray[np.str_]
    labels: Indices
    lengths: Indices
    """These four have an entry a trial, and the next two a row a fixation."""
    times: Floats
    values: Floats
    """x, y, the log of the time until the next fixation, then further columns. NaN is unknown."""

    @classmethod
    def of(cls, rows: pd.DataFrame, further: Sequence[Floats] = ()) -> "Scanpaths":
        """From the columns participant, trial, label, time, x and y, in any order of rows.

        A row without a position is no fixation, but its time still ends the one before it.
        """
        rows = rows.reset_index(drop=True).sort_values([*TRIAL, "time"])
        rows["gap"] = np.log(-rows.groupby(TRIAL)["time"].diff(-1))
        rows = rows.dropna(subset=["x", "y"])
        rows["gap"] = rows["gap"].fillna(rows.groupby(TRIAL)["gap"].transform("median"))
        trials = rows.groupby(TRIAL)["label"].agg(["first", "size"]).reset_index()
        classes, labels = np.unique(np.array(trials["first"].tolist()), return_inverse=True)
        extra = [column[rows.index] for column in further]
        return cls(
            tuple(classes.tolist()),
            np.array(trials["participant"].tolist(), str),
            np.array(trials["trial"].tolist(), str),
            labels,
            trials["size"].to_numpy(np.intp),
            rows["time"].to_numpy(float),
            np.column_stack([rows[["x", "y", "gap"]].to_numpy(float), *extra]),
        )

    @property
    def channels(self) -> dict[str, slice]:
        """Which columns of `values` make up each kind of content."""
        further = {"further columns": slice(3, None)} if self.values.shape[1] > 3 else {}
        return {"position": slice(0, 2), "timing": slice(2, 3)} | further

    @property
    def owners(self) -> Indices:
        """Each fixation's trial."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @property
    def starts(self) -> Indices:
        """Each trial's first fixation."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def steps(self) -> Indices:
        """Each fixation's place in its trial, from 0."""
        return np.arange(len(self.times)) - self.starts[self.owners]

    def take(self, trials: Mask) -> "Scanpaths":
        fixations = trials[self.owners]
        return Scanpaths(
            self.classes,
            self.participants[trials],
            self.trials[trials],
            self.labels[trials],
            self.lengths[trials],
            self.times[fixations],
            self.values[fixations],
        )

    def shuffle(self, rng: np.random.Generator) -> Indices:
        """An order of the fixations that keeps each in its trial."""
        return np.lexsort((rng.random(len(self.times)), self.owners))

    def without(self, part: str, seed: int) -> "Scanpaths":
        """With the order shuffled, or with one kind of content blank."""
        if part == "order":
            return replace(self, values=self.values[self.shuffle(np.random.default_rng(seed))])
        values = self.values.copy()
        values[:, self.channels[part]] = 0
        return replace(self, values=values)


class Split(NamedTuple):
    """Of trials. No participant is in two parts."""

    training: Mask
    validation: Mask
    test: Mask


def splits(data: Scanpaths, seed: int) -> list[Split]:
    """Folds in which each participant is tested once."""
    names, person = np.unique(data.participants, return_inverse=True)
    usual = np.array([np.bincount(data.labels[person == p]).argmax() for p in range(len(names))])
    # Dealing them out by their usual label keeps folds even where each person has only one.
    dealt = np.lexsort((np.random.default_rng(seed).random(len(names)), usual))
    count, folds = min(FOLDS, len(names)), []
    for fold in range(count):
        others = np.roll(np.delete(dealt, np.s_[fold::count]), fold)
        test = np.isin(person, dealt[fold::count])
        validation = np.isin(person, others[::_VALIDATION_ONE_IN])
        folds.append(Split(~test & ~validation, validation, test))
    return folds
