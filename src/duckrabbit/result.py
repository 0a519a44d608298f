"""A result, as Python sees it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from duckrabbit.leaderboard import standing
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.records import sidecars
from duckrabbit.records.maps import StoredMaps
from duckrabbit.records.record import Record
from duckrabbit.records.shelf import Shelf
from duckrabbit.support.errors import UserError


@dataclass(frozen=True, repr=False)
class Result:
    record: Record
    """All that the result file holds."""
    path: Path | None = None
    gallery: bytes | None = None
    """A PNG of the method's prototypes or concepts, if it has any."""
    stored: StoredMaps | None = field(default=None, compare=False)
    """The maps of a result that was not written to a file."""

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
    def maps(self) -> StoredMaps:
        """By image id, (2, h, w) at the method's own resolution, in the order of the animals."""
        if self.path:
            return Shelf(self.path.absolute()).maps_of(self.record)
        if self.stored is None:
            raise UserError("This result has no stored maps.")
        return self.stored

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each image, by id. `a` and `b` are its animals, in the order of the maps."""
        images, roles = self.record.images, self.record.suite.roles
        unknown: Any = None, None
        labels = images.labels or [unknown] * len(images)
        parts: dict[str, Any] = {
            "label": labels,
            "role": [roles.get(x or "", unknown) for x in images.levels],
        }
        columns: dict[str, Any] = {"level": images.levels}
        for index, animal in enumerate("ab"):
            columns |= {f"{k}_{animal}": [pair[index] for pair in v] for k, v in parts.items()}
        columns |= {name: self._scores.columns[name] for name in self._metrics}
        for name in ("top_two", "sees_both", "contested"):
            columns[name] = [bool(value) for value in getattr(images, name)]
        columns |= {"flat_maps": images.flat_maps, "seconds": self._scores.columns["seconds"]}
        return pd.DataFrame(columns, pd.Index(images.ids, name="id"))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The leaderboard's means and 95% intervals, which are over the levels that rank."""
        return self._estimates("ranked")

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """The same for each level, `all` images, and the `sees_both` and `uncontested` ones."""
        subsets = list(self._scores.subsets)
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

    @property
    def _metrics(self) -> Sequence[str]:
        return [*self.record.metrics.rankings, *self.record.metrics.listed]

    def _estimates(self, subset: str) -> pd.DataFrame:
        names = [*self._metrics, "top_two", "seconds"]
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
