"""`evaluate`: the benchmark in one call."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from duckrabbit import metrics
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.run import run
from duckrabbit.benchmark.runner.workers import Child, InProcess
from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.explainers.catalogue import REGISTRY
from duckrabbit.explainers.registry import reference_of
from duckrabbit.leaderboard import standing
from duckrabbit.leaderboard.scores import FLAGS, Scores
from duckrabbit.records import sidecars
from duckrabbit.records.record import Record
from duckrabbit.support import specs
from duckrabbit.support.errors import PluginError

if TYPE_CHECKING:
    import torch

_NAMES = ("score", *metrics.METRICS, "top_two", "seconds")


@dataclass(frozen=True, repr=False)
class Result:
    record: Record
    """All that the result file holds."""
    path: Path | None = None
    gallery: bytes | None = None
    """A PNG of the method's prototypes or concepts, if it has any."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Result":
        file = Path(path)
        gallery = file.with_suffix(sidecars.GALLERY)
        return cls(Record.read(file), file, gallery.read_bytes() if gallery.exists() else None)

    @property
    def complete(self) -> bool:
        return self.record.complete

    @property
    def objection(self) -> str | None:
        """Why a leaderboard would list this method without ranking it, if it would."""
        return None if self.record.explainer.control else standing.objection(self._scores)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each image, by id."""
        rows = self.record.images
        columns: dict[str, Any] = {"level": [row.level for row in rows]}
        columns |= {name: self._scores.columns[name] for name in metrics.METRICS}
        columns |= {name: [getattr(row, name) for row in rows] for name in FLAGS}
        columns["seconds"] = self._scores.columns["seconds"]
        return pd.DataFrame(columns, pd.Index([row.id for row in rows], name="id"))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Means and 95% intervals: `score` over the levels that rank, the rest over all images."""
        parts = [self._estimates("ranked", _NAMES[:1]), self._estimates("all", _NAMES[1:])]
        return pd.concat(parts)

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """The same for the levels that rank, each level, `sees_both` and `uncontested` images."""
        subsets = [subset for subset in self._scores.subsets if subset != "all"]
        return pd.concat([self._estimates(s) for s in subsets], keys=subsets, names=["images"])

    @cached_property
    def concepts(self) -> pd.DataFrame:
        """A row for each prototype or concept: where its top patches lie, beside chance."""
        rows = [
            {"label": concept.label, "name": concept.name, "weight": concept.weight}
            | concept.shares.model_dump()
            | {f"{region}_chance": share for region, share in concept.chance}
            for fit in self.record.fits
            for concept in fit.concepts
        ]
        return pd.DataFrame(rows)

    @cached_property
    def _scores(self) -> Scores:
        return Scores(self.record)

    def _estimates(self, subset: str, names: Sequence[str] = _NAMES) -> pd.DataFrame:
        estimates = [self._scores.estimate(name, subset) for name in names]
        table = pd.DataFrame(estimates, pd.Index(names, name="metric"))
        return table.assign(missing=self._scores.subsets[subset].sum() - table["n"])

    def __repr__(self) -> str:
        return f"{self._title}\n{self.summary.round(3)}"

    def _repr_html_(self) -> str:
        return self.summary.round(3).rename_axis(columns=self._title).to_html()

    @property
    def _title(self) -> str:
        record = self.record
        state = " (preview)" * record.preview + " (incomplete)" * (not record.complete)
        state += f" (not ranked, because {self.objection})" if self.objection else ""
        return f"{record.explainer.label} on {record.suite.name} with {record.model.name}{state}"


def evaluate(
    explainer: str | Callable[..., Any],
    suite: str | os.PathLike[str] | Suite = "drawn",
    model: "str | torch.nn.Module | None" = None,
    limit: int | None = None,
    device: "str | torch.device | None" = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    *,
    classes: Sequence[str] | None = None,
    batch_size: int | None = None,
    preview: bool = False,
    force: bool = False,
    checks: bool = True,
) -> Result:
    """Score a function, an `Explainer` or a spec such as `"lime,samples=200"` on a suite.

    `limit` takes a fixed subset, spread evenly over the levels. With `out`, the result is written
    under that folder. `classes` names the logits of a `model` that is your own module. A full
    run ends with the conformance checks and the randomised model, unless `checks` is False.

    If the explainer fails on every image that it is tried on, its exception is raised. If it fails
    on some, the result is incomplete: it keeps the other images' scores, and gives no means.
    """
    if classes is not None:
        from duckrabbit.benchmark.models import load_model

        suite = load_suite(suite)
        model = load_model(model, suite, classes=list(classes))
    job = Job(explainer, suite, model, limit, device, seed, preview, batch_size, checks=checks)
    if isinstance(explainer, str):
        reference_of(explainer)
    # Only a fresh process is sure to run the code that is on disk, as reusing a result requires.
    apart = (
        out is not None
        and isinstance(explainer, str)
        and specs.parse(explainer)[0] not in REGISTRY
        and not isinstance(suite, Suite)
        and isinstance(model, str | None)
    )
    worker = Child() if apart else InProcess()
    try:
        outcome = run(job, [worker], None if out is None else Path(out), force)
        record = outcome.record
        if not record.images:
            raise PluginError(record.failures[0].message)
    except PluginError:
        if isinstance(worker, InProcess) and (error := worker.host.first_error):
            raise error from None
        raise
    finally:
        worker.stop()
    if not record.complete:
        failure = record.failures[0]
        warnings.warn(
            f"{record.explainer.label} scored {len(record.images)} of {record.run.planned} images, "
            f"so the result has no means. It failed on {failure.image}:\n{failure.message}",
            stacklevel=2,
        )
    if outcome.path:
        return Result.load(outcome.path)
    return Result(record, None, outcome.gallery)
