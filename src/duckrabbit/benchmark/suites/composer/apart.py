"""Two animals in opposite halves of the image."""

import numpy as np

from duckrabbit.benchmark.suites.composer.scene import SIDE, SMALL, Scene, centred, posed
from duckrabbit.benchmark.suites.figure import Figure


def apart(first: Figure, second: Figure, rng: np.random.Generator) -> Scene:
    halves = rng.permutation([SIDE / 4, 3 * SIDE / 4])
    side_by_side = rng.random() < 0.5
    placed = []
    for figure, half in zip((first, second), halves, strict=True):
        free = rng.uniform(SIDE / 4, 3 * SIDE / 4)
        x, y = (half, free) if side_by_side else (free, half)
        placed.append(centred(posed(figure, rng.uniform(*SMALL), SIDE / 2 - 2, rng), x, y))
    return Scene.stacked(*placed)
