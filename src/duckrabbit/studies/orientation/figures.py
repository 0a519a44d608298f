"""The orientation study's figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from duckrabbit.studies.drawing import curve, panels
from duckrabbit.studies.orientation.backbone import WEIGHTS
from duckrabbit.studies.orientation.fisher import Floats
from duckrabbit.studies.orientation.illusions import FIGURES

_ROWS = {
    "sensitivity": "√J, of mean 1",
    "threshold": "threshold (°)",
    "predicted bias": "predicted bias (°)",
}
_MAP_LIMIT = 30


def information(curves: pd.DataFrame, angle: str) -> Figure:
    """A column a layer."""
    layers = list(dict.fromkeys(curves["item"]))
    figure, axes = panels(len(_ROWS), len(layers), (1.9, 1.9), sharex=True, sharey="row")
    for row, (measure, label) in zip(axes, _ROWS.items(), strict=True):
        row[0].set_ylabel(label)
        for each, layer in zip(row, layers, strict=True):
            _by_weights(each, curves[(curves["item"] == layer) & (curves["measure"] == measure)])
    for each, layer in zip(axes[0], layers, strict=True):
        each.set_title(layer)
    return _finished(figure, angle)


def bias(curves: pd.DataFrame) -> Figure:
    items = list(dict.fromkeys(curves["item"]))
    figure, axes = panels(1, len(items), (2.2, 2.9), sharex=True, sharey=True)
    for each, item in zip(axes[0], items, strict=True):
        each.axhline(0, color="grey", linewidth=0.8)
        _by_weights(each, curves[curves["item"] == item])
        each.set_title(item)
    axes[0, 0].set_ylabel("decoded less true (°)")
    return _finished(figure, "orientation")


def error_maps(maps: Mapping[str, Floats]) -> Figure:
    """A row a figure: the figure, how people see it, then each reader's errors."""
    figure, axes = panels(len(FIGURES), len(maps) + 1, (2.2, 2.0))
    figure.set_layout_engine("compressed", w_pad=0.1)
    for index, (row, (name, draw)) in enumerate(zip(axes, FIGURES.items(), strict=True)):
        illusion = draw(0.0)
        people = illusion.push.where(illusion.push != 0, np.nan).numpy() * _MAP_LIMIT / 2
        views = {"people (sign only)": people} | {key: each[index] for key, each in maps.items()}
        for each, (title, errors) in zip(row, views.items(), strict=True):
            each.imshow(illusion.picture.numpy(), cmap="gray", vmin=-2, vmax=1)
            y, x = np.nonzero(~np.isnan(errors))
            limits = {"vmin": -_MAP_LIMIT, "vmax": _MAP_LIMIT, "rasterized": True}
            marks = each.scatter(x, y, 14, errors[y, x], marker="|", cmap="RdBu_r", **limits)
            each.set(xticks=[], yticks=[], title="" if index else title, frame_on=False)
        row[0].set_ylabel(name)
    label = "seen less true (°); red is anticlockwise"
    figure.colorbar(marks, ax=axes, shrink=0.5, extend="both", label=label)
    return figure


def _by_weights(axes: Axes, rows: pd.DataFrame) -> None:
    for weights, each in rows.groupby("weights", sort=False):
        curve(axes, each, "angle", str(weights), WEIGHTS.index(str(weights)))
    axes.set(xlim=(0, 180), xticks=range(0, 181, 45))
    axes.tick_params(labelsize="small")


def _finished(figure: Figure, angle: str) -> Figure:
    figure.supxlabel(f"{angle} (°)", fontsize="medium")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=3, frameon=False)
    return figure
