"""What the templates are given: a board's table at each level, and a method's page."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from duckrabbit.leaderboard import columns, notes
from duckrabbit.leaderboard.board import Board, Entry, order, places
from duckrabbit.leaderboard.columns import Column, Columns
from duckrabbit.leaderboard.site.pictures import Pictures

_EXAMPLES = 4


def tables(board: Board, keys: Mapping[Entry, str]) -> Iterator[dict[str, Any]]:
    first, shown = board.first.scores, Columns.of(board).main
    for subset, title in notes.subsets(board).items():
        counts = subset == "ranked" or subset in (first.ranked_levels or first.levels)
        sections = {}
        for name, section in board.sections.items():
            section = sorted(section, key=partial(order, subset=subset))
            ranked = counts and any(entry.places for entry in section)
            placed = places(section, subset) if ranked else [{} for _ in section]
            cells = columns.cells(section, shown, subset, placed)
            sections[name] = [
                {"entry": entry, "key": keys[entry], "cells": row}
                for entry, row in zip(section, cells, strict=True)
            ]
        yield {"title": title, "counts": counts, "sections": sections}


def method(
    board: Board, every: Sequence[Column], entry: Entry, key: str, pictures: Pictures
) -> dict[str, Any]:
    record, scores = entry.record, entry.scores
    shown = [i for i in range(min(_EXAMPLES, len(record.images))) if pictures.has_maps(entry, i)]
    subsets = notes.subsets(board)
    return {
        "entry": entry,
        "record": record,
        "options": {name: json.dumps(value) for name, value in record.explainer.options.items()},
        "blurs": {
            name: sorted({record.metrics.rankings[name].blurs[metric] for metric in chosen})
            for name, chosen in scores.blurs.items()
        },
        "subsets": subsets.values(),
        "estimates": {
            column: [column.estimate(scores, subset) for subset in subsets]
            for column in every
            if column.is_in(scores)
        },
        "notes_on_it": list(notes.about(entry)),
        "examples": [(pictures.scene(entry, i), pictures.maps(entry, key, i)) for i in shown],
        "concepts": [concept for fit in record.fits for concept in fit.concepts],
        "gallery": pictures.gallery(entry, key),
    }
