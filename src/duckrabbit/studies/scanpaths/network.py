"""The LSTM that reads a scanpath, and its training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from duckrabbit.studies.cache import Arrays
from duckrabbit.studies.scanpaths.data import Floats, Indices, Mask, Scanpaths

_BATCH = 32
_RATE = 0.01
_CHECKS = 20
_OUTLIER = 6
_FIXATIONS_AT_ONCE = 8000


@dataclass(frozen=True)
class Training:
    hidden: int
    updates: int


class Network(nn.Module):
    """One LSTM layer, and a linear readout of its state after the last fixation.

    It stays in training mode: nothing in it depends on the mode, and cuDNN gives no gradient in
    the other.
    """

    centre: Tensor
    scale: Tensor

    def __init__(self, channels: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("scale", torch.ones(channels))
        self.lstm = nn.LSTM(channels + 4, hidden, batch_first=True)
        self.readout = nn.Linear(hidden, classes)
        with torch.no_grad():
            # Gates that start with memories of 2 to 150 fixations, since trials are long.
            spans = torch.linspace(0, 5, hidden)
            self.lstm.get_parameter("bias_ih_l0")[: 2 * hidden] = torch.cat([-spans, spans])

    @classmethod
    def of(cls, weights: Arrays, device: torch.device) -> "Network":
        classes, hidden = weights["readout.weight"].shape
        with torch.random.fork_rng(devices=[]):
            network = cls(len(weights["centre"]), hidden, classes)
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        return network.to(device).requires_grad_(False)

    def standardised(self, values: Floats) -> Tensor:
        """What `forward` takes. An unknown value becomes the training mean."""
        scaled = (torch.tensor(values).float().to(self.centre.device) - self.centre) / self.scale
        return scaled.nan_to_num().clamp(-_OUTLIER, _OUTLIER)

    def states(self, inputs: Tensor) -> Tensor:
        """(N, L, channels) to (N, L, hidden)."""
        # Derived here, so that an ablation or attribution of position or order reaches them.
        saccade = inputs[..., :2].diff(dim=1, prepend=inputs[:, :1, :2])
        amplitude = (saccade.square().sum(-1, keepdim=True) + 0.1).log() / 2
        count = torch.arange(1, inputs.shape[1] + 1, device=inputs.device).log()[:, None] - 3
        states: Tensor = self.lstm(
            torch.cat([inputs, saccade, amplitude, count.expand_as(amplitude)], -1)
        )[0]
        return states

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Logits. Whatever follows a trial's length is padding, and changes nothing."""
        logits: Tensor = self.readout(self.states(inputs)[torch.arange(len(inputs)), lengths - 1])
        return logits


@dataclass(frozen=True)
class Batch:
    trials: Indices
    lengths: Tensor
    fixations: Tensor
    """(N, L) rows of the data's values. Padding repeats a trial's last."""
    real: Tensor

    @classmethod
    def of(cls, data: Scanpaths, trials: Indices, device: torch.device) -> "Batch":
        lengths, steps = data.lengths[trials, None], np.arange(data.lengths[trials].max())
        fixations = data.starts[trials, None] + np.minimum(steps, lengths - 1)
        parts = (lengths[:, 0], fixations, steps < lengths)
        return cls(trials, *(torch.tensor(part, device=device) for part in parts))


def batches(
    data: Scanpaths, device: torch.device, copies: int = 1, only: Mask | None = None
) -> Iterator[Batch]:
    """The trials, with those of like length together, in a memory that allows for `copies`."""
    waiting = np.argsort(-data.lengths, kind="stable")
    waiting = waiting if only is None else waiting[only[waiting]]
    while len(waiting):
        count = max(1, _FIXATIONS_AT_ONCE // (copies * data.lengths[waiting[0]]))
        yield Batch.of(data, waiting[:count], device)
        waiting = waiting[count:]


@torch.no_grad()
def probabilities(network: Network, data: Scanpaths, inputs: Tensor | None = None) -> Floats:
    """(trials, classes), for the data's own values or for standardised `inputs` in their place."""
    inputs = network.standardised(data.values) if inputs is None else inputs
    result = np.empty((len(data.labels), len(data.classes)))
    for batch in batches(data, inputs.device):
        result[batch.trials] = network(inputs[batch.fixations], batch.lengths).softmax(-1).cpu()
    return result


def fit(
    data: Scanpaths, validation: Scanpaths, training: Training, seed: int, device: torch.device
) -> Arrays:
    """The weights at which the validation loss was least."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = Network(data.values.shape[1], training.hidden, len(data.classes))
    known = np.ma.masked_invalid(data.values)
    centre, spread = known.mean(0).filled(0), known.std(0).filled(0)
    network.centre[:] = torch.tensor(centre)
    # A constant column's rounding errors must not be scaled up into a signal.
    network.scale[:] = torch.tensor(np.where(spread > 1e-6 * np.abs(centre), spread, 1))
    network.to(device)
    inputs, labels = network.standardised(data.values), torch.tensor(data.labels, device=device)
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, training.updates)
    stream = _training_batches(data, np.random.default_rng(seed))
    least, best = np.inf, {}
    for update in range(1, training.updates + 1):
        batch = Batch.of(data, next(stream), device)
        logits = network(inputs[batch.fixations], batch.lengths)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, labels[batch.trials], label_smoothing=0.1).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if update % max(1, training.updates // _CHECKS) == 0:
            right = probabilities(network, validation)[
                np.arange(len(validation.labels)), validation.labels
            ]
            if (loss := -np.log(right + 1e-12).mean()) < least:
                least = loss
                best = {name: v.cpu().numpy().copy() for name, v in network.state_dict().items()}
    return best


def _training_batches(data: Scanpaths, rng: np.random.Generator) -> Iterator[Indices]:
    """Without end. Trials of roughly like length go together, which halves the padding."""
    while True:
        order = np.argsort(data.lengths * rng.lognormal(0, 0.3, len(data.lengths)))
        groups = np.array_split(order, -(-len(order) // _BATCH))
        yield from (groups[index] for index in rng.permutation(len(groups)))
