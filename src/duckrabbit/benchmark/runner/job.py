"""What the driver and its workers tell each other."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from duckrabbit.records.record import Failure, Fit, Record, Row
from duckrabbit.records.sidecars import Maps
from duckrabbit.support.errors import UserError

TIME_LIMIT = 600.0
FIT_TIME_LIMIT = 12 * 3600.0
PREVIEW_IMAGES = 16
RANDOMISED_IMAGES = 48


@dataclass(frozen=True)
class Job:
    """One explainer on one suite with one model. Each may be a spec or the object itself."""

    explainer: Any
    suite: Any = "drawn"
    model: Any = None
    limit: int | None = None
    device: Any = None
    seed: int = 0
    preview: bool = False
    batch_size: int | None = None
    time_limit: float = TIME_LIMIT
    """Seconds for each image of a call. Only a worker with its own process can enforce it."""
    fit_time_limit: float = FIT_TIME_LIMIT
    checks: bool = True
    """Should a full run end with the conformance checks and the randomised model?"""
    options: dict[str, Any] = field(default_factory=dict)
    """The explainer's as a result file holds them. Those in the spec come first."""
    randomised: Literal["given", "own"] | None = None
    """The model whose last layer is randomised first."""
    folder: Path = field(default_factory=Path.cwd)
    """What relative paths in the specs start from."""
    token: str = field(default_factory=lambda: uuid.uuid4().hex, init=False)

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise UserError("The seed must be 0 or more.")
        for name in ("limit", "batch_size", "time_limit", "fit_time_limit"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise UserError(f"{name} is {value}, and must be above 0.")


@dataclass(frozen=True)
class Batch:
    fold: int
    indices: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    header: Record
    """The result, without what is still to be computed."""
    work: str
    """Of the data, weights and code; every worker of a run must arrive at the same."""
    ids: dict[int, str]
    batches: list[Batch]


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    gallery: bytes | None
    files: dict[str, bytes]
    """The fit's store, where workers on other machines need it."""
    untracked: bool


@dataclass
class Scored:
    work: str
    rows: list[Row] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    maps: Maps = field(default_factory=dict)
    """Of the few images that a picture shows."""
    thumbnails: Maps = field(default_factory=dict)
    untracked: bool = False
    """Has the plugin imported local code that its fingerprint does not cover?"""


@dataclass(frozen=True)
class Outcome:
    record: Record
    maps: Maps
    thumbnails: Maps = field(default_factory=dict)
    gallery: bytes | None = None
    path: Path | None = None
