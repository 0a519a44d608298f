"""Sorting results into boards of those that can be compared, and ranking each."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from duckrabbit.benchmark.record import Record
from duckrabbit.errors import UserError
from duckrabbit.leaderboard import statistics
from duckrabbit.leaderboard.scores import Scores


@dataclass(frozen=True)
class Entry:
    scores: Scores
    rank: int | None = None


@dataclass(frozen=True)
class Board:
    """Results of one suite, model, metric version and choice of images. Each list is best first."""

    methods: list[Entry]
    own_models: list[Entry]
    controls: list[Entry]
    incomplete: list[Entry]

    @property
    def sections(self) -> list[list[Entry]]:
        return [s for s in (self.methods, self.own_models, self.controls, self.incomplete) if s]

    @property
    def entries(self) -> list[Entry]:
        return [entry for section in self.sections for entry in section]


def read_folder(folder: Path) -> tuple[list[Record], list[str]]:
    """The results under a folder, and for each file that is not one, why."""
    if not folder.exists():
        raise UserError(f"There is no folder {folder}. `duckrabbit run` writes results to runs/.")
    records, faults = [], []
    for path in [folder] if folder.is_file() else sorted(folder.rglob("*.json")):
        if not any(part.startswith(".") for part in path.relative_to(folder).parts):
            try:
                records.append(Record.read(path))
            except UserError as error:
                faults.append(str(error))
    return records, faults


def boards(records: Iterable[Record]) -> list[Board]:
    comparable: dict[tuple[object, ...], list[Record]] = {}
    for record in records:
        setting = record.suite.fingerprint, record.model.fingerprint, record.metrics.fingerprint
        comparable.setdefault((*setting, record.run.planned, record.run.preview), []).append(record)
    return [_board(group) for group in comparable.values()]


def _board(records: list[Record]) -> Board:
    scored = sorted(map(Scores, records), key=lambda s: -np.nan_to_num(s.mean("score"), nan=-2))
    done = [s for s in scored if s.record.complete]
    if len({tuple(row.id for row in s.record.images) for s in done}) > 1:
        raise UserError(
            f"Results for {records[0].suite.name} list different images under one fingerprint, so "
            "one has been edited. Run them again with --force."
        )
    methods = [s for s in done if not s.record.explainer.control]
    return Board(
        _ranked([s for s in methods if not s.record.own_model]),
        _ranked([s for s in methods if s.record.own_model]),
        [Entry(s) for s in done if s.record.explainer.control],
        [Entry(s) for s in scored if not s.record.complete],
    )


def _ranked(methods: list[Scores]) -> list[Entry]:
    if not methods or methods[0].record.preview or methods[0].record.suite.unranked:
        return [Entry(scores) for scores in methods]
    ranks = statistics.ranks([scores.values("score") for scores in methods], methods[0].groups)
    return [
        Entry(scores, None if np.isnan(scores.mean("score")) else rank)
        for scores, rank in zip(methods, ranks, strict=True)
    ]
