"""Rendering boards into the site's files, and putting those in a folder."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from duckrabbit.leaderboard import columns, notes, standing
from duckrabbit.leaderboard.board import Board
from duckrabbit.leaderboard.reading import SITE_MARKER
from duckrabbit.leaderboard.site import views
from duckrabbit.leaderboard.site.comparison import comparison
from duckrabbit.leaderboard.site.pictures import Pictures, Scenes
from duckrabbit.leaderboard.site.plots import plots
from duckrabbit.leaderboard.tables import data, latex, markdown
from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError
from duckrabbit.support.outputs import Folder, Guard

_ASSETS = Path(__file__).with_name("assets")


def check_folder(out: Path, guard: Guard) -> None:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is in use as a file. Name a folder for the site.")
    # Results inside a site are not read, so they would vanish from every later table.
    if any(path.resolve().is_relative_to(out.resolve()) for path in guard.inputs):
        raise UserError(f"{out} is in use: it holds results. Name another folder for the site.")
    if not (guard.force or (out / SITE_MARKER).is_file()) and any(out.glob("[!.]*")):
        raise UserError(
            f"{out} is in use, and is not a site of ours. Name a new or empty folder, or add "
            "--force to write among its files."
        )


def write_site(
    boards: Sequence[Board], out: Path, scenes: Mapping[str, Scenes], guard: Guard
) -> list[str]:
    """`scenes` has the suites whose pictures may be shown, by fingerprint.

    Returns what was wrong with the pictures' files, which are then left out.
    """
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"columns": columns, "notes": notes, "standing": standing}
    folders = _keys(_setting(board) for board in boards)
    templates.globals["boards"] = list(zip(boards, folders, strict=True))

    files = {asset.name: asset.read_bytes() for asset in _ASSETS.iterdir()} | {".nojekyll": b""}
    faults = []
    for board, folder in zip(boards, folders, strict=True):
        pictures = Pictures(scenes.get(board.first.record.suite.fingerprint))
        own, front = _board_files(templates, board, folder, pictures)
        files |= {f"{folder}/{name}": content for name, content in (own | pictures.files).items()}
        files.setdefault("index.html", front)
        faults += pictures.faults

    site = Folder.read(out / SITE_MARKER)
    if (out / ".nojekyll").exists() and ".nojekyll" not in site.manifest.files:
        del files[".nojekyll"]  # The user's does as well as ours.
    site.write(files, guard)
    return faults


def _board_files(
    templates: jinja2.Environment, board: Board, folder: str, pictures: Pictures
) -> tuple[dict[str, bytes], bytes]:
    """The files of the board's folder, and its first page as it reads from the site's root."""
    names = _keys(entry.label for entry in board.entries)
    keys = dict(zip(board.entries, names, strict=True))

    shown = columns.Columns.of(board)

    def page(template: str, root: str = "../", **values: Any) -> bytes:
        context = {"board": board, "root": root, "here": f"{root}{folder}/", "shown": shown}
        return templates.get_template(template).render(context | values).encode()

    drawn = plots(board)
    front = {"tables": list(views.tables(board, keys)), "plots": drawn}
    compared = comparison(board, keys, pictures)
    script = f"const COMPARISON = {json.dumps(compared)};"
    files = {
        "index.html": page("board.html", "../", **front),
        "compare.html": page("compare.html", methods=compared["methods"]),
        # A script, since a page that is opened from disk may not fetch JSON.
        "comparison.js": script.encode(),
        "table.md": markdown.render([board]).encode(),
        "table.tex": latex.render([board]).encode(),
        "table.csv": data.render_csv([board]).encode("utf-8-sig"),
        "table.json": data.render_json([board]).encode(),
    }
    for plot in drawn:
        files |= {f"{plot.name}.svg": plot.svg, f"{plot.name}.pdf": plot.pdf}
    for entry, key in keys.items():
        values = views.method(board, shown.every, entry, key, pictures)
        files[f"{key}.html"] = page("method.html", **values)
    return files, page("board.html", "", **front)


def _setting(board: Board) -> tuple[object, ...]:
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
