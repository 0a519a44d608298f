"""A suite whose images the composer makes on demand from a seed."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from duckrabbit.benchmark.suites.composer import LEVELS, FigureSource, compose
from duckrabbit.benchmark.suites.splits import STREAMS, TRAINING_SIZE
from duckrabbit.benchmark.suites.suite import Sample, Samples, Suite
from duckrabbit.records.suite_names import Split, fingerprint_of, name_of
from duckrabbit.support.errors import UserError

_PREFIXES = {"test": "", "train": "train-", "validation": "val-"}


class GeneratedSuite(Suite):
    """Image i depends on its split, the seed and i alone, and levels take turns."""

    def __init__(
        self,
        name: str,
        version: int,
        classes: Sequence[str],
        source: FigureSource,
        seed: int,
        size: int,
        split: Split = "test",
    ) -> None:
        if seed < 0 or size < 1:
            raise UserError("A suite's seed must be 0 or more, and its size 1 or more.")
        super().__init__(size, partial(self._sample, split, seed))
        self.name = name_of(name, split, seed, size)
        self.fingerprint = fingerprint_of(name, version, split, seed, size)
        self.training_fingerprint = f"{name}-v{version}"
        self.classes = tuple(classes)
        self.reference_model = f"resnet18-{name}"
        self.ids = [_id(split, index) for index in range(size)]
        self.levels = [_level(index) for index in range(size)]
        self.code = Path(__file__).with_name(name)
        self._source = source

    def training(self, size: int | None = None) -> Samples:
        """Any number of images. They do not change with the seed, and so neither do fits."""
        size = TRAINING_SIZE if size is None else size
        return Samples(size, partial(self._sample, "train", 0))

    def _sample(self, split: str, seed: int, index: int) -> Sample:
        # Within a level, each round of images has every class once in each role.
        turn, level = divmod(index, len(LEVELS))
        round_, place = divmod(turn, len(self.classes))
        rng = np.random.default_rng([STREAMS[split], seed, 0, level, round_])
        hosts = rng.permutation(len(self.classes))
        while ((guests := rng.permutation(hosts)) == hosts).any():
            pass
        labels = self.classes[hosts[place]], self.classes[guests[place]]
        rng = np.random.default_rng([STREAMS[split], seed, 1, level, turn])
        return compose(_id(split, index), _level(index), labels, self._source, rng)


def _level(index: int) -> str:
    return list(LEVELS)[index % len(LEVELS)]


def _id(split: str, index: int) -> str:
    return f"{_PREFIXES[split]}{_level(index)}-{index // len(LEVELS):03d}"
