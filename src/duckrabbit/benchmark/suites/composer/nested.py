"""A small animal on the body of a large one."""

import numpy as np
from scipy.signal import fftconvolve

from duckrabbit.benchmark.suites.composer.scene import SIDE, SMALL, Scene, centred, posed
from duckrabbit.benchmark.suites.figure import Figure

_HOST = (172, 190)
_EYE_CLEARANCE = 10
_STEP = 4


def nested(host: Figure, hidden: Figure, rng: np.random.Generator) -> Scene | None:
    host = posed(host, rng.uniform(*_HOST), SIDE - 2, rng)
    host = centred(host, *rng.uniform(SIDE / 2 - 8, SIDE / 2 + 8, 2))
    hidden = posed(hidden, rng.uniform(*SMALL), SIDE / 2, rng)

    # For each corner on a coarse grid, how much of the hidden animal would lie on the host.
    shape = hidden.solid[::_STEP, ::_STEP].astype(float)
    cover = np.rint(fftconvolve(host.solid[::_STEP, ::_STEP], shape[::-1, ::-1], mode="valid"))
    top, left = np.indices(cover.shape) * _STEP
    right, bottom = left + hidden.image.width, top + hidden.image.height
    x1, y1, x2, y2 = host.box
    allowed = (left >= x1) & (top >= y1) & (right <= x2) & (bottom <= y2)
    for x, y in host.eyes:
        gap = np.max([left - x, x - right, top - y, y - bottom], axis=0)
        allowed &= gap >= _EYE_CLEARANCE
    if not allowed.any():
        return None
    place = rng.choice(np.flatnonzero(allowed & (cover >= 0.92 * cover[allowed].max())))
    return Scene.stacked(host, hidden.placed(left.flat[place], top.flat[place], SIDE))
