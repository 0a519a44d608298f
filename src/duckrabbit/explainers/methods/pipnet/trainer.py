"""Pretraining and the main phase, from the start or from a checkpoint."""

import numpy as np
import torch
from torch import Tensor, nn

from duckrabbit.explainers import precision
from duckrabbit.explainers.methods.pipnet import losses
from duckrabbit.explainers.methods.pipnet.network import Network, presence_of
from duckrabbit.explainers.methods.pipnet.pairs import Pairs, chunks
from duckrabbit.explainers.methods.pipnet.schedule import Schedule, Step
from duckrabbit.explainers.store import Store
from duckrabbit.support import progress

CHECKPOINT = "checkpoint"
_SAVE_EVERY = 200
_START_STREAM, _UPDATE_STREAM = 1, 2
_START_IMAGES = 128


def train(network: Network, pairs: Pairs, schedule: Schedule, seed: int, store: Store) -> None:
    """Each update's random numbers depend on the seed and its index alone, so resuming is exact."""
    head, trunk = network.head, network.trunk
    parts = {
        "early": list(trunk.early.parameters()),
        "late": list(trunk.late.parameters()),
        "prototypes": [head.prototypes, head.bias],
        "weights": [head.weights],
    }
    groups = [{"params": parameters, "part": part} for part, parameters in parts.items()]
    optimiser = torch.optim.AdamW(groups, weight_decay=0)
    learner = network.learner(schedule.end_to_end)
    if (saved := store.load(CHECKPOINT)) is None:
        start = 0
        _initialise(network, pairs, np.random.default_rng([seed, _START_STREAM]))
    else:
        start = _restore(saved, learner, optimiser)

    phases = {
        "pretraining": range(schedule.pretraining),
        "training": range(schedule.pretraining, len(schedule)),
    }
    for name, phase in phases.items():
        left = range(max(start, phase.start), phase.stop)
        with progress.bar(f"PIP-Net: {name}", len(phase), len(phase) - len(left)) as advance:
            for index in left:
                if index == phase.start:
                    optimiser.state.clear()
                rng = np.random.default_rng([seed, _UPDATE_STREAM, index])
                _update(network, optimiser, pairs, schedule.step(index), schedule.batch, rng)
                if (index + 1) % _SAVE_EVERY == 0:
                    store.save(CHECKPOINT, _checkpoint(index + 1, learner, optimiser))
                advance(1)
    network.requires_grad_(False).zero_grad()


@torch.no_grad()
def _initialise(network: Network, pairs: Pairs, rng: np.random.Generator) -> None:
    head = network.head
    chosen = rng.permutation(len(pairs.labels))[:_START_IMAGES]
    parts = chunks(len(chosen), head.weights.device)
    patches = (
        torch.cat([pairs.plain(chosen[part].tolist()) for part in parts]).flatten(0, 2).float()
    )
    spread = patches.std(dim=0)
    head.centre.copy_(patches.mean(dim=0))
    # The floor keeps a channel that is nearly dead from being blown up.
    head.spread.copy_(spread + 0.1 * spread.mean() + 1e-6)
    scale = len(spread) ** -0.5
    head.prototypes.copy_(torch.from_numpy(rng.normal(0, scale, head.prototypes.shape)).float())
    head.weights.copy_(torch.from_numpy(rng.normal(1, 0.1, head.weights.shape)).float())
    head.weights[pairs.labels.sum(dim=0) == 0] = 0


@torch.enable_grad()
def _update(
    network: Network,
    optimiser: torch.optim.Optimizer,
    pairs: Pairs,
    step: Step,
    batch: int,
    rng: np.random.Generator,
) -> None:
    head = network.head
    for group in optimiser.param_groups:
        group["lr"] = getattr(step, group["part"])
        for parameter in group["params"]:
            parameter.requires_grad_(group["lr"] > 0)

    indices = rng.permutation(len(pairs.labels))[:batch].tolist()
    features = pairs.views(indices, rng)
    with precision.autocast(features.device):
        first, second = (head.activations(view) for view in features)
    presence = torch.stack([presence_of(first), presence_of(second)])
    logits = head.logits(presence.flatten(0, 1))
    loss = (
        step.alignment * losses.alignment(first, second)
        + step.tanh * losses.tanh(presence)
        + step.classification * losses.classification(logits, pairs.labels[indices * 2])
    )
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    with torch.no_grad():
        head.weights.sub_(step.shrinkage).clamp_(min=0)


def _checkpoint(
    done: int, learner: nn.Module, optimiser: torch.optim.Optimizer
) -> dict[str, Tensor]:
    moments = {
        f"adam/{index}/{key}": value
        for index, state in optimiser.state_dict()["state"].items()
        for key, value in state.items()
    }
    return {"done": torch.tensor(done), **learner.state_dict(), **moments}


def _restore(saved: dict[str, Tensor], learner: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Returns how many updates were done."""
    learner.load_state_dict({key: saved[key] for key in learner.state_dict()})
    state: dict[int, dict[str, Tensor]] = {}
    for name, value in saved.items():
        if name.startswith("adam/"):
            _, index, key = name.split("/")
            state.setdefault(int(index), {})[key] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(saved["done"])
