"""The picture that a run leaves beside its results: a few images, and each method's maps."""

from collections.abc import Sequence
from pathlib import Path

from duckrabbit import metrics
from duckrabbit.benchmark.pictures.maps import Explained, write_maps
from duckrabbit.benchmark.pictures.saving import may_replace
from duckrabbit.benchmark.suites.subset import spread
from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.metrics.definitions import SIDE
from duckrabbit.records.record import Record
from duckrabbit.records.shelf import Shelf

_IMAGES, _METHODS = 4, 12


class Overview:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._samples = list(suite.take(spread(suite.levels, _IMAGES, suite.unit)))

    def write(self, results: Sequence[tuple[Record, Path]]) -> Path | None:
        """As `maps.png`; or under another name, where that is a larger run's or not ours."""
        shown = [(record, path) for record, path in results if record.complete][:_METHODS]
        stored = {record.explainer.label: Shelf(path).maps_of(record) for record, path in shown}
        images = []
        for sample in self._samples:
            pairs = {label: maps[sample.id] for label, maps in stored.items() if sample.id in maps}
            sized = {label: metrics.resize(pair, (SIDE, SIDE)) for label, pair in pairs.items()}
            images += [Explained.of(self._suite, sample, sized)] if sized else []
        size = sum(len(record.images) for record, _ in shown)
        for name in ("maps.png", f"maps-{size}.png") if images else ():
            if may_replace(path := shown[0][1].with_name(name), size):
                write_maps(images, path, size)
                return path
        return None
