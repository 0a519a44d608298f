"""The worker's end of the line: it keeps the stage and the session between calls."""

import os
import sys
from typing import Any

from threadpoolctl import threadpool_limits

from duckrabbit.benchmark.runner import failures
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.session import Session
from duckrabbit.benchmark.runner.stage import Stage
from duckrabbit.support.errors import SpecError, UserError


class Host:
    def __init__(self, isolated: bool) -> None:
        self.session: Session | None = None
        self._error: BaseException | None = None
        self._isolated = isolated
        self._stage: Stage | None = None
        self._staged: tuple[Any, ...] = ()

    @property
    def first_error(self) -> BaseException | None:
        """The plugin's own exception, for a caller in the same process to raise."""
        return (self.session and self.session.first_error) or self._error

    def call(self, job: Job, method: str, *arguments: Any) -> Any:
        """A session's answer, or the Failure that the plugin caused.

        A fault of the suite, the model or the device is raised, since no explainer could run.
        """
        if self._isolated:
            if job.folder.is_dir():
                os.chdir(job.folder)
            # Python takes a cached module for current after a same-size edit in the same second.
            sys.dont_write_bytecode = True
        if self._stage is None or self._staged != (job.suite, job.model, job.device):
            self._stage, self._staged = Stage(job), (job.suite, job.model, job.device)
        try:
            if self.session is None or self.session.job.token != job.token:
                self.session = Session(job, self._stage, self._isolated)
            # NumPy's idle threads would spin on the cores that torch needs.
            with threadpool_limits({"libscipy_openblas": 1, "libopenblas": 1}):
                return getattr(self.session, method)(*arguments)
        except (Exception, SystemExit) as error:
            self._error = error
            if method == "plan" and isinstance(error, UserError):
                raise SpecError(str(error)) from None
            return failures.of(error, None)
