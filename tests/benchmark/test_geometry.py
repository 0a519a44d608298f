import numpy as np
from PIL import Image

from duckrabbit.benchmark.suites.geometry import scaled
from duckrabbit.benchmark.suites.suite import Animal, Sample


def test_annotations_follow_a_squeezed_image():
    slanted = Animal("dog", (40, 30, 200, 150), (80, 60), (0.8, 0.6))
    sample = Sample("a", Image.new("RGB", (400, 300)), (slanted, Animal("cat", (0, 0, 400, 300))))
    boxes, eyes, gazes = scaled(sample, 100)
    np.testing.assert_allclose(boxes, [[10, 10, 50, 50], [0, 0, 100, 100]])
    np.testing.assert_allclose(eyes, [[20, 20], [np.nan] * 2])
    np.testing.assert_allclose(gazes, [[0.5**0.5] * 2, [np.nan] * 2])
