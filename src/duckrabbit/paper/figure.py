"""Choosing a figure's maps and images from a user's results, and saying truly what it shows."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from duckrabbit import metrics
from duckrabbit.benchmark.pictures.maps import Explained
from duckrabbit.benchmark.pictures.plate import Strip
from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.subset import spread
from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.leaderboard import choosing, notes, published
from duckrabbit.leaderboard.board import Board, Entry, boards, plain_label
from duckrabbit.leaderboard.columns import Column
from duckrabbit.leaderboard.rows import RANKED, name_of
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.leaderboard.view import View
from duckrabbit.metrics.definitions import SIDE
from duckrabbit.records import tasks
from duckrabbit.records.maps import StoredMaps
from duckrabbit.records.record import Record
from duckrabbit.records.shelf import Shelf
from duckrabbit.records.suite_names import spec_of
from duckrabbit.support.errors import UserError, suggestion

_QUICK = 24
"""The limit that is offered for a rerun."""


@dataclass(frozen=True)
class Request:
    choice: choosing.Choice
    images: Sequence[str] = ()
    best: str | None = None
    worst: str | None = None
    count: int = 3
    metric: str = "score"
    suite: str | None = None


class Plate(NamedTuple):
    strips: list[Strip]
    caption: str
    inputs: Sequence[Path]
    """The suite's files."""


@dataclass(frozen=True)
class _Source:
    """One run of one method, so that a picture's maps and its numbers belong together."""

    entry: Entry
    name: str
    scores: Scores
    maps: StoredMaps
    column: Column

    @cached_property
    def positions(self) -> dict[str, int]:
        return {image: index for index, image in enumerate(self.scores.record.images.ids)}

    def value(self, image: str) -> float:
        if not self.column.is_in(self.scores):
            return np.nan
        return float(self.scores.columns[self.column.name][self.positions[image]])

    def sigma(self, image: str) -> int:
        return self.scores.sigma(self.column.name, self.positions[image])


def plate(own: Sequence[Board], request: Request) -> Plate:
    leader = request.best or request.worst
    if sum(map(bool, (request.images, request.best, request.worst))) > 1:
        raise UserError("Choose the images in one way: --images, --best or --worst.")
    labels = (entry.label for board in own for entry in board.entries)
    names = choosing.split([*request.choice.methods, *filter(None, [leader])], labels)
    alike = _task(own, request.choice.board, names)
    choosing.at_level(alike, request.choice.level)
    names = names or [e.label for e in alike[0].entries if not e.record.explainer.control]
    if not names:
        raise UserError("These results are all of controls. Name some with --methods.")
    entries = _entries(alike, names)
    # A table's renames serve here as they are, although some name published rows.
    renames = [choosing.rename(own, text, required=False) for text in request.choice.renames]
    sources = {name: _source(*entries[name], renames, request.metric) for name in names}
    if len({source.name for source in sources.values()}) < len(sources):
        raise UserError("Two of these methods would have one name. Give another with --rename.")

    images, how = _images(list(sources.values()), sources[leader] if leader else None, request)
    record = alike[0].first.record
    suite = _suite(record, request.suite)
    strips = [_strip(suite, image, list(sources.values())) for image in images]
    blurs = any(source.sigma(image) for source in sources.values() for image in images)
    shown = [source.entry for source in sources.values()]
    caption = (
        f"Maps on {record.suite.name} with {record.model.name}, for {how}. Each method is asked "
        f"about both classes. Under its two maps is the image's {request.metric}"
        + (", with the blur in pixels at which they are scored and drawn." if blurs else ".")
    )
    marks = (note for note in notes.on_marks(shown) if note[0] in "†§")
    return Plate(strips, notes.one_line(" ".join([caption, *marks])), suite.files)


def _task(own: Sequence[Board], name: str | None, methods: Sequence[str]) -> list[Board]:
    """One task's boards, the fullest first. By default the first task with most of the methods."""
    if name in ("all", *tasks.LISTS):
        known = ", ".join(dict.fromkeys(map(name_of, own)))
        raise UserError(f"A figure shows one task. Choose a board from: {known}.")
    order = [task.name for task in tasks.CORE]
    found: dict[str, list[Board]] = {}
    for board in sorted(
        own, key=lambda b: (b.first.record.run.preview, -b.first.record.run.planned)
    ):
        found.setdefault(name_of(board), []).append(board)

    def worth(task: str) -> tuple[int, int]:
        has = (any(choosing.rows_named(board, m) for board in found[task]) for m in methods)
        return sum(has), -[*order, task].index(task)

    alike = found[name_of(choosing.named(own, name)) if name else max(found, key=worth)]
    # A suite or a model may have changed under its name.
    first = alike[0].first.record
    return [
        board
        for board in alike
        if (record := board.first.record).suite.fingerprint == first.suite.fingerprint
        and record.model.fingerprint == first.model.fingerprint
    ]


def _entries(alike: Sequence[Board], names: Sequence[str]) -> dict[str, tuple[Board, Entry]]:
    """Of each method, the largest run whose maps are there."""
    found: dict[str, tuple[Board, Entry]] = {}
    for board in alike:
        for name in names:
            entry = choosing.row_named(board, name)
            if isinstance(entry, Entry) and entry.record.complete and _has_maps(entry):
                found.setdefault(name, (board, entry))
    if lacking := [name for name in names if name not in found]:
        raise UserError(_how_to_make(alike, lacking))
    return found


def _has_maps(entry: Entry) -> bool:
    try:
        return bool(entry.filed.path and Shelf(entry.filed.path).maps_of(entry.record))
    except UserError:
        return False


def _how_to_make(alike: Sequence[Board], names: Sequence[str]) -> str:
    record = alike[0].first.record
    theirs = [b for b in boards(published.read_published()[0]) if name_of(b) == name_of(alike[0])]
    known, words = [*alike, *theirs], []
    for name in names:
        choosing.require_row(known, name)
        about = next(r for b in known for r in choosing.rows_named(b, name)).record.explainer
        words += ["-e", about.registered if about.label == about.registered else "SPEC"]
    setting = ["--suite", record.suite.spec or "SUITE", "--model", record.model.spec or "MODEL"]
    if (task := tasks.task_of(record)) and task.split == "test":
        setting = ["--tasks", task.name]
    command = shlex.join(["duckrabbit", "run", *setting, *words, "--skip-checks"])
    return (
        f"There are no stored maps of {notes.listed(names)} on {name_of(alike[0])}. Published "
        f"results come without them. This command makes them:\n  {command}\n"
        + "For SPEC, put the method with its options. " * ("SPEC" in words)
        + f"With --limit {_QUICK} it is quicker, and the figure can show those images only."
    )


def _source(board: Board, entry: Entry, renames: Sequence[tuple[str, str]], metric: str) -> _Source:
    assert entry.filed.path
    # A mean over seeds has no maps, so its first run stands for it.
    scores = Scores(Record.read(entry.filed.path).portable()) if entry.filed.seeds else entry.scores
    name = plain_label(scores.record) if entry.filed.seeds else entry.label
    name = next((new for old, new in renames if entry in choosing.rows_named(board, old)), name)
    name += " (preview)" * bool(entry.record.run.preview and entry.record.run.cut)
    marks = "".join(mark for mark in notes.marks(entry) if mark in "†§")
    maps = Shelf(entry.filed.path).maps_of(scores.record)
    column = choosing.metric(View(board), metric)
    return _Source(entry, notes.one_line(f"{name} {marks}"), scores, maps, column)


def _images(
    sources: Sequence[_Source], leader: _Source | None, request: Request
) -> tuple[list[str], str]:
    """Their ids, and how they were chosen."""
    if asked := choosing.split(request.images, sources[0].positions):
        for source, image in ((source, image) for source in sources for image in asked):
            if image not in source.positions:
                raise UserError(
                    f"The run of {source.name} has {len(source.positions)} images, and no "
                    f"{image!r}. {suggestion(image, list(source.positions)[:240])}"
                )
        return asked, notes.counted(len(asked), "chosen image")

    first, level = leader or sources[0], request.choice.level
    kept = first.scores.at(level or RANKED).subsets[RANKED]
    shared = [
        image
        for image, index in first.positions.items()
        if kept[index] and np.isfinite(first.value(image))
        if all(image in source.positions for source in sources)
    ]
    if not shared:
        raise UserError(f"These runs share no image that has a {request.metric}.")
    among = notes.counted(len(shared), f"{level or RANKED} image")
    if not leader:
        levels = [first.scores.record.images.levels[first.positions[image]] for image in shared]
        chosen = [shared[index] for index in spread(levels, request.count)]
        return chosen, f"the first {len(chosen)} of {among}"
    if not (best := leader.column.about.best):
        raise UserError(f"{request.metric} has no best or worst value. Choose another --metric.")
    highest = (best == "high") == bool(request.best)
    chosen = sorted(shared, key=leader.value, reverse=highest)[: request.count]
    extreme = "best" if request.best else "worst"
    return chosen, f"the {len(chosen)} of {among} on which {leader.name} does {extreme}"


def _suite(record: Record, spec: str | None) -> Suite:
    spec = spec or spec_of(record.suite.fingerprint) or record.suite.spec
    if not spec or spec.startswith(".../"):
        raise UserError(f"The results do not say where {record.suite.name} is. Add --suite.")
    if (suite := load_suite(spec)).fingerprint != record.suite.fingerprint:
        raise UserError(f"These results are not for {spec} as it is now. Name theirs with --suite.")
    return suite


def _strip(suite: Suite, image: str, sources: Sequence[_Source]) -> Strip:
    maps, numbers = {}, {}
    for source in sources:
        if image not in source.maps:
            raise UserError(f"The maps of {source.name} for {image} are lost. Run it again.")
        sigma = source.sigma(image)
        maps[source.name] = metrics.blur(metrics.resize(source.maps[image], (SIDE, SIDE)), sigma)
        numbers[source.name] = source.column.text(source.value(image)) + f", blur {sigma}" * bool(
            sigma
        )
    shown = Explained.of(suite, suite[suite.ids.index(image)], maps)
    return Strip(replace(shown, title=notes.one_line(shown.title)), numbers)
