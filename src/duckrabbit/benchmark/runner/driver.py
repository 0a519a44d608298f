"""Handing a plan's batches to workers, through whatever its plugin does on the way."""

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from duckrabbit.benchmark.runner import failures
from duckrabbit.benchmark.runner.job import Fitted, Job, Outcome, Plan, Scored
from duckrabbit.benchmark.runner.journal import Journal
from duckrabbit.benchmark.runner.workers import Worker
from duckrabbit.records.record import Failure, Fit, Row
from duckrabbit.support import fingerprints, progress
from duckrabbit.support.errors import UserError


def _answer(worker: Worker, future: Future[Any], seconds: float, limit: float) -> Any:
    """What the call returned, or the Failure of a process that died after `seconds`."""
    try:
        answer = future.result()
    except Exception as error:
        if not worker.died(error):
            raise
        worker.stop()
        if seconds >= limit:
            message = f"It ran past the time limit of {limit:g} s (--time-limit, --fit-time-limit)."
            return Failure(image=None, kind="timeout", message=message)
        message = "Its process died: it exited, crashed, or was killed for want of memory."
        return Failure(image=None, kind="crash", message=message)
    if isinstance(answer, UserError):
        raise answer
    return answer


def call(worker: Worker, job: Job, method: str, *arguments: Any) -> Any:
    """One call, tried once more if the process dies, since the fault may be the machine's."""
    for _ in range(2):
        start, future = time.monotonic(), worker.submit(job, method, *arguments)
        wait([future])
        answer = _answer(worker, future, time.monotonic() - start, job.fit_time_limit)
        if not (isinstance(answer, Failure) and answer.kind == "crash"):
            break
    return answer


class Driver:
    def __init__(
        self, job: Job, plan: Plan, workers: Sequence[Worker], journal: Journal | None
    ) -> None:
        self.job, self.plan, self.workers, self.journal = job, plan, workers, journal
        self.label = plan.header.explainer.label + ", randomised" * bool(job.randomised)
        saved = journal.saved() if journal else Scored(plan.work)
        self.rows: dict[str, Row] = {row.id: row for row in saved.rows}
        self.maps, self.thumbnails = saved.maps, saved.thumbnails
        self.fits: list[Fit] = []
        self.failures: list[Failure] = []
        self.gallery: bytes | None = None
        self.reusable = True
        self.given_up = False
        self.deaths: Counter[int] = Counter()
        self.size = max(len(batch.indices) for batch in plan.batches)

    def complete(self, force: bool) -> Outcome:
        if self.rows:
            count = f"{len(self.rows)} of {len(self.plan.ids)}"
            progress.console().print(f"{self.label}: resuming, with {count} images already scored")
        for fold in dict.fromkeys(batch.fold for batch in self.plan.batches):
            files = self._fit(fold, force) if self.plan.header.explainer.fits else {}
            if not self.given_up:
                with progress.bar(self.label, len(self.plan.ids), len(self.rows)) as advance:
                    self._score(fold, files, advance)
            if self.given_up:
                break

        rows = [self.rows[name] for name in self.plan.ids.values() if name in self.rows]
        info = self.plan.header.run
        if not (self.reusable and info.key):
            # Two closures of one name may be different methods; only their scores can tell.
            digest = fingerprints.of(info.digest, [row.scores for row in rows])[:8]
            info = info.model_copy(update={"key": None, "digest": digest})
        done = {"images": rows, "fits": self.fits, "failures": self.failures, "run": info}
        record = self.plan.header.model_copy(update=done)
        return Outcome(record, self.maps, self.thumbnails, self.gallery)

    def _fit(self, fold: int, force: bool) -> dict[str, bytes]:
        fitted: Fitted | Failure = call(
            self.workers[0], self.job, "fit", fold, force, self.workers[0].remote
        )
        if isinstance(fitted, Failure):
            self._give_up(fitted, None)
            return {}
        self._note_imports(fitted.untracked)
        self.fits.append(fitted.fit)
        self.gallery = self.gallery or fitted.gallery
        return fitted.files

    def _score(self, fold: int, files: dict[str, bytes], advance: Callable[[int], None]) -> None:
        left = (
            tuple(index for index in batch.indices if self.plan.ids[index] not in self.rows)
            for batch in self.plan.batches
            if batch.fold == fold
        )
        waiting, idle = deque(filter(None, left)), list(self.workers)
        ready: set[Worker] = set()
        running: dict[Future[Any], tuple[Worker, tuple[int, ...], float]] = {}
        while running or (waiting and not self.given_up):
            while idle and waiting and not self.given_up:
                worker, indices = idle.pop(0), waiting.popleft()
                if len(indices) > self.size:
                    waiting.appendleft(indices[self.size :])
                    indices = indices[: self.size]
                # Starting up is a call of its own, so that its time is not held against a batch.
                call = ("score", indices) if worker in ready else ("prepare", fold, files)
                start = time.monotonic()
                running[worker.submit(self.job, *call)] = worker, indices, start
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, indices, start = running.pop(future)
                idle.append(worker)
                limit = (
                    self.job.time_limit * len(indices)
                    if worker in ready
                    else self.job.fit_time_limit
                )
                answer = _answer(worker, future, time.monotonic() - start, limit)
                if isinstance(answer, Scored):
                    self._keep(answer)
                    advance(len(answer.rows) + len(answer.failures))
                    continue
                waiting.appendleft(indices)
                if isinstance(answer, Failure):
                    ready.discard(worker)
                    self._recover(answer, indices)
                else:
                    ready.add(worker)

    def _recover(self, failure: Failure, indices: tuple[int, ...]) -> None:
        """One death may be the machine's fault, and a second the batch's need for memory."""
        self.deaths[indices[0]] += 1
        again = self.deaths[indices[0]] > 1
        if failure.kind != "crash" or (again and len(indices) == 1):
            self._give_up(failure, self.plan.ids[indices[0]])
            return
        if again:
            self.size = len(indices) // 2
        progress.console().print(f"{self.label}: a worker died; going on in batches of {self.size}")

    def _keep(self, scored: Scored) -> None:
        if scored.work != self.plan.work:
            message = (
                "A worker has other code, data, weights or precision than the run began with. Edit "
                "nothing during a run, and give all machines the same install and DUCKRABBIT_CACHE."
            )
            self._give_up(Failure(image=None, kind="error", message=message), None)
            return
        self._note_imports(scored.untracked)
        if self.journal:
            self.journal.save(scored)
        self.rows |= {row.id: row for row in scored.rows}
        self.maps |= scored.maps
        self.thumbnails |= scored.thumbnails
        self.failures += scored.failures
        self.given_up |= len(self.failures) >= failures.MOST

    def _give_up(self, failure: Failure, image: str | None) -> None:
        self.failures.append(failure.model_copy(update={"image": image}))
        self.given_up = True

    def _note_imports(self, untracked: bool) -> None:
        if untracked and self.reusable:
            self.reusable = False
            progress.console().print(
                f"{self.label} imports local code that its source does not name, so nothing of "
                "this run will be reused."
            )
            if self.journal:
                self.journal.never_reuse()
