"""Nested, in one tone, with the host's texture running through the hidden animal."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from duckrabbit.benchmark.suites.composer.nested import nested
from duckrabbit.benchmark.suites.composer.scene import SIDE, Scene
from duckrabbit.benchmark.suites.figure import Figure

_TEXTURE = 0.4
"""How strongly the host's fine detail shows on the hidden animal."""
_TONE = 0.7
"""How far the hidden animal's lightness moves to that of the host behind it."""


def blended(host: Figure, hidden: Figure, rng: np.random.Generator) -> Scene | None:
    scene = nested(host, hidden, rng)
    if scene is None:
        return None
    host, hidden = scene.figures
    (below, below_alpha), (above, above_alpha) = (
        np.asarray(figure.image.convert("LA"), dtype=float).transpose(2, 0, 1) / 255
        for figure in scene.figures
    )
    shared = host.solid & hidden.solid
    if not shared.any():
        return None

    smooth = gaussian_filter(below * below_alpha, 3) / (gaussian_filter(below_alpha, 3) + 1e-6)
    ys, xs = np.indices((SIDE, SIDE)) + 0.5
    off_the_eye = np.clip(np.hypot(xs - hidden.eye[0], ys - hidden.eye[1]) / 6 - 0.5, 0, 1)
    above = above + _TONE * (below[shared].mean() - above[hidden.solid].mean())
    above = above + _TEXTURE * off_the_eye * below_alpha * (below - smooth)

    # The edge softens inwards only, and only where the host is behind it, so the masks hold.
    softened = np.minimum(above_alpha, gaussian_filter(above_alpha, 1))
    weight = above_alpha + below_alpha * (softened - above_alpha)
    alpha = weight + below_alpha * (1 - weight)
    grey = (above * weight + below * below_alpha * (1 - weight)) / (alpha + 1e-6)

    tint = rng.uniform(-7, 7, 3)
    pixels = np.dstack([255 * grey[..., None] + tint, 255 * alpha])
    picture = Image.fromarray(np.rint(pixels).clip(0, 255).astype(np.uint8))
    return replace(scene, picture=picture, tint=tint)
