"""A task: what an explainer is asked about."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Task:
    """A suite and a model, each as a spec or the object itself. None is the reference model."""

    suite: Any = "drawn"
    model: Any = None
