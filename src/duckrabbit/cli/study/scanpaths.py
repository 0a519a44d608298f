"""`duckrabbit study scanpaths`."""

from pathlib import Path
from typing import Annotated

import typer

from duckrabbit.cli import options
from duckrabbit.cli.study import shared
from duckrabbit.support.errors import UserError


def scanpaths(
    data: Annotated[
        Path | None,
        typer.Option(
            help="A CSV file with the columns participant, trial, label, time, x and y, or a "
            "TASKVIS folder. By default, generated scanpaths."
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(help="A further column of numbers for the models. May be repeated."),
    ] = None,
    plant: Annotated[
        list[str] | None,
        typer.Option(
            help="What the generated scanpaths carry: position, timing or order. May be repeated. "
            "By default, position and timing."
        ),
    ] = None,
    full: shared.Full = False,
    seeds: shared.Seeds = shared.SEEDS,
    out: shared.Out = shared.RUNS / "scanpaths",
    device: options.Device = None,
    force: shared.Force = False,
) -> None:
    """What does a sequence model use in eye movements?

    The same command resumes a run that was stopped.
    """
    from duckrabbit.studies.scanpaths import planted
    from duckrabbit.studies.scanpaths.reading import read_fixations

    if data and plant:
        raise UserError("--plant is for generated scanpaths. Leave out either it or --data.")
    if column and not data:
        raise UserError("--column names a column of your own file. Add --data FILE.")
    if data:
        fixations, notes = read_fixations(data, column or ())
        source = ", with ".join([data.resolve().name, *(column or ())])
    else:
        signals = sorted(set(plant or ("position", "timing")))
        fixations = planted.plant(signals).data
        source, notes = (
            "generated",
            [f"The scanpaths are generated, with {' and '.join(signals)} planted."],
        )
    for note in notes:
        typer.echo(note, err=True)

    # Torch loads only now, so that a bad file is refused at once.
    from duckrabbit.studies.run import Plan, Run
    from duckrabbit.studies.scanpaths.study import study

    plan = Plan(
        ("results", "summary", "trials", "fixations", "profile", "planted"),
        ("trajectories", "states", "parts", "fixations", "profile"),
        [data, data / "tasktypes.txt", *data.glob("fixations/*")] if data else [],
    )
    run = Run.of(out, seeds, full, device, force, plan)
    shared.finish(study(run, fixations, source, notes), run)
