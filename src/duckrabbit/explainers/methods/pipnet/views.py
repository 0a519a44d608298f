"""The random changes that make two views of an image. Images are uint8, (3, SIDE, SIDE)."""

import numpy as np
from torch import Tensor
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

_SHIFT = 4
"""Pixels either way, so two views lie at most half a grid cell apart."""


def posed(image: Tensor, rng: np.random.Generator) -> Tensor:
    """The geometry that both views share: perhaps a shear, a move or a turn; perhaps a flip."""
    kind, amount = rng.integers(6), rng.uniform(-1, 1)
    shear_x, shear_y, move_x, move_y, turn, _ = (np.arange(6) == kind) * amount
    moved: Tensor = functional.affine(
        image,
        angle=60 * float(turn),
        translate=[16 * float(move_x), 16 * float(move_y)],
        scale=1.0,
        shear=np.degrees(np.arctan([0.5 * shear_x, 0.5 * shear_y])).tolist(),
        interpolation=InterpolationMode.BILINEAR,
        # Black corners would be ink on a drawing, and earn prototypes of their own.
        fill=image[:, 0].median(dim=1).values.tolist(),
    )
    return moved.flip(-1) if rng.random() < 0.5 else moved


def varied(image: Tensor, rng: np.random.Generator) -> Tensor:
    """What each view draws alone: one change of colour, and a small shift."""
    amount = rng.uniform(-1, 1)
    changes = (
        lambda: image,
        lambda: functional.adjust_brightness(image, 1 + 0.5 * amount),
        lambda: functional.adjust_contrast(image, 1 + 0.5 * amount),
        lambda: functional.adjust_sharpness(image, 1 + 0.5 * amount),
        lambda: functional.adjust_saturation(image, 1 + 0.02 * amount),
        lambda: functional.posterize(image, round(5 + 3 * amount)),
        lambda: functional.autocontrast(image),
        lambda: functional.equalize(image),
    )
    padded: Tensor = functional.pad(changes[rng.integers(len(changes))](), [_SHIFT], 0, "edge")
    top, left = rng.integers(2 * _SHIFT + 1, size=2)
    return padded[:, top : top + image.shape[1], left : left + image.shape[2]]
