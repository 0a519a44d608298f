"""Writing tables, and other text that is made of results, to files."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from duckrabbit.leaderboard import reading
from duckrabbit.leaderboard.rows import AnyBoard
from duckrabbit.leaderboard.tables import data, latex, markdown, terminal
from duckrabbit.leaderboard.view import View
from duckrabbit.records import sidecars
from duckrabbit.records.record import Record
from duckrabbit.support import outputs
from duckrabbit.support.errors import UserError
from duckrabbit.support.outputs import Guard
from duckrabbit.support.storage import write_atomically

_RENDERERS = {
    "table": terminal.render,
    "markdown": markdown.render,
    "latex": latex.render,
    "csv": data.render_csv,
    "json": data.render_json,
}
_COMMENTS = {"table": (b"", b""), "markdown": (b"\n<!-- ", b" -->"), "latex": (b"% ", b"")}
"""How a file's seal opens and closes. CSV and JSON have no comments."""


def render(boards: Sequence[AnyBoard | View], form: str) -> str:
    return _RENDERERS[form](boards)


def write_tables(
    boards: Sequence[AnyBoard | View],
    form: str,
    out: Path,
    sources: Sequence[Path],
    force: bool = False,
) -> None:
    """A Markdown file that has our two markers keeps all that lies outside them."""
    inside = any(out.resolve().is_relative_to(source.resolve()) for source in sources)
    if out.suffix == ".json" and (inside or _is_result(out)):
        raise UserError(f"{out} is a result, or would be taken for one. Name a file elsewhere.")
    text = render(boards, form)
    # Bytes that are not UTF-8, and line endings, pass through as they are.
    document = out.read_bytes().decode(errors="surrogateescape") if out.is_file() else ""
    filled = markdown.inserted(document, text) if form == "markdown" else None
    guard = Guard(read_from(sources), force)
    try:
        guard.check([out], lambda _: filled is not None or _is_table(document))
    except UserError as error:
        hint = f" Or put {markdown.START} and {markdown.END} where the tables go."
        helps = form == "markdown" and document and not guard.reads([out])
        raise UserError(f"{error}{hint if helps else ''}") from None
    # Excel needs the byte-order mark to read UTF-8.
    content = (filled or text).encode("utf-8-sig" if form == "csv" else "utf-8", "surrogateescape")
    if filled is None and form in _COMMENTS:
        content = outputs.commented(content, *_COMMENTS[form])
    with outputs.writing(out):
        write_atomically(out, content)


def write_text(text: str, out: Path, sources: Sequence[Path], force: bool, form: str) -> None:
    """It is sealed with a comment of this format."""
    Guard(read_from(sources), force).check([out], _is_sealed)
    with outputs.writing(out):
        write_atomically(out, outputs.commented(text.encode(), *_COMMENTS[form]))


def read_from(sources: Sequence[Path]) -> list[Path]:
    """The results, and their sidecars."""
    results = [path for source in sources for path in reading.files_under(source)]
    endings = sidecars.THUMBNAILS, sidecars.GALLERY, sidecars.VERIFIED
    return results + [path.with_suffix(ending) for path in results for ending in endings]


def _is_sealed(path: Path) -> bool:
    sealed = outputs.Sealed.find(content := path.read_bytes())
    return sealed.intact if sealed else not content.strip()


def _is_table(document: str) -> bool:
    """Is this a file of our tables and nothing else? Without a seal, only its shape can tell."""
    if sealed := outputs.Sealed.find(document.encode(errors="surrogateescape")):
        return sealed.intact
    text = document.removeprefix("\ufeff").replace("\r\n", "\n")
    shapes = (data, latex, markdown, terminal)
    return not text.strip() or any(shape.is_only_tables(text) for shape in shapes)


def _is_result(path: Path) -> bool:
    with suppress(UserError):
        return bool(Record.read(path))
    return False
