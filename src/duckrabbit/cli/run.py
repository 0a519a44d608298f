"""`duckrabbit run`: score explainers on a suite."""

from pathlib import Path
from typing import Annotated

import typer

from duckrabbit.cli import options


def run(
    suite: options.Suite = "drawn",
    explainer: options.Explainers = None,
    model: options.Model = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Score this many images, spread over the levels.")
    ] = None,
    preview: Annotated[
        bool,
        typer.Option("--preview", help="A quick look: few images, and cheap options."),
    ] = False,
    controls: Annotated[
        bool, typer.Option("--controls", help="Add the controls to the explainers that you name.")
    ] = False,
    device: options.Device = None,
    seed: options.Seed = 0,
    out: Annotated[Path, typer.Option(help="The folder for results.")] = Path("runs"),
    force: options.Force = False,
    skip_checks: Annotated[
        bool,
        typer.Option(
            "--skip-checks", help="Leave the checks and the randomised model to a later run."
        ),
    ] = False,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Images a call. By default, the explainer says.")
    ] = None,
    time_limit: Annotated[
        float, typer.Option(help="Seconds an image after which an explainer counts as hung.")
    ] = 600,
    fit_time_limit: Annotated[float, typer.Option(help="The same for a fit.")] = 43200,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Use this many processes through Ray, one a GPU.")
    ] = None,
    ray_address: Annotated[
        str | None, typer.Option(help="Run on this Ray cluster: HOST:PORT, or auto.")
    ] = None,
) -> None:
    """Score explainers, save the results, and print a ranked table.

    The same command resumes a run that was stopped. Exits with 1 if an explainer failed.
    """
    from duckrabbit.benchmark.runner.batch import run_all
    from duckrabbit.benchmark.runner.job import PREVIEW_IMAGES, Job
    from duckrabbit.cli.leaderboard import print_boards
    from duckrabbit.explainers.catalogue import CONTROLS, names
    from duckrabbit.leaderboard.board import boards
    from duckrabbit.leaderboard.reading import Filed

    if explainer:
        specs = [*explainer, *CONTROLS * controls]
    else:
        specs = [*(names("built-in") if preview else options.SALIENCY), *CONTROLS]
    limit = limit or (PREVIEW_IMAGES if preview else None)
    limits = batch_size, time_limit, fit_time_limit
    jobs = [
        Job(spec, suite, model, limit, device, seed, preview, *limits, checks=not skip_checks)
        for spec in dict.fromkeys(specs)
    ]
    report = run_all(jobs, out, force, workers, ray_address)

    print_boards(boards(Filed(outcome.record) for outcome in report.outcomes))
    typer.echo()
    for what, path in report.files:
        typer.echo(f"{what}: {path}")
    if preview:
        typer.echo(
            "This was a preview. For full results, run `duckrabbit run` (`make full`), and for the "
            "methods that fit, `duckrabbit run -e pipnet -e ace`."
        )
    elif any(outcome.record.preview for outcome in report.outcomes):
        typer.echo("This was a preview. For full results, leave out --limit.")
    if report.failed:
        typer.echo(f"Error: incomplete and unranked: {', '.join(report.failed)}.", err=True)
        raise typer.Exit(2 if report.mistaken else 1)
