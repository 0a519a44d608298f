"""Handing a pass's images to workers, through whatever its plugin does on the way."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from duckrabbit.benchmark.runner import calls
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.workers import Pending, Worker, ask
from duckrabbit.records.formats import rounded
from duckrabbit.records.journal import Journal, joined
from duckrabbit.records.record import Failure, Fit, Images
from duckrabbit.support import fingerprints, progress

MOST_FAILURES = 5
"""An explainer is given up after failing on this many images."""
_OTHER_WORK = (
    "A worker has other code, data, weights or precision than the run began with. Edit nothing "
    "during a run, and give all machines the same install and DUCKRABBIT_CACHE."
)
T = TypeVar("T")


@dataclass(frozen=True)
class Pass:
    """Once through some images: explain those without stored maps, and score them all."""

    label: str
    job: Job
    task: calls.TaskFacts
    journal: Journal
    folds: dict[int, list[int]]
    metrics: tuple[str, ...]
    with_model: bool
    plan: calls.Plan | None = None
    """None where there is no explainer, and every map is stored."""
    renewal: str | None = None


@dataclass(frozen=True)
class Passed:
    images: Images
    fits: list[Fit]
    failures: list[Failure]


class Scheduler:
    def __init__(self, work: Pass, workers: Sequence[Worker]) -> None:
        self._pass, self._workers, self._journal = work, workers, work.journal
        self._ids, self._size = work.task.ids, work.plan.batch if work.plan else 1
        listed = [work.task.metrics.listed[name] for name in work.metrics]
        # A user's metric may read anything, so its scores are never taken from a stopped run.
        codes = None if any(each.own for each in listed) else [each.code for each in listed]
        self._key = None if codes is None else fingerprints.of(work.metrics, codes, work.with_model)
        self._parts = self._journal.scores(self._key) if self._key else []
        self._fits: list[Fit] = []
        self._failures: list[Failure] = []
        self._given_up = False
        self._deaths: Counter[int] = Counter()
        self._to_explain: deque[list[int]] = deque()
        self._to_score: deque[list[int]] = deque()

    def complete(self) -> Passed:
        work, maps = self._pass, self._journal.maps
        order = [self._ids[i] for i in sorted(i for fold in work.folds.values() for i in fold)]
        self._parts = [part for part in self._parts if all(image in maps for image in part.ids)]
        for fold, indices in work.folds.items():
            self._queue(indices)
            if self._given_up or (prepare := self._fit(fold)) is None:
                break
            if self._to_explain or self._to_score:
                done = sum(image in maps for image in order) if self._to_explain else self._scored
                with progress.bar(work.label, len(order), done) as advance:
                    self._work_through(prepare, advance)
        images = joined(self._parts, order)
        seconds = [rounded(each, 3) for each in maps.seconds(images.ids)]
        return Passed(images.but(seconds=seconds), self._fits, self._failures)

    @property
    def _scored(self) -> int:
        return sum(map(len, self._parts))

    def _queue(self, indices: list[int]) -> None:
        """Batches and groups are the same after a stop, so that their rounding is too."""
        scored = {image for part in self._parts for image in part.ids}
        # A lone batch gets a first call to itself, whose time is then not counted.
        start = int(len(indices) <= self._size and len(self._pass.folds) == 1)
        batches = [indices[:start], *_cut(indices[start:], self._size)]
        self._to_explain = self._without(batches, self._journal.maps.__contains__)
        self._to_score = self._without(_cut(indices, self._pass.task.group), scored.__contains__)

    def _without(self, batches: list[list[int]], done: Callable[[str], bool]) -> deque[list[int]]:
        left = ([index for index in batch if not done(self._ids[index])] for batch in batches)
        return deque(filter(None, left))

    def _fit(self, fold: int) -> calls.Prepare | None:
        """How a worker gets ready for this fold, or None if the fit failed."""
        work = self._pass
        if not (work.plan and work.plan.header.explainer.fits):
            return calls.Prepare(None)
        fit, first = self._journal.fit(fold), self._workers[0]
        report = fit is None and not work.job.randomised
        needs_own = bool(fit and fit.own_model and work.with_model and self._to_score)
        prepare = calls.Prepare(None)
        if report or needs_own or self._to_explain:
            fitted = ask(first, work.job, calls.Learn(fold, work.renewal, report, first.remote))
            if isinstance(fitted, Failure):
                self._give_up(fitted)
                return None
            self._journal.note_read(fitted.read)
            if fitted.fit:
                self._journal.save_fit(fold, fit := fitted.fit, fitted.gallery)
            prepare = calls.Prepare(fold, fitted.files)
        self._fits += [fit] if fit else []
        return prepare

    def _work_through(self, prepare: calls.Prepare, advance: Callable[[int], None]) -> None:
        """Work goes only to workers that are ready, and none that is starting is waited for."""
        job, explaining = self._pass.job, bool(self._to_explain)
        running: list[Pending[Any]] = [Pending(each, job, prepare) for each in self._workers]
        idle: list[Worker] = []
        while True:
            while idle and (step := self._next_step()):
                running.append(Pending(idle.pop(), job, step))
            stepping = any(isinstance(each.call, calls.Step) for each in running)
            if not stepping and (idle or not running or self._is_over()):
                return
            done = wait([each.future for each in running], return_when=FIRST_COMPLETED).done
            for pending in [each for each in running if each.future in done]:
                running.remove(pending)
                answer = pending.answer()
                if not isinstance(answer, Failure):
                    idle.append(pending.worker)
                    if isinstance(answer, calls.Stepped):
                        made = self._keep(pending.call, answer)
                        advance(made if explaining else len(answer.scored or ()))
                elif self._survives(pending.call, answer):
                    running.append(Pending(pending.worker, job, prepare))

    def _is_over(self) -> bool:
        return not self._to_score or self._given_up

    def _next_step(self) -> calls.Step | None:
        explain = self._to_explain.popleft() if self._to_explain else []
        if len(explain) > self._size:
            self._to_explain.appendleft(explain[self._size :])
            explain = explain[: self._size]
        maps, failed = self._journal.maps, {failure.image for failure in self._failures}
        score: list[int] = []
        while self._to_score and not score:
            group = [index for index in self._to_score[0] if self._ids[index] not in failed]
            stored = [index for index in group if self._ids[index] in maps]
            if len(stored) < len(group) and not self._given_up:
                break
            score = stored
            self._to_score.popleft()
        if not (explain or score):
            return None
        upcoming = self._to_explain[0] if self._to_explain and len(self._workers) == 1 else []
        pairs = {index: maps[self._ids[index]] for index in score}
        return calls.Step(explain, upcoming, pairs, self._pass.metrics, self._pass.with_model)

    def _keep(self, step: Any, stepped: calls.Stepped) -> int:
        """Returns how many more images have been explained."""
        if stepped.scored:
            self._parts.append(stepped.scored)
            if self._key:
                self._journal.save_scores(self._key, stepped.scored)
        match stepped.explained:
            case calls.Refused(failure, _) if len(step.explain) == 1:
                self._failures.append(failure)
                if len(self._failures) >= MOST_FAILURES:
                    self._give_up(None)
                return 1
            case calls.Refused(_, out_of_memory):
                self._halve(step.explain, "Out of memory" if out_of_memory else None)
            case calls.Explained(_, work) if self._pass.plan and work != self._pass.plan.work:
                self._give_up(Failure(image=None, kind="error", message=_OTHER_WORK))
            case calls.Explained(made, _, read, tf32):
                self._journal.note_read(read)
                self._journal.note(tf32=self._journal.state.tf32 or tf32)
                self._journal.maps.add(made)
                return len(made.ids)
        return 0

    def _survives(self, call: calls.Call[Any], failure: Failure) -> bool:
        """One death may be the machine's fault, and a second the batch's need for memory."""
        batch, score = (call.explain, [*call.score]) if isinstance(call, calls.Step) else ([], [])
        self._deaths[place := (batch or score or [-1])[0]] += 1
        again = self._deaths[place] > 1
        if failure.kind != "crash" or (again and len(batch) < 2):
            self._give_up(failure.but(image=self._ids[batch[0]] if batch else None))
            self._to_score.clear()
            return False
        self._to_score.extendleft([score] if score else [])
        if again:
            self._halve(batch, "a worker died")
        else:
            self._to_explain.extendleft([batch] if batch else [])
            progress.say(f"{self._pass.label}: a worker died; trying again")
        return True

    def _halve(self, batch: list[int], for_good: str | None) -> None:
        """To find the images at fault, or for a reason that holds for every later batch too."""
        half = len(batch) // 2
        if for_good and half < self._size:
            self._size = half
            progress.say(f"{self._pass.label}: {for_good}; going on in batches of {half}")
        if not self._given_up:
            self._to_explain.extendleft([batch[half:], batch[:half]])

    def _give_up(self, failure: Failure | None) -> None:
        self._failures += [failure] if failure else []
        self._given_up = True
        self._to_explain.clear()


def _cut(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
