"""What a result says of its suite, its model and its metrics."""

import inspect
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from duckrabbit import metrics
from duckrabbit.benchmark.runner import keys
from duckrabbit.benchmark.runner.calls import TaskFacts
from duckrabbit.benchmark.runner.loaded import LoadedTask
from duckrabbit.metrics import METRICS, RANKINGS, Metric
from duckrabbit.records import record
from duckrabbit.records.formats import declared
from duckrabbit.support import fingerprints, loading, sources
from duckrabbit.support.errors import UserError

_NAMED_SKIPS = 100
_TAKEN = {*METRICS, *RANKINGS, *record.Images.model_fields, "id", "level", "method", "rank"}


def with_own(own: Sequence[Any]) -> dict[str, Metric]:
    """Our metrics, and then the user's: each a `Metric`, a function or `file.py:name`."""
    found = dict(METRICS)
    for given in own:
        value = loading.load_object(given) if isinstance(given, str) else given
        try:
            metric = value if isinstance(value, Metric) else _declared(value, given)
        except ValueError as error:
            raise UserError(str(error)) from None
        if metric.name in _TAKEN or metric.name in found:
            raise UserError(f"There already is a column named {metric.name}. Rename your metric.")
        found[metric.name] = metric
    return found


def metrics_info(listed: dict[str, Metric]) -> record.MetricsInfo:
    def info(metric: Metric) -> record.MetricInfo:
        own = METRICS.get(metric.name) is not metric
        code = _code_of(metric.function) if own else keys.of_scores()
        return record.MetricInfo(**declared(metric), own=own, code=code)

    return record.MetricsInfo(
        version=metrics.VERSION,
        fingerprint=metrics.definitions.FINGERPRINT,
        rankings={name: record.RankingInfo(**each._asdict()) for name, each in RANKINGS.items()},
        listed={name: info(metric) for name, metric in listed.items()},
    )


def facts_of(task: LoadedTask, listed: dict[str, Metric]) -> TaskFacts:
    suite = task.suite
    model = suite.reference_model if task.task.model is None else task.task.model
    return TaskFacts(
        record.SuiteInfo(
            name=suite.name,
            fingerprint=suite.fingerprint,
            size=len(suite),
            skipped=list(suite.skipped[:_NAMED_SKIPS]),
            skipped_count=len(suite.skipped),
            unranked=suite.unranked,
            spec=_spec(task.task.suite),
            unit=suite.unit,
            roles={level or "": suite.roles(level) for level in dict.fromkeys(suite.levels)},
        ),
        record.ModelInfo(name=task.model.name, fingerprint=task.fingerprint, spec=_spec(model)),
        metrics_info(listed),
        list(suite.ids),
        frozenset(name for name, metric in listed.items() if metric.asks_the_model),
        10 if task.device.type == "cpu" else 60,
    )


def _spec(given: Any) -> str | None:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else None


def _declared(function: Any, given: Any) -> Metric:
    if inspect.isclass(function) or not callable(function):
        raise ValueError(f"{given!r} is no metric. Give a function, or a duckrabbit.Metric.")
    inner = function.func if isinstance(function, partial) else function
    name = given.rpartition(":")[2] if isinstance(given, str) else getattr(inner, "__name__", "")
    return Metric(name, function, (inspect.getdoc(inner) or "").partition("\n")[0])


def _code_of(function: Any) -> str:
    """Only to tell two metrics of one name apart: a user's metric is never reused."""
    inner = function.func if isinstance(function, partial) else function
    module, code = inspect.getmodule(inner), getattr(inner, "__code__", None)
    if (
        module
        and module.__name__ != "__main__"
        and Path(vars(module).get("__file__") or "").is_file()
    ):
        source: Any = sources.Source.of(module).fingerprint
    else:
        # From a notebook or a prompt.
        plain = [v for v in code.co_consts if not inspect.iscode(v)] if code else []
        source = code and [code.co_code.hex(), code.co_names, repr(plain)]
    name = getattr(inner, "__qualname__", type(inner).__qualname__)
    return fingerprints.of(source, name, repr(getattr(function, "keywords", {})))[:12]
