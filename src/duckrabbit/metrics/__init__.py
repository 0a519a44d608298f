"""Pure functions from maps and regions to scores. docs/metrics.md defines each one.

Arguments may be arrays or tensors. `maps` is (N, 2, H, W): one map for each of two animals.
"""

from duckrabbit.metrics.definitions import BLURS, METRICS, RANKED_LEVELS, VERSION
from duckrabbit.metrics.deletion import deletion
from duckrabbit.metrics.maps import blur, resize
from duckrabbit.metrics.regions import Regions, box_regions, eye_regions, gaze_regions
from duckrabbit.metrics.scores import (
    box_hit,
    box_mass,
    distinctiveness,
    eye_hit,
    eye_separation,
    gaze_hit,
    gaze_separation,
    mask_separation,
    score_all,
    separation,
)

__all__ = [
    "BLURS",
    "METRICS",
    "RANKED_LEVELS",
    "VERSION",
    "Regions",
    "blur",
    "box_hit",
    "box_mass",
    "box_regions",
    "deletion",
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
