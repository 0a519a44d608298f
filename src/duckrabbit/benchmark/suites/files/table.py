"""CSV as people and spreadsheets save it: its delimiter, its header and its cells."""

import csv
import difflib
import io
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from duckrabbit.benchmark.suites.sources import read_text
from duckrabbit.support.errors import UserError
from duckrabbit.support.spreadsheets import FORMULA

MAX_MEGABYTES = 200
_HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
_ABSENT = {"", "-", ".", "na", "n/a", "#n/a", "nan", "none", "null"}
_NUMBER = re.compile(r"[+-]?(\d{1,20}[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")
_MAYBE_THOUSANDS = re.compile(r"\+?[1-9]\d?[.,]\d{3}")
_MAYBE_MANY_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}[.,]\d{3}")
_INVISIBLE = "[\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}]"


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """Every known column, with "" where the file has nothing."""
    fault: str | None


class Table(NamedTuple):
    rows: list[Row]
    delimiter: str
    dropped: list[str]
    """The names of the columns that were not asked for."""

    def decimal_marks(self, columns: Sequence[str], large: Sequence[str] = ()) -> set[str]:
        """The decimal marks that these columns show beyond doubt. `large` ones may pass 100,000."""
        marks = {
            mark
            for row in self.rows
            for column in columns
            if _NUMBER.fullmatch(cell := row.cells[column]) and not _doubtful(cell, column in large)
            for mark in ".,"
            if mark in cell
        }
        return marks or ({"."} if self.delimiter == "," else set())


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str],
    megabytes: int = MAX_MEGABYTES,
    aliases: Mapping[str, str] | None = None,
) -> Table:
    """The rows below the header. Empty rows, and columns that are not named here, are dropped.

    `aliases` gives a column a second name, which counts where the header lacks its first.
    """
    lines = list(io.StringIO(read_text(path, megabytes), newline=""))
    start, delimiter, names = _find_header(path, lines, required, aliases or {})
    header = [_key(name) for name in names]
    known = {_spelling(column, header, aliases or {}): column for column in (*required, *optional)}
    _check_header(f"{path}, line {start + 1}", header, known)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    rows, line = [], start + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells) and [_key(cell) for cell in cells] != header:
                named = {known[k]: c for k, c in zip(header, cells, strict=False) if k in known}
                fault = _surplus(cells, header, delimiter)
                rows.append(Row(line, dict.fromkeys(known.values(), "") | named, fault))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}. Look for an unclosed quote.") from None
    return Table(rows, delimiter, [text(name) for name in names if _key(name) not in {"", *known}])


def is_empty(cell: str) -> bool:
    """Also where it holds one of the marks that programs write for a missing value."""
    return cell.casefold() in _ABSENT


def _doubtful(cell: str, large: bool) -> bool:
    return bool((_MAYBE_MANY_THOUSANDS if large else _MAYBE_THOUSANDS).fullmatch(cell))


def number(row: Row, column: str, marks: set[str] | None, large: bool = False) -> float | None:
    """None where the cell is empty. With `marks` None, the column never reaches the thousands."""
    cell = row.cells[column].replace("\N{MINUS SIGN}", "-")
    if is_empty(cell):
        return None
    if not _NUMBER.fullmatch(cell):
        raise UserError(f"{column} is {cell!r}, which is not a plain number such as 1234.5.")
    if marks is not None and _doubtful(cell, large) and marks != {cell[-4]}:
        raise UserError(
            f"{column} is {cell!r}, which may have decimals or a thousands separator. "
            f"Write {cell}0 or {cell.replace(cell[-4], '')}."
        )
    return float(cell.replace(",", ".")) + 0.0  # Adding zero turns -0.0 into 0.0.


def text(cell: str) -> str:
    """A cell without `guarded`'s apostrophe, and in one spelling of its spaces and accents."""
    bare = re.sub(f"^'(?={FORMULA})|{_INVISIBLE}", "", cell)
    return unicodedata.normalize("NFC", " ".join(bare.split()))


def likeness(name: str) -> str:
    """Equal for spellings of one name, such as `Cat`, `cat.` and full-width letters; 1 and 1.0."""
    return re.sub(r"\.0*$", "", unicodedata.normalize("NFKC", name).casefold())


def _surplus(cells: Sequence[str], header: Sequence[str], delimiter: str) -> str | None:
    """One delimiter may trail. More are bare decimal commas that pushed empty cells along."""
    width = max(index for index, key in enumerate(header) if key) + 1
    if not any(cells[width:]) and len(cells) <= len(header) + 1:
        return None
    return (
        f"The row has {len(cells)} cells, and the header {width}. "
        f"Put quotes around any text or number that holds {delimiter!r}."
    )


def _spelling(column: str, header: Sequence[str], aliases: Mapping[str, str]) -> str:
    key, alias = _key(column), _key(aliases.get(column, column))
    return alias if alias in header and key not in header else key


def _find_header(
    path: Path, lines: Sequence[str], required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    def lacking(names: Iterable[str]) -> list[str]:
        header = [_key(name) for name in names]
        return [column for column in required if _spelling(column, header, aliases) not in header]

    candidates = [
        (index, delimiter, cells)
        for index, line in enumerate(lines[:_HEADER_WITHIN])
        if len(line) < csv.field_size_limit()
        for delimiter in _DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]
    # Where no name is known, the first of the widest lines is the likeliest header.
    index, delimiter, names = min(
        candidates,
        key=lambda found: (len(lacking(found[2])), -sum(map(bool, found[2]))),
        default=(0, ",", []),
    )
    if not (missing := lacking(names)):
        return index, delimiter, names
    found = textwrap.shorten(", ".join(text(name) for name in names if text(name)), 300)
    fault = f", line {index + 1}: The header lacks {', '.join(missing)}, and has {found}"
    raise UserError(
        f"{path}{fault if found else ' has no header'}. It needs the "
        f"columns {','.join(required)}, divided by commas, semicolons or tabs."
    )


def _check_header(place: str, header: Sequence[str], known: dict[str, str]) -> None:
    """A misspelt optional column must not pass for an absent one: `spilt` would test on all."""
    absent = [key for key in known if key not in header]
    for key in header:
        if key in known and header.count(key) > 1:
            raise UserError(f"{place}: The header has {known[key]} twice. Remove one.")
        if key not in known and (near := difflib.get_close_matches(key, absent, 1, 0.8)):
            raise UserError(
                f"{place}: The column {key!r} is not known. If it is {known[near[0]]}, spell it "
                "so; if not, give it a name less alike."
            )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
