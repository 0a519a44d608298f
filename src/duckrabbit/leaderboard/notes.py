"""What a reader of a board must be told beside its numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from duckrabbit.leaderboard import standing
from duckrabbit.leaderboard.board import SMALL, Board, Entry, plain_label
from duckrabbit.leaderboard.columns import Column, Columns
from duckrabbit.leaderboard.scores import Scores

_MOST_LEVELS = 12
# Control characters, and those that turn the text after them round.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """A stranger's text, with nothing that could break a row or command a terminal."""
    return _UNPRINTABLE.sub("?", " ".join(text.split()))


def marked(entry: Entry) -> str:
    """Its label, with the marks that the notes explain."""
    record = entry.record
    marks = "*" * record.explainer.fits + "†" * record.own_model + "§" * record.explainer.rivals
    return one_line(f"{entry.label} {marks}{'‡' * standing.is_unchecked(entry.filed)}")


def heading(board: Board) -> str:
    record = board.first.record
    count = f"{record.run.planned} of {record.suite.size}" if record.preview else record.suite.size
    images = f"{count} image{'s' * (record.suite.size != 1)}"
    return (
        f"{'Preview of ' * record.preview}{record.suite.name}, {record.model.name}, "
        f"{images}{' (a small suite)' * board.small}, metrics version {record.metrics.version}"
    )


def scope(board: Board) -> str:
    return ", ".join(board.first.scores.ranked_levels) or "all images"


def subsets(board: Board) -> dict[str, str]:
    """The images that rank, and then each level, with a title for each."""
    levels = board.first.scores.levels[:_MOST_LEVELS]
    return {"ranked": scope(board)} | {level: level for level in levels if level != "ranked"}


def caption(board: Board) -> str:
    """With the `legend`, it says how to read a table."""
    ranked = any(entry.places for entry in board.entries)
    parts = [f"Means on {scope(board)}, with 95% intervals.", *on_places(board)]
    return " ".join(parts) + " The best mean is bold." * ranked


def on_places(board: Board) -> Iterator[str]:
    if any(entry.places for entry in board.entries):
        yield (
            "# is the place by the mean that follows it, and in brackets the range of places that "
            "paired tests allow."
        )


def legend(shown: Iterable[Column]) -> Iterator[str]:
    return (f"{column.heading}: {column.sentence}" for column in shown)


def verification(board: Board, rows: Sequence[Entry] = ()) -> Iterator[str]:
    """For a table that has no column for the status."""
    rows = rows or board.entries
    verified = [entry.label for entry in rows if entry.filed.verified]
    if len(verified) == len(rows):
        yield "Every row was verified by a rerun."
    elif verified:
        yield f"Verified by a rerun: {', '.join(verified)}. The other rows are self-reported."
    elif not board.first.record.preview:
        yield "Every row is self-reported."


def notes(board: Board, rows: Sequence[Entry] = ()) -> Iterator[str]:
    """For a table of these rows; by default, of all."""
    entries, first = rows or board.entries, board.first.record
    if first.preview:
        yield "A preview is not ranked, and its numbers are not for citing."
    if board.small:
        count = board.ranked_images
        yield (
            f"A small suite: {count} ranked image{'s' * (count != 1)}, under {SMALL}. Intervals "
            "are wide and less sure, and close methods cannot be told apart."
        )
    for other in board.other_versions:
        older = min(other.version, first.metrics.version)
        yield (
            f"Results of this suite with metrics version {other.version} stand in another table, "
            "because score means something else there, and the numbers do not compare. Run a "
            f"method of version {older} again to bring it to the newer table."
        )
    if first.suite.unranked:
        yield f"Not ranked: {first.suite.unranked}"
    if first.complete:
        yield from _about_the_images(board.first.scores, Columns.of(board))
    if first.suite.skipped_count:
        yield f"Broken records skipped: {first.suite.skipped_count}. `duckrabbit data` names them."
    if given := [e for e in entries if e.record.complete and not e.record.own_model]:
        yield f"{first.model.name} {_accuracy(given[0].scores)}"
    if any(entry.record.explainer.fits for entry in entries):
        yield "* Fitted on training images."
    if any(entry.record.own_model for entry in entries):
        yield "† Explains a model of its own, and is ranked only among methods that do."
    if any(entry.record.explainer.rivals for entry in entries):
        yield "§ Is told the other class, and so is ranked on contrast only."
    if any(standing.is_unchecked(entry.filed) for entry in entries):
        yield "‡ Unchecked: neither the contract nor the randomised model was tried on it."
    for entry in entries:
        for note in about(entry):
            yield f"{entry.label}: {note}"


def _about_the_images(scores: Scores, shown: Columns) -> Iterator[str]:
    total = len(scores.record.images)
    if scores.unit > 1:
        unit = "A pair of twins" if scores.unit == 2 else f"A run of {scores.unit} images"
        yield f"{unit} counts as one in intervals and tests."
    missing = {
        column.heading: int(np.isnan(scores.columns[column.name]).sum())
        for column in shown.main
        if not (column.about.own or column is shown.seconds) and column.is_in(scores)
    }
    if counts := [f"{heading} {count}" for heading, count in missing.items() if count]:
        yield f"Images without a score, of {total}: {', '.join(counts)}."
    if contested := int(scores.columns["contested"].sum()):
        yield f"Contested images, where an eye lies in the rival's box: {contested} of {total}."


def about(entry: Entry) -> Iterator[str]:
    record, scores = entry.record, entry.scores
    if entry.filed.folder and entry.label != plain_label(record):
        yield f"one of several results of its name; it is from the folder {entry.filed.folder}."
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
