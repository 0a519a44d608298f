"""What keeps the splits of a generated suite apart, and how many images it trains on."""

TRAINING_SIZE = 2000
STREAMS = {"test": 0, "train": 1, "validation": 2}
"""Each split has random numbers of its own, so that no two share an image, whatever the seed."""
