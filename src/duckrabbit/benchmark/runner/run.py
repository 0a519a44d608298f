"""One job from its plan to its result file, reusing whatever is already done."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from duckrabbit.benchmark.runner import checking
from duckrabbit.benchmark.runner.driver import Driver, call
from duckrabbit.benchmark.runner.job import Job, Outcome
from duckrabbit.benchmark.runner.journal import Journal, locked
from duckrabbit.benchmark.runner.workers import Worker
from duckrabbit.records.record import Failure, Randomised
from duckrabbit.support import progress
from duckrabbit.support.errors import PluginError


def run(job: Job, workers: Sequence[Worker], out: Path | None, force: bool = False) -> Outcome:
    """Raises PluginError if the explainer cannot even be loaded. Later failures are recorded."""
    plan = call(workers[0], job, "plan")
    if isinstance(plan, Failure):
        raise PluginError(plan.message)
    journal = None if out is None else Journal(out, plan)
    label = plan.header.explainer.label
    later = checking.untouched(job, plan.header) if checking.is_due(job, plan.header) else job
    with locked(journal.progress, f"the same run of {label}") if journal else nullcontext():
        if journal and force:
            journal.forget()
        if journal and not force and (outcome := journal.finished()):
            progress.console().print(f"{label}: reused {journal.path} (--force recomputes)")
        else:
            outcome = Driver(job, plan, workers, journal).complete(force)
            outcome = journal.finish(outcome) if journal else outcome

        record = outcome.record
        if not (record.complete and checking.is_due(job, record)):
            return outcome
        checks = checking.conformance(job, plan, workers[0])
        for check in checks:
            if check.status == "failed":
                progress.console().print(f"{label} fails the check {check.name}. {check.message}")
        if isinstance(later, Failure):
            randomised = Randomised(failures=[later])
        else:
            randomised = checking.randomised(later, record, workers, journal, force)
        for failure in randomised.failures[:1]:
            progress.console().print(f"{label} failed on the randomised model:\n{failure.message}")
        record = record.model_copy(update={"checks": checks, "randomised": randomised})
        if journal:
            journal.amend(record)
        return replace(outcome, record=record)
