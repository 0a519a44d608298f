"""The scanpath study's figures."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure

from duckrabbit.studies.drawing import curve, dots, panels, plain
from duckrabbit.studies.scanpaths.experiment import Portrait
from duckrabbit.support.palette import colour


def trajectories(portrait: Portrait) -> Figure:
    """Each example's scanpath above the path of its hidden state."""
    figure, axes = panels(2, len(portrait.examples), sharex="row", sharey="row")
    for (above, below), trial in zip(axes.T, portrait.examples, strict=True):
        own = portrait.data.owners == trial
        progress = np.linspace(0, 1, own.sum())
        _path(above, portrait.data.values[own, :2], progress, "viridis", Normalize(0, 1))
        _path(below, portrait.states["points"][own], progress, "viridis", Normalize(0, 1))
        above.set(title=_title(portrait, trial), xlabel="x", ylabel="y", aspect="equal")
        _name_components(below, portrait)
    for each in axes[:, 1:].flat:
        each.set_ylabel("")
    axes[0, 0].invert_yaxis()
    scale = ScalarMappable(Normalize(0, 1), "viridis")
    figure.colorbar(scale, ax=axes, shrink=0.6, label="first fixation to last")
    return figure


def states(portrait: Portrait) -> Figure:
    """Every hidden state, by the prediction at that step and by the trial's true label."""
    figure, axes = panels(1, 2, (4.8, 3.8), sharex=True, sharey=True)
    data, points = portrait.data, portrait.states["points"]
    views = {"predicted at that step": portrait.states["predicted"]}
    views["true label"] = data.labels[data.owners]
    # In random order, so that no label is painted over the others.
    order = np.random.default_rng(0).permutation(len(points))
    for each, (title, labels) in zip(axes[0], views.items(), strict=True):
        colours = [colour(label) for label in labels[order]]
        each.scatter(*points[order].T, s=4, c=colours, linewidths=0, rasterized=True)
        each.set_title(title)
        _name_components(each, portrait)
    for index, name in enumerate(data.classes):
        axes[0, 0].scatter([], [], color=colour(index), label=plain(name))
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def shares(summary: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 1, (7.5, 3.2))
    axes[0, 0].axvline(0, color="grey", linewidth=0.8)
    dots(axes[0, 0], summary, "item", "measure")
    axes[0, 0].set_xlabel("percentage points above chance")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def attributions(portrait: Portrait, names: list[str]) -> Figure:
    """A row an example and a column a part, on one scale a row."""
    figure, axes = panels(
        len(portrait.examples), len(names), (3.1, 2.4), sharex="row", sharey="row"
    )
    for row, trial, found in zip(axes, portrait.examples, portrait.attributions, strict=True):
        points = portrait.data.values[portrait.data.owners == trial, :2]
        norm = CenteredNorm(halfrange=max(100 * np.abs(found).max(), 0.1))
        for each, name, values in zip(row, names, 100 * found, strict=True):
            _path(each, points, values, "RdBu_r", norm)
            each.set_title(f"{name}: {values.sum():+z.1f} in all", fontsize="medium")
        row[0].set_ylabel(_title(portrait, trial))
        row[0].invert_yaxis()
        figure.colorbar(ScalarMappable(norm, "RdBu_r"), ax=row, label="points", aspect=12)
    return figure


def profile(summary: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 1, (7.5, 3.0))
    axes[0, 0].axhline(0, color="grey", linewidth=0.8)
    for index, (name, rows) in enumerate(summary.groupby("item", sort=False)):
        curve(axes[0, 0], rows, "tenth", str(name), index)
    axes[0, 0].set(xlabel="tenth of the trial", ylabel="percentage points", xticks=range(1, 11))
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _path(
    axes: Axes, points: np.ndarray, values: np.ndarray, colours: str, norm: Normalize
) -> None:
    axes.plot(*points.T, color="#BBBBBB", linewidth=0.7, zorder=1)
    order = np.argsort(np.abs(values), kind="stable")
    style = {"edgecolors": "#555555", "linewidths": 0.4, "cmap": colours, "norm": norm}
    x, y = points[order].T
    axes.scatter(x, y, s=30, c=values[order], **style)  # type: ignore[arg-type]


def _title(portrait: Portrait, trial: int) -> str:
    data = portrait.data
    last = portrait.states["predicted"][data.owners == trial][-1]
    missed = "" if last == data.labels[trial] else " (misclassified)"
    return plain(data.classes[data.labels[trial]]) + missed


def _name_components(axes: Axes, portrait: Portrait) -> None:
    first, second = portrait.states["variance"]
    axes.set(xlabel=f"component 1 ({first:.0%})", ylabel=f"component 2 ({second:.0%})")
