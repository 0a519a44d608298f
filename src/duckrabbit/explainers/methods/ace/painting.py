"""A class's map, from an image's segments."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from duckrabbit.explainers.methods.ace.findings import Finding
from duckrabbit.explainers.methods.ace.reader import Vectors
from duckrabbit.explainers.methods.ace.segments import Depth, Segment


def paint(
    finding: Finding, found: Sequence[Segment], features: Vectors, depth: Depth
) -> NDArray[np.float32]:
    """Each pixel's mean, over the segments that hold it, of their concept's TCAV score or 0."""
    total = np.zeros(depth.shape, np.float32)
    if finding.clusters is None:
        return total
    scores = {concept.cluster: concept.score for concept in finding.concepts}
    for segment, cluster in zip(found, finding.clusters.assign(features), strict=True):
        total[segment.window] += segment.mask * scores.get(cluster, 0.0)
    total /= np.maximum(depth, 1)
    return total
