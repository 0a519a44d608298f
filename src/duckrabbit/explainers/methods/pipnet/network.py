"""The model: prototypes compete for each patch, and a scoring sheet adds up those present."""

import torch
from torch import Tensor, nn

from duckrabbit.explainers.methods.pipnet.trunk import Trunk

THRESHOLD = 0.1
"""A prototype whose presence is lower counts as absent, except in training."""
RELEVANT = 1e-3
"""A prototype counts for a class if its weight is higher."""


def presence_of(activations: Tensor) -> Tensor:
    """(N, h, w, D) -> (N, D): each prototype's activation at its best patch."""
    return activations.flatten(1, 2).max(dim=1).values


def thresholded(presence: Tensor) -> Tensor:
    return presence.masked_fill(presence < THRESHOLD, 0)


class Head(nn.Module):
    """All that follows the trunk: the prototype layer and the non-negative class weights."""

    centre: Tensor
    spread: Tensor

    def __init__(self, channels: int, prototypes: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))
        self.prototypes = nn.Parameter(torch.zeros(prototypes, channels))
        self.bias = nn.Parameter(torch.zeros(prototypes))
        self.weights = nn.Parameter(torch.zeros(classes, prototypes))

    def activations(self, features: Tensor) -> Tensor:
        """(N, h, w, channels) -> (N, h, w, D), which sums to 1 at each patch."""
        # Standardising the prototypes is the same as standardising the features, and far cheaper.
        slope = self.prototypes / self.spread
        offset = self.bias - (slope * self.centre).sum(dim=1)
        return nn.functional.linear(features, slope, offset).float().softmax(dim=-1)

    def logits(self, presence: Tensor) -> Tensor:
        """(N, D) -> (N, C). All are 0 where no prototype of any class is present: it abstains."""
        return (presence @ self.weights.relu().T).square().log1p()


class Network(nn.Module):
    """From [0, 1] pixels of any size to one logit a class."""

    multilabel = False
    """Logits are never negative, so their sigmoid is no probability."""

    def __init__(self, trunk: Trunk, prototypes: int, classes: tuple[str, ...]) -> None:
        super().__init__()
        self.trunk, self.classes = trunk, classes
        self.head = Head(trunk.channels, prototypes, len(classes))
        # Also in training: batch norm keeps ImageNet's statistics, which small batches would spoil.
        self.eval().requires_grad_(False)

    def learner(self, end_to_end: bool) -> nn.Module:
        """The part that a fit changes, and so the part to save."""
        return self if end_to_end else self.head

    def activations(self, images: Tensor) -> Tensor:
        return self.head.activations(self.trunk(images))

    def forward(self, images: Tensor) -> Tensor:
        return self.head.logits(thresholded(presence_of(self.activations(images))))

    def maps(self, images: Tensor) -> Tensor:
        """(N, C, h, w): the activations of the prototypes present, times each class's weights."""
        activations = self.activations(images)
        present = thresholded(presence_of(activations)) > 0
        evidence = (activations * present[:, None, None]) @ self.head.weights.relu().T
        return evidence.permute(0, 3, 1, 2)
