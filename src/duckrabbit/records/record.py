"""The result file: one explainer on one suite with one model. docs/results.md lists its fields."""

from pathlib import Path
from typing import Annotated, Literal

import pydantic
from pydantic import FiniteFloat, JsonValue

from duckrabbit import metrics
from duckrabbit.support.errors import UserError

FORMAT = 2
_LARGEST_FILE = 256 << 20


class _Part(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)


class ExplainerInfo(_Part):
    name: str
    label: str
    """The name, with the options that are not the defaults."""
    options: dict[str, JsonValue]
    fingerprint: str | None
    """Of its source; None for code that was not loaded afresh from a file."""
    control: bool
    fits: bool
    own_model: bool = False
    """Does it have a model of its own before any fit?"""
    description: str = ""
    citation: str = ""
    registered: str | None = None
    """The name by which it is found, where it comes with duckrabbit or an installed package."""
    package: str | None = None
    handed_in: bool = False
    """Were its maps made elsewhere, so that no check could be run and no time taken?"""


class SuiteInfo(_Part):
    name: str
    fingerprint: str
    size: int
    skipped: list[str]
    skipped_count: int
    unranked: str | None


class ModelInfo(_Part):
    name: str
    fingerprint: str


class MetricsInfo(_Part):
    version: int
    fingerprint: str


class RunInfo(_Part):
    seed: int
    planned: pydantic.PositiveInt
    """How many images were to be scored."""
    preview: bool
    cut: list[str]
    """The options that a preview made cheaper."""
    device: str
    hardware: str
    precision: str
    libraries: dict[str, str]
    digest: str = ""
    """Tells this result from others of the same name, and ends its file's name."""
    key: str | None
    """Of all that decides the scores. None for a run that may never be reused."""


class Row(_Part):
    id: str
    level: str | None
    scores: dict[str, FiniteFloat | None]
    seconds: Annotated[float, pydantic.Field(ge=0, le=1e9)]
    flat_maps: Annotated[int, pydantic.Field(ge=0, le=2)]
    contested: bool
    top_two: bool
    sees_both: bool

    @pydantic.field_validator("scores")
    @classmethod
    def _whole(cls, scores: dict[str, float | None]) -> dict[str, float | None]:
        if missing := [name for name in metrics.METRICS if name not in scores]:
            raise ValueError(f"{missing[0]} is absent")
        for name in metrics.METRICS:
            if name != "deletion" and abs(scores[name] or 0) > 1 + 1e-6:
                raise ValueError(f"{name} is outside -1 to 1")
        return scores


class Failure(_Part):
    image: str | None
    kind: Literal["error", "timeout", "crash"]
    message: str


class Shares(_Part):
    """Shares of area, 0 to 1. `eye` is None where no eye is annotated."""

    own: FiniteFloat
    rival: FiniteFloat
    eye: FiniteFloat | None


class PatchInfo(_Part):
    image: str
    box: tuple[int, int, int, int]


class ConceptInfo(_Part):
    label: str
    name: str
    weight: FiniteFloat
    patches: list[PatchInfo]
    shares: Shares
    chance: Shares


class Fit(_Part):
    """One fit. A suite without a training split has one for each fold."""

    images: int
    seconds: FiniteFloat | None
    """None where the fit was taken, whole or in part, from the cache."""
    own_model: bool
    facts: dict[str, JsonValue]
    notes: list[str]
    concepts: list[ConceptInfo]


class Check(_Part):
    name: str
    status: Literal["passed", "failed", "skipped", "noted"]
    message: str


class Randomised(_Part):
    """Some images scored again, after the last layer of the explained model was randomised."""

    images: list[Row] = []
    failures: list[Failure] = []
    skipped: str | None = None
    """Why the given model could not be randomised."""


class Record(_Part):
    format: Annotated[int, pydantic.Field(ge=1, le=FORMAT)] = FORMAT
    explainer: ExplainerInfo
    suite: SuiteInfo
    model: ModelInfo
    metrics: MetricsInfo
    run: RunInfo
    fits: list[Fit] = []
    failures: list[Failure] = []
    checks: list[Check] = []
    images: list[Row] = []
    randomised: Randomised | None = None

    @pydantic.field_validator("images")
    @classmethod
    def _each_once(cls, images: list[Row]) -> list[Row]:
        if len({row.id for row in images}) < len(images):
            raise ValueError("an image is listed twice")
        return images

    @property
    def complete(self) -> bool:
        return not self.failures and len(self.images) == self.run.planned

    @property
    def preview(self) -> bool:
        return self.run.preview or self.run.planned < self.suite.size

    @property
    def own_model(self) -> bool:
        return self.explainer.own_model or any(fit.own_model for fit in self.fits)

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            if path.stat().st_size > _LARGEST_FILE:
                raise UserError(f"{path} is over {_LARGEST_FILE >> 20} MB, too large for a result.")
            return cls.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error.strerror}.") from None
        except pydantic.ValidationError as error:
            faults = error.errors()
            if any(f["loc"] == ("format",) and f["type"] == "less_than_equal" for f in faults):
                raise UserError(f"{path} was written by a later duckrabbit. Upgrade.") from None
            place = ".".join(map(str, faults[0]["loc"])) or "the file"
            raise UserError(f"{path} is not a result: {place}: {faults[0]['msg']}.") from None
