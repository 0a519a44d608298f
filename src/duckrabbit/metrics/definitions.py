"""The constants that define the scores. Changing any score's value needs a new VERSION."""

VERSION = 1

# Lengths are in pixels of an image with this side, and scale with the side.
SIDE = 224
EYE_RADIUS = 15
GAZE_LENGTH = 56
DELETION_SIGMA = 10
BLURS = {"separation": 0, "separation_8": 8, "separation_16": 16, "separation_32": 32}

NESTED_INSIDE = 0.8
NESTED_AREA = 0.8
SMALLEST_REGION = 0.005

RANKED_LEVELS = ("fused", "nested", "blended")

CONSTANTS = {name: value for name, value in globals().items() if name.isupper()}
"""What a result's fingerprint of the metrics is taken from."""

METRICS = {
    "separation": "Do a map's top pixels lie in its own box rather than the rival's? Chance is 0.",
    "separation_8": "separation after a blur of 8 pixels.",
    "separation_16": "separation after a blur of 16 pixels.",
    "separation_32": "separation after a blur of 32 pixels.",
    "separation_larger": "separation of the animal with the larger box.",
    "separation_smaller": "separation of the animal with the smaller box.",
    "eye_separation": "separation on the discs around the eyes.",
    "gaze_separation": "separation on the strips along the gaze.",
    "mask_separation": "separation on each animal's visible pixels.",
    "box_hit": "The share of a map's highest pixels in its own box.",
    "eye_hit": "The share of a map's highest pixels on its own eye.",
    "gaze_hit": "The share of a map's highest pixels along its own gaze.",
    "box_mass": "The share of a map's positive mass in its own box.",
    "distinctiveness": "How little the two maps' top pixels overlap. Noise wins it.",
    "deletion": "How far blurring the marked pixels moves the model between the two classes.",
}
