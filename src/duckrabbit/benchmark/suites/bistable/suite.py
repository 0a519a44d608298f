"""The suite in which only the eye decides: images 2i and 2i + 1 are twins."""

from pathlib import Path

import numpy as np

from duckrabbit.benchmark.suites.bistable import eye
from duckrabbit.benchmark.suites.bistable.drawing import FIGURES, SIDE, Drawing, draw, readings
from duckrabbit.benchmark.suites.splits import STREAMS, TRAINING_SIZE
from duckrabbit.benchmark.suites.suite import Animal, Sample, Samples, Suite
from duckrabbit.records.suite_names import TEST_SIZE, Split, fingerprint_of, name_of
from duckrabbit.support.errors import UserError

VERSION = 1
"""Any change to the images needs a new version, and a refitted reference head."""


class BistableSuite(Suite):
    """Drawing i depends on its split, the seed and i alone, and figures take turns."""

    unit = 2
    both_present = False
    code = Path(__file__).parent
    classes = tuple(sorted(name for figure in FIGURES for name in readings(figure)))
    training_fingerprint = f"bistable-v{VERSION}"
    reference_model = "resnet18-bistable"

    def __init__(self, seed: int, size: int, split: Split = "test") -> None:
        if seed < 0 or size < 2 or size % 2:
            raise UserError(
                "The suite's seed must be 0 or more, and its size an even number from 2 up, "
                "since its images come in pairs."
            )
        super().__init__(size, self._twin)
        self.name = name_of("bistable", split, seed, size)
        self.fingerprint = fingerprint_of("bistable", VERSION, split, seed, size)
        stem = "val-" * (split == "validation") + "pair"
        self.ids = [f"{stem}-{index // 2:03d}{'ab'[index % 2]}" for index in range(size)]
        self.levels = [None] * size
        self._seed, self._split = seed, split

    def drawing(self, pair: int) -> Drawing:
        """What this pair of test twins share, among it their rendering without an eye."""
        return _drawing(self._split, self._seed, pair)

    def training_drawing(self, index: int) -> Drawing:
        return _drawing("train", 0, index)

    def training(self, size: int | None = None) -> Samples:
        """Any number of images, whatever the seed. Each is one twin of a drawing of its own."""
        return Samples(TRAINING_SIZE if size is None else size, self._single)

    def _twin(self, index: int) -> Sample:
        pair, twin = divmod(index, 2)
        return _sample(self.ids[index], self.drawing(pair), _first_reading(pair) ^ twin)

    def _single(self, index: int) -> Sample:
        return _sample(f"train-{index:03d}", self.training_drawing(index), _first_reading(index))


def load(seed: int = 0, size: int = TEST_SIZE, split: Split = "test") -> BistableSuite:
    return BistableSuite(seed, size, split)


def _drawing(split: str, seed: int, index: int) -> Drawing:
    return draw(FIGURES[index % len(FIGURES)], np.random.default_rng([STREAMS[split], seed, index]))


def _first_reading(index: int) -> int:
    """It changes with each round of figures, which keeps the training classes balanced."""
    return index // len(FIGURES) % 2


def _sample(name: str, drawing: Drawing, chosen: int) -> Sample:
    winner, loser = (
        Animal(drawing.readings[reading], drawing.box, drawing.eye, drawing.gazes[reading])
        for reading in (chosen, 1 - chosen)
    )
    disc = eye.disc(drawing.eye, SIDE)
    masks = np.stack([disc, drawing.solid & ~disc])
    return Sample(name, drawing.looking(chosen), (winner, loser), None, masks)
