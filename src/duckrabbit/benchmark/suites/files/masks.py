"""A mask that is an image file: a bright or opaque animal on a black or transparent ground."""

from dataclasses import dataclass

import numpy as np

from duckrabbit.benchmark.suites import images
from duckrabbit.benchmark.suites.files.suite import ImageFile
from duckrabbit.benchmark.suites.files.validation import check_mask
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.metrics.maps import Bools
from duckrabbit.support.errors import UserError

_NOISE = 0.2
"""How far from full, and in a JPEG from black, a pixel may be and still count as such."""
_MOST_BETWEEN = 0.25
"""The pixels between the two, such as a soft edge has, as a share of the mask."""


@dataclass(frozen=True)
class MaskFile(ImageFile):
    def check(self, animal: Animal, image: images.Frame) -> None:
        if self.frame[:2] != image[:2]:
            raise UserError(
                f"The mask {self.source} is {self.frame.width} x {self.frame.height}, and needs "
                f"the size of the image as displayed, {image.width} x {image.height}."
            )
        check_mask(animal, self.pixels())

    def pixels(self) -> Bools:
        values, lossy = images.strengths(self.content(), str(self.source))
        full = float(values.max())
        mask: Bools = values > full / 2
        between = (values > lossy * _NOISE * full) & (values < (1 - _NOISE) * full)
        if np.count_nonzero(between) > _MOST_BETWEEN * np.count_nonzero(mask):
            raise UserError(
                f"The mask {self.source} has more than two shades, as a map of labels or of "
                "probabilities has. Save the one animal in white on black."
            )
        return mask
