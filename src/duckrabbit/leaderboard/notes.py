"""What a reader of a board must be told beside its numbers."""

from collections.abc import Iterator

import numpy as np

from duckrabbit.benchmark.record import Record
from duckrabbit.leaderboard.board import Board
from duckrabbit.leaderboard.scores import Scores

_KINDS = {"separation": "box", "eye_separation": "eye", "gaze_separation": "gaze"}


def label_of(record: Record, board: Board) -> str:
    """Rows that would read alike are told apart by their files' digests."""
    seed = f" seed {record.run.seed}" if record.run.seed else ""
    rows = [(e.scores.record.explainer.label, e.scores.record.run.seed) for e in board.entries]
    if rows.count((record.explainer.label, record.run.seed)) > 1:
        seed += f" #{record.run.digest}" if record.complete else " (incomplete)"
    marks = "*" * record.explainer.fits + "†" * record.own_model
    return record.explainer.label + seed + (f" {marks}" if marks else "")


def heading(board: Board) -> str:
    record = board.entries[0].scores.record
    count = f"{record.run.planned} of {record.suite.size}" if record.preview else record.suite.size
    images = f"{count} image{'s' * (record.suite.size != 1)}"
    return f"{'Preview of ' * record.preview}{record.suite.name}, {record.model.name}, {images}"


def notes(board: Board) -> Iterator[str]:
    scored = [entry.scores for entry in board.entries]
    first, suite = scored[0], scored[0].record.suite
    if first.record.preview:
        yield "A preview is not ranked, and its numbers are not for citing."
    if suite.unranked:
        yield f"Not ranked: {suite.unranked}"
    if first.record.complete:
        yield from _about_the_images(first)
    if suite.skipped_count:
        yield f"Broken records skipped: {suite.skipped_count}. `duckrabbit data` names them."
    if given := [s for s in scored if s.record.complete and not s.record.own_model]:
        yield f"{first.record.model.name} {_accuracy(given[0])}"
    if any(s.record.explainer.fits for s in scored):
        yield "* Fitted on training images."
    if board.own_models:
        yield "† Explains a model of its own, and is ranked only among methods that do."
    for scores in scored:
        for note in _about(scores):
            yield f"{scores.record.explainer.label}: {note}"


def _about_the_images(scores: Scores) -> Iterator[str]:
    total = len(scores.record.images)
    missing = {kind: int(np.isnan(scores.columns[name]).sum()) for name, kind in _KINDS.items()}
    if counts := [f"{kind} {count}" for kind, count in missing.items() if count]:
        yield f"Images without a score, of {total}: {', '.join(counts)}."
    if contested := int(scores.columns["contested"].sum()):
        yield f"Contested images, where an eye lies in the rival's box: {contested} of {total}."


def _about(scores: Scores) -> Iterator[str]:
    record = scores.record
    if not record.complete:
        yield f"incomplete, with {len(record.images)} of {record.run.planned} images scored."
    if record.complete and record.own_model:
        yield f"its own model {_accuracy(scores)}"
    if record.run.preview and record.run.cut:
        what = "a preview's short fit" if record.explainer.fits else "preview settings"
        cut = ", ".join(f"{name}={record.explainer.options.get(name)}" for name in record.run.cut)
        yield f"{what} ({cut})."
    if len(record.fits) > 1:
        yield f"cross-fitted in {len(record.fits)} folds, as the suite has no training split."
    if flat := int(scores.columns["flat_maps"].sum()):
        yield f"{flat} of {2 * len(record.images)} maps are flat, and score as chance."
    yield from dict.fromkeys(note for fit in record.fits for note in fit.notes)


def _accuracy(scores: Scores) -> str:
    parts = [f"{scores.mean('top_two', level):.0%} of {level}" for level in scores.levels]
    overall = f"{scores.mean('top_two', 'all'):.0%} of"
    return f"has both animals as its top two on {', '.join(parts) or overall} images."
