"""A decoder of the orientation at each pixel, and what it makes of Zöllner and Hering figures."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
import torch
from torch import Tensor, nn

from duckrabbit.studies.cache import Arrays
from duckrabbit.studies.orientation import stimuli
from duckrabbit.studies.orientation.backbone import Backbone
from duckrabbit.studies.orientation.fisher import half_turn
from duckrabbit.studies.orientation.stimuli import Illusion

Reader = Callable[[Tensor], Tensor]
"""From (N, H, W) pictures to (N, 2, H, W) vectors, each at twice the angle seen there."""

STRIDE = 8
FIGURES: dict[str, Callable[[float], Illusion]] = {
    **{f"Zöllner {a}°": partial(stimuli.zollner, hatch=math.radians(a)) for a in (20, 40, 60)},
    "Hering": stimuli.hering,
}
_FILTER, _PERIOD, _ENVELOPE = 15, 7.0, 3.0
_RATE = 0.004


@dataclass(frozen=True)
class Mapping:
    size: int
    pictures: int
    epochs: int
    batch: int
    turns: int
    """Each figure is shown at this many orientations."""


def energies(pictures: Tensor) -> Tensor:
    """The decoder's target: (E₀ - E₉₀, E₄₅ - E₁₃₅) of quadrature Gabor filters' magnitudes."""
    along, across = stimuli.coordinates(half_turn(4), _FILTER)
    envelope = torch.exp(-(along**2 + across**2) / (2 * _ENVELOPE**2))
    waves = torch.stack(
        [wave(2 * math.pi * across / _PERIOD) for wave in (torch.cos, torch.sin)], 1
    )
    filters = (waves * envelope[:, None] / envelope[0].sum()).flatten(0, 1)[:, None].float()
    responses = nn.functional.conv2d(1 - pictures[:, None].float(), filters, padding="same")
    strength = torch.hypot(responses[:, 0::2], responses[:, 1::2])
    return 5 * (strength[:, :2] - strength[:, 2:])  # A lone line then has a length of about 1.


def decoded(backbone: Backbone, setting: Mapping, seed: int) -> Arrays:
    return look(train(backbone, setting, seed), setting.turns)


def filtered(turns: int) -> Arrays:
    """What a decoder that met its target exactly would see."""
    return look(energies, turns)


def train(backbone: Backbone, setting: Mapping, seed: int) -> Reader:
    pictures, targets = _lessons(setting.pictures, setting.size, seed)
    features = backbone.features(pictures, STRIDE)
    spread, centre = torch.std_mean(features, (0, 2, 3), keepdim=True)
    # A channel that is nearly dead in training must not be amplified without limit.
    spread += 0.1 * spread.mean() + 1e-30
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = nn.Sequential(
            nn.Conv2d(features.shape[1], 48, 3, padding=1),
            nn.ReLU(),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            nn.Conv2d(48, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 2 * 4, 3, padding=1),
            nn.PixelShuffle(2),
        ).to(backbone.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        lessons = [
            batch
            for _ in range(setting.epochs)
            for batch in torch.randperm(setting.pictures).split(setting.batch)
        ]

    def vectors(found: Tensor, size: int) -> Tensor:
        coarse = network((found - centre) / spread)
        return torch.as_tensor(nn.functional.interpolate(coarse, size, mode="bilinear"))

    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=1e-5, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, len(lessons), pct_start=0.1)
    for batch in lessons:
        optimiser.zero_grad()
        wanted = targets[batch].to(backbone.device)
        nn.functional.mse_loss(vectors(features[batch], setting.size), wanted).backward()
        optimiser.step()
        schedule.step()
    network.requires_grad_(False)
    return lambda shown: vectors(backbone.features(shown, STRIDE), shown.shape[-1]).cpu()


def look(read: Reader, turns: int) -> Arrays:
    """For each figure, in radians: the illusion's `strength`, the `plain` error and an error map.

    Strength is how far the other strokes turn the long lines, positive the way that people see
    it. The plain error is the mean absolute one on the long lines alone. A map is the seen angle
    less the true one on the upright figure's long lines, and NaN elsewhere.
    """
    strengths, plains, maps = [], [], []
    for name in FIGURES:
        shown = _turned(name, turns)
        push = torch.stack([each.push for each in shown])
        true = torch.tensor([each.angle for each in shown])[:, None, None]
        seen = _angles(read(torch.stack([each.picture for each in shown])))
        alone = _angles(read(torch.stack([each.plain for each in shown])))
        strengths.append((stimuli.wrapped(seen - alone) * push)[push != 0].mean())
        plains.append(stimuli.wrapped(alone - true)[push != 0].abs().mean())
        maps.append(stimuli.wrapped(seen - true)[0].where(push[0] != 0, torch.nan))
    return {"strength": np.array(strengths), "plain": np.array(plains), "maps": np.array(maps)}


def _angles(vectors: Tensor) -> Tensor:
    return torch.atan2(vectors[:, 1], vectors[:, 0]) / 2


@cache
def _turned(name: str, turns: int) -> list[Illusion]:
    return [FIGURES[name](angle) for angle in half_turn(turns).tolist()]


@lru_cache(maxsize=1)
def _lessons(count: int, size: int, seed: int) -> tuple[Tensor, Tensor]:
    pictures = stimuli.scribbles(count, size, torch.Generator().manual_seed(seed))
    return pictures, torch.cat([energies(chunk) for chunk in pictures.split(16)])
