"""The test of a concept: put it into another class's image, and ask the model again."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from duckrabbit.explainers.contract import Training
from duckrabbit.explainers.methods.concepts.bank import Entry
from duckrabbit.explainers.methods.concepts.interventions import grids, logits_with
from duckrabbit.explainers.methods.gaze_concepts.sites import Site
from duckrabbit.support import progress


def effects(
    model: Any, training: Training, concepts: Sequence[Entry], hosts: Sequence[Site], blank: Tensor
) -> Tensor:
    """(concepts, classes): the share of a concept's trials that flipped the model to each class,
    less the share that flipped it away.

    A concept is tried at each site where its class is the runner-up. Overwriting a site may flip
    the model by itself, so the concept must also do more for its class than `blank` does.
    """
    flips = torch.zeros(len(concepts), len(training.classes))
    trials = torch.zeros(len(concepts), 1)
    for host in progress.track(hosts, "gaze-concepts: transplants"):
        rows = [row for row, concept in enumerate(concepts) if concept.target == host.runner_up]
        if not rows:
            continue
        image = training.examples[host.image][0].to(training.device)
        grafts = torch.stack([blank, *(concepts[row].vector for row in rows)])
        variants = grids(model, model.spatial_layer, image[None]).repeat(len(grafts), 1, 1, 1)
        variants[(slice(None), *host.cells)] = grafts.to(variants.device)
        logits = logits_with(model, model.spatial_layer, image, variants).cpu()
        lead = logits[:, host.runner_up] - logits[:, host.winner]
        flipped = (logits[1:].argmax(dim=1) == host.runner_up) & (lead[1:] > lead[0])
        flips[rows, host.runner_up] += flipped.float()
        flips[rows, host.winner] -= flipped.float()
        trials[rows] += 1
    return flips / trials.clamp(min=1)
