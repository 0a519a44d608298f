"""Nested, in one tone, with the host's texture running through the hidden animal."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from duckrabbit.benchmark.suites.composer.nested import nested
from duckrabbit.benchmark.suites.composer.scene import SIDE, Scene
from duckrabbit.benchmark.suites.figure import Figure

_TEXTURE = 0.25
"""How strongly the host's fine detail shows on the hidden animal."""
_TONE = 0.5
"""How far the hidden animal's lightness moves to the host's."""


def blended(host: Figure, hidden: Figure, rng: np.random.Generator) -> Scene | None:
    scene = nested(host, hidden, rng)
    if scene is None:
        return None
    host, hidden = scene.figures
    (below, below_alpha), (grey, alpha) = (
        np.asarray(image.convert("LA"), dtype=float).transpose(2, 0, 1) / 255
        for image in (host.image, scene.picture)
    )
    smooth = gaussian_filter(below * below_alpha, 3) / (gaussian_filter(below_alpha, 3) + 1e-6)
    ys, xs = np.indices((SIDE, SIDE)) + 0.5
    off_the_eye = np.clip(np.hypot(xs - hidden.eye[0], ys - hidden.eye[1]) / 6 - 0.5, 0, 1)
    texture = _TEXTURE * off_the_eye * below_alpha * (below - smooth)
    # A power curve moves the lightness and leaves black ink black.
    own, target = (np.clip(grey[mask].mean(), 0.1, 0.9) for mask in scene.masks[::-1])
    power = (np.log(target) / np.log(own)) ** _TONE
    grey = np.where(hidden.solid, grey**power + texture, grey)

    tint = rng.uniform(-7, 7, 3)
    pixels = np.dstack([255 * grey[..., None] + tint, 255 * alpha])
    picture = Image.fromarray(np.rint(pixels).clip(0, 255).astype(np.uint8))
    return replace(scene, picture=picture, tint=tint)
