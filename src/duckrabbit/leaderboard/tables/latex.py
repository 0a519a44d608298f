"""Boards as LaTeX tables that need only booktabs, under any engine and font encoding."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from duckrabbit.leaderboard import columns, notes
from duckrabbit.leaderboard.board import Board, Entry
from duckrabbit.leaderboard.columns import Cell, Column
from duckrabbit.leaderboard.tables.panels import panels

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
_SYMBOLS = (
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {chr(0x3B1 + index): f"$\\{name}$" for index, name in enumerate(_GREEK.split())}
    | {letter: f"$\\{name}$" for letter, name in zip("ΓΔΘΛΞΠΣΦΨΩ", _CAPITALS.split(), strict=True)}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\`{}",
        '"': r"\texttt{\char34}",
        # Braced, so that they form no ligature and pass for no optional argument.
        "-": "-{}",
        "[": "{[}",
        "]": "{]}",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "§": r"\S{}",
        "ß": r"\ss{}",
        "ø": r"\o{}",
        "Ø": r"\O{}",
        "ł": r"\l{}",
        "Ł": r"\L{}",
        "æ": r"\ae{}",
        "²": "$^2$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{EN DASH}": "--{}",
        "\N{EM DASH}": "---{}",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
                    "`'^~=u.\"rHvc", strict=True))  # fmt: skip
_LONGEST_NAME, _LONGEST_WORD = 11, 22
_LINE, _NAMES, _GAP = 345, 52, 3
"""In points: the narrowest page that a table is made for, the least room for names, and a gap."""
_HEADING = 150
_HEIGHT = 31
"""In lines: what a page has for rows, besides the caption and the notes."""
_WIDTHS = {
    character: width
    for characters, width in (
        ("{}", 0),
        (" .,:[]il", 2.7),
        ("()fjrst", 3.2),
        ("0123456789acegoz_*†‡§\N{EN DASH}", 4),
        ("bdhknpquvxy", 4.5),
        ("-w", 6.3),
    )
    for character in characters
}
_NEEDS = r"% Needs \usepackage{booktabs}."


def render(boards: Sequence[Board]) -> str:
    lines = (line for board in boards for line in _lines(board))
    return "\n".join([_NEEDS, *lines])


def is_only_tables(document: str) -> bool:
    """As `render` writes them."""
    rest = re.sub(r"(?ms)^\\begin\{table\*\}.*?^\\end\{table\*\}$", "", document)
    return rest.strip() == _NEEDS


def escape(text: str) -> str:
    """ASCII only. A character that plain LaTeX has no glyph for is written as its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", notes.one_line(text))))


def _breakable(text: str, longest: int) -> str:
    """Escaped, with leave to break a line anywhere in a word that is longer than this."""
    parts = re.split(r"( |-)", unicodedata.normalize("NFC", notes.one_line(text)))
    joints = (r"\allowbreak{}" * (len(part) > longest or not part.isascii()) for part in parts)
    return "".join(j.join(map(_character, part)) for j, part in zip(joints, parts, strict=True))


def _character(character: str) -> str:
    if character in _SYMBOLS or character.isascii():
        return _SYMBOLS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _lines(board: Board) -> Iterator[str]:
    """The main table, and further ones for the columns and rows that a page has no room for."""
    found = columns.Columns.of(board)
    shown = [column for column in found.main if column is not found.seconds]
    cells = {
        entry: dict(zip(shown, row, strict=True))
        for section in board.sections.values()
        for entry, row in zip(section, columns.cells(section, shown), strict=True)
    }
    widths = {column: _width(column, [row[column] for row in cells.values()]) for column in shown}
    entries = board.entries
    for number, panel in enumerate(panels(widths, _LINE - _NAMES)):
        names = min(_LINE - sum(map(widths.__getitem__, panel)), _longest_name(entries))
        heights = {entry: math.ceil(_points(notes.marked(entry)) / names) for entry in entries}
        for part, some in enumerate(panels(heights, _HEIGHT)):
            rows = {entry: cells[entry] for entry in some}
            yield r"\begin{table*}[tp]"
            yield r"\centering\scriptsize\setlength{\tabcolsep}{1.5pt}"
            yield rf"\caption{{{_caption(board, panel, number > 0, part > 0)}}}"
            yield from _tabular(board, panel, rows, names / _LINE)
            if not number:
                said = [*notes.notes(board, list(rows)), *notes.verification(board, list(rows))]
                yield r"\par\smallskip\begin{minipage}{\linewidth}\raggedright"
                yield from (_breakable(note, _LONGEST_WORD) for note in said)
                yield r"\end{minipage}"
            yield "\\end{table*}\n"


def _caption(board: Board, panel: Sequence[Column], further: bool, continued: bool) -> str:
    heading = notes.heading(board) + ": further metrics" * further + ", continued" * continued
    how = f"Means on {notes.scope(board)}." if further else notes.caption(board)
    if continued:
        return _breakable(f"{heading}.", _LONGEST_WORD)
    parts = [_breakable(f"{heading}. {how}", _LONGEST_WORD)]
    scales: dict[str, list[str]] = {}
    for column in panel:
        name = rf"\emph{{{_breakable(column.heading, _LONGEST_WORD)}}}"
        parts.append(f"{name}: {_breakable(column.meaning, _LONGEST_WORD)}")
        scales.setdefault(column.scale, []).append(name)
    parts += [f"For {', '.join(names)}, {scale}." for scale, names in scales.items() if scale]
    return " ".join(parts)


def _tabular(
    board: Board, panel: Sequence[Column], rows: Mapping[Entry, Mapping[Column, Cell]], names: float
) -> Iterator[str]:
    def row(name: str, values: Sequence[str], places: Sequence[str]) -> str:
        return " & ".join(columns.laid_out(panel, name, values, places)) + r" \\"

    count = len(panel)
    kinds = ["l" if column.interval else "r" for column in panel]
    layout = columns.laid_out(panel, rf"p{{{names:.3f}\linewidth}}", kinds, "l" * count)
    stretched = rf"@{{\extracolsep{{\fill}}}}{''.join(layout)}@{{}}"
    yield rf"\smallskip\begin{{tabular*}}{{\linewidth}}{{{stretched}}}"
    yield r"\toprule"
    yield row("method", [escape(_heading(column)) for column in panel], [r"\#"] * count)
    for title, section in board.sections.items():
        if entries := [entry for entry in section if entry in rows]:
            yield r"\midrule"
            if section is not board.methods:
                yield rf"\multicolumn{{{len(layout)}}}{{@{{}}l}}{{\emph{{{title}}}}} \\"
        for entry in entries:
            cells = [rows[entry][column] for column in panel]
            name = r"\raggedright\hspace{0pt}" + _breakable(notes.marked(entry), _LONGEST_NAME)
            yield row(name, list(map(_cell, cells)), list(map(_place, cells)))
    yield r"\bottomrule"
    yield r"\end{tabular*}"


def _cell(cell: Cell) -> str:
    if cell.text == "-":
        return "--"
    text = cell.text.replace("e-", r"\mathrm{e}{-}").replace("e+", r"\mathrm{e}")
    mean = rf"$\mathbf{{{text}}}$" if cell.best else f"${text}$"
    return rf"{mean}\,{{\tiny${_bounds(cell)}$}}" if cell.interval else mean


def _bounds(cell: Cell) -> str:
    """Without leading zeros, to save room."""
    return re.sub(r"\b0\.", ".", cell.interval).replace(" ", "").replace("-", "{-}")


def _place(cell: Cell) -> str:
    place, _, span = columns.place_text(cell.place).replace("\N{EN DASH}", "--").partition(" ")
    return rf"{place}\,{{\tiny{span}}}" if span else place


def _heading(column: Column) -> str:
    """The caption has all of a long one."""
    text = notes.one_line(column.heading)
    shorter = (f"{text[: 2 * kept]}...{text[-kept:]}" for kept in range(10, 0, -1))
    return next((each for each in (text, *shorter) if _points(each) <= _HEADING), "...")


def _longest_name(entries: Sequence[Entry]) -> float:
    return max(_NAMES, *(_points(notes.marked(entry)) for entry in entries))


def _width(column: Column, cells: Sequence[Cell]) -> float:
    """In points, with its gap and with its column of places."""
    values = (
        _points(cell.text) * (1.15 if cell.best else 1) + _small(_bounds(cell)) for cell in cells
    )
    width = max(_points(_heading(column)), *values) + _GAP
    if not column.ranks:
        return width
    places = (columns.place_text(cell.place).partition(" ") for cell in cells)
    return width + max(7, *(_points(place) + _small(span) for place, _, span in places)) + _GAP


def _small(text: str) -> float:
    return 2 + 0.86 * _points(text) if text else 0


def _points(text: str) -> float:
    """At least its width in Computer Modern of 7 points, which is among the widest of fonts."""
    return sum(_WIDTHS.get(each, 7.8 if each.isascii() else 48) for each in text)
