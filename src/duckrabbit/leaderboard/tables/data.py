"""Boards as CSV and JSON, with every score at full precision."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from duckrabbit.leaderboard import columns, notes, standing
from duckrabbit.leaderboard.board import Board
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.support.spreadsheets import guarded


def render_json(boards: Sequence[Board]) -> str:
    tables = [
        _setting(board) | {"rows": list(_rows(board)), "notes": list(notes.notes(board))}
        for board in boards
    ]
    return json.dumps(tables, indent=1, allow_nan=False) + "\n"


def render_csv(boards: Sequence[Board]) -> str:
    """One line a method. Only lines with the same `table` can be compared."""
    lines = [
        {"table": number} | _setting(board) | _flat(row)
        for number, board in enumerate(boards, start=1)
        for row in _rows(board)
    ]
    text = io.StringIO()
    header = dict.fromkeys(key for line in lines for key in line)
    writer = csv.writer(text, lineterminator="\n")
    lines.insert(0, {key: key for key in header})
    for line in lines:
        cells = map(line.get, header)
        writer.writerow(guarded(notes.one_line(v)) if isinstance(v, str) else v for v in cells)
    return text.getvalue()


def _setting(board: Board) -> dict[str, Any]:
    record = board.first.record
    return {
        "suite": record.suite.name,
        "model": record.model.name,
        "metrics_version": record.metrics.version,
        "images": record.run.planned,
        "preview": record.preview,
    }


def _rows(board: Board) -> Iterator[dict[str, Any]]:
    for title, section in board.sections.items():
        for entry in section:
            scores = entry.scores
            yield {
                "section": title,
                "rank": entry.rank,
                "method": entry.label,
                "status": standing.status(entry.filed),
                "not_ranked_because": entry.objection,
                "fits": entry.record.explainer.fits,
                "own_model": entry.record.own_model,
                "randomised_score": _finite(scores.randomised()),
                "scores": _estimates(scores, columns.EVERY, "ranked"),
                "levels": {
                    level: _estimates(scores, (columns.SCORE, columns.SEPARATION), level)
                    for level in scores.levels
                },
            }


def _estimates(scores: Scores, shown: Sequence[columns.Column], subset: str) -> dict[str, Any]:
    return {
        column.name: dict(
            zip(
                ("mean", "low", "high"), map(_finite, column.estimate(scores, subset)), strict=False
            )
        )
        for column in shown
    }


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    estimates = row.pop("scores")
    for level, named in row.pop("levels").items():
        estimates |= {f"{name}:{level}": estimate for name, estimate in named.items()}
    return row | {
        name if part == "mean" else f"{name}_{part}": value
        for name, estimate in estimates.items()
        for part, value in estimate.items()
    }


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
