"""`duckrabbit check`: does a plugin keep the contract?"""

from typing import Annotated

import typer

from duckrabbit.cli import options


def check(
    spec: Annotated[str, typer.Argument(help="A name, file.py:name or module:name.")],
    suite: options.Suite = "drawn",
    model: options.Model = None,
    device: options.Device = None,
    in_process: options.InProcess = False,
) -> None:
    """Check that a plugin keeps the contract, and say how to mend it. Exits with 1 if not."""
    from duckrabbit.benchmark.runner.batch import workers_for
    from duckrabbit.benchmark.runner.job import Job
    from duckrabbit.benchmark.tasks import Task
    from duckrabbit.submitting.checks import check_on

    with workers_for(device, here=in_process) as (worker,):
        report = check_on(worker, Job(spec, Task(suite, model), device=device, preview=True))
    typer.echo(report)
    if not report.passed:
        raise typer.Exit(1)
