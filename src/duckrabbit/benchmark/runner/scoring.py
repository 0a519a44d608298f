"""From stored maps to scores. Nothing here knows where the maps came from."""

import copy
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from torch import nn

from duckrabbit import metrics
from duckrabbit.benchmark.inputs import Resized
from duckrabbit.benchmark.runner import failures
from duckrabbit.benchmark.runner.loaded import LoadedTask
from duckrabbit.metrics import METRICS, Metric
from duckrabbit.metrics.maps import Floats, as_floats
from duckrabbit.records.formats import rounded
from duckrabbit.records.maps import Maps
from duckrabbit.records.record import Images, out_of_range
from duckrabbit.support.errors import MetricError

_MANY_CLASSES = 20


class _Image(NamedTuple):
    image: Resized
    maps: Floats
    scores: dict[str, float]
    flat_maps: int
    contested: bool


class Scoring:
    """Some images' scores. What needs one image alone starts at once, in the task's pool."""

    def __init__(
        self, task: LoadedTask, maps: Mapping[int, Maps], wanted: Sequence[Metric]
    ) -> None:
        self._task, self._indices, self._wanted = task, list(maps), wanted
        single = [metric for metric in wanted if metric.needs == ("pair",)]
        # Queued behind their images' loading, so that none waits for what has not begun.
        self._futures = [
            task.pool.submit(_alone, image, pair, single)
            for image, pair in zip(task.load(self._indices), maps.values(), strict=True)
        ]

    def finish(self, model: nn.Module | None) -> Images:
        """Without the explained `model`, what it sees is not found out. Seconds are left at 0."""
        done = self._done
        inputs = self._inputs(model)
        scores = {
            metric.name: _kept(metric, self._values(metric, inputs), len(done))
            for metric in self._wanted
        }
        ranks = self._ranks(model) if model else [np.inf] * len(done)
        count = len(
            self._task.model.classes if model is self._task.model else self._task.suite.classes
        )
        return Images(
            ids=[each.image.id for each in done],
            scores=scores,
            levels=[each.image.level for each in done],
            labels=[each.image.labels for each in done],
            seconds=[0] * len(done),
            flat_maps=[each.flat_maps for each in done],
            contested=[int(each.contested) for each in done],
            top_two=[int(rank <= 2) for rank in ranks],
            sees_both=[int(rank <= (2 if count < _MANY_CLASSES else 5)) for rank in ranks],
        )

    @cached_property
    def _done(self) -> list[_Image]:
        return [future.result() for future in self._futures]

    def _ranks(self, model: nn.Module) -> list[int]:
        """Of the animal with the lower logit. A tie counts against the model."""
        pairs = zip(self._task.logits(self._indices, model), self._done, strict=True)
        targets = self._task.targets
        return [int((row >= row[targets(each.image)].min()).sum()) for row, each in pairs]

    def _inputs(self, model: Any) -> dict[str, Callable[[], Any]]:
        """Each is made anew when a metric names it, so that none can spoil another's."""
        task, images = self._task, [each.image for each in self._done]
        return {
            "maps": lambda: np.stack([each.maps for each in self._done]),
            "masks": lambda: np.stack([image.regions("animal") for image in images]),
            "boxes": lambda: np.stack([image.boxes for image in images]),
            "eyes": lambda: np.stack([image.eyes for image in images]),
            "gazes": lambda: np.stack([image.gazes for image in images]),
            "images": lambda: np.divide(
                [image.pixels.transpose(2, 0, 1) for image in images], 255, dtype=np.float32
            ),
            "targets": lambda: np.array([task.targets(image) for image in images]),
            "predict": lambda: partial(task.predict, model),
            "model": lambda: copy.deepcopy(model),
            "each": lambda: task.pool.map,
        }

    def _values(self, metric: Metric, inputs: Mapping[str, Callable[[], Any]]) -> Any:
        if metric.needs == ("pair",):
            return [each.scores[metric.name] for each in self._done]
        return _called(metric, **{name: inputs[name]() for name in metric.needs})


def _alone(loading: Future[Resized], maps: Maps, wanted: Sequence[Metric]) -> _Image:
    image = loading.result()
    pair = image.pair(metrics.resize(maps, (image.pixels.shape[0], image.pixels.shape[1])))
    scores = {metric.name: float(_called(metric, pair=pair).mean()) for metric in wanted}
    flat = int((np.ptp(pair.maps, axis=(1, 2)) == 0).sum())
    return _Image(image, pair.maps, scores, flat, pair.regions("box").hold_rival(image.eyes))


def _called(metric: Metric, **inputs: Any) -> Floats:
    try:
        return as_floats(metric.function(**inputs))
    except Exception as error:
        if METRICS.get(metric.name) is metric:
            raise
        message = f"The metric {metric.name} failed:\n{failures.of(error, None).message}"
        raise MetricError(message) from error


def _kept(metric: Metric, values: Any, count: int) -> list[float | None]:
    """As the result holds them, with None for NaN."""
    numbers = np.asarray(values)
    if numbers.shape != (count,):
        raise MetricError(
            f"The metric {metric.name} gave shape {numbers.shape} for {count} images. It must give "
            "one number an image."
        )
    if np.isinf(numbers).any():
        raise MetricError(f"The metric {metric.name} gave infinity. Give NaN for no score.")
    column = [None if np.isnan(value) else rounded(value) for value in numbers]
    if fault := out_of_range(column, metric.low, metric.high):
        raise MetricError(f"The metric {metric.name} {fault}.")
    return column
