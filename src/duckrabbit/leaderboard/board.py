"""Sorting results into boards of those that can be compared, and ranking each."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from duckrabbit.leaderboard import standing, statistics
from duckrabbit.leaderboard.reading import Filed
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.records.record import Record
from duckrabbit.records.verification import fingerprint_of


@dataclass(frozen=True, eq=False)
class Entry:
    filed: Filed
    scores: Scores
    label: str
    """Unlike that of any other row of its board."""
    objection: str | None = None
    rank: int | None = None

    @property
    def record(self) -> Record:
        return self.filed.record


@dataclass(frozen=True)
class Board:
    """Results of one suite, model, metric version and choice of images. Each list is best first."""

    methods: list[Entry]
    own_models: list[Entry]
    unranked: list[Entry]
    controls: list[Entry]
    incomplete: list[Entry]
    faults: list[str]
    """The results that claim to belong here and do not."""

    @property
    def sections(self) -> dict[str, list[Entry]]:
        named = {
            "Methods": self.methods,
            "With a model of their own": self.own_models,
            "Not ranked": self.unranked,
            "Controls": self.controls,
            "Incomplete": self.incomplete,
        }
        return {title: section for title, section in named.items() if section}

    @property
    def entries(self) -> list[Entry]:
        return [entry for section in self.sections.values() for entry in section]

    @property
    def first(self) -> Entry:
        """Stands for what all rows share."""
        return self.entries[0]


def boards(results: Iterable[Filed]) -> list[Board]:
    """Full boards come before previews."""
    comparable: dict[tuple[object, ...], list[Filed]] = {}
    for filed in results:
        record = filed.record
        setting = record.suite.fingerprint, record.model.fingerprint, record.metrics
        extent = record.suite.size, record.run.planned, record.run.preview
        comparable.setdefault((*setting, *extent), []).append(filed)
    return sorted(map(_board, comparable.values()), key=lambda board: board.first.record.preview)


def ranks(entries: Sequence[Entry], subset: str = "ranked") -> list[int | None]:
    """Of methods that may be ranked together, by their `score` on these images."""
    if not entries or entries[0].record.preview or entries[0].record.suite.unranked:
        return [None] * len(entries)
    values = [entry.scores.values("score", subset) for entry in entries]
    places = statistics.ranks(values, entries[0].scores.groups)
    return [None if np.isnan(v).all() else place for v, place in zip(values, places, strict=True)]


def _board(results: list[Filed]) -> Board:
    results, faults = _on_the_same_images(results)
    entries = [
        Entry(filed, scores := Scores(filed.record), label, standing.objection(scores))
        for filed, label in zip(results, _labels([f.record for f in results]), strict=True)
    ]
    entries.sort(key=lambda entry: -np.nan_to_num(entry.scores.mean("score"), nan=-2))
    done = [entry for entry in entries if entry.record.complete]
    methods = [entry for entry in done if not entry.record.explainer.control]
    return Board(
        _ranked([e for e in methods if not e.objection and not e.record.own_model]),
        _ranked([e for e in methods if not e.objection and e.record.own_model]),
        [entry for entry in methods if entry.objection],
        [entry for entry in done if entry.record.explainer.control],
        [entry for entry in entries if not entry.record.complete],
        faults,
    )


def _ranked(entries: list[Entry]) -> list[Entry]:
    return [replace(e, rank=rank) for e, rank in zip(entries, ranks(entries), strict=True)]


def _on_the_same_images(results: list[Filed]) -> tuple[list[Filed], list[str]]:
    """Tests pair rows by position, so a result that lists other images than most is left out."""
    lists = [tuple((row.id, row.level) for row in filed.record.images) for filed in results]
    votes = Counter(ids for ids, filed in zip(lists, results, strict=True) if filed.record.complete)
    usual = max(votes, key=votes.__getitem__, default=())
    kept, faults = [], []
    for ids, filed in zip(lists, results, strict=True):
        if ids == usual or not filed.record.complete:
            kept.append(filed)
        else:
            faults.append(
                f"{filed.path or filed.record.explainer.label} lists other images than the other "
                "results with its suite's fingerprint, so one has been edited."
            )
    return kept, faults


def _labels(records: list[Record]) -> list[str]:
    """Rows that would read alike are told apart by their files' digests, or else by content."""
    labels = [r.explainer.label + f" seed {r.run.seed}" * bool(r.run.seed) for r in records]
    suffixes: list[Callable[[Record], str]] = [
        lambda record: f" #{record.run.digest}" if record.complete else " (incomplete)",
        lambda record: f"-{fingerprint_of(record)[:4]}",
    ]
    for suffix in suffixes:
        labels = [
            label + suffix(record) if labels.count(label) > 1 else label
            for label, record in zip(labels, records, strict=True)
        ]
    return labels
