"""How much of a prediction comes from position, from timing and from order.

Order is an arrangement of the content, and goes whenever the content does. So a trial is taken
apart in a fixed sequence: first it is shuffled, and what that costs is order's part. Then its
position and timing are exchanged for a stranger's, and they share what that costs. What is left
above chance comes from the trial's length, and from how common each label is.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from duckrabbit.studies.cache import Arrays
from duckrabbit.studies.scanpaths.data import Floats, Indices, Scanpaths
from duckrabbit.studies.scanpaths.network import Network, batches, probabilities

STEPS = (8, 32, 128)
TOLERANCE = 0.02


@dataclass(frozen=True)
class Case:
    """A trained network, the trials to explain, and the training trials that lend content."""

    weights: Arrays
    data: Scanpaths
    strangers: Scanpaths
    seed: int
    device: torch.device


def parts(data: Scanpaths) -> list[str]:
    return [*data.channels, "order", "length"]


def ablate(case: Case, draws: int) -> Arrays:
    """Scores are a trial's correctness and the probability of its predicted label: (2, trials).

    `parts` (parts, 2, trials) add up to the intact score less chance. `without` has the scores
    with each part but length removed alone.
    """
    data, network = case.data, Network.of(case.weights, case.device)
    real, intact = network.standardised(data.values), probabilities(network, data)
    predicted = intact.argmax(1)

    def scores(found: Floats) -> Floats:
        return np.stack([found.argmax(1) == data.labels, found[np.arange(len(found)), predicted]])

    def exchanged(own: Tensor, lent: Tensor, lost: frozenset[str]) -> Floats:
        mixed = own.clone()
        for name in lost:
            mixed[:, data.channels[name]] = lent[:, data.channels[name]]
        return scores(probabilities(network, data, mixed))

    names = list(data.channels)
    losses = [frozenset(lost) for n in range(len(names) + 1) for lost in combinations(names, n)]
    shares, alone = [], []
    for order, lent in _draws(case, network, draws):
        shuffled = {lost: exchanged(real[order], lent[order], lost) for lost in losses}
        kept, blank = shuffled[losses[0]], shuffled[losses[-1]]
        content = [_shapley(shuffled, names, name) for name in names]
        shares.append([*content, scores(intact) - kept, blank - 1 / len(data.classes)])
        alone.append([*(exchanged(real, lent, frozenset([name])) for name in names), kept])
    return {"parts": np.mean(shares, 0), "without": np.mean(alone, 0)}


def integrate(case: Case, draws: int) -> Arrays:
    """Integrated Gradients for the predicted label, along the same two legs.

    `fixations` is (parts but length, fixations), in units of probability. A fixation's order is
    what it is worth at its own place, less what it is worth where the shuffle put it. `error` is
    by how much each trial's attributions miss the change in probability.
    """
    data, network = case.data, Network.of(case.weights, case.device)
    real, predicted = network.standardised(data.values), probabilities(network, data).argmax(1)
    found, errors = [], []
    for order, lent in _draws(case, network, draws):
        back = np.argsort(order)
        filling, first = _slopes(network, data, lent[order], real[order], predicted)
        sorting, second = _slopes(network, data, real[order], real, predicted)
        content = (real - lent) * filling[back]
        columns = [
            *(content[:, c] for c in data.channels.values()),
            real * (sorting - sorting[back]),
        ]
        found.append(torch.stack([each.sum(1) for each in columns]).cpu().numpy())
        errors.append(first + second)
    return {"fixations": np.mean(found, 0), "error": np.mean(errors, 0)}


def _draws(case: Case, network: Network, count: int) -> Iterator[tuple[Indices, Tensor]]:
    """A shuffle, and for each trial an equally long stretch of the strangers' fixations."""
    data, pool = case.data, network.standardised(case.strangers.values)
    rng = np.random.default_rng(case.seed)
    for _ in range(count):
        starts = rng.choice(case.strangers.starts, len(data.labels))
        yield data.shuffle(rng), pool[(starts[data.owners] + data.steps) % len(pool)]


def _shapley(scores: dict[frozenset[str], Floats], names: list[str], name: str) -> Floats:
    """What losing `name` costs, on average over the sequences in which all can be lost."""
    earlier = [frozenset(turn[: turn.index(name)]) for turn in permutations(names)]
    return np.asarray(np.mean([scores[lost] - scores[lost | {name}] for lost in earlier], 0))


def _slopes(
    network: Network, data: Scanpaths, start: Tensor, end: Tensor, targets: Indices
) -> tuple[Tensor, Floats]:
    """Each value's mean gradient on the way from `start` to `end`, and each trial's error.

    A probability jumps too sharply to be integrated. So the log-odds are, and the result is scaled
    by the change in probability over the change in log-odds. Trials that still miss get more steps.
    """

    def log_odds(inputs: Tensor, lengths: Tensor, target: Tensor) -> Tensor:
        logits: Tensor = network(inputs, lengths)
        return logits[target] - logits.masked_fill(target, -torch.inf).logsumexp(-1)

    method = IntegratedGradients(log_odds, multiply_by_inputs=False)
    chosen = torch.tensor(np.eye(len(data.classes), dtype=bool)[targets], device=end.device)
    slopes, errors = torch.zeros_like(end), np.full(len(targets), np.inf)
    for steps in STEPS:
        for batch in batches(data, end.device, steps, np.abs(errors) > TOLERANCE):
            ends = end[batch.fixations], start[batch.fixations]
            others = batch.lengths, chosen[batch.trials]
            after, before = (log_odds(inputs, *others) for inputs in ends)
            change = after.sigmoid() - before.sigmoid()
            tangent = after.sigmoid() * (-after).sigmoid()
            scale = torch.where((after - before).abs() > 1e-3, change / (after - before), tangent)
            found = method.attribute(*ends, additional_forward_args=others, n_steps=steps)
            found = found.detach().float() * scale[:, None, None]
            slopes[batch.fixations[batch.real]] = found[batch.real]
            errors[batch.trials] = ((found * (ends[0] - ends[1])).sum((1, 2)) - change).cpu()
    return slopes, errors
