"""Three one-sided tests, each against a different way for a concept to look important by chance.

A concept must pass them all, so its p-value is their largest. Data with nothing to compare give 1.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from duckrabbit.explainers.methods.ace.reader import Vectors


def presence(shown: NDArray[np.bool_], labelled: NDArray[np.bool_]) -> float:
    """Do held-out images of the class show the concept more often than others? Fisher's test.

    TCAV alone cannot notice wrong labels: a model's duck logit rises with a beak in any image.
    """
    table = [[np.sum(row & column) for column in (shown, ~shown)] for row in (labelled, ~labelled)]
    return float(stats.fisher_exact(table, alternative="greater").pvalue)


def alignment(concept: Vectors, pool: Vectors, slopes: Vectors) -> float:
    """Do its segments lie further along the class's gradient than random ones? A rank test.

    A t-test over random sets would not do: every set meets the same segments, so it calls even a
    random draw of segments significant.
    """
    direction = slopes.mean(axis=0)
    own, random = concept @ direction, pool @ direction
    if own.max() <= random.min():
        return 1.0
    return float(stats.mannwhitneyu(own, random, alternative="greater", method="asymptotic").pvalue)


def majority(votes: NDArray[np.float64]) -> float:
    """Do the CAVs raise the logit in most images of the class? A sign test; a tie is against.

    For a random concept, either sign is as likely as the other.
    """
    if votes.mean() <= 0.5:
        return 1.0
    return float(stats.binom.sf(np.sum(votes > 0.5) - 1, len(votes), 0.5))


def adjusted(p_values: Sequence[float]) -> NDArray[np.float64]:
    """Benjamini and Hochberg's correction."""
    return np.asarray(stats.false_discovery_control(p_values) if p_values else [], float)
