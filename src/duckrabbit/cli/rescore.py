"""`duckrabbit rescore`: score stored maps again, without calling any explainer."""

from pathlib import Path
from typing import Annotated

import typer

from duckrabbit.cli import options
from duckrabbit.support.errors import PluginError, UserError


def rescore(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR]...", help="Folders or files of results. By default, runs."),
    ] = None,
    metric: options.Metrics = None,
    suite: Annotated[
        str | None, typer.Option(help="Where the results' suite is, if it has moved.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The same for their model.")] = None,
    device: options.Device = None,
) -> None:
    """Score results' stored maps with your own metrics, and with ours that have changed.

    No explainer is loaded. Exits with 1 if a result could not be scored.
    """
    from duckrabbit.benchmark.runner import rescoring
    from duckrabbit.benchmark.runner.batch import workers_for
    from duckrabbit.benchmark.runner.job import Job
    from duckrabbit.benchmark.tasks import Task
    from duckrabbit.cli.leaderboard import print_boards
    from duckrabbit.leaderboard import board, notes, reading
    from duckrabbit.records.record import Record
    from duckrabbit.records.shelf import Shelf
    from duckrabbit.support import progress

    folders = folders or [Path("runs")]
    if not (paths := [path for folder in folders for path in reading.files_under(folder)]):
        raise UserError(f"There are no results in {folders[0]}. Make some with `duckrabbit run`.")
    base = Job(None, Task(suite, model), device=device, metrics=tuple(dict.fromkeys(metric or ())))
    scored, failed = [], 0
    with workers_for(device) as (worker,):
        for path in paths:
            try:
                record = Record.read(path)
                Shelf(path).maps_of(record)
                record, names = rescoring.rescore(path, rescoring.job_for(record, base), worker)
            except (UserError, PluginError) as error:
                failed += 1
                progress.say(f"{path} was not scored: {error}")
                continue
            scored.append(reading.Filed(record))
            done = f"scored {', '.join(names)}" if names else "up to date"
            progress.say(notes.one_line(f"{path}: {done if len(names) < 5 else 'scored again'}"))
    print_boards(board.boards(scored))
    if failed:
        typer.echo(f"Error: {failed} of {len(paths)} results were not scored.", err=True)
        raise typer.Exit(1)
