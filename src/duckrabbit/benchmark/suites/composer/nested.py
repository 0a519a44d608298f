"""A small animal on the body of a large one."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from duckrabbit.benchmark.suites.composer.scene import SIDE, Scene, centred, posed
from duckrabbit.benchmark.suites.figure import Figure

_HOST = (178, 190)
_HIDDEN = (104, 114)
_GAP = 2.5
_EYE_CLEARANCE = 8
_STEP = 4


def nested(host: Figure, hidden: Figure, rng: np.random.Generator) -> Scene | None:
    from scipy.signal import (
        fftconvolve,  # It takes a second to import, and cached images do without.
    )

    host = posed(host, rng.uniform(*_HOST), SIDE - 2, rng)
    host = centred(host, *rng.uniform(SIDE / 2 - 8, SIDE / 2 + 8, 2))
    hidden = posed(hidden, rng.uniform(*_HIDDEN), 0.65 * SIDE, rng)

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
    hidden = hidden.placed(left.flat[place], top.flat[place], SIDE)

    # As an engraver would, leave a thin gap in the host around the animal in front.
    kept = np.clip(distance_transform_edt(~hidden.solid) - _GAP, 0, 1)
    behind = host.image.copy()
    behind.putalpha(Image.fromarray((np.asarray(behind.getchannel("A")) * kept).astype(np.uint8)))
    masks = np.stack([replace(host, image=behind).solid, hidden.solid])
    return Scene(Image.alpha_composite(behind, hidden.image), (host, hidden), masks)
