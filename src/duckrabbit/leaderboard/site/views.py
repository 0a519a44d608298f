"""What the templates are given: a board's table at each level, and a method's page."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from duckrabbit.leaderboard import columns, notes
from duckrabbit.leaderboard.board import Board, Entry, ranks
from duckrabbit.leaderboard.site.pictures import Pictures
from duckrabbit.metrics import BLURS

_EXAMPLES = 4


def tables(board: Board, keys: Mapping[Entry, str]) -> Iterator[dict[str, Any]]:
    first = board.first.scores
    for subset, title in notes.subsets(board).items():
        counts = subset == "ranked" or subset in (first.ranked_levels or first.levels)
        sections = {}
        for name, section in board.sections.items():
            ranked = counts and all(entry.rank for entry in section)
            places = ranks(section, subset) if ranked else [None] * len(section)
            cells = columns.cells(section, subset=subset)
            rows = [
                {"rank": rank, "entry": entry, "key": keys[entry], "cells": row}
                for rank, entry, row in zip(places, section, cells, strict=True)
            ]
            order = np.argsort([-row[0].value for row in cells], kind="stable")
            sections[name] = [rows[index] for index in order]
        yield {"title": title, "counts": counts, "sections": sections}


def method(board: Board, entry: Entry, key: str, pictures: Pictures) -> dict[str, Any]:
    record, scores = entry.record, entry.scores
    shown = [i for i in range(min(_EXAMPLES, len(record.images))) if pictures.has_maps(entry, i)]
    subsets = notes.subsets(board)
    return {
        "entry": entry,
        "record": record,
        "options": {name: json.dumps(value) for name, value in record.explainer.options.items()},
        "blurs": sorted({BLURS[name] for name in scores.blurs}),
        "subsets": subsets.values(),
        "estimates": {
            column: [column.estimate(scores, subset) for subset in subsets]
            for column in columns.EVERY
        },
        "notes_on_it": list(notes.about(entry)),
        "examples": [(pictures.scene(entry, i), pictures.maps(entry, key, i)) for i in shown],
        "concepts": [concept for fit in record.fits for concept in fit.concepts],
        "gallery": pictures.gallery(entry, key),
    }
