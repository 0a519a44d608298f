"""The look that the studies' figures share."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from duckrabbit.support.palette import colour, marker

DASHES = ("-", "--", ":", "-.")


def plain(text: object) -> str:
    """A user's text, which matplotlib must not read as a formula or hide from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def panels(
    rows: int, columns: int, size: tuple[float, float] = (3.4, 2.8), **shared: Any
) -> tuple[Figure, NDArray[Any]]:
    """A figure and its (rows, columns) axes, each `size` inches. It leaves pyplot alone."""
    figure = Figure((columns * size[0], rows * size[1]), dpi=130, layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **shared)
    for each in axes.flat:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def curve(axes: Axes, summary: pd.DataFrame, x: str, label: str, index: int) -> None:
    """The mean against the column `x`, in a band that is its interval."""
    dash = DASHES[index % len(DASHES)]
    axes.plot(summary[x], summary["mean"], dash, color=colour(index), label=plain(label))
    axes.fill_between(
        summary[x], summary["low"], summary["high"], color=colour(index), alpha=0.18, linewidth=0
    )


def dots(axes: Axes, summary: pd.DataFrame, rows: str, series: str | None = None) -> None:
    """Means with their intervals: a line for each value of `rows`, a colour for each series."""
    names = list(dict.fromkeys(summary[rows]))
    groups = list(summary.groupby(series, sort=False)) if series else [("", summary)]
    for index, (label, group) in enumerate(groups):
        shift = 0.6 * ((index + 0.5) / len(groups) - 0.5)
        axes.errorbar(
            group["mean"],
            np.array([names.index(name) for name in group[rows]]) + shift,
            xerr=(group["high"] - group["mean"]).fillna(0),
            fmt=marker(index),
            color=colour(index),
            markersize=5,
            label=plain(label),
        )
    axes.set_yticks(range(len(names)), map(plain, names))
    axes.set_ylim(len(names) - 0.5, -0.5)
