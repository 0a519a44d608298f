"""A board as tables for the terminal, each narrow enough for 80 columns."""

import io
import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from duckrabbit.leaderboard import notes, statistics
from duckrabbit.leaderboard.board import Board, Entry
from duckrabbit.leaderboard.columns import number
from duckrabbit.leaderboard.scores import Scores

Cell = Callable[[Scores], str]


def render(boards: Sequence[Board]) -> str:
    text = io.StringIO()
    for board in boards:
        show(board, Console(file=text, width=80, color_system=None))
    return text.getvalue()


def is_only_tables(document: str) -> bool:
    """As `render` writes them, as far as the opening lines can tell."""
    return bool(re.match(r"\n.+, \d+( of \d+)? images?\b.*\n(.+\n)?\s*\n(.+\n)+ ─{70}", document))


def show(board: Board, console: Console) -> None:
    """The ranking comes last, where the eye lands when a run ends."""
    first, scope = board.first.scores, notes.scope(board)
    console.print()
    console.print(_text(notes.heading(board), "bold underline"))
    parts = {notes.one_line(level): _mean("separation", level) for level in first.levels[:4]}
    if parts:
        console.print(_table(board, "separation by level", parts))
    console.print(_table(board, f"separation on {scope}", _SPLITS))
    console.print(_table(board, f"other scores on {scope}", _OTHERS))
    if any(fit.concepts for entry in board.entries for fit in entry.scores.record.fits):
        title = "share of top patches on each region (chance in brackets)"
        console.print(_table(board, title, _PATCHES, only=_has_concepts))
    title = (
        f"score (at the best blur) and separation (as delivered), with 95% intervals\non {scope}"
    )
    console.print(_table(board, title, _MAIN, ranked=True))
    for note in (*notes.notes(board), *notes.verification(board)):
        console.print(_text(note))


def _table(
    board: Board,
    title: str,
    cells: Mapping[str, Cell],
    ranked: bool = False,
    only: Callable[[Entry], bool] = lambda entry: True,
) -> Table:
    table = Table(
        title=Text(f"\n{title}", "bold"),
        title_justify="left",
        box=box.HORIZONTALS,
        pad_edge=False,
        collapse_padding=True,
        min_width=76,
    )
    ranked = ranked and any(entry.rank for entry in board.entries)
    if ranked:
        table.add_column("#", justify="right")
    table.add_column("method", overflow="fold")
    for heading in cells:
        table.add_column(Text(heading), justify="right", no_wrap=True)
    for section in board.sections.values():
        for entry in filter(only, section):
            record = entry.scores.record
            row = [
                _text(notes.marked(entry)),
                *(Text(cell(entry.scores)) for cell in cells.values()),
            ]
            table.add_row(
                *[str(entry.rank or "")] * ranked,
                *row,
                style="dim" if record.explainer.control else None,
            )
        table.add_section()
    return table


def _mean(name: str, subset: str = "ranked") -> Cell:
    return lambda scores: number(scores.mean(name, subset)) if subset in scores.subsets else "-"


def _interval(name: str) -> Cell:
    def cell(scores: Scores) -> str:
        mean, low, high, _ = scores.estimate(name)
        return number(mean) + ("" if np.isnan(low) else f" [{low:z5.2f},{high:z5.2f}]")

    return cell


def _seconds(scores: Scores) -> str:
    seconds = scores.mean("seconds", "all")
    return "-" if np.isnan(seconds) else f"{seconds:.3f}"


def _has_concepts(entry: Entry) -> bool:
    return any(fit.concepts for fit in entry.scores.record.fits)


def _share(region: str) -> Cell:
    def cell(scores: Scores) -> str:
        concepts = [concept for fit in scores.record.fits for concept in fit.concepts]
        pairs = np.array(
            [[getattr(c.shares, region), getattr(c.chance, region)] for c in concepts], float
        )
        found, chance = (number(statistics.mean(column)) for column in pairs.T)
        return f"{found} ({chance})"

    return cell


def _text(text: str, style: str = "") -> Text:
    return Text(notes.one_line(text), style)


_MAIN = {
    "score": _interval("score"),
    "separation": _interval("separation"),
    "deletion": _mean("deletion"),
}
_SPLITS = {
    "larger\nanimal": _mean("separation_larger"),
    "smaller\nanimal": _mean("separation_smaller"),
    "model\nsees both": _mean("separation", "sees_both"),
    "not\ncontested": _mean("separation", "uncontested"),
    "eye": _mean("eye_separation"),
    "gaze": _mean("gaze_separation"),
    "mask": _mean("mask_separation"),
}
_OTHERS = {
    "distinct-\niveness": _mean("distinctiveness"),
    "box\nmass": _mean("box_mass"),
    "box\nhit": _mean("box_hit"),
    "eye\nhit": _mean("eye_hit"),
    "gaze\nhit": _mean("gaze_hit"),
    "seconds\nan image": _seconds,
}
_PATCHES = {"own animal": _share("own"), "rival": _share("rival"), "an eye": _share("eye")}
