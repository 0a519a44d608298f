"""Where a job's work is done: in this process, or in a child that a plugin may bring down."""

import io
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

import loky
import psutil

from duckrabbit.benchmark.runner.job import Job

if TYPE_CHECKING:
    from duckrabbit.benchmark.runner.host import Host


# glibc otherwise hands each large tensor back to the system, and faults its pages in afresh.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(1 << 28), "MALLOC_TRIM_THRESHOLD_": str(1 << 29)}


class Worker(Protocol):
    remote: bool
    """May it be on another machine?"""

    def submit(self, job: Job, method: str, *arguments: Any) -> Future[Any]:
        """Start a call of the job's session."""

    def died(self, error: BaseException) -> bool:
        """Does this error, from a future, mean that the process has gone?"""

    def stop(self) -> None:
        """End the process. The next call starts a fresh one."""


class InProcess:
    remote = False

    def __init__(self) -> None:
        from duckrabbit.benchmark.runner.host import Host

        self.host = Host(isolated=False)

    def submit(self, job: Job, method: str, *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(self.host.call(job, method, *arguments))
        return future

    def died(self, error: BaseException) -> bool:
        return False

    def stop(self) -> None:
        pass


class Child:
    remote = False

    def __init__(self) -> None:
        self._executor: Any = None

    def submit(self, job: Job, method: str, *arguments: Any) -> Future[Any]:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                1, initializer=_serve_parent, initargs=(os.getpid(),), env=_ALLOCATOR
            )
        future: Future[Any] = Future()
        try:
            future = self._executor.submit(_call, job, method, *arguments)
        except loky.BrokenProcessPool as error:
            future.set_exception(error)
        return future

    def died(self, error: BaseException) -> bool:
        return isinstance(error, loky.BrokenProcessPool)

    def stop(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


def _serve_parent(pid: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A plugin's own DataLoader or pool expects the usual kind of process, and not loky's.
    multiprocessing.set_start_method(None, force=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # It ends by being killed, without a flush.
    # loky would take a model's memory for a leak, and replace the process after every call.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")

    def watch() -> None:
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            while parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _call(job: Job, method: str, *arguments: Any) -> Any:
    return _host().call(job, method, *arguments)


@cache
def _host() -> "Host":
    from duckrabbit.benchmark.runner.host import Host

    return Host(isolated=True)
