"""Concept activation vectors, and their TCAV votes (Kim et al., 2018)."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import SGDClassifier

from duckrabbit.explainers.methods.ace.reader import Vectors


def cav(concept: Vectors, pool: Vectors, rng: np.random.Generator) -> Vectors:
    """The normal, towards the concept, of a plane between it and a random set from the pool."""
    size = min(len(concept), len(pool))
    rows = np.concatenate([concept[:size], pool[rng.choice(len(pool), size, replace=False)]])
    # Centred and scaled by one number, so that the penalty means the same for every model.
    rows = rows - rows.mean(axis=0)
    rows /= rows.std() or 1
    machine = SGDClassifier(alpha=0.01, random_state=int(rng.integers(2**32)))
    return np.asarray(machine.fit(rows, np.repeat([1, 0], size)).coef_[0])


def votes(
    concept: Vectors, pool: Vectors, slopes: Vectors, sets: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """For each image, the share of CAVs along which its logit rises. Their mean is TCAV's score."""
    directions = np.stack([cav(concept, pool, rng) for _ in range(sets)])
    return np.asarray((slopes @ directions.T > 0).mean(axis=1))
