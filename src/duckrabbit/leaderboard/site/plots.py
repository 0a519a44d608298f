"""The three plots of a board, each as SVG and as PDF. They are narrow enough for a phone."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from duckrabbit.leaderboard import notes
from duckrabbit.leaderboard.board import Board, Entry
from duckrabbit.leaderboard.columns import Column, Columns
from duckrabbit.support import palette

_STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "duckrabbit",
}
_WIDTH = 4.8


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    svg: bytes
    pdf: bytes


def plots(board: Board) -> list[Plot]:
    entries = [entry for entry in board.entries if entry.record.complete]
    methods = [entry for entry in entries if not entry.record.explainer.control]
    shown = Columns.of(board)
    name = notes.one_line(shown.delivered.name).capitalize()
    spread = next((c for c in shown.every if c.key == "distinctiveness"), None)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figures = {
            "ambiguity": (
                f"{name} against ambiguity",
                "Each method from the plainest level to the most ambiguous, with 95% intervals.",
                _by_level(methods or entries, shown),
            ),
            "distinctiveness": (
                f"{name} against distinctiveness",
                "Further right, the two maps differ more. Higher, they differ in the right way.",
                _scatter(entries, spread, spread.name, shown.delivered) if spread else None,
            ),
            "time": (
                "Quality against time",
                "Fitting is not counted, and times are from whichever machine made each result.",
                _scatter(methods, shown.seconds, "seconds an image", shown.score),
            ),
        }
        return [
            Plot(name, title, caption, _saved(figure, "svg"), _saved(figure, "pdf"))
            for name, (title, caption, figure) in figures.items()
            if figure is not None
        ]


def _by_level(entries: Sequence[Entry], shown: Columns) -> Figure | None:
    if not entries or not 1 < len(levels := entries[0].scores.levels) <= 12:
        return None
    across = min(3, len(entries))
    down = math.ceil(len(entries) / across)
    figure = Figure((_WIDTH, 1.0 + (1.2 if down > 1 else 2.2) * down), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).flatten()
    series = {"as delivered": shown.delivered, "at the best blur": shown.score}
    for place, (axes, entry) in enumerate(zip(panels, entries, strict=False)):
        for index, (label, column) in enumerate(series.items()):
            mean, low, high, _ = np.array([column.estimate(entry.scores, x) for x in levels]).T
            style = {"color": palette.colour(index), "marker": palette.marker(index)}
            axes.plot(mean, ("-", "--")[index], markersize=3.5, label=label, **style)
            axes.fill_between(range(len(levels)), low, high, color=style["color"], alpha=0.2, lw=0)
        axes.axhline(0, color="0.7", linewidth=0.6)
        axes.set_title(_wrapped(entry.label, 20), fontsize=9)
        names = [notes.one_line(level)[:12] for level in levels]
        lowest = place + across >= len(entries)
        axes.set_xticks(range(len(levels)), names if lowest else [], rotation=45, ha="right")
    for axes in panels[len(entries) :]:
        axes.remove()
    figure.supylabel(shown.delivered.name, fontsize=9)
    handles = panels[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=2, frameon=False)
    return figure


def _scatter(entries: Sequence[Entry], x: Column, x_label: str, y: Column) -> Figure | None:
    points = [(i, x.estimate(e.scores).mean, y.estimate(e.scores)) for i, e in enumerate(entries)]
    timed = x.name == "seconds"
    points = [p for p in points if np.isfinite([p[1], p[2].mean]).all() and (p[1] > 0 or not timed)]
    if not points:
        return None
    figure = Figure((_WIDTH, 3.8 + 0.1 * len(points)), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": x_label, "ylabel": y.name})
    handles = []
    for index, across, (mean, low, high, _) in points:
        control = entries[index].record.explainer.control
        colour = "0.35" if control else palette.colour(index)
        axes.vlines(across, low, high, color=colour, linewidth=0.8)
        face = "none" if control else colour
        handles += axes.plot(across, mean, palette.marker(index), color=colour, mfc=face, ms=6)
    axes.axhline(0, color="0.7", linewidth=0.6, zorder=0)
    if timed:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        times = [math.log10(point[1]) for point in points]
        axes.set_xlim(10 ** math.floor(min(times) - 0.05), 10 ** (max(times) + 0.3))
    # With a space, since a legend hides a label that starts with an underscore.
    labels = [f" {_wrapped(entries[point[0]].label, 30)}" for point in points]
    figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _wrapped(label: str, width: int) -> str:
    return textwrap.fill(notes.one_line(label), width, max_lines=2, placeholder="…")


def _saved(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    undated = {"Date" if kind == "svg" else "CreationDate": None}
    figure.savefig(content, format=kind, metadata=undated)
    figure.set_layout_engine("none")  # It is laid out now, which is most of the work.
    return content.getvalue()
