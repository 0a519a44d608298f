"""Explaining a single image, for a picture rather than a score."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duckrabbit.benchmark.inputs import pixels_of
from duckrabbit.benchmark.models import for_classes
from duckrabbit.benchmark.pictures.maps import Explained
from duckrabbit.benchmark.runner.fitting import folds_of
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.session import Session
from duckrabbit.benchmark.runner.stage import Stage
from duckrabbit.benchmark.suites import load_suite
from duckrabbit.benchmark.suites.images import read_image
from duckrabbit.support import progress
from duckrabbit.support.errors import UserError, suggestion


def explain_sample(jobs: Sequence[Job], name: str) -> Explained:
    """The suite's image with this id or number, with the maps that a run would score."""
    suite = load_suite(jobs[0].suite)
    if name in suite.ids:
        index = suite.ids.index(name)
    elif name.isdecimal() and int(name) < len(suite):
        index = int(name)
    elif Path(name).is_file():
        raise UserError(f"Name the two classes to ask about: duckrabbit show {name} duck rabbit")
    else:
        hint = suggestion(name, suite.ids)
        raise UserError(
            f"{name!r} is no file, and no image of {suite.name}. "
            + (hint if hint.startswith("Did") else f"Give an id, or 0 to {len(suite) - 1}.")
        )
    stage = Stage(replace(jobs[0], suite=suite))
    maps = {
        session.plugin.info.label: session.maps(stage.images([index]))[0][0]
        for session in _sessions(jobs, stage, lambda: folds_of(suite)[index])
    }
    return Explained.of(suite[index], maps)


def explain_picture(jobs: Sequence[Job], path: Path, labels: tuple[str, str]) -> Explained:
    """Any picture. Unless a model is named, it is the suite's if that knows both, or else CLIP."""
    image = read_image(path)
    suite = load_suite(jobs[0].suite)
    others = tuple(label for label in labels if label not in suite.classes)
    model: Any = jobs[0].model
    if others:
        # The suite's classes stay in CLIP as rivals; any other model need only know the two.
        clip = model is None or model.partition(",")[0] == "clip"
        classes = suite.classes + others if clip else labels
        model = for_classes(model or "clip", classes, suite, {}, jobs[0].device)
    stage = Stage(replace(jobs[0], suite=suite), model if others else None)
    progress.console().print(f"Asking {stage.model.name} about {labels[0]} and {labels[1]}.")

    pixels = pixels_of(image, stage.model)
    targets = [stage.model.classes.index(label) for label in labels]
    maps: dict[str, NDArray[np.float64]] = {}
    for session in _sessions(jobs, stage, lambda: 0, others):
        maps[session.plugin.info.label] = session.ask([pixels], [targets])[0][0]
    return Explained(image, labels, maps)


def _sessions(
    jobs: Sequence[Job], stage: Stage, fold: Callable[[], int], unknown: Sequence[str] = ()
) -> Iterator[Session]:
    for job in jobs:
        session = Session(job, stage, isolated=False)
        if session.plugin.info.fits:
            if unknown:
                raise UserError(
                    f"{session.explainer.name} is fitted on {stage.suite.name}, which has no "
                    f"{unknown[0]}. Name a --suite that has."
                )
            session.learn(fold())
        with progress.bar(session.plugin.info.label, 1) as advance:
            yield session
            advance(1)
