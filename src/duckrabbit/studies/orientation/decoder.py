"""A linear decoder of a picture's orientation, and its bias."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from duckrabbit.studies.cache import Arrays
from duckrabbit.studies.orientation import stimuli
from duckrabbit.studies.orientation.backbone import Backbone
from duckrabbit.studies.orientation.fisher import half_turn

STRIDE = 4
TRAINING_SPREAD = 10
SPREADS = (3, 15, 27)
"""Of the noise's orientations, in degrees."""
_CHUNK = 32


@dataclass(frozen=True)
class Decoding:
    size: int
    training: int
    angles: int
    patterns: int
    """At each test angle and spread, each with its mirror image."""


def measure_bias(backbone: Backbone, setting: Decoding, seed: int) -> Arrays:
    """`errors` is the decoded angle less the true one: (spreads, angles, pictures)."""
    # Test patterns are numbered after the training ones, and each seed has its own range.
    first = 1 + seed * (setting.training + setting.patterns)
    numbers = first + torch.arange(setting.training + setting.patterns)
    angles = half_turn(setting.training, 0.5)
    shown = _pooled(backbone, angles, TRAINING_SPREAD, numbers[: setting.training], setting.size)
    weights = fit(*shown, torch.stack([(2 * angles).cos(), (2 * angles).sin()], 1))

    # Mirror pairs cancel whatever tilt a pattern has by chance.
    patterns = torch.cat([numbers[setting.training :], -numbers[setting.training :]])
    tested = half_turn(setting.angles)
    true, errors = tested.repeat_interleave(len(patterns)), []
    for spread in SPREADS:
        means, _ = _pooled(backbone, true, spread, patterns.repeat(len(tested)), setting.size)
        cos, sin = (_with_constant(means) @ weights).T
        errors.append(stimuli.wrapped(torch.atan2(sin, cos) / 2 - true).view(len(tested), -1))
    return {"angles": tested.numpy(), "errors": torch.stack(errors).numpy()}


def fit(means: Tensor, variances: Tensor, targets: Tensor) -> Tensor:
    """The least-squares weights, the constant's last, for features with noise of that variance."""
    inputs = _with_constant(means)
    penalty = torch.cat([variances.sum(0), variances.new_zeros(1)])
    system = inputs.T @ inputs + penalty.diag()
    # Channels differ in size by orders of magnitude, and a dead one makes the system singular.
    scale = system.diagonal().sqrt().clamp(min=1e-30)[:, None]
    inverse: Tensor = torch.linalg.pinv(system / scale / scale.T, hermitian=True)
    return inverse @ (inputs.T @ targets / scale) / scale


def _pooled(
    backbone: Backbone, angles: Tensor, spread: float, patterns: Tensor, size: int
) -> tuple[Tensor, Tensor]:
    """Each channel's mean over positions, and the variance that dropout of ½ would give that."""
    means, variances = [], []
    for some, numbers in zip(angles.split(_CHUNK), patterns.split(_CHUNK), strict=True):
        found = backbone.features(stimuli.noise(some, math.radians(spread), numbers, size), STRIDE)
        means.append(found.mean((2, 3)))
        variances.append(found.square().mean((2, 3)) / found[0, 0].numel())
    return torch.cat(means).cpu().double(), torch.cat(variances).cpu().double()


def _with_constant(features: Tensor) -> Tensor:
    return torch.cat([features, features.new_ones(len(features), 1)], 1)
