"""What a worker can be asked, and what it answers. Any call may answer with a `Failure`."""

import math
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from duckrabbit.benchmark.runner.job import Job
from duckrabbit.records.maps import Made, Maps
from duckrabbit.records.record import (
    Check,
    Failure,
    Fit,
    Images,
    MetricsInfo,
    ModelInfo,
    Record,
    SuiteInfo,
)
from duckrabbit.support.reads import Found

Answer = TypeVar("Answer")

_CHECK_CALLS = 9


class Call(Generic[Answer]):
    def limit(self, job: Job) -> float:
        """The seconds that the plugin may take over it."""
        return job.fit_time_limit


@dataclass(frozen=True)
class TaskFacts:
    suite: SuiteInfo
    model: ModelInfo
    metrics: MetricsInfo
    ids: list[str]
    asking: frozenset[str]
    """The metrics that ask the model."""
    group: int
    """How many images are scored at once."""


@dataclass(frozen=True)
class Plan:
    header: Record
    """The result, without what is still to be computed."""
    task: TaskFacts
    work: str
    """Of the data, weights and code; every worker of a run must arrive at the same."""
    checks: str
    """The key of the checks."""
    folds: dict[int, list[int]]
    """The positions of the images to explain, by the fold whose fit explains them."""
    batch: int
    """How many images are explained at once."""


@dataclass(frozen=True)
class Unshuffled:
    """In place of a plan, where the model has no layer to randomise."""

    reason: str


@dataclass(frozen=True)
class Fitted:
    fit: Fit | None
    gallery: bytes | None
    files: dict[str, bytes]
    """The fit's store, where workers on other machines need it."""
    read: Found


@dataclass(frozen=True)
class Explained:
    made: Made
    work: str
    read: Found
    tf32: bool


@dataclass(frozen=True)
class Refused:
    """The method raised an error on a batch."""

    failure: Failure
    out_of_memory: bool


@dataclass(frozen=True)
class Stepped:
    explained: Explained | Refused | None
    scored: Images | None


class DescribeTask(Call[TaskFacts]):
    """Load the suite, the model and the metrics."""


class MakePlan(Call[Plan | Unshuffled]):
    """Load the explainer too."""


@dataclass(frozen=True)
class FindChange(Call[str | None]):
    """Name a file or library that is no longer as it was read."""

    read: Found


@dataclass(frozen=True)
class Learn(Call[Fitted]):
    fold: int
    renewal: str | None
    """Names a forced run, which discards any saved fit but its own."""
    report: bool
    share: bool


@dataclass(frozen=True)
class Prepare(Call[None]):
    """Start up, and have this fold's fit. `files` are its store, if another machine made it."""

    fold: int | None
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Step(Call[Stepped]):
    """Explain some images and score others, at the same time where there are cores for both."""

    explain: list[int]
    upcoming: list[int]
    score: dict[int, Maps]
    metrics: tuple[str, ...]
    with_model: bool

    def limit(self, job: Job) -> float:
        return job.time_limit * len(self.explain) or math.inf


class RunChecks(Call[list[Check]]):
    """The conformance checks, once prepared."""

    def limit(self, job: Job) -> float:
        return job.time_limit * _CHECK_CALLS
