"""What declares a metric. Results, tables, captions and `verify` know a metric only by this."""

import inspect
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

INPUTS = (
    "maps", "masks", "boxes", "eyes", "gazes", "images", "targets", "predict", "model", "each"
)  # fmt: skip
"""What a function of a batch of images may name as its parameters."""


@dataclass(frozen=True)
class Metric:
    """`function` names what it needs as its parameters, and gives one number an image, or NaN.

    It takes either some of `INPUTS`, for a batch, or `pair`, which is one image's `Pair`. A
    function of a `pair` runs in several threads at once, and may give a number an animal.
    """

    name: str
    function: Callable[..., Any]
    meaning: str = ""
    _: KW_ONLY
    heading: str = ""
    """A short name for a table's column."""
    low: float | None = None
    high: float | None = None
    chance: float | None = None
    best: Literal["high", "low"] | None = "high"
    """None for a metric that describes a method and does not judge it."""
    tolerance: float = 0.03
    """How far a rerun's mean may differ; above 1, that share of the mean."""
    image_tolerance: float | None = None
    """Where set, how far a rerun may differ on 95% of the images."""
    main: bool = True
    """Does it stand in the main table?"""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^\W\d][\w-]{0,59}", self.name):
            raise ValueError(
                f"{self.name!r} cannot name a metric. Use letters, digits, _ and -, as in "
                "duckrabbit.Metric('my_metric', function)."
            )
        if self.needs != ("pair",) and (not self.needs or not set(self.needs) <= set(INPUTS)):
            raise ValueError(
                f"The metric {self.name} takes ({', '.join(self.needs)}). Name its parameters "
                f"after what it needs, from: {', '.join(INPUTS)}."
            )

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """Its parameters, less those that have a default and name no input."""
        parameters = inspect.signature(self.function).parameters.values()
        return tuple(
            p.name
            for p in parameters
            if p.name in INPUTS
            or (p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL))
        )

    @property
    def asks_the_model(self) -> bool:
        return not {"predict", "model"}.isdisjoint(self.needs)


class Ranking(NamedTuple):
    """A score that ranks: one metric at the method's best blur."""

    meaning: str
    blurs: dict[str, int]
    """The metric's name at each blur, with that blur's sigma."""
