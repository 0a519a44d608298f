"""Several explainers on one suite, each kept from harming the others."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from duckrabbit.benchmark.runner.job import Job, Outcome
from duckrabbit.benchmark.runner.run import run
from duckrabbit.benchmark.runner.workers import Child, Worker
from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.explainers.catalogue import REGISTRY
from duckrabbit.explainers.registry import reference_of
from duckrabbit.records import sidecars
from duckrabbit.support import progress, specs
from duckrabbit.support.errors import PluginError, SpecError

_PICTURED_METHODS = 12


@dataclass
class Report:
    outcomes: list[Outcome] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    mistaken: bool = False
    """Did one fail for a mistake in the command?"""
    files: list[tuple[str, Path]] = field(default_factory=list)
    """What was written, and where."""


def run_all(
    jobs: Sequence[Job],
    out: Path,
    force: bool = False,
    count: int | None = None,
    address: str | None = None,
) -> Report:
    """Run the jobs in turn: in a child process, or on `count` Ray workers."""
    for job in jobs:
        reference_of(job.explainer)
    suite = load_suite(jobs[0].suite)
    out.mkdir(parents=True, exist_ok=True)
    report = Report()
    with ExitStack() as stack:
        workers: Sequence[Worker] = [Child()]
        if address or (count or 1) > 1:
            from duckrabbit.benchmark.runner.cluster import cluster

            workers = stack.enter_context(cluster(count, address, jobs[0].device))
        stack.callback(_stop, workers)
        for job in jobs:
            # Our own methods share a process. A stranger's may have changed anything in it.
            if (
                not _attempt(job, workers, out, force, report)
                or specs.parse(job.explainer)[0] not in REGISTRY
            ):
                _stop(workers)
    _list_files(report, suite)
    return report


def _attempt(job: Job, workers: Sequence[Worker], out: Path, force: bool, report: Report) -> bool:
    try:
        outcome = run(job, workers, out, force)
    except (PluginError, SpecError) as error:
        name, trouble = job.explainer, f"could not be loaded:\n{error}"
        report.mistaken |= isinstance(error, SpecError)
    else:
        report.outcomes.append(outcome)
        if outcome.record.complete:
            return True
        name, first = outcome.record.explainer.label, outcome.record.failures[0]
        trouble = f"failed{f' on {first.image}' if first.image else ''}:\n{first.message}"
    progress.console().print(f"{name} {trouble}")
    report.failed.append(name)
    return False


def _stop(workers: Sequence[Worker]) -> None:
    for worker in workers:
        worker.stop()


def _list_files(report: Report, suite: Suite) -> None:
    from duckrabbit.benchmark.pictures.maps import Explained, write_maps

    written = [(o, o.path) for o in report.outcomes if o.path]
    if not written:
        return
    folder = written[0][1].parent
    report.files.append(("Results", folder))
    for outcome, path in written:
        if (gallery := path.with_suffix(sidecars.GALLERY)).exists():
            report.files.append((f"Gallery of {outcome.record.explainer.name}", gallery))
    shown = [o for o in report.outcomes if o.maps][:_PICTURED_METHODS]
    images = [
        Explained.of(
            suite[index], {o.record.explainer.label: o.maps[name] for o in shown if name in o.maps}
        )
        for index, name in enumerate(suite.ids)
        if any(name in o.maps for o in shown)
    ]
    if images:
        write_maps(images, folder / "maps.png")
        report.files.append(("Maps", folder / "maps.png"))
