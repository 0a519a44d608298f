import numpy as np
import pytest

from duckrabbit import PluginError
from duckrabbit.explainers.layouts import checked

SQUARE, WIDE = (224, 224), (48, 64)


@pytest.mark.parametrize(
    ("shape", "size", "advice"),
    [
        ((48, 64, 3), WIDE, "channels last"),
        ((24, 32, 3), SQUARE, "channels last"),
        ((224, 224, 4), SQUARE, "channels last"),
        ((224, 224, 1), SQUARE, "channels last"),
        ((4, 4, 3), SQUARE, "channels last"),
        ((7, 7, 512), SQUARE, "channels last"),
        ((14, 14, 16), SQUARE, "channels last"),
        ((196, 768), SQUARE, "196 tokens.*14 x 14"),
        ((196, 192), SQUARE, "196 tokens"),
        ((197, 192), SQUARE, "197 tokens.*last 196"),
        ((257, 384), SQUARE, "257 tokens"),
        ((768, 196), SQUARE, "tokens"),
        ((196, 1), SQUARE, "196 tokens"),
        ((1, 49), SQUARE, "49 tokens"),
        ((1, 196, 768), SQUARE, "196 tokens"),
        ((12, 197, 197), SQUARE, "attention"),
        ((64, 48), WIDE, "transposed"),
        ((3, 50176), SQUARE, "tokens|cannot cover"),
        ((10, 70), SQUARE, "cannot cover"),
    ],
)
def test_another_layout_is_refused_with_its_likely_cause(shape, size, advice):
    with pytest.raises(PluginError, match=advice):
        checked(np.zeros((2, *shape)), (2,), size)


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        *((shape, SQUARE) for shape in [(1, 1), (7, 7), (24, 32), (3, 3, 3), (3, 24, 32)]),
        *((shape, SQUARE) for shape in [(512, 7, 7), (14, 14, 14), (3, 224, 224), (196, 196)]),
        *((shape, WIDE) for shape in [(48, 64), (3, 48, 64), (48, 48, 64), (5, 7), (32, 32)]),
        ((256, 384), (512, 768)),
        ((10, 70), (100, 700)),
    ],
)
def test_a_map_at_any_resolution_has_its_channels_summed(shape, size):
    maps = checked(np.ones((2, *shape)), (2,), size)
    assert maps.shape == (2, *shape[-2:]) and (maps == np.prod(shape[:-2])).all()
