"""Rendering boards into the site's files, and putting those in a folder."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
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

_ASSETS = Path(__file__).with_name("assets")


def write_site(boards: Sequence[Board], out: Path, scenes: Mapping[str, Scenes]) -> list[str]:
    """`scenes` has the suites whose pictures may be shown, by fingerprint.

    Returns what was wrong with the pictures' files, which are then left out.
    """
    stale = _earlier_files(out)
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

    # Listed first, so that a build that is cut short still knows all its files.
    out.mkdir(parents=True, exist_ok=True)
    (out / SITE_MARKER).write_text("\n".join(sorted({*files, *stale})), "utf-8")
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)
    for name in stale - set(files):
        (out / name).unlink()
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (out / parent).rmdir()
    (out / SITE_MARKER).write_text("\n".join(sorted(files)), "utf-8")
    return faults


def _earlier_files(out: Path) -> set[str]:
    """Those that the last build wrote. No other file is ever removed."""
    if (marker := out / SITE_MARKER).is_file():
        present = {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}
        return present & set(marker.read_text("utf-8").splitlines())
    if out.exists() and (out.is_file() or any(out.glob("[!.]*"))):
        raise UserError(f"{out} is in use, and is not a site of ours. Name a new or empty folder.")
    return set()


def _board_files(
    templates: jinja2.Environment, board: Board, folder: str, pictures: Pictures
) -> tuple[dict[str, bytes], bytes]:
    """The files of the board's folder, and its first page as it reads from the site's root."""
    names = _keys(entry.label for entry in board.entries)
    keys = dict(zip(board.entries, names, strict=True))

    def page(template: str, root: str = "../", **values: Any) -> bytes:
        context = {"board": board, "root": root, "here": f"{root}{folder}/"}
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
        files[f"{key}.html"] = page("method.html", **views.method(board, entry, key, pictures))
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
