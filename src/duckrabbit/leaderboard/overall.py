"""The overall boards: each method's mean over a list of tasks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from duckrabbit import metrics
from duckrabbit.leaderboard.board import Board, Entry, places, plain_label
from duckrabbit.leaderboard.pooling import Pooled
from duckrabbit.leaderboard.statistics import Place
from duckrabbit.records import tasks as named_tasks
from duckrabbit.records.record import Record
from duckrabbit.records.suite_names import Split
from duckrabbit.records.tasks import NamedTask

TITLES = {
    "core": "All tasks",
    "convolutional": "Convolutional tasks",
    "transformer": "Transformer tasks",
}
_SPLITS: tuple[Split, ...] = "test", "validation"


@dataclass(frozen=True, eq=False)
class Row:
    label: str
    """Unlike that of any other row of its board."""
    entries: Mapping[NamedTask, Entry]
    """Its finished results on the board's tasks. There is at least one."""
    tasks: tuple[NamedTask, ...]
    unfinished: frozenset[NamedTask] = frozenset()
    places: Mapping[str, Place] = field(default_factory=dict)

    @property
    def record(self) -> Record:
        """Stands for what its results share, such as the method and its options."""
        return next(iter(self.entries.values())).record

    @property
    def whole(self) -> bool:
        return len(self.entries) == len(self.tasks)

    @cached_property
    def scores(self) -> Pooled:
        """Without every task, it has no means."""
        return Pooled([entry.scores for entry in self.entries.values()], self.whole)

    @property
    def objection(self) -> str | None:
        """What keeps it from a rank on any task does so here."""
        faults = (
            f"on {task.name} {e.objection}" for task, e in self.entries.items() if e.objection
        )
        return None if self.record.explainer.control else next(faults, None)

    def absence(self, task: NamedTask) -> str | None:
        """Why it has no score on this task, if it has none."""
        if task in self.entries:
            return None
        if task in self.unfinished:
            return "incomplete"
        once = self.record.own_model and any(other.suite == task.suite for other in self.entries)
        lacks = not task.traits.issuperset(self.record.explainer.requires)
        return "not applicable" if once or lacks else "not run"


@dataclass(frozen=True)
class Overall:
    """Each list is best first. Only `methods` and `own_models` have places, each among its own."""

    name: str
    tasks: tuple[NamedTask, ...]
    boards: Mapping[NamedTask, Board]
    """Of those of its tasks that have results."""
    methods: list[Row]
    own_models: list[Row]
    unranked: list[Row]
    controls: list[Row]
    partial: list[Row]
    """Those that lack a task, and so have no mean. They do not stand on the board."""

    @property
    def title(self) -> str:
        split = ", validation split" * (self.tasks[0].split == "validation")
        return TITLES.get(self.name, self.name) + split

    @property
    def sections(self) -> dict[str, list[Row]]:
        named = {
            "Methods": self.methods,
            "With a model of their own": self.own_models,
            "Not ranked": self.unranked,
            "Controls": self.controls,
        }
        return {title: section for title, section in named.items() if section}

    @property
    def entries(self) -> list[Row]:
        return [row for section in self.sections.values() for row in section]


def overalls(boards: Sequence[Board]) -> list[Overall]:
    """Those on which any row stands. Previews and earlier versions of the metrics take no part."""
    found = (
        overall(boards, name, named_tasks.named(name, split))
        for split in _SPLITS
        for name in named_tasks.LISTS
    )
    return [each for each in found if each.entries]


def overall(
    boards: Sequence[Board], name: str, tasks: tuple[NamedTask, ...], preview: bool = False
) -> Overall:
    """With `preview`, of previews, which are then of the same images and take no places."""
    today = metrics.VERSION, metrics.definitions.FINGERPRINT, preview
    own = {
        task: board
        for task in tasks
        for board in boards
        if task.holds(record := board.first.record)
        and (record.metrics.version, record.metrics.fingerprint, record.preview) == today
    }
    rows = sorted(_rows(own, tasks), key=_order)
    whole = [row for row in rows if row.whole]
    methods = [row for row in whole if not row.record.explainer.control]
    sound = [row for row in methods if not row.objection]
    return Overall(
        name,
        tasks,
        own,
        _placed([row for row in sound if not row.record.own_model]),
        _placed([row for row in sound if row.record.own_model]),
        [row for row in methods if row.objection],
        [row for row in whole if row.record.explainer.control],
        [row for row in rows if not row.whole],
    )


def _rows(boards: Mapping[NamedTask, Board], tasks: tuple[NamedTask, ...]) -> Iterator[Row]:
    """A row is one method's results from one source, so that no two versions are mixed."""
    found: dict[tuple[object, ...], dict[NamedTask, list[Entry]]] = {}
    for task, board in boards.items():
        for entry in board.entries:
            found.setdefault(_identity(entry), {}).setdefault(task, []).append(entry)

    rows = []
    for candidates in found.values():
        chosen = {task: _foremost(entries) for task, entries in candidates.items()}
        if entries := {task: entry for task, entry in chosen.items() if entry}:
            label = plain_label(next(iter(entries.values())).record)
            unfinished = frozenset(
                task
                for task, some in candidates.items()
                if not any(e.record.complete for e in some)
            )
            rows.append(Row(label, entries, tasks, unfinished))

    def claim(row: Row) -> tuple[object, ...]:
        return min(entry.filed.precedence for entry in row.entries.values()), row.whole

    for row in rows:
        namesakes = [other for other in rows if other.label == row.label and other is not row]
        keeps = all(claim(row) > claim(other) for other in namesakes)
        yield row if keeps else replace(row, label=f"{row.label} #{row.record.content[:6]}")


def _identity(entry: Entry) -> tuple[object, ...]:
    """Our methods are known by name, since a release may reword code that gives the same maps."""
    about = entry.record.explainer
    code = about.registered if about.package == "duckrabbit" else about.fingerprint
    code = "maps" if about.handed_in else code  # Each task has a file of its own.
    return plain_label(entry.record), code, entry.record.own_model, about.rivals


def _foremost(entries: Sequence[Entry]) -> Entry | None:
    """A published result comes before a rerun of it. Where nothing tells, no score may choose."""
    best = max(entry.filed.precedence for entry in entries)
    first, *others = (entry for entry in entries if entry.filed.precedence == best)
    about = first.record.explainer
    known = about.package == "duckrabbit" or (about.fingerprint and not about.handed_in)
    if not first.record.complete or (others and not known):
        return None
    return min([first, *others], key=lambda e: (e.record.randomised is None, e.record.content))


def _order(row: Row) -> tuple[object, ...]:
    name = row.scores.rankings[0]
    mean = row.scores.mean(name)
    return name != "score", np.inf if np.isnan(mean) else -round(mean, 9), row.label


def _placed(rows: list[Row]) -> list[Row]:
    return [replace(row, places=found) for row, found in zip(rows, places(rows), strict=True)]
