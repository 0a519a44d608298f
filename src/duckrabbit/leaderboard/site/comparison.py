"""What the comparison page shows for every pair of a board's methods."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from duckrabbit.leaderboard import notes, statistics
from duckrabbit.leaderboard.board import Board, Entry
from duckrabbit.leaderboard.site.pictures import Pictures
from duckrabbit.leaderboard.statistics import Floats

_WINS = 3


def comparison(board: Board, keys: Mapping[Entry, str], pictures: Pictures) -> dict[str, Any]:
    """Pairs are keyed `i-j` with i < j, and their differences are i minus j."""
    entries = [entry for entry in board.entries if entry.record.complete]
    data: dict[str, Any] = {
        "methods": [{"label": notes.one_line(e.label), "key": keys[e]} for e in entries],
        "subsets": [],
        "pairs": {},
        "scenes": {},
    }
    if len(entries) < 2:
        return data
    groups, subsets = entries[0].scores.groups, notes.subsets(board)
    pairs = list(combinations(range(len(entries)), 2))
    differences = {}
    for subset in subsets:
        values = [entry.scores.values("score", subset) for entry in entries]
        differences[subset] = [values[i] - values[j] for i, j in pairs]
    tests = {subset: statistics.p_values(each, groups) for subset, each in differences.items()}
    data["subsets"] = list(subsets.values())

    for number, (i, j) in enumerate(pairs):
        rows = [
            [*statistics.estimate(differences[subset][number], groups)[:3], tests[subset][number]]
            for subset in subsets
        ]
        both, lead = (entries[i], entries[j]), differences["ranked"][number]
        wins = [_wins(both, sign * lead, pictures) for sign in (1, -1)]
        for index in (*wins[0], *wins[1]):
            data["scenes"][index] = pictures.scene(both[0], index)
        data["pairs"][f"{i}-{j}"] = {
            "rows": [[None if np.isnan(v) else round(float(v), 5) for v in row] for row in rows],
            "wins": [[_example(both, keys, n, pictures) for n in side] for side in wins],
        }
    return data


def _wins(both: tuple[Entry, Entry], lead: Floats, pictures: Pictures) -> list[int]:
    order = np.argsort(-np.nan_to_num(lead), kind="stable")[: np.count_nonzero(lead > 0)].tolist()
    return [n for n in order if all(pictures.has_maps(entry, n) for entry in both)][:_WINS]


def _example(
    both: tuple[Entry, Entry], keys: Mapping[Entry, str], index: int, pictures: Pictures
) -> dict[str, Any]:
    return {
        "scene": index,
        "maps": [pictures.maps(entry, keys[entry], index) for entry in both],
        "scores": [round(float(entry.scores.columns["score"][index]), 3) for entry in both],
    }
