"""The constants that define the scores. Changing a score's value, or what ranks, needs a new
VERSION. A new metric does not.
"""

from duckrabbit.support import fingerprints

VERSION = 2

# Lengths are in pixels of an image with this side, and scale with the side.
SIDE = 224
EYE_RADIUS = 15
GAZE_LENGTH = 56
DELETION_SIGMA = 10
SIGMAS = (0, 8, 16, 32)

NESTED_INSIDE = 0.8
NESTED_AREA = 0.8
SMALLEST_REGION = 0.005

RANKED_LEVELS = ("fused", "nested", "blended")

FINGERPRINT = fingerprints.of({name: value for name, value in globals().items() if name.isupper()})
"""Results share a table only where these match. A new metric keeps its constants to itself."""
