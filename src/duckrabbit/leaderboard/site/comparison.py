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
    first, subsets = entries[0].scores, notes.subsets(board)
    further = [name for name in first.blurs if all(name in e.scores.blurs for e in entries)]
    lines = [("score", subset) for subset in subsets]
    lines += [(name, "ranked") for name in further if name != "score"]
    data["subsets"] = [
        *subsets.values(),
        *(f"{n}, on {subsets[s]}" for n, s in lines[len(subsets) :]),
    ]
    values = [np.array([entry.scores.values(*line) for line in lines]) for entry in entries]

    for i, j in combinations(range(len(entries)), 2):
        both, differences = (entries[i], entries[j]), values[i] - values[j]
        found = statistics.estimates(differences, first.groups, first.unit)
        tests = statistics.p_values(differences, first.groups, first.unit)
        rows = [[*estimate[:3], p] for estimate, p in zip(found, tests, strict=True)]
        # The first ranking that both take part in.
        judged = next(
            (
                n
                for n, (name, _) in enumerate(lines)
                if all(name in e.scores.rankings for e in both)
            ),
            0,
        )
        name = lines[judged][0]
        wins = [_wins(both, sign * differences[judged], pictures) for sign in (1, -1)]
        for index in (*wins[0], *wins[1]):
            data["scenes"][index] = pictures.scene(both[0], index)
        data["pairs"][f"{i}-{j}"] = {
            "rows": [[None if np.isnan(v) else round(float(v), 5) for v in row] for row in rows],
            "wins": [[_example(both, name, keys, n, pictures) for n in side] for side in wins],
        } | ({"judged": [judged, name]} if judged else {})
    return data


def _wins(both: tuple[Entry, Entry], lead: Floats, pictures: Pictures) -> list[int]:
    order = np.argsort(-np.nan_to_num(lead), kind="stable")[: np.count_nonzero(lead > 0)].tolist()
    return [n for n in order if all(pictures.has_maps(entry, n) for entry in both)][:_WINS]


def _example(
    both: tuple[Entry, Entry], name: str, keys: Mapping[Entry, str], index: int, pictures: Pictures
) -> dict[str, Any]:
    return {
        "scene": index,
        "maps": [pictures.maps(entry, keys[entry], index) for entry in both],
        "scores": [round(float(entry.scores.columns[name][index]), 3) for entry in both],
    }
