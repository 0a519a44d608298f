"""Boards as CSV and JSON, with every score at full precision."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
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


def is_only_tables(document: str) -> bool:
    """As either function above writes them, with no column or line of anyone else's."""
    if document.startswith("["):
        with suppress(ValueError, TypeError, KeyError):
            tables = json.loads(document)
            ours = all("metrics_version" in table and table["rows"] for table in tables)
            return bool(tables) and ours and json.dumps(tables, indent=1) + "\n" == document
        return False
    if not document.startswith("table,suite,model,metrics_version,"):
        return False
    header, *lines = csv.reader(io.StringIO(document))
    # After the last column about the method come only means, each with its interval.
    means = header[header.index("randomised_score") + 1 :] if "randomised_score" in header else [""]
    whole = [name + end for name in means[::3] for end in ("", "_low", "_high")]
    return means == whole and all(len(line) == len(header) and line[0].isdigit() for line in lines)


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
