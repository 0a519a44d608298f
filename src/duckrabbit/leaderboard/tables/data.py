"""Boards as CSV and JSON, with every score at full precision."""

import csv
import io
import json
import math
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from typing import Any

from duckrabbit.leaderboard import notes, standing
from duckrabbit.leaderboard.board import Board, Entry
from duckrabbit.leaderboard.columns import Column, Columns
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.support.spreadsheets import guarded

_PARTS = {"mean": "", "low": "_low", "high": "_high"}


def render_json(boards: Sequence[Board]) -> str:
    tables = [
        _setting(board)
        | {
            "columns": {column.key: column.sentence for column in Columns.of(board).every},
            "rows": list(_rows(board)),
            "notes": list(notes.notes(board)),
        }
        for board in boards
    ]
    return json.dumps(tables, indent=1, allow_nan=False) + "\n"


def render_csv(boards: Sequence[Board]) -> str:
    """One line a method. Only lines with the same `table` can be compared."""
    rows = [
        {"table": number} | _setting(board) | row
        for number, board in enumerate(boards, start=1)
        for row in _rows(board)
    ]
    facts = dict.fromkeys(key for row in rows for key in row if key not in ("scores", "levels"))
    lines = [{key: row.get(key) for key in facts} | _flat(row, facts) for row in rows]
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
    means = header[header.index("score") :] if "score" in header else [""]
    whole = [name + end for name in means[::3] for end in _PARTS.values()]
    return means == whole and all(len(line) == len(header) and line[0].isdigit() for line in lines)


def _setting(board: Board) -> dict[str, Any]:
    record = board.first.record
    return {
        "suite": record.suite.name,
        "model": record.model.name,
        "metrics_version": record.metrics.version,
        "images": record.run.planned,
        "preview": record.preview,
        "small": board.small,
    }


def _rows(board: Board) -> Iterator[dict[str, Any]]:
    shown = Columns.of(board)
    by_level = [*shown.rankings, shown.delivered]
    for title, section in board.sections.items():
        for entry in section:
            scores = entry.scores
            yield {
                "section": title,
                **_places(entry, shown.rankings),
                "method": entry.label,
                "status": standing.status(entry.filed),
                "not_ranked_because": entry.objection,
                "fits": entry.record.explainer.fits,
                "own_model": entry.record.own_model,
                "rivals": entry.record.explainer.rivals,
                **{f"randomised_{name}": _finite(scores.randomised(name)) for name in scores.blurs},
                "scores": _estimates(scores, shown.every, "ranked"),
                "levels": {level: _estimates(scores, by_level, level) for level in scores.levels},
            }


def _places(entry: Entry, rankings: Sequence[Column]) -> dict[str, int | None]:
    found: dict[str, int | None] = {}
    for column in rankings:
        stem = "rank" if column.name == "score" else f"{column.key}_rank"
        place = entry.places.get(column.name) or (None, None, None)
        found |= zip((stem, f"{stem}_best", f"{stem}_worst"), place, strict=True)
    return found


def _estimates(scores: Scores, shown: Sequence[Column], subset: str) -> dict[str, Any]:
    return {
        column.key: dict(zip(_PARTS, map(_finite, column.estimate(scores, subset)), strict=False))
        for column in shown
    }


def _flat(row: dict[str, Any], facts: Container[str]) -> dict[str, float | None]:
    # A user's metric may have the name of another column, such as rank or score_low.
    estimates = {
        "metric:" * (name in facts or name.endswith(("_low", "_high"))) + name: estimate
        for name, estimate in row["scores"].items()
    }
    for level, named in row["levels"].items():
        estimates |= {f"{name}:{level}": estimate for name, estimate in named.items()}
    return {
        name + _PARTS[part]: value
        for name, estimate in estimates.items()
        for part, value in estimate.items()
    }


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
