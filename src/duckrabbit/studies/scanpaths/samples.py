"""Telling a tracker's gaze samples from fixations, without knowing the unit of time or place.

Each participant is judged alone, as a file may join the exports of several trackers.
"""

import numpy as np
import pandas as pd

from duckrabbit.studies.scanpaths.data import TRIAL, Floats
from duckrabbit.support.errors import UserError

_ENOUGH_STEPS = 20
_MOST = 0.8
_STEADY, _ROUGHLY = 0.1, 0.35
"""How near the median `_MOST` steps in time are, as a share of it. Whole milliseconds are rough."""
_CREEPING = 0.1
"""Gaze creeps if its median step is under this share of its median distance from the centre."""
_PLACE = ["x", "y"]


def as_fixations(rows: pd.DataFrame, further: Floats) -> tuple[pd.DataFrame, Floats, list[str]]:
    """The rows and further columns with one entry a fixation, and notes on what was done.

    Samples that carry their fixation's position are merged. Raw ones raise `UserError`.
    """
    ordered = rows.sort_values([*TRIAL, "time"])
    placed = ordered.dropna(subset=_PLACE)
    repeats = (placed.groupby(TRIAL)[_PLACE].diff() == 0).all(axis=1)
    sampled = repeats.groupby(placed["participant"]).transform("mean") > 0.5
    people = set(placed["participant"][sampled])
    onsets = ~(repeats & sampled)
    notes = _judged(placed[onsets], people)
    if not people:
        return rows, further, notes
    notes.append(
        f"Gaze samples merged into fixations, as they repeat one position: {sampled.sum():,} rows "
        f"gave {(sampled & onsets).sum():,}."
    )
    fixation = placed.index.to_series().where(onsets).ffill().astype(int)
    means = pd.DataFrame(further.T, index=rows.index).loc[placed.index].groupby(fixation).mean()
    # A trial's last sample still says when its last fixation ended.
    ends = ~ordered["participant"].isin(people) | ~ordered.duplicated(TRIAL, keep="last")
    blank = ordered[ends & ~ordered.index.isin(means.index)].assign(x=np.nan, y=np.nan)
    merged = pd.concat([placed[onsets], blank])
    return merged.reset_index(drop=True), means.reindex(merged.index).to_numpy(float).T, notes


def _judged(placed: pd.DataFrame, merged: set[str]) -> list[str]:
    doubtful = []
    for person, rows in placed.groupby("participant"):
        trials = rows.groupby("trial")
        steps = trials[["time", *_PLACE]].diff().dropna()
        if len(steps) < _ENOUGH_STEPS:
            continue
        tick = steps["time"].median()
        jitter = (steps["time"] / tick - 1).abs().quantile(_MOST)
        offsets = rows[_PLACE] - rows[_PLACE].mean()
        step, spread = (np.median(np.hypot(part["x"], part["y"])) for part in (steps, offsets))
        # Fixations vary in length, unless time merely counts them. Merging hides the clock of raw
        # samples that are rounded to whole pixels.
        clocked = jitter <= _STEADY and tick != 1
        if clocked or (step < _CREEPING * spread and (jitter <= _ROUGHLY or person in merged)):
            raise UserError(
                f"{rows['place'].iloc[0]}: The rows of {person} are raw gaze samples, as they come "
                "at a steady rate. Export fixations from the tracker's software, one a row, each "
                "with its onset as time."
            )
        if jitter <= _STEADY:
            doubtful.append(person)
    if not doubtful:
        return []
    return [
        "Participants whose time only counts their rows, as it may for gaze samples: "
        f"{len(doubtful):,}. Each row was taken for a fixation."
    ]
