"""Pure functions from maps and regions to scores. docs/metrics.md defines each one.

Arguments may be arrays or tensors. `maps` is (N, 2, H, W): one map for each of two animals.
"""

from duckrabbit.metrics.catalogue import METRICS, RANKINGS, score_all
from duckrabbit.metrics.definitions import RANKED_LEVELS, VERSION
from duckrabbit.metrics.deletion import deletion
from duckrabbit.metrics.maps import blur, resize
from duckrabbit.metrics.metric import Metric
from duckrabbit.metrics.pair import Pair
from duckrabbit.metrics.regions import Regions, box_regions, eye_regions, gaze_regions
from duckrabbit.metrics.scores import (
    box_hit,
    box_mass,
    difference,
    discrimination,
    distinctiveness,
    eye_hit,
    eye_separation,
    gaze_hit,
    gaze_separation,
    mask_separation,
    separation,
)

__all__ = [
    "METRICS",
    "RANKED_LEVELS",
    "RANKINGS",
    "VERSION",
    "Metric",
    "Pair",
    "Regions",
    "blur",
    "box_hit",
    "box_mass",
    "box_regions",
    "deletion",
    "difference",
    "discrimination",
    "distinctiveness",
    "eye_hit",
    "eye_regions",
    "eye_separation",
    "gaze_hit",
    "gaze_regions",
    "gaze_separation",
    "mask_separation",
    "resize",
    "score_all",
    "separation",
]
