"""The plugin: it groups sites into concepts, tests them by transplant, and paints them."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional

from duckrabbit.explainers import layers
from duckrabbit.explainers.contract import Training
from duckrabbit.explainers.methods.concepts.bank import PATCHES, BankExplainer, Entry, tensors_of
from duckrabbit.explainers.methods.concepts.interventions import grids
from duckrabbit.explainers.methods.concepts.sampling import by_class
from duckrabbit.explainers.methods.gaze_concepts import sites, transplants
from duckrabbit.explainers.methods.gaze_concepts.sites import Site
from duckrabbit.support.errors import UserError

_HELD_OUT = 4
"""One in this many of a class's sites tests concepts, and takes no part in finding them."""
_DIRECTIONS = 64


@dataclass
class GazeConcepts(BankExplainer):
    """Finds small concepts that flip the model's answer when they are put into another image.

    It learns from images and class labels alone. docs/concepts.md describes it.
    """

    name = "gaze-concepts"
    images: Annotated[int, Field(ge=2)] = 40
    clusters: Annotated[int, Field(ge=1)] = 4
    size: Annotated[float, Field(gt=0, le=1)] = 0.2
    preview_options: ClassVar = {"images": 4, "clusters": 2}

    def learn(self, model: Any, training: Training) -> dict[str, Tensor]:
        if len(training.classes) < 2:
            raise UserError("gaze-concepts needs at least two classes for the model to flip among.")
        found: dict[int, list[Site]] = defaultdict(list)
        for index, image, labels in by_class(training, self.images, "gaze-concepts: images"):
            if site := sites.find(model, index, image, labels, self.size):
                found[site.winner].append(site)
        held_out = [site for own in found.values() for site in own[1::_HELD_OUT]]
        for own in found.values():
            del own[1::_HELD_OUT]
        if not held_out:
            return tensors_of([])

        seen, seed = [site for own in found.values() for site in own], training.seed % 2**32
        average = torch.stack([site.average for site in seen]).mean(dim=0)
        blank = average[:, None, None].expand_as(seen[0].window)
        # With several threads, k-means adds up in an order that changes from run to run.
        with threadpool_limits(1):
            lens = _lens(seen, seed)
            tried = [e for c in sorted(found) for e in _group(found[c], lens, self.clusters, seed)]
        effects = transplants.effects(model, training, tried, held_out, blank)
        weights = torch.stack([row[e.target] for row, e in zip(effects, tried, strict=True)])
        kept = [e._replace(weight=w) for e, w in zip(tried, weights.tolist(), strict=True) if w > 0]
        return tensors_of(kept) | {"effects": effects[weights > 0], "lens": lens, "blank": blank}

    def explain_many(self, model: Any, images: Tensor, targets: Tensor) -> Tensor:
        bank = self.bank
        found = grids(model, layers.need(model, "spatial_layer"), images).cpu()
        maps = torch.zeros(*targets.shape, *found.shape[2:])
        if not len(bank["targets"]):
            return maps
        shape, blank, lens = bank["blank"].shape[1:], bank["blank"].flatten(), bank["lens"]
        windows = (functional.unfold(found, shape).mT - blank) @ lens
        centres = (bank["vectors"].flatten(1) - blank) @ lens
        # How much nearer each window is to each concept than to the blank, in squared distance.
        nearer = 2 * windows @ centres.T - centres.square().sum(dim=1)
        for (row, column), target in np.ndenumerate(targets.cpu().numpy()):
            if (counts := bank["effects"][:, target] != 0).any():
                presence, nearest = nearer[row][:, counts].relu().max(dim=1)
                values = presence * bank["effects"][counts, target][nearest]
                spread = values.expand(shape.numel(), -1)
                maps[row, column] = functional.fold(spread, found.shape[2:], shape)[0]
        return maps


def _lens(seen: Sequence[Site], seed: int) -> Tensor:
    """A projection after which two windows are as far apart as the model finds them."""
    slopes = torch.stack([site.slope.flatten() for site in seen]).numpy()
    _, strengths, directions = randomized_svd(slopes, _DIRECTIONS, random_state=seed)
    return torch.from_numpy(directions.T * strengths / (strengths[0] or 1))


def _group(own: Sequence[Site], lens: Tensor, count: int, seed: int) -> Iterator[Entry]:
    """One class's sites as concepts, not yet weighted. Each is the mean of its windows."""
    windows = torch.stack([site.window for site in own])
    points = (windows.flatten(1) @ lens).numpy()
    places = torch.tensor([(site.image, *site.box) for site in own])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Equal windows make fewer groups.
        means = KMeans(min(count, len(own)), n_init=10, random_state=seed).fit(points)
    distances = means.transform(points).min(axis=1)
    for group in np.unique(means.labels_):
        members = sorted(np.flatnonzero(means.labels_ == group).tolist(), key=distances.item)
        yield Entry(own[0].winner, 0, windows[members].mean(dim=0), places[members[:PATCHES]])
