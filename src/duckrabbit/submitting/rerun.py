"""Running a submitted plugin in full, and marking its result if the two agree."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from duckrabbit.benchmark.runner.child import Child
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.pipeline import run
from duckrabbit.explainers import installed
from duckrabbit.explainers.catalogue import REGISTRY
from duckrabbit.explainers.registry import reference_of
from duckrabbit.leaderboard.notes import one_line
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.records import verification
from duckrabbit.records.record import Record
from duckrabbit.records.suite_names import seed_of
from duckrabbit.submitting import agreement
from duckrabbit.submitting.inspection import Setting
from duckrabbit.support import progress
from duckrabbit.support.errors import PluginError, UserError
from duckrabbit.support.storage import cache_folder

_RESEEDED_IMAGES = 48


@dataclass(frozen=True)
class Rerun:
    """How the verifier wants it run."""

    explainer: str | None = None
    device: str | None = None
    private_seed: int | None = None
    force: bool = False

    def faults_of(self, path: Path, record: Record, setting: Setting) -> list[str]:
        """Leaves the mark beside the file if there are none, and otherwise takes it away."""
        job = Job(
            self._method(record),
            setting.task,
            device=self.device,
            seed=record.run.seed,
            stored_options=record.explainer.options,
            out=cache_folder() / "reruns",
        )
        private_job = self._private(job, record)
        claimed, again = Scores(record), self._scores(job)
        if again.record.explainer.fingerprint != record.explainer.fingerprint:
            progress.say("The plugin's source differs from that which made the file.")
        progress.say(agreement.summary(claimed, again))
        faults = list(agreement.disagreements(claimed, again))
        # By what the rerun shows and not the file's word, since the comparison is more lenient.
        if faults and again.record.explainer.stochastic is not False:
            other = replace(job, seed=job.seed + 1, limit=_RESEEDED_IMAGES, checks=False)
            if agreement.depends_on_its_seed(again, reseeded := self._scores(other)):
                progress.say("It depends on random numbers, so means are compared by paired tests.")
                faults = list(agreement.disagreements(claimed, again, reseeded))
        if not self.explainer and (name := again.record.explainer.name) != record.explainer.name:
            faults.append(f"The plugin that it names is called {name}.")
        again = agreement.as_ranked_in(record, again)
        private = None
        if private_job and not faults:
            private = agreement.as_ranked_in(record, self._scores(private_job))
        faults += _tuning(again, private) if private else ()
        if faults:
            verification.withdraw(path)
            return faults
        mark = verification.Verification(
            result=record.content,
            device=again.record.run.device,
            precision=again.record.run.precision,
            score=_score(again),
            private_score=_score(private) if private else None,
        )
        verification.write(path, mark)
        return []

    def _method(self, record: Record) -> str:
        """A file can choose among what is installed, and can never name other code."""
        info = record.explainer
        if self.explainer:
            reference_of(self.explainer)
            return self.explainer
        name = info.registered or ""
        if name not in REGISTRY and name not in installed.entry_points():
            install = f"Install {info.package}, or name" if info.package else "Name"
            example = "maps.npz" if info.handed_in else "file.py:name"
            raise UserError(one_line(f"{install} the method to rerun with -e, such as {example}."))
        return name

    def _private(self, job: Job, record: Record) -> Job | None:
        if self.private_seed is None:
            return None
        seed = seed_of(record.suite.fingerprint)
        if record.explainer.handed_in or seed is None:
            raise UserError("A private seed needs a method to run, and a generated suite.")
        if seed == self.private_seed:
            raise UserError("The private seed must differ from the suite's.")
        task = replace(job.task, suite=f"{job.task.suite},seed={self.private_seed}")
        return replace(job, task=task, checks=False)

    def _scores(self, job: Job) -> Scores:
        worker = Child()
        try:
            # Kept, so that a long rerun resumes.
            outcome = run(job, [worker], cache_folder() / "reruns", self.force)
        finally:
            worker.stop()
        if not outcome.record.complete:
            raise PluginError(f"The rerun failed:\n{outcome.failures[0].message}")
        return Scores(outcome.record)


def _tuning(public: Scores, private: Scores) -> Iterator[str]:
    scores = f"{public.mean('score'):.3f} on the test images and {private.mean('score'):.3f}"
    progress.say(f"It scores {scores} on the private seed.")
    if agreement.is_tuned(public, private):
        yield f"It scores {scores} on new ones, which suggests tuning to the test split."


def _score(scores: Scores) -> float | None:
    return None if np.isnan(score := scores.mean("score")) else score
