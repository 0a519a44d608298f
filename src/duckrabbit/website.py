"""Writing the site, with the images that it may show."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.suite import Sample, Suite
from duckrabbit.leaderboard.board import Board
from duckrabbit.leaderboard.site import build, glossary
from duckrabbit.leaderboard.site.pictures import Album, Scene
from duckrabbit.publishing import read_from
from duckrabbit.records.suite_names import spec_of
from duckrabbit.support.errors import UserError
from duckrabbit.support.outputs import Guard


def write_site(
    boards: Sequence[Board],
    out: Path,
    pictured: Sequence[str],
    sources: Sequence[Path] = (),
    force: bool = False,
    repository: str | None = None,
) -> list[str]:
    """Only our drawings are pictured unasked: other images may be private, or not ours to show.

    `repository` is the address of duckrabbit's source, which has the manual.
    """
    inputs, repository = read_from(sources), _repository(repository)
    build.check_folder(out, Guard(inputs, force))
    shown = {board.first.record.suite.fingerprint for board in boards}
    own = [
        spec for spec in map(spec_of, shown) if spec and spec.startswith(("drawn,", "bistable,"))
    ]
    suites = {suite.fingerprint: suite for suite in map(load_suite, own)}
    for spec in pictured:
        if (suite := load_suite(spec)).fingerprint not in shown:
            raise UserError(f"None of these results is for {spec} as it is now.")
        suites[suite.fingerprint] = suite
    albums = {key: Album(tuple(s.classes), partial(_scene_of, s)) for key, s in suites.items()}
    inputs += [file for suite in suites.values() for file in suite.files]
    setting = build.Setting(albums, *_introduction(), repository)
    return build.write_site(boards, out, setting, Guard(inputs, force))


def _repository(address: str | None) -> str | None:
    # With no user's name, which may come with a password. So the error does not repeat it.
    if address and not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", address):
        raise UserError("--repository must have the form https://HOST/PATH.")
    return address and address.rstrip("/").removesuffix(".git")


def _introduction() -> tuple[list[Scene], dict[str, Scene]]:
    """The duck-rabbit's twins, and an image of each level."""
    drawn = load_suite("drawn")
    levels = {level: _scene(drawn[drawn.levels.index(level)]) for level in glossary.LEVELS}
    return list(map(_scene, load_suite("bistable")[:2])), levels


def _scene_of(suite: Suite, name: str) -> Scene:
    if name not in suite.ids:
        raise UserError(f"A result for {suite.name} lists {name!r}, which is none of its images.")
    return _scene(suite[suite.ids.index(name)])


def _scene(sample: Sample) -> Scene:
    """Masks are what is scored, where there are any. In bistable, both boxes are the same."""
    boxes = [animal.box for animal in sample.animals]
    if sample.masks is not None and sample.masks.any(axis=(1, 2)).all():
        pixels = map(np.nonzero, sample.masks)
        boxes = [(xs.min(), ys.min(), xs.max() + 1, ys.max() + 1) for ys, xs in pixels]
    return Scene(sample.image, [animal.label for animal in sample.animals], boxes)
