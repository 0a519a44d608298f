"""A board as tables for the terminal, each narrow enough for 80 columns."""

import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from duckrabbit.leaderboard import notes, statistics
from duckrabbit.leaderboard.board import Board, Entry
from duckrabbit.leaderboard.columns import Column, Columns, number, place_text
from duckrabbit.leaderboard.tables.panels import panels

_WIDTH, _GAP = 80, 2
_NAMES, _HEADINGS = 20, 16
"""The room that names have before columns move to a further table, and that a heading has."""
_SUBSETS = {"sees_both": "model\nsees both", "uncontested": "not\ncontested"}
_REGIONS = {"own": "own animal", "rival": "rival", "eye": "an eye"}

Line = tuple[str, str]
"""Text and its style."""


class _Strip(NamedTuple):
    """A column, as it is printed."""

    heading: list[str]
    cells: Mapping[Entry, str]
    width: int

    @classmethod
    def of(cls, heading: str, entries: Sequence[Entry], cell: Callable[[Entry], str]) -> "_Strip":
        lines = [part for line in heading.split("\n") for part in chop_cells(line, _HEADINGS)]
        cells = {entry: cell(entry) for entry in entries}
        return cls(lines, cells, max(map(cell_len, (*lines, *cells.values()))))


def render(boards: Sequence[Board]) -> str:
    text = io.StringIO()
    for board in boards:
        show(board, Console(file=text, width=_WIDTH, color_system=None))
    return text.getvalue()


def is_only_tables(document: str) -> bool:
    """As `render` writes them, as far as the opening lines can tell."""
    return bool(re.match(r"\n(.+\n){1,3}\s*\n(.+\n){1,2} ?─{30}", document))


def show(board: Board, console: Console) -> None:
    """The ranking comes last, where the eye lands when a run ends."""
    console.print()
    console.print(Text(notes.one_line(notes.heading(board)), "bold underline"))
    for title, strips, legend in _tables(board):
        console.print(Text(f"\n{notes.one_line(title)}", "bold"))
        # Laid out here, since rich's tables take seconds on a large board.
        lines = (Text(*line) for line in _lines(board, strips))
        console.print(Text("\n").join(lines), soft_wrap=True)
        for sentence in legend:
            console.print(Text(notes.one_line(sentence), "dim"))
    console.print()
    said = (*notes.notes(board), *notes.verification(board))
    console.print(Text("\n".join(map(notes.one_line, said))))


def _tables(board: Board) -> Iterator[tuple[str, list[_Strip | None], list[str]]]:
    """Each one's title, columns and legend. None stands for the column of names."""
    shown, entries, scope = Columns.of(board), board.entries, notes.scope(board)
    # Version 1 is shown as it was published.
    split = shown.delivered if board.first.record.metrics.version == 1 else shown.score
    levels = {level: notes.one_line(level) for level in notes.subsets(board) if level != "ranked"}
    by_level = [_means(entries, split, name, title) for name, title in (levels | _SUBSETS).items()]
    for panel in _panels(by_level):
        title = f"{split.heading} by {'level and ' * bool(levels)}kind of image"
        yield title, [None, *(by_level[index] for index in panel)], []
    if fitted := [entry for entry in entries if any(fit.concepts for fit in entry.record.fits)]:
        strips = [_Strip.of(title, fitted, _share(region)) for region, title in _REGIONS.items()]
        yield "share of top patches on each region (chance in brackets)", [None, *strips], []

    rest = [column for column in shown.every if not (column.ranks or column.blurred)]
    main = [column for column in rest if column.about.main and column is not shown.seconds]
    for kind, columns in (("other", [c for c in rest if c not in main]), ("main", main)):
        strips = [_means(entries, column) for column in columns]
        for panel in _panels(strips):
            told = [columns[i] for i in panel if kind == "main" or columns[i].about.own]
            yield (
                f"{kind} metrics on {scope}",
                [None, *(strips[index] for index in panel)],
                list(notes.legend(told)),
            )

    ranking: list[_Strip | None] = []
    for column in shown.rankings:
        if any(column.name in entry.places for entry in entries):
            ranking.append(_places(entries, column))
        ranking += [None] * (column is shown.score) + [_intervals(entries, column)]
    title = f"{' and '.join(c.heading for c in shown.rankings)} on {scope}, with 95% intervals"
    yield title, ranking, [*notes.legend(shown.rankings), *notes.on_places(board)]


def _panels(strips: Sequence[_Strip]) -> list[list[int]]:
    return panels({i: strip.width + _GAP for i, strip in enumerate(strips)}, _WIDTH - _NAMES)


def _lines(board: Board, strips: Sequence[_Strip | None]) -> Iterator[Line]:
    numbers = [strip for strip in strips if strip]
    names = {entry: notes.marked(entry) for entry in numbers[0].cells}
    wanted = max(map(cell_len, ("method", *names.values())))
    room = _WIDTH - sum(strip.width for strip in numbers)
    gap = _GAP if room - _GAP * len(numbers) >= min(wanted, _NAMES) else 1
    width = max(min(wanted, room - gap * len(numbers)), len("method"))

    def line(name: str, cells: Sequence[str]) -> str:
        pairs = zip(numbers, cells, strict=True)
        parts = [" " * (strip.width - cell_len(cell)) + cell for strip, cell in pairs]
        parts.insert(strips.index(None), name + " " * (width - cell_len(name)))
        return (" " * gap).join(parts).rstrip()

    rule = "─" * (_WIDTH - room + width + gap * len(numbers)), ""
    yield rule
    for up in range(max(len(strip.heading) for strip in numbers), 0, -1):
        headings = [strip.heading[-up] if up <= len(strip.heading) else "" for strip in numbers]
        yield line("method" * (up == 1), headings), "bold"
    for section in board.sections.values():
        for number_, entry in enumerate(filter(names.__contains__, section)):
            if not number_:
                yield rule
            style = "dim" * entry.record.explainer.control
            first, *more = _folded(names[entry], width)
            yield line(first, [strip.cells[entry] for strip in numbers]), style
            yield from ((line(part, [""] * len(numbers)), style) for part in more)
    yield rule


def _folded(name: str, width: int) -> list[str]:
    """Broken between words and after hyphens, and elsewhere only if it must be."""
    lines = [""]
    for word in re.split(r"(?<=[ -])", name):
        if cell_len(lines[-1] + word.rstrip()) <= width:
            lines[-1] += word
        else:
            lines += chop_cells(word, width)
    return [line.rstrip() for line in lines if line.strip()] or [""]


def _means(
    entries: Sequence[Entry], column: Column, subset: str = "ranked", heading: str = ""
) -> _Strip:
    # A built-in name such as box_hit takes two short lines.
    own = notes.one_line(column.heading)
    heading = heading or (own.replace(" #", "\n#") if column.about.own else own.replace("_", "\n"))
    return _Strip.of(
        heading, entries, lambda e: column.text(column.estimate(e.scores, subset).mean)
    )


def _intervals(entries: Sequence[Entry], column: Column) -> _Strip:
    found = {entry: column.estimate(entry.scores) for entry in entries}
    bounds = {entry: column.bounds(each).replace(" ", "") for entry, each in found.items()}
    width = max(map(len, bounds.values()))

    def cell(entry: Entry) -> str:
        return column.text(found[entry].mean) + f" {bounds[entry]:{width}}" * bool(width)

    return _Strip.of(notes.one_line(column.heading), entries, cell)


def _places(entries: Sequence[Entry], column: Column) -> _Strip:
    parts = {entry: place_text(entry.places.get(column.name)).partition(" ") for entry in entries}
    width = max(len(span) for _, _, span in parts.values())
    return _Strip.of(
        "#" + " " * (width + bool(width)),
        entries,
        lambda entry: parts[entry][0] + f" {parts[entry][2]:{width}}" * bool(width),
    )


def _share(region: str) -> Callable[[Entry], str]:
    def cell(entry: Entry) -> str:
        concepts = [concept for fit in entry.record.fits for concept in fit.concepts]
        pairs = np.array(
            [[getattr(c.shares, region), getattr(c.chance, region)] for c in concepts], float
        )
        found, chance = (number(statistics.mean(column)) for column in pairs.T)
        return f"{found} ({chance})"

    return cell
