"""Whether a result file is whole and is what it says. Nothing that it names is ever run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from duckrabbit import metrics
from duckrabbit.benchmark.inputs import batch_of
from duckrabbit.benchmark.models.randomising import NothingToRandomiseError, randomise_last_layer
from duckrabbit.benchmark.runner.job import RANDOMISED_IMAGES
from duckrabbit.benchmark.runner.loaded import LoadedTask
from duckrabbit.benchmark.runner.scoring import Scoring
from duckrabbit.benchmark.suites.subset import among_ranked
from duckrabbit.benchmark.tasks import Task
from duckrabbit.explainers import conformance
from duckrabbit.explainers.catalogue import CONTROLS, REGISTRY
from duckrabbit.leaderboard.notes import one_line
from duckrabbit.records import formats, sidecars
from duckrabbit.records.record import Images, Record, Scored
from duckrabbit.records.suite_names import spec_of
from duckrabbit.records.tasks import task_of
from duckrabbit.support.errors import UserError

_GROUP = 20


class _Given(NamedTuple):
    """What an image decides, whatever the explainer."""

    missing: set[str]
    contested: bool
    labels: tuple[str, str]


@dataclass
class Setting:
    """The task that results are held against, by the verifier's own specs."""

    task: Task

    def __post_init__(self) -> None:
        self.loaded = LoadedTask(self.task, "cpu")
        self.suite, self.model = self.loaded.suite, self.loaded.model

    @cached_property
    def can_be_randomised(self) -> bool:
        try:
            image = batch_of([self.loaded.images([0])[0].pixels])
            randomise_last_layer(self.model, image)()
        except NothingToRandomiseError:
            return False
        return True

    @cached_property
    def given(self) -> dict[str, _Given]:
        """From flat maps, on which no metric of ours needs the model."""
        found, flat = {}, np.zeros((2, self.model.input_size, self.model.input_size))
        for start in range(0, len(self.suite), _GROUP):
            maps = dict.fromkeys(range(start, min(start + _GROUP, len(self.suite))), flat)
            images = Scoring(self.loaded, maps, list(metrics.METRICS.values())).finish(None)
            for index, image in enumerate(images.ids):
                missing = {name for name, column in images.scores.items() if column[index] is None}
                labels = (images.labels or [])[index]
                found[image] = _Given(missing, bool(images.contested[index]), labels)
        return found


_setting = cache(Setting)


def setting_of(record: Record, suite: str | None, model: str | None) -> Setting:
    """Only built-in suites, their reference models and the tasks' are loaded on the file's word."""
    if not (spec := suite or spec_of(record.suite.fingerprint)):
        name = one_line(record.suite.name)
        raise UserError(f"Its suite, {name}, is not built in. Say where it is with --suite.")
    task = task_of(record)
    return _setting(Task(spec, model or (task and task.model)))


def faults_of(path: Path, record: Record, setting: Setting) -> list[str]:
    """Rows are looked at only once the file is known to be for this suite and model."""
    return [*_whole(record), *_fingerprints(record, setting)] or [
        *_identity(record),
        *_declarations(record),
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
    known = suite.name, suite.fingerprint, len(suite), suite.unranked
    if claimed != known or record.suite.unit != suite.unit:
        yield f"It is not for the suite {suite.name} as that is now."
    if (record.model.name, record.model.fingerprint) != (model.name, setting.loaded.fingerprint):
        yield f"Its model is not {model.name}. If it is meant to be another, name it with --model."
    today = metrics.VERSION, metrics.definitions.FINGERPRINT
    known_metrics = formats.METRICS_OF_EARLIER_FORMATS if record.format < 3 else today
    if (record.metrics.version, record.metrics.fingerprint) != known_metrics:
        yield f"It was not scored with version {known_metrics[0]} of the metrics."


def _declarations(record: Record) -> Iterator[str]:
    """A table takes a metric's range and direction, and what ranks, from the file."""
    if record.format < 3:
        return
    rankings = {name: each.blurs for name, each in record.metrics.rankings.items()}
    if rankings != {name: each.blurs for name, each in metrics.RANKINGS.items()}:
        yield f"What ranks is not as version {metrics.VERSION} of the metrics has it."
    for name, info in record.metrics.listed.items():
        ours = metrics.METRICS.get(name)
        claimed = info.own, info.low, info.high, info.chance, info.best
        if (ours is None and not info.own) or (
            ours and claimed != (False, ours.low, ours.high, ours.chance, ours.best)
        ):
            yield one_line(f"Its metric {name} is not ours, and does not say so.")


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
    images = record.images
    if (images.ids, images.levels) != (list(suite.ids), list(suite.levels)):
        yield f"Its images are not those of {suite.name}, in their order."
        return
    ours = {name for name, info in record.metrics.listed.items() if not info.own}
    tables = [images, *([record.randomised.images] if record.randomised else [])]
    wrong = [
        f"{image}: {fault}."
        for table in tables
        for index, image in enumerate(table.ids)
        if (fault := _row(table, index, ours, setting))
    ]
    yield from map(one_line, wrong[:3])
    if wrong[3:]:
        yield f"{len(wrong) - 3} more images have such faults."


def _row(table: Scored, index: int, ours: set[str], setting: Setting) -> str | None:
    if (given := setting.given.get(table.ids[index])) is None:
        return "the suite has no such image"
    scores = {name: column[index] for name, column in table.scores.items() if name in ours}
    # A score that is left out would drop a bad image from the mean.
    if differing := [name for name in scores if (scores[name] is None) != (name in given.missing)]:
        return f"{differing[0]} must be missing exactly where the image cannot be scored"
    if not isinstance(table, Images):
        return None
    labels = table.labels[index] if table.labels else given.labels
    if (table.contested[index], labels) != (given.contested, given.labels):
        return "contested or its labels are not as the image has them"
    both, larger, smaller = (scores.get(f"separation{n}") or 0 for n in ("", "_larger", "_smaller"))
    if abs(both - (larger + smaller) / 2) > 2e-6:
        return "separation is not the mean of its two animals'"
    return None


def _checked(record: Record, setting: Setting) -> Iterator[str]:
    if not record.needs_checks:
        return
    again = record.randomised
    if again is None or not record.checks:
        yield "Its checks were not run. Run it again without --skip-checks."
        return
    names = {check.name for check in record.checks}
    if "runs" not in names and not names >= set(conformance.NAMES):
        yield "Some of its checks are left out."
    suite = setting.suite
    ids = [suite.ids[i] for i in among_ranked(suite.levels, RANDOMISED_IMAGES, suite.unit)]
    excused = again.failures or (again.skipped and not setting.can_be_randomised)
    if not excused and again.images.ids != ids:
        yield f"It lacks the {len(ids)} images of the randomised model."


def _thumbnails(path: Path) -> Iterator[str]:
    try:
        sidecars.read_thumbnails(path)
    except UserError as error:
        yield str(error)
