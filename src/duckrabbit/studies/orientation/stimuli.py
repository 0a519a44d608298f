"""The pictures shown to a backbone, as (N, size, size) grey levels in [0, 1].

Angles are radians, anticlockwise from horizontal as seen on a screen, and give the direction in
which lines and stripes run. Every picture is a smooth function of its angle, computed at the
pixels' centres: turning a finished picture would blur oblique lines and spare the cardinal ones.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

SIZE = 224
_PERIOD, _ENVELOPE = 50, 50
_RADIUS = 100
_WIDTH, _BLUR = 2.0, 0.6
_CYCLES = (1.67, 10.67)
_WAVES = 48


class Illusion(NamedTuple):
    picture: Tensor
    plain: Tensor
    """The long lines alone."""
    push: Tensor
    """On the long lines, the way that people see them turned: 1 anticlockwise, or -1. Else 0."""
    angle: float
    """Of the long lines."""


def wrapped(angle: Tensor) -> Tensor:
    """A difference of orientations, in [-90°, 90°)."""
    return (angle + math.pi / 2) % math.pi - math.pi / 2


def coordinates(angle: float | Tensor, size: int = SIZE) -> tuple[Tensor, Tensor]:
    """Each pixel's distance from the centre along a line at `angle`, and to the left of it."""
    turn = torch.as_tensor(angle, dtype=torch.float64)[..., None, None]
    x = torch.arange(size) - (size - 1) / 2
    y = -x[:, None]
    return x * turn.cos() + y * turn.sin(), y * turn.cos() - x * turn.sin()


def gabor(angles: Tensor, phases: Tensor) -> Tensor:
    along, across = coordinates(angles)
    envelope = torch.exp(-(along**2 + across**2) / (2 * _ENVELOPE**2))
    return 0.5 + 0.5 * envelope * torch.cos(2 * math.pi * across / _PERIOD + phases[:, None, None])


def line(angles: Tensor) -> Tensor:
    """Black on white, through the centre. Multiplying two such pictures crosses their lines."""
    return _stroke(*coordinates(angles), _RADIUS)


def noise(angles: Tensor, spread: float, seeds: Tensor, size: int) -> Tensor:
    """Noise in a round window, whose waves' orientations have the deviation `spread`.

    One seed gives one pattern at every angle, and its negative gives the mirror image. The waves
    are summed one by one, since a Fourier grid has few low frequencies that are not cardinal.
    """
    offsets = spread * torch.special.ndtri((torch.arange(_WAVES) + 0.5) / _WAVES)
    x = (torch.arange(size) - (size - 1) / 2) / size
    window = ((0.5 - torch.hypot(x, x[:, None])) * 10).clamp(0, 1)
    pictures = []
    for angle, seed in zip(angles.tolist(), seeds.tolist(), strict=True):
        draws = torch.rand(2, _WAVES, generator=torch.Generator().manual_seed(abs(seed)))
        rate = 2 * math.pi * (_CYCLES[0] + draws[0] * (_CYCLES[1] - _CYCLES[0]))
        turn = angle + math.copysign(1, seed) * offsets
        rows = x[:, None] * rate * turn.cos() + 2 * math.pi * draws[1]
        columns = x[:, None] * rate * turn.sin()
        waves = rows.cos() @ columns.cos().T - rows.sin() @ columns.sin().T
        pictures.append(0.5 + window * waves / (6 * math.sqrt(_WAVES / 2)))
    return torch.stack(pictures).clamp(0, 1)


def scribbles(count: int, size: int, generator: torch.Generator) -> Tensor:
    """One to eight straight strokes a picture, at uniform angles. They cross as they fall."""
    pictures = torch.ones(count, size, size)
    for picture in pictures:
        draws = torch.rand(
            int(torch.randint(1, 9, (), generator=generator)), 4, generator=generator
        )
        along, across = coordinates(math.pi * draws[:, 0], size)
        shift, side, length = draws.T[1:, :, None, None]
        along, across = along - size * (shift - 0.5), across - size * (side - 0.5)
        picture *= _stroke(along.float(), across.float(), 10 + length * size / 2).prod(0)
    return pictures


def zollner(angle: float, hatch: float) -> Illusion:
    """Four parallel lines, crossed by short strokes that lean in turn one way and the other.

    People overestimate the acute angle, so each line seems turned away from its strokes.
    """
    along, across = (each.float() for each in coordinates(angle))
    plain, strokes, push = torch.ones_like(along), torch.ones_like(along), torch.zeros_like(along)
    for offset, lean in zip((-60, -20, 20, 60), (1, -1, 1, -1), strict=True):
        side = across - offset
        plain *= _stroke(along, side, 85)
        # The strokes are 10 pixels apart at right angles, however they lean.
        reach = int(75 * math.sin(hatch) / 10)
        shifted = along - torch.arange(-reach, reach + 1)[:, None, None] * 10 / math.sin(hatch)
        cos, sin = math.cos(hatch), lean * math.sin(hatch)
        strokes *= _stroke(shifted * cos + side * sin, side * cos - shifted * sin, 16).prod(0)
        push[(side.abs() <= _WIDTH / 2) & (along.abs() < 60)] = -lean
    return _illusion(plain, strokes, push, angle)


def hering(angle: float) -> Illusion:
    """Two parallel lines over rays. Each seems turned away from the rays, and so bowed outwards."""
    along, across = coordinates(angle)
    plain = _stroke(along, across.abs() - 30, _RADIUS)
    rays = line(angle + math.pi * torch.arange(18) / 18).prod(0)
    on_lines = ((across.abs() - 30).abs() <= _WIDTH / 2) & (along.abs() < 85)
    return _illusion(plain, rays, -(along * across).sign() * on_lines, angle)


def _illusion(plain: Tensor, others: Tensor, push: Tensor, angle: float) -> Illusion:
    # A pixel under two strokes has no one true angle, so it is not asked about.
    return Illusion(plain * others, plain, push * (others > 0.9), angle)


def _stroke(along: Tensor, across: Tensor, reach: float | Tensor) -> Tensor:
    def within(distance: Tensor, limit: float | Tensor) -> Tensor:
        blur = _BLUR * math.sqrt(2)
        return (torch.erf((distance + limit) / blur) - torch.erf((distance - limit) / blur)) / 2

    return 1 - within(across, _WIDTH / 2) * within(along, reach)
