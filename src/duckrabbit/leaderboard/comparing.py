"""Two rows of a board, image by image: their difference, and what may be claimed of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from duckrabbit.leaderboard import notes, standing, statistics, tex
from duckrabbit.leaderboard.board import Board
from duckrabbit.leaderboard.columns import Column
from duckrabbit.leaderboard.rows import RANKED, AnyRow, entries_of
from duckrabbit.leaderboard.statistics import ALPHA, Floats
from duckrabbit.leaderboard.view import View

_Writer = Callable[[str], str]


class Verdict(IntEnum):
    """How far a difference is significant."""

    SAME = 0
    ALONE = 1
    """For this pair, which has no others to be corrected for."""
    SURVIVES = 2
    FALLS = 3
    """For this pair, but not after the board's correction."""

    @classmethod
    def of(cls, p: float, corrected_p: float | None, among: int) -> "Verdict":
        if p > ALPHA:
            return cls.SAME
        if corrected_p is None or among == 2:
            return cls.ALONE
        return cls.SURVIVES if corrected_p <= ALPHA else cls.FALLS


@dataclass(frozen=True, repr=False)
class Comparison:
    """Differences are the first method less the second."""

    names: tuple[str, str]
    metric: str
    where: str
    """The task or the tasks, and any level, as the start of a sentence."""
    means: tuple[float, float]
    difference: float
    interval: tuple[float, float]
    """At 95%, for this pair alone."""
    p: float
    """Two-sided, for this pair alone."""
    corrected_p: float | None
    """By Holm, over all pairs of the board. None unless the board ranks the two together."""
    among: int
    """How many methods that correction covers."""
    warnings: tuple[str, ...]
    """What a claim must mention. The sentence does."""

    @property
    def survives(self) -> bool:
        """Do the two still differ after the board's correction?"""
        return self.corrected_p is not None and self.corrected_p <= ALPHA

    @property
    def sentence(self) -> str:
        return self._sentence(notes.one_line, str)

    @property
    def latex(self) -> str:
        """The sentence, for any LaTeX document."""
        return self._sentence(tex.escape, lambda formula: f"${tex.formula(formula)}$")

    @property
    def report(self) -> str:
        """Each number on a line of its own, and then the sentence."""
        verdict = "not made, as the board does not rank these two together"
        if self.corrected_p is not None:
            outcome = "significant" if self.survives else "not significant"
            verdict = f"{_p(self.corrected_p)} among {self.among} ranked methods, {outcome}"
        lines = [
            f"{self.names[0]} less {self.names[1]}, in {self.metric}",
            f"difference: {self._number(self.difference)}",
            f"95% interval: {self._bounds or 'none, with so few images'}",
            f"this pair alone: {_p(self.p)}",
            f"Holm's correction: {verdict}",
            *(f"Warning: {warning}." for warning in self.warnings),
        ]
        return "\n".join([*map(notes.one_line, lines), "", self.sentence])

    def __repr__(self) -> str:
        return self.report

    def _sentence(self, text: _Writer, math: _Writer) -> str:
        (a, b), metric, where = map(text, self.names), text(self.metric), text(self.where)
        ending = f"; note that {text(notes.listed(self.warnings))}." if self.warnings else "."
        if np.isnan(self.difference):
            return f"{where}, {a} and {b} have no image with a {metric} in common{ending}"
        first, second = (math(self._number(mean)) for mean in self.means)
        if not self._bounds:
            few = f"{a} and {b} have too few images for a test of {metric}"
            return f"{where}, {few} ({first} against {second}){ending}"
        numbers = (
            f"{first} against {second}; paired difference {math(self._number(self.difference))}, "
            f"{text('95%')} interval {math(self._bounds)}, {math(_p(self.p))}"
        )
        verdict = Verdict.of(self.p, self.corrected_p, self.among)
        if verdict is Verdict.SAME:
            same = f"{a} and {b} do not differ significantly in {metric}"
            return f"{where}, {same} ({numbers}){ending}"
        lead = f"{a} has a {'higher' if self.difference > 0 else 'lower'} {metric} than {b}"
        return f"{where}, {lead} ({numbers}), which is significant {self._extent(verdict)}{ending}"

    @property
    def _bounds(self) -> str:
        known = np.isfinite(self.interval).all()
        return f"[{', '.join(map(self._number, self.interval))}]" if known else ""

    def _extent(self, verdict: Verdict) -> str:
        if verdict is Verdict.ALONE:
            return "for this pair alone, with no correction for other comparisons"
        holm = f"after Holm's correction for all pairs of the {self.among} ranked methods"
        return holm if verdict is Verdict.SURVIVES else f"for this pair alone, but not {holm}"

    def _number(self, value: float) -> str:
        """Three decimals, unless the metric is of quite another size."""
        usual = 0.005 <= max(map(abs, self.means)) < 1e4
        return f"{value:z.3f}" if usual or not value else f"{value:.3g}"


class _Family(NamedTuple):
    """Rows that are ranked together, and the corrected p of each pair of them."""

    rows: dict[AnyRow, int]
    corrected: Floats


class Comparer:
    """Compares any two rows of one view. The correction for each metric is found once."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._families: dict[Column, list[_Family]] = {}

    def __call__(self, a: AnyRow, b: AnyRow, column: Column | None = None) -> Comparison:
        """By default, in the first ranking that both take part in."""
        view, column = self.view, column or self.ranking_of(a, b)
        groups, unit = view.scores[a].groups, view.scores[a].unit
        first, second = self.values(a, column), self.values(b, column)
        differences = first - second
        found = statistics.estimate(differences, groups, unit)
        shared = np.where(np.isnan(differences), np.nan, [first, second])
        one, other = statistics.means(shared, groups).tolist()
        said = [f"{view.name(row)} {fault}" for row in (a, b) for fault in warnings(row, column)]
        return Comparison(
            (view.name(a), view.name(b)),
            column.key,
            _where(view),
            (one, other),
            found.mean,
            (found.low, found.high),
            float(statistics.p_values(differences[None], groups, unit)[0]),
            *self.correction(a, b, column),
            (*said, *cautions(view)),
        )

    def ranking_of(self, a: AnyRow, b: AnyRow) -> Column:
        both = set(a.scores.rankings) & set(b.scores.rankings)
        columns = self.view.columns
        return next((column for column in columns.rankings if column.name in both), columns.score)

    def values(self, row: AnyRow, column: Column) -> Floats:
        """What is paired. They are all NaN for a row that lacks the metric, or is incomplete."""
        scores = self.view.scores[row]
        if column.is_in(scores) and row.record.complete:
            return scores.values(column.name)
        return np.full(len(scores.groups), np.nan)

    def correction(self, a: AnyRow, b: AnyRow, column: Column) -> tuple[float | None, int]:
        """The pair's p by Holm, and among how many rows. None unless the two are ranked together.

        For a ranking, these tests are the ones behind the table's ranges of places.
        """
        if column not in self._families:
            self._families[column] = list(self._find_families(column))
        for rows, corrected in self._families[column]:
            if a in rows and b in rows:
                return float(corrected[rows[a], rows[b]]), len(rows)
        return None, 0

    def _find_families(self, column: Column) -> Iterator[_Family]:
        view, ranking = self.view, column.name if column.ranks else "score"
        for section in (view.board.methods, view.board.own_models):
            placed = {r: self.values(r, column) for r in section if ranking in view.places[r]}
            if known := {row: v for row, v in placed.items() if not np.isnan(v).all()}:
                scores = view.scores[section[0]]
                corrected = statistics.corrected(list(known.values()), scores.groups, scores.unit)
                yield _Family({row: index for index, row in enumerate(known)}, corrected)


def warnings(row: AnyRow, column: Column) -> Iterator[str]:
    """What the table marks on this row, each as the rest of a sentence about it."""
    record = row.record
    if not record.complete:
        yield "is incomplete"
    if record.explainer.control:
        yield "is a control"
    elif row.objection:
        yield f"is not ranked, because {row.objection}"
    if record.own_model:
        yield "explains a model of its own"
    if record.explainer.rivals and not (column.ranks and column.name in row.scores.rankings):
        yield "is told the other class"
    if any(standing.is_unchecked(entry.filed) for entry in entries_of(row)):
        yield "is unchecked"


def cautions(view: View) -> Iterator[str]:
    """The same for all rows, each as a whole clause."""
    if view.record.preview:
        yield "this is a preview, whose numbers are not for citing"
    if view.record.suite.unranked:
        yield "results on this suite are not ranked"
    if not view.counts:
        yield f"{view.level} is a sanity check that does not rank"
    if isinstance(view.board, Board) and view.board.small:
        yield f"the suite is small, with {notes.counted(view.board.ranked_images, 'ranked image')}"


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def _where(view: View) -> str:
    board, images = view.board, "" if view.level == RANKED else f"the {view.level} images of "
    if isinstance(board, Board):
        return f"On {images}{view.record.suite.name} with {view.record.model.name}"
    kind = "" if board.name == "core" else f"{board.name} "
    tasks = notes.counted(len(view.columns.tasks), f"{kind}task")
    return f"Averaged over {images}{tasks}" + " on the validation split" * (
        board.tasks[0].split == "validation"
    )
