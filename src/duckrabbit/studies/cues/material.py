"""A suite's images as each seed's training and test cases, under each condition."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from duckrabbit.benchmark.inputs import Resized
from duckrabbit.benchmark.runner.fitting import folds_of, training_for
from duckrabbit.benchmark.suites import load_suite
from duckrabbit.studies.cues import conditions, folders
from duckrabbit.studies.cues.cases import AS_TRAINED, UNMARKED, Case, Task
from duckrabbit.studies.cues.conditions import BASELINE, CONDITIONS
from duckrabbit.studies.cues.settings import Grid
from duckrabbit.support import progress
from duckrabbit.support.errors import UserError


@dataclass(frozen=True)
class _Size:
    input_size: int
    interpolation: str = "bilinear"


class Material:
    """A seed chooses the labelled animals, the random marks, and the test fold if there are any.

    All of a seed's conditions share images and labels, so they can be compared in pairs.
    """

    def __init__(self, spec: str, grid: Grid, draw: bool = False) -> None:
        chosen = conditions.in_order(grid.conditions)
        self.suite = suite = load_suite(spec)
        ambivision = folders.is_ambivision(suite)
        if ambivision and suite.unranked:
            raise UserError(
                f"The study starts from clean images, which {suite.name} is not: {suite.unranked} "
                "Give --suite the folder or zip that holds all four folders, with no variant."
            )
        self._size, self._most = _Size(grid.recipe.side), grid.images
        self.own_marks = folders.read(spec, suite, self._size) if ambivision and not draw else {}
        self._folds = folds_of(suite)
        self.fold_count = max(self._folds) + 1
        self._images = cache(self._load)

        tested = self._images(0)[1]
        if not any(np.isfinite(image.eyes).any() for image in tested):
            raise UserError(f"{suite.name} gives no eyes for its test images, so nothing to mark.")
        gazes = any(np.isfinite(image.gazes).any() for image in tested)
        possible = tuple(name for name, each in CONDITIONS.items() if gazes or not each.needs_gaze)
        if impossible := [name for name in chosen if name not in possible]:
            raise UserError(f"{suite.name} gives no gazes, which {impossible[0]} needs.")
        self.conditions = chosen or possible
        # Whichever conditions are chosen, so that the parts of a grid share their labels.
        self._needs_gaze = gazes

    def task(self, name: str, seed: int) -> Task:
        training, test = self.cases(seed)
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        tests = {AS_TRAINED: [self._cued(case, name, rng) for case in test]}
        if name != BASELINE:
            tests[UNMARKED] = test
        cued = [self._cued(case, name, rng) for case in training]
        return Task(self.suite.classes, cued, tests, CONDITIONS[name].joined)

    def cases(self, seed: int) -> tuple[list[Case], list[Case]]:
        """For training and for testing, without cues."""
        training, test = (
            self._labelled(images, np.random.default_rng([seed, split]))
            for split, images in enumerate(self._images(seed % self.fold_count))
        )
        if len(training) < 2 or not test:
            raise UserError(
                f"Seed {seed} has {len(training)} training and {len(test)} test images of "
                f"{self.suite.name} that can be marked, and needs at least 2 and 1. Annotate the "
                "eyes (and for arrows, the gazes) of more images."
            )
        return training, test

    def _load(self, fold: int) -> tuple[list[Resized], list[Resized]]:
        held_out = [index for index, other in enumerate(self._folds) if other == fold]
        splits = {
            "training": training_for(self.suite, fold, self._most),
            "test": self.suite.take(held_out),
        }
        training, test = (
            [Resized.of(one, self._size) for one in progress.track(split, f"Loading {name} images")]
            for name, split in splits.items()
        )
        return training, test

    def _labelled(self, images: Sequence[Resized], rng: np.random.Generator) -> list[Case]:
        if self.own_marks:
            marks = self.own_marks
            return [Case(image, marks[image.id].animal) for image in images if image.id in marks]
        cases = []
        for image in images:
            needed = image.eyes + image.gazes if self._needs_gaze else image.eyes
            if len(known := np.flatnonzero(np.isfinite(needed).all(axis=1))):
                cases.append(Case(image, int(rng.choice(known))))
        return cases

    def _cued(self, case: Case, name: str, rng: np.random.Generator) -> Case:
        condition = CONDITIONS[name]
        if self.own_marks and condition.folder:
            pixels = self.own_marks[case.image.id].pixels[condition.folder]
            return replace(case, image=replace(case.image, pixels=pixels))
        return condition.applied(case, rng)
