"""What the comparison page needs for every pair of a board's methods."""

import base64
import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from duckrabbit.leaderboard import comparing, notes, statistics
from duckrabbit.leaderboard.board import Entry
from duckrabbit.leaderboard.columns import Column
from duckrabbit.leaderboard.comparing import Comparer, Verdict
from duckrabbit.leaderboard.overall import Row
from duckrabbit.leaderboard.rows import RANKED, AnyRow
from duckrabbit.leaderboard.site import examples
from duckrabbit.leaderboard.site.listings import Listing
from duckrabbit.leaderboard.site.pictures import Pictures, Sheet

_HOLM = "Holm's correction for all pairs of the board's ranked methods"
_FOR_THE_PAIR = "That is significant for this pair alone"
_VERDICTS = {
    Verdict.SAME: {"significant": False, "short": "no"},
    Verdict.ALONE: {
        "significant": True,
        "short": "alone",
        "long": f"{_FOR_THE_PAIR}, with no correction for other comparisons.",
    },
    Verdict.SURVIVES: {
        "significant": True,
        "short": "yes",
        "long": f"That is significant after {_HOLM}.",
    },
    Verdict.FALLS: {
        "significant": True,
        "short": "not after correction",
        "long": f"{_FOR_THE_PAIR}, but not after {_HOLM}.",
    },
}


def compared(listing: Listing) -> list[AnyRow]:
    return [row for row in listing.board.entries if row.record.complete]


def comparison(
    listing: Listing,
    every: Sequence[Listing],
    images: Sequence[str],
    sheets: Mapping[Entry, Sheet | str],
    pictures: Pictures,
) -> dict[str, Any]:
    """`images` are those on which the methods' maps may be shown side by side."""
    rows, rankings = compared(listing), listing.views[RANKED].columns.rankings
    methods: list[dict[str, Any]] = [
        {
            "key": listing.keys[row],
            "name": notes.one_line(row.label),
            "rankings": row.scores.rankings,
            "warnings": {column.key: list(_warnings(row, column)) for column in rankings},
        }
        for row in rows
    ]
    scenes = []
    if isinstance(first := rows[0], Entry):
        positions = [first.record.images.ids.index(image) for image in images]
        judged = {row.scores.rankings[0] for row in rows}
        for method, row in zip(methods, rows, strict=True):
            assert isinstance(row, Entry)
            method |= _maps(row, sheets[row], positions, judged)
        if album := pictures.album_of(first):
            for image, at in zip(images, positions, strict=True):
                levels = [level for level in listing.views if first.scores.subsets[level][at]]
                scenes.append(_from_a_folder(pictures.scene(album, image)) | {"levels": levels})
    return {
        "methods": methods,
        "lines": list(_lines(listing, every, rows)),
        "verdicts": [_VERDICTS[verdict] for verdict in Verdict],
        "scenes": scenes,
        "absent": _absent(listing, every),
    }


def script(data: dict[str, Any]) -> bytes:
    """A page that is opened from disk may not fetch JSON. It is packed, as pairs are many."""
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
    return b'const PACKED = "%s";' % base64.b64encode(packed)


def _warnings(row: AnyRow, column: Column) -> Iterator[str]:
    for warning in comparing.warnings(row, column):
        yield notes.one_line(f"{row.label} {warning}.")


def _from_a_folder(scene: dict[str, Any]) -> dict[str, Any]:
    return scene | {"file": f"../{scene['file']}"}


def _maps(
    entry: Entry, sheet: Sheet | str, positions: list[int], judged: set[str]
) -> dict[str, Any]:
    if isinstance(sheet, str):
        return {"missing": sheet}
    scores, ids = entry.scores.columns, entry.record.images.ids

    def on(at: int) -> dict[str, Any]:
        names = [name for name in entry.scores.blurs if name in judged]
        names = [name for name in names if np.isfinite(scores[name][at])]
        return {
            "shifts": sheet.shifts(ids[at]),
            "scores": {name: round(float(scores[name][at]), 4) for name in names},
            "captions": {name: examples.caption(entry, name, at) for name in names},
        }

    maps = [on(at) if ids[at] in sheet.images else None for at in positions]
    return {"sheet": f"../{sheet.file}", "maps": maps}


def _lines(
    listing: Listing, every: Sequence[Listing], rows: list[AnyRow]
) -> Iterator[dict[str, Any]]:
    """Each ranking on the ranked images; at each level those that judge a pair; and each task."""
    judged = {row.scores.rankings[0] for row in rows} | {"score"}
    for level, comparer in listing.comparers.items():
        for column in comparer.view.columns.rankings:
            if level == RANKED or column.name in judged:
                title = column.key + f" on {level}" * (level != RANKED)
                yield {"level": level, "title": title} | _line(comparer, column, rows)
    for task in (column.task for column in listing.views[RANKED].columns.tasks):
        own = next(x for x in every if x.tasks == (task,) and x is not listing).comparers[RANKED]
        entries = [row.entries[task] for row in rows if isinstance(row, Row) and task]
        title = f"score on {task and task.title}"
        yield {"level": RANKED, "title": title} | _line(own, own.view.columns.score, entries)


def _line(comparer: Comparer, column: Column, rows: Sequence[AnyRow]) -> dict[str, Any]:
    """What `comparer` gives for each pair, many pairs at once. Numbers are in thousandths."""
    scores = comparer.view.scores[rows[0]]
    values = np.array([comparer.values(row, column) for row in rows])
    found, tests = [], []
    for i in range(len(rows) - 1):
        paired = values[i] - values[i + 1 :]
        found += statistics.estimates(paired, scores.groups, scores.unit)
        tests += statistics.p_values(paired, scores.groups, scores.unit).tolist()
    differences, lows, highs = ([_thousandths(each[n]) for each in found] for n in range(3))
    return {
        "metric": column.key,
        "where": notes.one_line(comparer(rows[0], rows[1], column).where),
        "cautions": list(map(notes.sentence, comparing.cautions(comparer.view))),
        "difference": differences,
        # From the difference, since these then repeat and pack well.
        "low": list(map(_less, lows, differences)),
        "high": list(map(_less, highs, differences)),
        "p": [_thousandths(p * (p >= 0.001)) for p in tests],
        "verdict": [
            Verdict.of(p, *comparer.correction(a, b, column))
            for (a, b), p in zip(combinations(rows, 2), tests, strict=True)
        ],
    }


def _less(value: int | None, origin: int | None) -> int | None:
    return None if value is None or origin is None else value - origin


def _thousandths(value: float) -> int | None:
    return None if np.isnan(value) else round(round(value, 3) * 1000)


def _absent(listing: Listing, every: Sequence[Listing]) -> dict[str, str]:
    """For each of the site's other methods, by its key, why it cannot be chosen here."""
    reasons = {row.label: "is incomplete" for row in listing.board.entries}
    for row in listing.absent:
        lacks = [f"{why} on {task.title}" for task in listing.tasks if (why := row.absence(task))]
        reasons[row.label] = f"is {'; '.join(lacks)}"
    here = {listing.keys[row] for row in compared(listing)}
    return {
        key: notes.one_line(f"{row.label} {reasons.get(row.label, 'is not on this board')}.")
        for other in every
        for row, key in other.keys.items()
        if key not in here
    }
