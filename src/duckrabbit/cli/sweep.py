"""`duckrabbit sweep`: choose a method's options without touching the test images."""

import math
import shlex
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.tasks import Task
from duckrabbit.cli import options
from duckrabbit.support import progress, specs
from duckrabbit.support.errors import UserError

if TYPE_CHECKING:
    from duckrabbit.benchmark.runner.batch import Tally
    from duckrabbit.records.record import Record

MOST_VARIANTS = 256


def sweep(
    spec: Annotated[
        str,
        typer.Argument(help='A method, with | between the values to try: "lime,samples=50|99".'),
    ],
    suite: options.Suites = None,
    model: options.Models = None,
    tasks: options.Tasks = None,
    limit: options.Limit = None,
    seeds: options.Seeds = 1,
    device: options.Device = None,
    out: Annotated[Path, typer.Option(help="The folder for results.")] = Path("sweeps"),
    force: options.Force = False,
    in_process: options.InProcess = False,
) -> None:
    """Try every combination of a method's options on the validation split, and name the best.

    The same command resumes a sweep that was stopped. Exits with 1 if a combination failed.
    """
    from duckrabbit.benchmark.runner.batch import run_all, workers_for
    from duckrabbit.explainers.registry import reference_of

    variants = grid(spec)
    reference_of(variants[0])
    chosen = [_for_tuning(task) for task in options.tasks_of(tasks, suite, model)]
    work = [
        Job(variant, task, limit, device, seed, checks=False, out=out)
        for task, variant, seed in product(chosen, variants, range(seeds))
    ]
    with workers_for(device, here=in_process) as started:
        out.mkdir(parents=True, exist_ok=True)
        tally = run_all(work, started, out, force)

    if best := _report(tally):
        setting = [f"--tasks={tasks}"] if tasks else []
        setting += [f"--suite={each}" for each in suite or ()]
        setting += [f"--model={each}" for each in model or ()]
        command = shlex.join(["duckrabbit", "run", *setting, "-e", best])
        typer.echo(f"\nScore the best on the test images, and report that number:\n  {command}")
    options.end(tally)


def grid(spec: str) -> list[str]:
    """One spec for each combination."""
    name, written = specs.parse(spec)
    choices = [
        [f"{key}={value}" for value in dict.fromkeys(map(str.strip, values.split("|")))]
        for key, values in written.items()
    ]
    count = math.prod(map(len, choices))
    if count < 2:
        raise UserError(
            "There is nothing to sweep. Put | between an option's values, inside quotes: "
            'duckrabbit sweep "lime,samples=100|200"'
        )
    if count > MOST_VARIANTS:
        raise UserError(f"That is {count} combinations, over the limit of {MOST_VARIANTS}.")
    return [",".join([name, *chosen]) for chosen in product(*choices)]


def _for_tuning(task: Task) -> Task:
    from duckrabbit.benchmark.suites import SUITES
    from duckrabbit.records.suite_names import GENERATED, on_split

    name, written = specs.parse(task.suite)
    if name not in SUITES:
        progress.say(f"Tuning on all of {name}, so report your score on other images.")
        return task
    if name not in GENERATED or written.get("split") == "test":
        raise UserError(
            f"A sweep never runs on test images, and {task.suite} has no others. Sweep on "
            f"{', '.join(GENERATED)} or on images of your own."
        )
    return task if "split" in written else Task(on_split(task.suite, "validation"), task.model)


def _report(tally: "Tally") -> str | None:
    """Prints the combinations that finished every task, best first, and gives the best."""
    from duckrabbit.leaderboard import statistics
    from duckrabbit.leaderboard.columns import number
    from duckrabbit.leaderboard.notes import one_line
    from duckrabbit.leaderboard.pooling import Pooled
    from duckrabbit.leaderboard.scores import Scores
    from duckrabbit.leaderboard.seeds import averaged

    records: dict[tuple[Any, ...], Record] = {
        (job.explainer, job.task, job.seed): each.record for job, each in tally.outcomes
    }
    variants, tasks, seeds = (list(dict.fromkeys(key[i] for key in records)) for i in range(3))
    pooled = {}
    for variant in variants:
        runs = [[records.get((variant, task, seed)) for seed in seeds] for task in tasks]
        done = [[record for record in some if record and record.complete] for some in runs]
        if done == runs:
            pooled[variant] = Pooled([Scores(averaged(some)) for some in done])
    if not pooled:
        return None

    name = next(iter(pooled.values())).rankings[0]
    order = sorted(pooled, key=lambda variant: -round(pooled[variant].mean(name), 9))
    best = pooled[order[0]]
    where = "; ".join(f"{p.record.suite.name} with {p.record.model.name}" for p in best.parts)
    typer.echo(one_line(f"Mean {name} on {where}."))
    typer.echo(f"\n{name:>8}  {'95% interval':<16}{'p against best':<16}method")
    for variant in order:
        mean, low, high, _ = pooled[variant].estimate(name)
        (p,) = statistics.p_values([best.values(name) - pooled[variant].values(name)], best.groups)
        test = "" if variant == order[0] else f"{p:.2g}"
        interval = f"[{number(low)}, {number(high)}]"
        typer.echo(f"{mean:z8.3f}  {interval:<16}{test:<16}{one_line(variant)}")
    return str(order[0]) if math.isfinite(best.mean(name)) else None
