"""The three losses."""

import torch
from torch import Tensor


def alignment(first: Tensor, second: Tensor) -> Tensor:
    """L_A, of two views' activations (..., D): 0 if both give each patch to one same prototype."""
    loss = -((first * second).sum(dim=-1) + 1e-12).log().mean()
    # The original averages over stopping the gradient at either view. That has the same value and
    # half the gradient, as this has at half the cost.
    return (loss + loss.detach()) / 2


def tanh(presence: Tensor) -> Tensor:
    """L_T, of presence (views, N, D): near 0 if each view of the batch shows every prototype."""
    return -(presence.sum(dim=1).tanh() + 1e-8).log().mean()


def classification(logits: Tensor, labels: Tensor) -> Tensor:
    """L_C, of logits and 0/1 labels (N, C): each class present against the absent ones only.

    With one label an image this is cross-entropy. With two, neither is pushed down for the other.
    """
    present = labels > 0
    # Finite, so that an image of every class has a gradient of 0 and not NaN.
    rivals = logits.masked_fill(present, -1e4).logsumexp(dim=1, keepdim=True)
    each = torch.nn.functional.softplus(rivals - logits)
    return (each * present).sum() / present.sum().clamp(min=1)
