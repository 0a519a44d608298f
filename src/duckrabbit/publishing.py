"""Writing boards to files: the tables, and the site with the pictures that it may show."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from duckrabbit.leaderboard.board import Board
from duckrabbit.leaderboard.tables import data, latex, markdown, terminal
from duckrabbit.records.record import Record
from duckrabbit.support.errors import UserError
from duckrabbit.support.storage import write_atomically

if TYPE_CHECKING:
    from duckrabbit.benchmark.suites.suite import Suite
    from duckrabbit.leaderboard.site.pictures import Scene

_RENDERERS = {
    "table": terminal.render,
    "markdown": markdown.render,
    "latex": latex.render,
    "csv": data.render_csv,
    "json": data.render_json,
}


def render(boards: Sequence[Board], form: str) -> str:
    return _RENDERERS[form](boards)


def write_tables(boards: Sequence[Board], form: str, out: Path, sources: Sequence[Path]) -> None:
    """A Markdown file that has our two markers keeps all that lies outside them."""
    if out.is_dir():
        raise UserError(f"{out} is a folder. Name a file for the table.")
    if out.suffix == ".json" and (
        any(out.resolve().is_relative_to(source.resolve()) for source in sources) or _is_result(out)
    ):
        raise UserError(f"{out} is a result, or would be taken for one. Name a file elsewhere.")
    text = render(boards, form)
    if form == "markdown" and out.is_file():
        # Bytes that are not UTF-8, and line endings, pass through as they are.
        document = out.read_bytes().decode(errors="surrogateescape")
        if filled := markdown.inserted(document, text):
            text = filled
        elif document.strip() and not markdown.is_only_tables(document):
            raise UserError(
                f"{out} holds text that would be lost. Put {markdown.START} and {markdown.END} "
                "where the tables go, or name another file."
            )
    # Excel needs the byte-order mark to read UTF-8.
    write_atomically(out, text.encode("utf-8-sig" if form == "csv" else "utf-8", "surrogateescape"))


def write_site(boards: Sequence[Board], out: Path, pictured: Sequence[str]) -> list[str]:
    """Only `drawn` is pictured unasked: other images may be private, or under another licence."""
    from duckrabbit.benchmark.suites import generated, load_suite
    from duckrabbit.leaderboard.site import build

    shown = {board.first.record.suite.fingerprint for board in boards}
    own = [spec for spec in map(generated.spec_of, shown) if spec and spec.startswith("drawn,")]
    suites = {suite.fingerprint: suite for suite in map(load_suite, own)}
    for spec in pictured:
        if (suite := load_suite(spec)).fingerprint not in shown:
            raise UserError(f"None of these results is for {spec} as it is now.")
        suites[suite.fingerprint] = suite
    scenes = {fingerprint: partial(_scene, suite) for fingerprint, suite in suites.items()}
    return build.write_site(boards, out, scenes)


def _scene(suite: "Suite", name: str) -> "Scene":
    from duckrabbit.leaderboard.site.pictures import Scene

    if name not in suite.ids:
        raise UserError(f"A result for {suite.name} lists {name!r}, which is none of its images.")
    sample = suite[suite.ids.index(name)]
    return Scene(sample.image, [a.label for a in sample.animals], [a.box for a in sample.animals])


def _is_result(path: Path) -> bool:
    with suppress(UserError):
        return bool(Record.read(path))
    return False
