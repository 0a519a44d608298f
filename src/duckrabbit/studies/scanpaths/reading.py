"""Fixations from a CSV file, or from a folder laid out as the TASKVIS data set is."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from duckrabbit.benchmark.suites.files.table import Row, likeness, number, read_table, text
from duckrabbit.studies.scanpaths.data import TRIAL, Scanpaths
from duckrabbit.studies.scanpaths.samples import as_fixations
from duckrabbit.support.errors import UserError

MAX_MEGABYTES = 50
MAX_LENGTH = 2000
MAX_CLASSES = 8
NAMES = ("participant", "trial", "label")
NUMBERS = ("time", "x", "y")

_TASKS = {"A": "retrieve value", "B": "filter", "C": "find extremum"}
_TASKVIS_NUMBERS = ("RecordingTimestamp", "FixationPointX (MCSpx)", "FixationPointY (MCSpx)")
_TASKVIS_FILE = re.compile(r"rec_(\w+)_fix_(\d+)\.tsv")
_COLUMNS = ["place", *NAMES, *NUMBERS]


class Recording(NamedTuple):
    data: Scanpaths
    notes: list[str]
    """What was left out or merged."""


def read_fixations(path: Path, further: Sequence[str] = ()) -> Recording:
    """`further` names the other columns of a CSV file that the models are to get."""
    if not path.is_dir():
        return _read_csv(path, further)
    if not (path / "tasktypes.txt").exists() or not (path / "fixations").is_dir():
        raise UserError(
            f"{path} is a folder without TASKVIS's tasktypes.txt and fixations/. Name the folder "
            "that holds them, or a CSV file."
        )
    if further:
        raise UserError("TASKVIS has no further columns. Leave out --column.")
    return _read_taskvis(path)


def _read_csv(path: Path, further: Sequence[str]) -> Recording:
    asked = [re.sub(r"[\W_]", "", name.casefold()) for name in (*NAMES, *NUMBERS, *further)]
    if len(set(asked)) < len(asked):
        raise UserError(
            f"--column names further columns, each once, and none of {', '.join(_COLUMNS[1:])}."
        )
    numeric = [*NUMBERS, *further]
    table = read_table(path, [*NAMES, *numeric], (), MAX_MEGABYTES)
    large = ["time", *further]
    marks = table.decimal_marks(numeric, large)
    rows, extra = [], []
    for row in table.rows:
        with _reading(path, row) as place:
            names = [text(row.cells[column]) for column in NAMES]
            time, x, y, *others = (number(row, name, marks, name in large) for name in numeric)
            for column, value in zip([*NAMES, "time"], [*names, time], strict=True):
                if value in ("", ".", None):
                    raise UserError(f"{column} is empty. Every row needs one.")
        rows.append((place, *names, time, x, y))
        extra.append(others)
    data, notes = _checked(path, pd.DataFrame(rows, columns=_COLUMNS), np.array(extra, float).T)
    for name, values in zip(further, data.values.T[3:], strict=True):
        if np.isnan(values).all():
            raise UserError(f"{path}: The column {name} holds no number. Leave it out.")
    if table.dropped:
        notes.append(f"Not used: {', '.join(table.dropped)}. --column NAME gives the models one.")
    return Recording(data, notes)


def _read_taskvis(folder: Path) -> Recording:
    files = [
        (path, match[1], match[2])
        for path in sorted((folder / "fixations").iterdir())
        if (match := _TASKVIS_FILE.fullmatch(path.name))
    ]
    images = sorted({image for _, _, image in files})
    listing = folder / "tasktypes.txt"
    people = read_table(listing, ["user", *images], (), MAX_MEGABYTES).rows
    tasks = {row.cells["user"].casefold(): row.cells for row in people}
    rows = []
    for path, person, image in files:
        task = _TASKS.get(tasks.get(person.casefold(), {}).get(image, "").upper())
        if task is None:
            raise UserError(f"{listing} gives no task A, B or C for {path.name}.")
        table = read_table(path, [*_TASKVIS_NUMBERS, "FixationIndex"], (), MAX_MEGABYTES)
        marks, last = table.decimal_marks(_TASKVIS_NUMBERS), -np.inf
        for row in table.rows:
            with _reading(path, row) as place:
                if row.cells["RecordingTimestamp"] == "Duration":
                    # The closing row has the trial's end in its second cell.
                    time, x, y = number(row, "FixationIndex", marks), None, None
                    if time is None or time <= last:
                        continue
                else:
                    time, x, y = (number(row, column, marks) for column in _TASKVIS_NUMBERS)
                    if time is None:
                        raise UserError("RecordingTimestamp is empty. Every row needs one.")
            last = max(last, time)
            rows.append((place, person, image, task, time, x, y))
    return _checked(folder, pd.DataFrame(rows, columns=_COLUMNS), np.empty((0, len(rows))))


@contextmanager
def _reading(path: Path, row: Row) -> Iterator[str]:
    place = f"{path}, line {row.line}"
    try:
        if row.fault:
            raise UserError(row.fault)
        yield place
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def _checked(path: Path, rows: pd.DataFrame, further: np.ndarray) -> Recording:
    rows = rows.astype(dict.fromkeys(NUMBERS, float))
    if rows.dropna(subset=["x", "y"]).empty:
        raise UserError(f"{path} holds no fixation with both x and y.")
    for column in NAMES:
        # Otherwise P1 and p1, or 1 and 1.0, could be one person in both training and test.
        keys = rows[column].map(likeness)
        rows[column] = rows.groupby(keys)[column].transform("min")
    _refuse(
        rows[rows["label"] != rows.groupby(TRIAL)["label"].transform("first")],
        "has a second label. A trial has one; number the trials of a participant apart",
    )
    _refuse(
        rows[rows.duplicated([*TRIAL, "time"])],
        "has this time twice. Remove the repeated row, or number the trials apart",
    )
    rows, further, notes = as_fixations(rows, further)
    trials, placed = rows.groupby(TRIAL), rows[["x", "y"]].notna().all(axis=1)
    _refuse(
        rows[placed.groupby(trials.ngroup()).cumsum() > MAX_LENGTH],
        f"has over {MAX_LENGTH:,} fixations, the limit. Reduce raw gaze samples to fixations",
    )
    data = Scanpaths.of(rows, list(further))
    _check_learnable(path, data)
    if empty := trials.ngroups - len(data.labels):
        notes.append(f"Trials left out for having no fixation: {empty:,}.")
    # A trial's last row may lack a position on purpose, to say when the trial ended.
    if lost := int((~placed & (rows["time"] < trials["time"].transform("max"))).sum()):
        notes.append(f"Fixations left out for having no position: {lost:,}.")
    return Recording(data, notes)


def _refuse(faulty: pd.DataFrame, fault: str) -> None:
    if not faulty.empty:
        row = faulty.iloc[0]
        raise UserError(f"{row.place}: Trial {row.trial} of {row.participant} {fault}.")


def _check_learnable(path: Path, data: Scanpaths) -> None:
    if not 2 <= len(data.classes) <= MAX_CLASSES:
        raise UserError(
            f"{path}: The study needs 2 to {MAX_CLASSES} labels, and found {len(data.classes)}: "
            f"{', '.join(data.classes[: MAX_CLASSES + 1])}. A label is the task to be recognised."
        )
    for index, label in enumerate(data.classes):
        people = np.unique(data.participants[data.labels == index])
        if len(people) < 3:
            raise UserError(
                f"{path}: Only {' and '.join(people)} had the label {label!r}. Training, "
                "validation and test use different people, so each label needs at least three."
            )
