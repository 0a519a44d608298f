"""The study's figures."""

from collections.abc import Mapping, Sequence
from itertools import product

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from duckrabbit.studies import drawing
from duckrabbit.studies.cues.cases import AS_TRAINED, UNMARKED
from duckrabbit.studies.cues.conditions import CONDITIONS
from duckrabbit.studies.cues.study import Example
from duckrabbit.studies.cues.training import ACCURACIES, MOST_TESTS
from duckrabbit.support import palette

_TITLES = {"either": "either animal", "marked": "marked animal"}
_SHEET_IMAGES = 4
_TILE = (1.35, 1.4)


def curves(summary: pd.DataFrame) -> Figure:
    """Accuracy against epochs at one learning rate, with a row of panels a model."""
    models = summary["model"].unique()
    columns = list(product((AS_TRAINED, UNMARKED), ACCURACIES))
    figure, axes = drawing.panels(len(models), len(columns), (2.6, 3.2), sharex=True, sharey=True)
    groups = summary.groupby(["model", "tested", "measure"])
    for panel, (model, (tested, measure)) in zip(axes.flat, product(models, columns), strict=True):
        for name, line in groups.get_group((model, tested, measure)).groupby(
            "condition", sort=False
        ):
            index = list(CONDITIONS).index(str(name))
            drawing.curve(panel, line, "epoch", str(name), index)
            panel.lines[-1].set(marker=palette.marker(index), markersize=3.5)
        panel.set_title(f"{_TITLES[measure]}, {tested}", fontsize=10)
        panel.set(xlabel="epoch", ylabel=f"{model}\naccuracy (%)", ylim=(0, 100))
        if summary["epoch"].max() > MOST_TESTS:
            panel.set_xscale("log")
        else:
            panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        panel.label_outer()
    _legend(figure)
    return figure


def gains(final: pd.DataFrame) -> Figure:
    """Differences from the baseline at one learning rate: a row a model, a column a measure."""
    models = final["model"].unique()
    columns = list(dict.fromkeys(zip(final["explainer"], final["measure"], strict=True)))
    figure, axes = drawing.panels(len(models), len(columns), (3.4, 3.1), sharex="col")
    groups = final.groupby(["model", "explainer", "measure"])
    for panel, (model, (spec, measure)) in zip(axes.flat, product(models, columns), strict=True):
        panel.axvline(0, color="0.6", linewidth=1)
        drawing.dots(panel, groups.get_group((model, spec, measure)), "condition", "tested")
        what = f"{measure}, {spec}" if spec else f"{_TITLES[measure]}, points"
        panel.set_xlabel(drawing.plain(f"gain: {what}"))
        panel.set_title(model, fontsize=10)
    _legend(figure)
    return figure


def sheet(examples: Mapping[str, Example]) -> Figure:
    """Test images as the models get them, with a column a condition."""
    rows = min(_SHEET_IMAGES, *(len(example.cases) for example in examples.values()))
    figure, axes = drawing.panels(rows, len(examples), _TILE)
    for column, example in zip(axes.T, examples.values(), strict=True):
        for panel, case in zip(column, example.cases, strict=False):
            panel.imshow(case.image.pixels)
    labels = [case.label for case in next(iter(examples.values())).cases]
    return _as_grid(figure, labels, list(examples))


def maps(examples: Mapping[str, Example]) -> Figure:
    """Two rows an image, the marked animal's first, and a column a condition."""
    shown = [
        [
            (case, animal, pair[animal])
            for case, pair in zip(example.cases, example.maps, strict=False)
            for animal in (case.animal, 1 - case.animal)
        ]
        for example in examples.values()
        if example.maps is not None
    ]
    figure, axes = drawing.panels(len(shown[0]), len(shown), _TILE)
    for column, tiles in zip(axes.T, shown, strict=True):
        for panel, (case, _, values) in zip(column, tiles, strict=True):
            panel.imshow(case.image.pixels)
            panel.imshow(values.astype(float), cmap="viridis", alpha=0.6)
    labels = [f"why {case.image.labels[animal]}?" for case, animal, _ in shown[0]]
    return _as_grid(figure, labels, list(examples))


def _as_grid(figure: Figure, rows: Sequence[str], columns: Sequence[str]) -> Figure:
    for index, panel in enumerate(figure.axes):
        row, column = divmod(index, len(columns))
        panel.set(xticks=[], yticks=[], frame_on=False)
        if row == 0:
            panel.set_title(columns[column], fontsize=10)
        if column == 0:
            panel.set_ylabel(drawing.plain(rows[row][:18]))
    return figure


def _legend(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
