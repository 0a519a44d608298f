"""Generated scanpaths in which it is known what gives the label away, and at which fixations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from duckrabbit.studies.scanpaths.data import Mask, Scanpaths
from duckrabbit.support.errors import UserError, suggestion

SIGNALS = ("position", "timing", "order")
CLASSES = ("A", "B", "C")
_SCREEN = np.array([1000, 750])
_SPOTS = np.array([[60, 60], [940, 60], [500, 720]])
_USUAL_MILLISECONDS = 250
_MILLISECONDS = (60, 750, 2400)


class Planted(NamedTuple):
    data: Scanpaths
    marks: dict[str, Mask]
    """For each signal, the fixations that carry it."""


def plant(
    signals: Sequence[str], seed: int = 0, participants: int = 20, trials: int = 36
) -> Planted:
    """Each trial carries one of `signals` in three of its fixations; the rest is noise.

    position: they fall on the label's own spot. timing: they last the label's own time. Both are
    scattered through the trial, so that its order says nothing. order: they visit all three spots
    in a row, in the label's own order. Without signals, nothing tells.
    """
    for signal in signals:
        if signal not in SIGNALS:
            raise UserError(f"{signal!r} cannot be planted. {suggestion(signal, SIGNALS)}")
    rng = np.random.default_rng(seed)
    rows, carried = [], []
    for person, trial in product(range(participants), range(trials)):
        label, length = trial % len(CLASSES), rng.integers(16, 29)
        places = rng.normal(_SCREEN / 2, _SCREEN / 8, (length, 2))
        lasting = np.full(length, _USUAL_MILLISECONDS)
        signal = rng.choice(signals) if signals else ""
        marked = rng.choice(length, 3, replace=False)
        if signal == "order":
            marked = rng.integers(length - 2) + np.arange(3)
        if signal == "timing":
            lasting[marked] = _MILLISECONDS[label]
        elif signal:
            spots = _SPOTS[label] if signal == "position" else np.roll(_SPOTS, -label, axis=0)
            places[marked] = rng.normal(spots, 20, (3, 2))
        times = np.cumsum([0, *lasting * rng.lognormal(0, 0.25, length)])
        rows += [
            (f"P{person:04}", f"{trial:04}", CLASSES[label], time, x, y)
            for time, (x, y) in zip(times, [*places, (np.nan, np.nan)], strict=True)
        ]
        carried += [signal if step in marked else "" for step in range(length)]
    table = pd.DataFrame(rows, columns=["participant", "trial", "label", "time", "x", "y"])
    return Planted(Scanpaths.of(table), {name: np.array(carried) == name for name in signals})


def shifted(data: Scanpaths, seed: int) -> Scanpaths:
    """The same paths under random labels, which only a shift of the whole path gives away.

    Real paths are smooth, so shuffling disturbs a network even where order tells nothing. The
    share that order gets here measures that.
    """
    rng = np.random.default_rng(seed)
    labels, owners = rng.permutation(data.labels), data.owners
    # Each path starts at a random fixation, or its start would be a landmark for the shift.
    steps = (data.steps + rng.integers(data.lengths)[owners]) % data.lengths[owners]
    values = data.values[data.starts[owners] + steps]
    values[:, 0] += values[:, 0].std() / 2 * labels[owners]
    return replace(data, labels=labels, values=values)
