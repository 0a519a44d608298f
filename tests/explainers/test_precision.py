import copy

import torch
from torch import nn

from duckrabbit.explainers.precision import make_trainable


def test_a_pointwise_layer_learns_the_same_without_the_convolution_kernel():
    torch.manual_seed(0)
    plain, images = nn.Conv2d(4, 6, 1, stride=2), torch.randn(3, 4, 5, 7)
    make_trainable(safe := copy.deepcopy(plain))
    with torch.profiler.profile() as profile:
        safe(images).square().sum().backward()
    plain(images).square().sum().backward()
    assert not [event for event in profile.events() if "convolution" in event.name]
    torch.testing.assert_close(safe(images), plain(images))
    torch.testing.assert_close(safe.weight.grad, plain.weight.grad)
