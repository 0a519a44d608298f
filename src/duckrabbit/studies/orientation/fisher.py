"""Fisher information about an angle, and the threshold and bias that it predicts.

With independent Gaussian noise of unit variance on responses f, J(θ) = |df/dθ|². The threshold is
D ∝ 1/√J, and the bias of the posterior mean under an efficient code is ½ d(D²)/dθ (Wei and
Stocker, 2017). Angles are radians, and a curve is sampled evenly over half a turn.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from duckrabbit.studies.cache import Arrays
from duckrabbit.studies.orientation import stimuli
from duckrabbit.studies.orientation.backbone import Backbone

Floats = NDArray[np.float64]
Responses = Callable[[Tensor], Sequence[Tensor]]
"""From (N,) angles to each layer's (N, ...) responses."""

GABOR_STEP, LINE_STEP = 0.01, 0.001
_CENTRE = 0.4


def half_turn(count: int, offset: float = 0) -> Tensor:
    """Evenly spread angles, from `offset` steps past zero."""
    return (torch.arange(count, dtype=torch.float64) + offset) * math.pi / count


def derivatives(respond: Responses, angles: Tensor, step: float) -> list[Tensor]:
    """Each layer's df/dθ, by central differences."""
    layers = respond(torch.cat([angles + step, angles - step]))
    return [(layer[: len(angles)] - layer[len(angles) :]) / (2 * step) for layer in layers]


def information(slopes: Sequence[Tensor]) -> Floats:
    """(layers, N)."""
    sums = [slope.flatten(1).square().sum(1) for slope in slopes]
    return np.asarray(torch.stack(sums).cpu(), float)


def absolute(backbone: Backbone, count: int, phases: int, seed: int) -> Arrays:
    """(layers, count), about a Gabor patch's orientation, averaged over its phases."""
    shifts = 2 * half_turn(phases, np.random.default_rng(seed).random())

    def respond(angles: Tensor) -> list[Tensor]:
        return backbone.layers(stimuli.gabor(angles, shifts.repeat(2)))

    angles = half_turn(count)
    found = [information(derivatives(respond, a.repeat(phases), GABOR_STEP)) for a in angles]
    return {"angles": angles.numpy(), "information": np.mean(found, -1).T}


def relative(backbone: Backbone, count: int, fixed: int, seed: int) -> Arrays:
    """(layers, count), about the angle from a fixed line to a turning one, near their crossing.

    The lone turning line's derivative is subtracted before squaring, which leaves what the other
    line adds. `count` is a multiple of `fixed`, so that one lone line serves all the fixed ones.
    """
    # Half a step from zero, since lines that coincide have no angle between them.
    between, start = half_turn(count, 0.5), np.random.default_rng(seed).random() * math.pi

    def respond(backdrop: Tensor | float, angles: Tensor) -> list[Tensor]:
        return [_centre(layer) for layer in backbone.layers(backdrop * stimuli.line(angles))]

    crossed = partial(respond, stimuli.line(start + half_turn(fixed)).repeat(2, 1, 1))
    found = []
    for angle in start + between:
        lone = derivatives(partial(respond, 1.0), angle[None], LINE_STEP)
        both = derivatives(crossed, angle.repeat(fixed), LINE_STEP)
        found.append(information([a - b for a, b in zip(both, lone, strict=True)]))
    curves = [np.roll(each, -k * count // fixed, 1) for k, each in enumerate(np.transpose(found))]
    return {"angles": between.numpy(), "information": np.mean(curves, 0)}


def sensitivity(information: Floats) -> Floats:
    """√J, with a mean of 1: the frequency of each angle that an efficient code implies."""
    root = np.sqrt(information)
    return np.asarray(root / root.mean(-1, keepdims=True))


def threshold(information: Floats) -> Floats:
    """1/√J, with a mean of 1."""
    return sensitivity(1 / information)


def predicted_bias(thresholds: Floats) -> Floats:
    """½ d(D²)/dθ, for thresholds in radians. Positive is anticlockwise."""
    squares, step = thresholds**2, math.pi / thresholds.shape[-1]
    return np.asarray((np.roll(squares, -1, -1) - np.roll(squares, 1, -1)) / (4 * step))


def _centre(layer: Tensor) -> Tensor:
    top, left = (int(side * (1 - _CENTRE) / 2) for side in layer.shape[2:])
    return layer[..., top : layer.shape[2] - top, left : layer.shape[3] - left]
