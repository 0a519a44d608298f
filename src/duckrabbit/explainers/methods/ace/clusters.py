"""Grouping one class's segments, and the rules for which groups may be concepts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from duckrabbit.explainers.methods.ace.reader import Vectors

OUTSIDE = -1
_REACH_QUANTILE = 0.9


@dataclass(frozen=True)
class Clusters:
    centres: Vectors
    reach: NDArray[np.float64]
    """How far from each centre a new segment may lie and still belong."""

    def assign(self, features: Vectors) -> NDArray[np.int64]:
        """Each segment's cluster, or OUTSIDE: an animal never seen is near some centre too."""
        distances = cdist(features, self.centres)
        nearest = distances.argmin(axis=1)
        return np.where(distances.min(axis=1) <= self.reach[nearest], nearest, OUTSIDE)


def cluster(features: Vectors, count: int, seed: int) -> tuple[Clusters, list[NDArray[np.int64]]]:
    """At most `count` k-means clusters, and each one's rows, nearest its centre first."""
    count = min(count, len(np.unique(features, axis=0)))
    centres = KMeans(count, n_init=3, random_state=seed).fit(features).cluster_centers_
    distances = cdist(features, centres)
    nearest, gaps = distances.argmin(axis=1), distances.min(axis=1)
    order, used = np.argsort(gaps, kind="stable"), np.unique(nearest)
    members = [order[nearest[order] == index] for index in used]
    reach = np.array([np.quantile(gaps[rows], _REACH_QUANTILE) for rows in members])
    return Clusters(centres[used], reach), members


def is_kept(size: int, sources: int, images: int, min_segments: int) -> bool:
    """ACE's rules, for a cluster of `size` segments from `sources` of the class's `images`."""
    return size > min_segments and (
        sources > 0.5 * size
        or (sources > 0.25 * size and sources > 0.25 * images)
        or (sources > 0.1 * size and sources > 0.5 * images)
    )
