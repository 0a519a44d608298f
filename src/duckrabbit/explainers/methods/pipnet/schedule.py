"""The paper's phases and learning rates, counted in updates instead of epochs."""

import math
from dataclasses import dataclass

_MAIN_EPOCHS, _PRETRAINING_EPOCHS = 60, 10
_WEIGHTS_ALONE, _ALL_FROM, _RESTART = 3, 10, 10
_SHRINKAGE, _MOST_SHRINKAGE, _TOTAL_SHRINKAGE = 1e-3, 5e-3, 10


@dataclass(frozen=True)
class Step:
    """One update: the weight of each loss, and the learning rate of each part (0 if frozen)."""

    alignment: float = 0
    tanh: float = 0
    classification: float = 0
    early: float = 0
    late: float = 0
    prototypes: float = 0
    weights: float = 0
    shrinkage: float = 0


@dataclass(frozen=True)
class Schedule:
    updates: int
    """Of the main phase."""
    batch: int
    end_to_end: bool

    @property
    def pretraining(self) -> int:
        """In the ratio of the authors' advice: 2,000 updates before 10,000."""
        return math.ceil(self.updates / 5)

    def __len__(self) -> int:
        return self.pretraining + self.updates

    def step(self, index: int) -> Step:
        pretrains = index < self.pretraining
        done = index / self.pretraining if pretrains else (index - self.pretraining) / self.updates
        decay = _cosine(done, 1, 0.01)
        prototypes, trunk = 3e-3 * decay, 1e-4 * decay * self.end_to_end
        if pretrains:
            ramp = (math.floor(done * _PRETRAINING_EPOCHS) + 1) / _PRETRAINING_EPOCHS
            return Step(alignment=ramp, tanh=5, late=trunk, prototypes=prototypes)

        epoch = done * _MAIN_EPOCHS
        weights = _cosine(epoch / _RESTART % 1, 0.05, 0.001)
        # The paper's rate needs 1,000 updates to zero one weight, so a short fit would stay dense.
        # The cap is well under the mean learning rate, or no weight could hold out.
        shrinkage = min(max(_SHRINKAGE, _TOTAL_SHRINKAGE / self.updates), _MOST_SHRINKAGE)
        if epoch < _WEIGHTS_ALONE:
            return Step(classification=2, weights=weights, shrinkage=shrinkage)
        return Step(
            alignment=5,
            tanh=2,
            classification=2,
            early=trunk * (epoch >= _ALL_FROM),
            late=trunk,
            prototypes=prototypes,
            weights=weights,
            shrinkage=shrinkage,
        )


def _cosine(done: float, first: float, last: float) -> float:
    return last + (first - last) * (1 + math.cos(math.pi * done)) / 2
