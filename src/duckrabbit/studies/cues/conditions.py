"""The paper's four conditions, its negative result, and the controls."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from duckrabbit.studies.cues import marks
from duckrabbit.studies.cues.cases import Case
from duckrabbit.support.errors import UserError, suggestion


@dataclass(frozen=True)
class Condition:
    about: str
    mark: marks.Mark | None = None
    folder: str | None = None
    """The variant of Ambivision that has this mark already."""
    needs_gaze: bool = False
    joined: bool = False

    def applied(self, case: Case, rng: np.random.Generator) -> Case:
        image, animal = case.image, case.animal
        if self.mark:
            return replace(case, image=replace(image, pixels=self.mark(image, animal, rng)))
        if self.joined:
            eye = 2 * image.eyes[animal] / len(image.pixels) - 1
            gaze = np.nan_to_num(image.gazes[animal])
            return replace(case, coordinates=(*eye.tolist(), *gaze.tolist()))
        return case


BASELINE = "none"
CONDITIONS = {
    BASELINE: Condition("no mark"),
    "arrow": Condition(
        "an arrow from the eye along the gaze", marks.arrow, "direction", needs_gaze=True
    ),
    "eye": Condition("a circle round the eye", marks.eye, "only_eyes"),
    "random": Condition("a mark at a random place", marks.anywhere, "random_baseline"),
    "body": Condition("a circle on the same animal, away from its eye", marks.body),
    "wrong-arrow": Condition(
        "an arrow from the eye, 90 to 180 degrees off the gaze", marks.wrong_arrow, needs_gaze=True
    ),
    "coordinates": Condition(
        "no mark, but eye and gaze as four numbers, joined to the features in an MLP", joined=True
    ),
}
CONTROLS = {"eye": "body", "arrow": "wrong-arrow", "body": "random"}
"""For a condition, the one that lacks only what it is meant to add."""


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    wanted = set(names)
    for name in sorted(wanted - CONDITIONS.keys()):
        raise UserError(f"There is no condition {name!r}. {suggestion(name, CONDITIONS)}")
    return tuple(name for name in CONDITIONS if name in wanted)
