"""Boards as GitHub's Markdown."""

import re
from collections.abc import Iterator, Sequence

from duckrabbit.leaderboard import columns, notes, standing
from duckrabbit.leaderboard.board import Board

START, END = "<!-- leaderboard -->", "<!-- /leaderboard -->"

# Markup anywhere; the dot that would make a link; and what would start a list.
_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#@!]|:(?! )|(?<=www)\.|^[-+]", re.I)


def render(boards: Sequence[Board]) -> str:
    """A column is explained under the first table that has it."""
    explained: set[str] = set()
    return "\n".join(line for board in boards for line in _lines(board, explained))


def inserted(document: str, tables: str) -> str | None:
    """The document with the tables between its two markers, if it has them."""
    before, _, rest = document.partition(START)
    _, end, after = rest.partition(END)
    return f"{before}{START}\n{tables}{END}{after}" if end else None


def is_only_tables(document: str) -> bool:
    """As `render` writes them."""
    lines = filter(None, document.splitlines())
    return "| # | method |" in document and all(
        line.startswith(("### ", "| ", "- ", "Means on ")) for line in lines
    )


def escape(text: str) -> str:
    escaped = _SPECIAL.sub(r"\\\g<0>", notes.one_line(text))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped)


def _lines(board: Board, explained: set[str]) -> Iterator[str]:
    shown = columns.Columns.of(board).main
    headings = columns.laid_out(
        shown, "method", [escape(c.heading) for c in shown], ["#"] * len(shown)
    )
    yield f"### {escape(notes.heading(board))}\n"
    yield _row([*headings, "status"])
    yield _row(["---", "---", *["--:"] * (len(headings) - 2), "---"])
    for title, section in board.sections.items():
        if section is not board.methods:
            yield _row(["", f"*{title}*", *[""] * (len(headings) - 1)])
        for entry, cells in zip(section, columns.cells(section, shown), strict=True):
            places = [columns.place_text(cell.place) for cell in cells]
            row = columns.laid_out(
                shown, escape(notes.marked(entry)), list(map(_cell, cells)), places
            )
            yield _row([*row, standing.status(entry.filed)])
    yield f"\n{escape(notes.caption(board))}\n"
    legend = [line for line in notes.legend(shown) if line not in explained]
    explained.update(legend)
    yield "".join(f"- {escape(note)}\n" for note in (*legend, *notes.notes(board)))


def _cell(cell: columns.Cell) -> str:
    return f"{f'**{cell.text}**' if cell.best else cell.text} {cell.interval}".strip()


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
