"""One explainer on one task, as it was asked for."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from duckrabbit.benchmark.tasks import Task
from duckrabbit.support.errors import UserError

TIME_LIMIT = 600.0
FIT_TIME_LIMIT = 12 * 3600.0
PREVIEW_IMAGES = 16
RANDOMISED_IMAGES = 48


@dataclass(frozen=True)
class Job:
    explainer: Any
    """A spec or the object itself. None where stored maps are only scored."""
    task: Task = field(default_factory=Task)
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
    metrics: tuple[Any, ...] = ()
    """The user's own, each a spec, a function or a `Metric`."""
    options: dict[str, Any] = field(default_factory=dict)
    name: str | None = None
    stored_options: dict[str, Any] = field(default_factory=dict)
    """The explainer's options as a result file holds them. Those in the spec come first."""
    randomised: Literal["given", "own"] | None = None
    """The model whose last layer is randomised first."""
    out: Path | None = None
    """The folder for results, where they are to last."""
    folder: Path = field(default_factory=Path.cwd)
    """What relative paths in the specs start from."""
    token: str = field(default_factory=lambda: uuid.uuid4().hex, init=False)

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise UserError("The seed must be 0 or more.")
        for name in ("limit", "batch_size", "time_limit", "fit_time_limit"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise UserError(f"{name} is {value}, and must be above 0.")
        if self.name is not None and not self.name.strip():
            raise UserError("The name is empty.")
