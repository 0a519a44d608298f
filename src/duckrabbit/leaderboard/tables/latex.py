"""Boards as LaTeX tables that need only booktabs, under any engine and font encoding."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from duckrabbit.leaderboard import columns, notes
from duckrabbit.leaderboard.board import Board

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
_LONGEST_PLAIN_NAME = 22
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
    words = unicodedata.normalize("NFC", notes.one_line(text)).split(" ")
    joints = (r"\allowbreak{}" * (len(word) > _LONGEST_PLAIN_NAME) for word in words)
    return " ".join(
        joint.join(map(_character, word)) for joint, word in zip(joints, words, strict=True)
    )


def _character(character: str) -> str:
    if character in _SYMBOLS or character.isascii():
        return _SYMBOLS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _lines(board: Board) -> Iterator[str]:
    shown = [column for column in columns.MAIN if column is not columns.SECONDS]
    wraps = any(len(notes.marked(entry)) > _LONGEST_PLAIN_NAME for entry in board.entries)
    yield r"\begin{table*}[t]"
    yield r"\centering\scriptsize\setlength{\tabcolsep}{2pt}"
    yield rf"\caption{{{escape(notes.heading(board))}. {escape(notes.caption(board))}}}"
    layout = f"r{'p{10.5em}' if wraps else 'l'}{'r' * len(shown)}"
    yield rf"\smallskip\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{layout}@{{}}}}"
    yield r"\toprule"
    yield _row([r"\#", "method", *(column.heading for column in shown)])
    for title, section in board.sections.items():
        yield r"\midrule"
        if section is not board.methods:
            yield _row(["", rf"\multicolumn{{{len(shown) + 1}}}{{l}}{{\emph{{{title}}}}}"])
        for entry, cells in zip(section, columns.cells(section, shown), strict=True):
            name = r"\raggedright " * wraps + escape(notes.marked(entry))
            yield _row([str(entry.rank or ""), name, *map(_cell, cells)])
    yield r"\bottomrule"
    yield r"\end{tabular*}"
    yield r"\par\smallskip\begin{minipage}{\linewidth}"
    yield from map(escape, [*notes.notes(board), *notes.verification(board)])
    yield r"\end{minipage}"
    yield "\\end{table*}\n"


def _cell(cell: columns.Cell) -> str:
    if cell.text == "-":
        return "--"
    mean = rf"$\mathbf{{{cell.text}}}$" if cell.best else f"${cell.text}$"
    return f"{mean} ${cell.interval}$" if cell.interval else mean


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
