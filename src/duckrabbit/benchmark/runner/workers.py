"""Where a job's work is done, and how a call is made there. See also `child` and `cluster`."""

import time
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Generic, Protocol

from duckrabbit.benchmark.runner.calls import Answer, Call, MakePlan, Plan, Unshuffled
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.records.record import Failure
from duckrabbit.support.errors import PluginError

if TYPE_CHECKING:
    pass


class DiedError(Exception):
    """The worker's process has gone."""


class Worker(Protocol):
    remote: bool
    """May it be on another machine?"""
    isolated: bool
    """Has it a process of its own?"""

    def submit(self, job: Job, call: Call[Any]) -> Future[Any]:
        """The future raises what the host raises, or DiedError."""

    def stop(self) -> None:
        """End the process. The next call starts a fresh one."""


class InProcess:
    remote = isolated = False

    def __init__(self, fresh: bool = False) -> None:
        from duckrabbit.benchmark.runner.host import Host

        self.host: Host = Host(fresh, killable=False)

    def submit(self, job: Job, call: Call[Any]) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(self.host.answer(job, call))
        return future

    def stop(self) -> None:
        self.host.close()


class Pending(Generic[Answer]):
    """A call on its way."""

    def __init__(self, worker: Worker, job: Job, call: Call[Answer]) -> None:
        self.worker, self.call, self._limit = worker, call, call.limit(job)
        self._start = time.monotonic()
        self.future = worker.submit(job, call)

    def answer(self) -> Answer | Failure:
        try:
            answer: Answer | Failure = self.future.result()
        except DiedError:
            self.worker.stop()
            if time.monotonic() - self._start >= self._limit:
                message = (
                    f"It ran past the time limit of {self._limit:g} s (--time-limit, "
                    "--fit-time-limit)."
                )
                return Failure(image=None, kind="timeout", message=message)
            message = "Its process died: it exited, crashed, or was killed for want of memory."
            return Failure(image=None, kind="crash", message=message)
        return answer


def ask(
    worker: Worker, job: Job, call: Call[Answer], first: Call[None] | None = None
) -> Answer | Failure:
    """One call, after `first`. Tried again if the process dies, as the machine may be at fault."""

    def attempt() -> Answer | Failure:
        failure = Pending(worker, job, first).answer() if first else None
        return failure or Pending(worker, job, call).answer()

    answer = attempt()
    return attempt() if isinstance(answer, Failure) and answer.kind == "crash" else answer


def plan_of(worker: Worker, job: Job) -> Plan:
    """Raises PluginError if the explainer cannot be loaded."""
    plan = ask(worker, job, MakePlan())
    if isinstance(plan, Failure | Unshuffled):
        raise PluginError(plan.message if isinstance(plan, Failure) else plan.reason)
    return plan
