"""The site's boards in order, each with its address and with the methods that it lacks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from duckrabbit import metrics
from duckrabbit.leaderboard import notes
from duckrabbit.leaderboard.board import Board
from duckrabbit.leaderboard.comparing import Comparer
from duckrabbit.leaderboard.overall import Overall, Row, overall, overalls
from duckrabbit.leaderboard.rows import RANKED, AnyBoard, AnyRow, name_of
from duckrabbit.leaderboard.view import View
from duckrabbit.records.tasks import NamedTask, named
from duckrabbit.support import fingerprints, storage


@dataclass(frozen=True, eq=False)
class Listing:
    board: AnyBoard
    folder: str
    tasks: tuple[NamedTask, ...] = ()
    """Those of the named tasks that it is for."""
    methods: Sequence[Row] = ()
    """Every method with a result on any named task of its split."""

    @cached_property
    def keys(self) -> dict[AnyRow, str]:
        """A method has the same on every board."""
        rows = self.board.entries
        return dict(zip(rows, _keys(row.label for row in rows), strict=True))

    @cached_property
    def views(self) -> dict[str, View]:
        """By level, the ranked images first."""
        return {level: View(self.board, level) for level in notes.subsets(self.board)}

    @cached_property
    def comparers(self) -> dict[str, Comparer]:
        return {level: Comparer(view) for level, view in self.views.items()}

    @property
    def absent(self) -> list[Row]:
        return [row for row in self.methods if any(map(row.absence, self.tasks))]

    @property
    def group(self) -> Literal["Overall", "Tasks", "Earlier metrics"]:
        if isinstance(self.board, Overall):
            return "Overall"
        earlier = self.board.first.record.metrics.version < metrics.VERSION
        return "Earlier metrics" if earlier else "Tasks"

    @property
    def title(self) -> tuple[str, str]:
        """Short, in two parts, for the list of boards."""
        if isinstance(self.board, Overall):
            return self.board.title, ""
        record = self.board.first.record
        about = [self.tasks[0].model_title if self.tasks else record.model.name]
        about += [f"preview of {record.run.planned}"] * record.preview + [
            "small"
        ] * self.board.small
        about += [f"metrics v{record.metrics.version}"] * (self.group != "Tasks")
        return record.suite.name, ", ".join(about)

    def stem(self, level: str) -> str:
        """Of a download, which says what it is of. A browser keeps the name of a file on disk."""
        record, levels = self.board.entries[0].record, list(self.views)
        parts = [self.folder]
        if isinstance(self.board, Board):
            parts = [record.suite.name, record.model.name] + ["preview"] * record.preview
        parts += [f"v{record.metrics.version}"] + [level] * (level != RANKED)
        if list(map(_slug, levels)).count(_slug(level)) > 1 and level != RANKED:
            parts.append(str(levels.index(level)))
        return "-".join(map(_slug, parts))


def listings(boards: Sequence[Board]) -> list[Listing]:
    """The overall boards, then the named tasks', and then any others."""
    cores = [overall(boards, "core", named("core", split)) for split in ("test", "validation")]
    methods = {task: [*core.entries, *core.partial] for core in cores for task in core.tasks}
    tasks = {id(board): task for core in cores for task, board in core.boards.items()}
    own = []
    for board, folder in zip(boards, _keys(map(_addressed_by, boards)), strict=True):
        task = tasks.get(id(board))
        own.append(
            Listing(board, folder, (task,), methods[task]) if task else Listing(board, folder)
        )
    own.sort(key=lambda each: list(methods).index(each.tasks[0]) if each.tasks else len(methods))
    pooled = [
        Listing(each, f"overall-{name_of(each)}", each.tasks, methods[each.tasks[0]])
        for each in overalls(boards)
    ]
    return [*pooled, *own]


def addresses(every: Iterable[Listing]) -> Mapping[AnyRow, str]:
    """Of each result's page, from the site's root."""
    return {
        row: f"{listing.folder}/{key}.html"
        for listing in every
        if isinstance(listing.board, Board)
        for row, key in listing.keys.items()
    }


def _slug(name: str) -> str:
    return storage.slug(name).lower().replace("_", "-")


def _addressed_by(board: Board) -> tuple[object, ...]:
    """Published links depend on these very fields, whatever else comes to set boards apart."""
    record = board.first.record
    setting = record.suite.fingerprint, record.model.fingerprint, record.metrics.fingerprint
    return *setting, record.run.planned, record.run.preview


def _keys(identities: Iterable[object]) -> list[str]:
    """Names for files, which stay the same from build to build, so that links keep working."""
    keys: list[str] = []
    for identity in identities:
        key = fingerprints.of(identity)[:10]
        keys.append(f"{key}-{len(keys)}" if key in keys else key)
    return keys
