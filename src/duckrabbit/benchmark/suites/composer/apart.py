"""Two animals in opposite halves of the image."""

import numpy as np
from PIL import Image

from duckrabbit.benchmark.suites.composer.scene import SIDE, Scene, centred, posed
from duckrabbit.benchmark.suites.figure import Figure

_SIZE = (74, 88)


def apart(first: Figure, second: Figure, rng: np.random.Generator) -> Scene:
    halves = rng.permutation([SIDE / 4, 3 * SIDE / 4])
    side_by_side = rng.random() < 0.5
    placed = []
    for figure, half in zip((first, second), halves, strict=True):
        free = rng.uniform(SIDE / 4, 3 * SIDE / 4)
        x, y = (half, free) if side_by_side else (free, half)
        placed.append(centred(posed(figure, rng.uniform(*_SIZE), SIDE / 2 - 2, rng), x, y))
    one, other = placed
    picture = Image.alpha_composite(one.image, other.image)
    return Scene(picture, (one, other), np.stack([one.solid, other.solid]))
