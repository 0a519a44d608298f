"""Explaining a single image or a pair of twins, for a picture rather than a score."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from duckrabbit import metrics
from duckrabbit.benchmark.inputs import pixels_of
from duckrabbit.benchmark.models import for_classes
from duckrabbit.benchmark.pictures.maps import Explained
from duckrabbit.benchmark.runner.fitting import folds_of
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.loaded import LoadedTask
from duckrabbit.benchmark.runner.session import Session
from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.images import read_image
from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.metrics.maps import Floats
from duckrabbit.support import progress, specs
from duckrabbit.support.errors import UserError, suggestion


def explain_sample(jobs: Sequence[Job], name: str) -> list[Explained]:
    """The suite's image with this id or number, and any twin, with the maps that a run scores."""
    suite = load_suite(jobs[0].task.suite)
    first = _index_of(suite, name) // suite.unit * suite.unit
    indices = range(first, min(first + suite.unit, len(suite)))
    with closing(LoadedTask(replace(jobs[0].task, suite=suite), jobs[0].device)) as task:
        made = {
            session.plugin.info.label: session.maps(task.images(indices))
            for session in _sessions(jobs, task, lambda: folds_of(suite)[first])
        }
    return [
        Explained.of(
            suite, suite[index], {label: _sized(maps[n], task) for label, maps in made.items()}
        )
        for n, index in enumerate(indices)
    ]


def explain_picture(jobs: Sequence[Job], path: Path, labels: tuple[str, str]) -> Explained:
    """Any picture. Unless a model is named it is CLIP, since the others know only their suites."""
    image, suite = read_image(path), load_suite(jobs[0].task.suite)
    spec: Any = jobs[0].task.model or "clip"
    others = tuple(label for label in labels if label not in suite.classes)
    classes: Sequence[str] = labels
    if isinstance(spec, str) and specs.parse(spec)[0] == "clip":
        classes = suite.classes + others  # The suite's classes stay, as rivals in the softmax.
    model = for_classes(spec, classes, suite, {}, jobs[0].device)
    if (
        set(suite.classes) <= set(model.classes)
        and tuple(classes[: len(suite.classes)]) != suite.classes
    ):
        model = for_classes(model, suite.classes, suite, {})
    unknown = [*others, *(name for name in suite.classes if name not in model.classes)]
    progress.say(f"Asking {model.name} about {labels[0]} and {labels[1]}.")
    pixels, targets = pixels_of(image, model), [model.classes.index(label) for label in labels]
    with closing(
        LoadedTask(replace(jobs[0].task, suite=suite), jobs[0].device, model=model)
    ) as task:
        maps = {
            session.plugin.info.label: _sized(session.ask([pixels], [targets])[0], task)
            for session in _sessions(jobs, task, lambda: 0, unknown)
        }
    return Explained(image, labels, maps)


def _index_of(suite: Suite, name: str) -> int:
    if name in suite.ids:
        return suite.ids.index(name)
    if name.isdecimal() and int(name) < len(suite):
        return int(name)
    if Path(name).is_file():
        raise UserError(f"Name the two classes to ask about: duckrabbit show {name} duck rabbit")
    hint = suggestion(name, suite.ids)
    raise UserError(
        f"{name!r} is no file, and no image of {suite.name}. "
        + (hint if hint.startswith("Did") else f"Give an id, or 0 to {len(suite) - 1}.")
    )


def _sized(maps: Any, task: LoadedTask) -> Floats:
    return metrics.resize(maps, (task.model.input_size, task.model.input_size))


def _sessions(
    jobs: Sequence[Job], task: LoadedTask, fold: Callable[[], int], unknown: Sequence[str] = ()
) -> Iterator[Session]:
    for job in jobs:
        session = Session(job, task)
        if session.plugin.info.fits:
            if unknown:
                raise UserError(
                    f"{session.explainer.name} is fitted on {task.suite.name}, and that suite or "
                    f"the model has no {unknown[0]}. Name a --suite that has both classes."
                )
            session.prepare(fold(), {})
        with progress.bar(session.plugin.info.label, 1) as advance:
            yield session
            advance(1)
