"""What a full run does after scoring: the conformance checks, and the randomised model."""

import copy
from collections.abc import Sequence
from dataclasses import replace

from duckrabbit.benchmark.runner.driver import Driver, call
from duckrabbit.benchmark.runner.job import RANDOMISED_IMAGES, Job, Plan
from duckrabbit.benchmark.runner.journal import Journal
from duckrabbit.benchmark.runner.workers import Worker
from duckrabbit.records.record import Check, Failure, Randomised, Record
from duckrabbit.support.errors import SpecError


def is_due(job: Job, record: Record) -> bool:
    """What did not run to its end is tried again, since the fault may have been the machine's."""
    explainer, randomised = record.explainer, record.randomised
    exempt = record.preview or explainer.control or explainer.handed_in
    broke = any(check.name == "runs" for check in record.checks)
    return job.checks and not exempt and (randomised is None or bool(randomised.failures) or broke)


def untouched(job: Job, header: Record) -> Job | Failure:
    """The job for later. A caller's own object must not be refitted, nor keep the real model."""
    try:
        return replace(job, explainer=copy.deepcopy(job.explainer))
    except Exception as error:
        if not header.explainer.fits:
            return job
        message = f"The explainer cannot be copied ({error}). Name its class instead."
        return Failure(image=None, kind="error", message=message)


def conformance(job: Job, plan: Plan, worker: Worker) -> list[Check]:
    found = call(worker, job, "check", plan.batches[-1].fold)
    if isinstance(found, Failure):
        return [Check(name="runs", status="failed", message=found.message)]
    return list(found)


def randomised(
    job: Job, record: Record, workers: Sequence[Worker], first: Journal | None, force: bool
) -> Randomised:
    if record.explainer.package != "duckrabbit":
        for worker in workers:
            worker.stop()  # A plugin may have kept hold of the real model.
    job = replace(job, limit=RANDOMISED_IMAGES, randomised="own" if record.own_model else "given")
    try:
        plan = call(workers[0], job, "plan")
    except SpecError as error:
        if not record.own_model:
            return Randomised(skipped=str(error))
        plan = Failure(image=None, kind="error", message=str(error))
    if isinstance(plan, Failure):
        return Randomised(failures=[plan])
    # A method's own model is randomised after its fit, which is therefore the first run's.
    driver = Driver(job, plan, workers, first and first.nested(plan))
    second = driver.complete(force and not record.own_model).record
    return Randomised(images=second.images, failures=second.failures)
