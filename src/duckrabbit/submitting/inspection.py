"""Whether a result file is whole and is what it says. Nothing that it names is ever run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from duckrabbit import metrics
from duckrabbit.benchmark.inputs import Resized
from duckrabbit.benchmark.models import load_model
from duckrabbit.benchmark.runner.job import RANDOMISED_IMAGES
from duckrabbit.benchmark.suites import generated, load_suite
from duckrabbit.benchmark.suites.subset import among_ranked
from duckrabbit.explainers import conformance
from duckrabbit.explainers.catalogue import CONTROLS, REGISTRY
from duckrabbit.leaderboard.notes import one_line
from duckrabbit.records import sidecars
from duckrabbit.records.record import Record, Row
from duckrabbit.support import fingerprints
from duckrabbit.support.errors import UserError


class _Given(NamedTuple):
    """What an image decides, whatever the explainer."""

    missing: set[str]
    contested: bool


@dataclass
class Setting:
    """The suite and the model that results are held against, by the verifier's own specs."""

    suite_spec: str
    model_spec: str | None

    def __post_init__(self) -> None:
        self.suite = load_suite(self.suite_spec)
        self.model = load_model(self.model_spec, self.suite)
        self.model_fingerprint = self.model.fingerprint()

    @cached_property
    def given(self) -> dict[str, _Given]:
        found = {}
        for sample in self.suite:
            image = Resized.of(sample, self.model)
            flat = np.zeros((2, *image.pixels.shape[:2]))
            scores = metrics.score_all(flat, image.boxes, image.eyes, image.gazes, image.masks)
            scores["deletion"] = scores["separation"]
            found[sample.id] = _Given(
                {name for name, value in scores.items() if np.isnan(value)},
                metrics.box_regions(image.boxes, flat.shape).hold_rival(image.eyes),
            )
        return found


_setting = cache(Setting)


def setting_of(record: Record, suite: str | None, model: str | None) -> Setting:
    """Only a built-in suite and its reference model are loaded on the file's word."""
    if not (spec := suite or generated.spec_of(record.suite.fingerprint)):
        name = one_line(record.suite.name)
        raise UserError(f"Its suite, {name}, is not built in. Say where it is with --suite.")
    return _setting(spec, model)


def faults_of(path: Path, record: Record, setting: Setting) -> list[str]:
    """Rows are looked at only once the file is known to be for this suite and model."""
    return [*_whole(record), *_fingerprints(record, setting)] or [
        *_identity(record),
        *_rows(record, setting),
        *_checked(record, setting),
        *_thumbnails(path),
    ]


def _whole(record: Record) -> Iterator[str]:
    if not record.complete:
        yield f"It is incomplete: {len(record.images)} of {record.run.planned} images are scored."
    if record.format < 2:
        yield "It is of format 1, which holds no checks. Run it again."
    if record.preview:
        yield "It is a preview. Run it again without --preview and --limit."


def _fingerprints(record: Record, setting: Setting) -> Iterator[str]:
    suite, model = setting.suite, setting.model
    claimed = record.suite.name, record.suite.fingerprint, record.suite.size, record.suite.unranked
    if claimed != (suite.name, suite.fingerprint, len(suite), suite.unranked):
        yield f"It is not for the suite {suite.name} as that is now."
    if (record.model.name, record.model.fingerprint) != (model.name, setting.model_fingerprint):
        yield f"Its model is not {model.name}. If it is meant to be another, name it with --model."
    ours = metrics.VERSION, fingerprints.of(metrics.definitions.CONSTANTS)
    if (record.metrics.version, record.metrics.fingerprint) != ours:
        yield f"It was not scored with version {metrics.VERSION} of the metrics."


def _identity(record: Record) -> Iterator[str]:
    info = record.explainer
    ours = info.package == "duckrabbit"
    if not (info.label == info.name or info.label.startswith(f"{info.name} (")):
        yield "Its label does not begin with its name."
    claims = {ours, info.name in REGISTRY, info.registered in REGISTRY}
    if len(claims) > 1 or (ours and info.registered != info.name):
        yield "It passes for a method that comes with duckrabbit. Give it a name of its own."
    if info.control != (info.name in CONTROLS):
        yield "Only duckrabbit's own controls are controls."
    if info.fits != bool(record.fits):
        yield "What it says of fitting does not match the fits that it lists."


def _rows(record: Record, setting: Setting) -> Iterator[str]:
    suite = setting.suite
    listed = [(row.id, row.level) for row in record.images]
    if listed != list(zip(suite.ids, suite.levels, strict=True)):
        yield f"Its images are not those of {suite.name}, in their order."
        return
    rows = [*record.images, *(record.randomised.images if record.randomised else ())]
    wrong = [f"{row.id}: {fault}." for row in rows if (fault := _row(row, setting))]
    yield from map(one_line, wrong[:3])
    if wrong[3:]:
        yield f"{len(wrong) - 3} more images have such faults."


def _row(row: Row, setting: Setting) -> str | None:
    if (given := setting.given.get(row.id)) is None:
        return "the suite has no such image"
    # A score that is left out would drop a bad image from the mean.
    if differing := given.missing ^ {name for name in metrics.METRICS if row.scores[name] is None}:
        return f"{min(differing)} must be missing exactly where the image cannot be scored"
    if row.contested != given.contested:
        return "contested is not as the image has it"
    both, larger, smaller = (row.scores[f"separation{n}"] or 0 for n in ("", "_larger", "_smaller"))
    if abs(both - (larger + smaller) / 2) > 1e-6:
        return "separation is not the mean of its two animals'"
    return None


def _checked(record: Record, setting: Setting) -> Iterator[str]:
    if record.explainer.control or record.explainer.handed_in:
        return
    again = record.randomised
    if again is None or not record.checks:
        yield "Its checks were not run. Run it again without --skip-checks."
        return
    names = {check.name for check in record.checks}
    if "runs" not in names and not names >= set(conformance.NAMES):
        yield "Some of its checks are left out."
    ids = [setting.suite.ids[i] for i in among_ranked(setting.suite.levels, RANDOMISED_IMAGES)]
    excused = again.failures or (again.skipped and not setting.model.reference)
    if not excused and [row.id for row in again.images] != ids:
        yield f"It lacks the {len(ids)} images of the randomised model."


def _thumbnails(path: Path) -> Iterator[str]:
    try:
        sidecars.read_thumbnails(path)
    except UserError as error:
        yield str(error)
