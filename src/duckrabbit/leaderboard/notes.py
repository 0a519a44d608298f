"""What a reader of a board must be told beside its numbers."""

import re
from collections.abc import Iterator

import numpy as np

from duckrabbit.leaderboard import standing
from duckrabbit.leaderboard.board import Board, Entry
from duckrabbit.leaderboard.scores import Scores

_KINDS = {"separation": "box", "eye_separation": "eye", "gaze_separation": "gaze"}
_MOST_LEVELS = 12
# Control characters, and those that turn the text after them round.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """A stranger's text, with nothing that could break a row or command a terminal."""
    return _UNPRINTABLE.sub("?", " ".join(text.split()))


def marked(entry: Entry) -> str:
    """Its label, with the marks that the notes explain."""
    record = entry.record
    marks = "*" * record.explainer.fits + "†" * record.own_model
    return one_line(f"{entry.label} {marks}{'‡' * standing.is_unchecked(entry.filed)}")


def heading(board: Board) -> str:
    record = board.first.record
    count = f"{record.run.planned} of {record.suite.size}" if record.preview else record.suite.size
    images = f"{count} image{'s' * (record.suite.size != 1)}"
    return f"{'Preview of ' * record.preview}{record.suite.name}, {record.model.name}, {images}"


def scope(board: Board) -> str:
    return ", ".join(board.first.scores.ranked_levels) or "all images"


def subsets(board: Board) -> dict[str, str]:
    """The images that rank, and then each level, with a title for each."""
    levels = board.first.scores.levels[:_MOST_LEVELS]
    return {"ranked": scope(board)} | {level: level for level in levels if level != "ranked"}


def caption(board: Board) -> str:
    ranked = any(entry.rank for entry in board.entries)
    return (
        f"Means on {scope(board)}, with 95% intervals. score is separation at the best blur; "
        "mask, eye and gaze are separation on those regions. Chance is 0, and the best is 1."
    ) + " The highest mean is bold, and methods that do not differ significantly tie." * ranked


def verification(board: Board) -> Iterator[str]:
    """For a table that has no column for the status."""
    verified = [entry.label for entry in board.entries if entry.filed.verified]
    if len(verified) == len(board.entries):
        yield "Every row was verified by a rerun."
    elif verified:
        yield f"Verified by a rerun: {', '.join(verified)}. The other rows are self-reported."
    elif not board.first.record.preview:
        yield "Every row is self-reported."


def notes(board: Board) -> Iterator[str]:
    entries, first = board.entries, board.first.record
    if first.preview:
        yield "A preview is not ranked, and its numbers are not for citing."
    if first.suite.unranked:
        yield f"Not ranked: {first.suite.unranked}"
    if first.complete:
        yield from _about_the_images(board.first.scores)
    if first.suite.skipped_count:
        yield f"Broken records skipped: {first.suite.skipped_count}. `duckrabbit data` names them."
    if given := [e for e in entries if e.record.complete and not e.record.own_model]:
        yield f"{first.model.name} {_accuracy(given[0].scores)}"
    if any(entry.record.explainer.fits for entry in entries):
        yield "* Fitted on training images."
    if any(entry.record.own_model for entry in entries):
        yield "† Explains a model of its own, and is ranked only among methods that do."
    if any(standing.is_unchecked(entry.filed) for entry in entries):
        yield "‡ Unchecked: neither the contract nor the randomised model was tried on it."
    for entry in entries:
        for note in about(entry):
            yield f"{entry.label}: {note}"


def _about_the_images(scores: Scores) -> Iterator[str]:
    total = len(scores.record.images)
    missing = {kind: int(np.isnan(scores.columns[name]).sum()) for name, kind in _KINDS.items()}
    if counts := [f"{kind} {count}" for kind, count in missing.items() if count]:
        yield f"Images without a score, of {total}: {', '.join(counts)}."
    if contested := int(scores.columns["contested"].sum()):
        yield f"Contested images, where an eye lies in the rival's box: {contested} of {total}."


def about(entry: Entry) -> Iterator[str]:
    record, scores = entry.record, entry.scores
    if entry.objection:
        yield f"not ranked, because {entry.objection}."
    if record.randomised and record.randomised.skipped:
        yield f"not tried on a randomised model. {record.randomised.skipped}"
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
