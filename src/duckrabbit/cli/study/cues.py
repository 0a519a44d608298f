"""`duckrabbit study cues`."""

import math
from dataclasses import replace
from typing import Annotated, Any

import typer

from duckrabbit.cli import options
from duckrabbit.cli.study import shared
from duckrabbit.studies.cues.settings import FULL, MODELS, QUICK
from duckrabbit.support.errors import UserError


def _number(text: str, quick: int, full: int, least: int, most: int | None = None) -> Any:
    return typer.Option(min=least, max=most, help=f"{text} Quick: {quick}; full: {full}.")


def cues(
    suite: options.Suite = "drawn",
    model: Annotated[
        list[str] | None,
        typer.Option(help=f"{', '.join(MODELS)}, or another timm ResNet or VGG. May be repeated."),
    ] = None,
    lr: Annotated[
        list[float] | None, typer.Option(help="Adam's learning rate. May be repeated.")
    ] = None,
    condition: Annotated[
        list[str] | None,
        typer.Option(
            help="none, arrow, eye, random, body, wrong-arrow or coordinates. May be repeated. "
            "By default, all."
        ),
    ] = None,
    explainer: Annotated[
        list[str] | None,
        typer.Option(
            "--explainer",
            "-e",
            help="gradcam, integrated-gradients or lime, with options if wanted. May be repeated.",
        ),
    ] = None,
    epochs: Annotated[
        int | None, _number("Epochs.", QUICK.recipe.epochs, FULL.recipe.epochs, 1)
    ] = None,
    images: Annotated[int | None, _number("Training images.", QUICK.images, FULL.images, 2)] = None,
    side: Annotated[
        int | None, _number("The input's side.", QUICK.recipe.side, FULL.recipe.side, 64, 1024)
    ] = None,
    frozen: Annotated[
        int | None, _number("Frozen stages, of 5.", QUICK.recipe.frozen, FULL.recipe.frozen, 0, 4)
    ] = None,
    limit: Annotated[
        int | None, _number("Images to explain.", QUICK.recipe.limit, FULL.recipe.limit, 1)
    ] = None,
    draw_marks: Annotated[
        bool, typer.Option("--draw-marks", help="On Ambivision, draw marks instead of its own.")
    ] = False,
    full: shared.Full = False,
    seeds: shared.Seeds = shared.SEEDS,
    device: options.Device = None,
    out: shared.Out = shared.RUNS / "cues",
    force: shared.Force = False,
) -> None:
    """Do eye and gaze marks help a classifier, and its explanations?"""
    if not all(0 < rate < math.inf for rate in lr or ()):
        raise UserError("--lr must be a number above 0, such as 1e-4.")
    grid = FULL if full else QUICK
    recipe = _with(
        grid.recipe, epochs=epochs, side=side, frozen=frozen, limit=limit, explainers=explainer
    )
    grid = _with(grid, models=model, rates=lr, conditions=condition, images=images, recipe=recipe)

    from duckrabbit.benchmark.suites import load_suite
    from duckrabbit.studies.cues.conditions import CONDITIONS
    from duckrabbit.studies.cues.report import report
    from duckrabbit.studies.cues.study import run_grid
    from duckrabbit.studies.run import Plan, Run

    size = {
        "models": len(grid.models),
        "rates": len(grid.rates),
        "conditions": len(grid.conditions or CONDITIONS),
        "explainers": len(recipe.explainers),
        "images": grid.images,
        "epochs": recipe.epochs,
        "limit": recipe.limit,
    }
    curves = [f"{name}-lr{rate:g}" for name in ("accuracy", "gains") for rate in grid.rates]
    tables, pictures = ("results", "summary", "differences"), ("marks", "maps", *curves)
    plan = Plan(tables, pictures, load_suite(suite).files, size)
    run = Run.of(out, seeds, full, device, force, plan)
    shared.finish(report(run_grid(run, suite, grid, draw_marks), run), run)


def _with(setting: Any, **given: Any) -> Any:
    """The setting, changed where an option was given. A repeated value counts once."""
    changes = {
        key: tuple(dict.fromkeys(value)) if isinstance(value, list) else value
        for key, value in given.items()
        if value is not None
    }
    return replace(setting, **changes)
