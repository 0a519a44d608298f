"""Finding the layers that CAM and concept methods read, by watching one forward pass."""

from collections import Counter
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

_BEFORE_ATTENTION = ("norm1", "ln_1", "layernorm_before")


def find_layers(network: nn.Module, images: Tensor) -> tuple[str | None, str | None]:
    """The names of the last spatial layer and of the layer before the last stage."""
    calls: list[tuple[str, torch.Size]] = []

    def note(name: str, module: nn.Module, inputs: Any, output: Any) -> None:
        if isinstance(output, Tensor):
            calls.append((name, output.shape))

    with ExitStack() as hooks, torch.no_grad():
        for name, module in list(network.named_modules())[1:]:
            if "parametrizations" not in name.split("."):  # These give weights, not activations.
                hooks.enter_context(module.register_forward_hook(partial(note, name)))
        network(images)
    counts = Counter(name for name, _ in calls)
    calls = [(n, shape) for n, shape in calls if counts[n] == 1 and shape[:1] == (len(images),)]

    # Past a transformer's last attention, only the class token reaches the logits.
    norms = [n for n, shape in calls if len(shape) == 3 and n.endswith(_BEFORE_ATTENTION)]
    if norms:
        return norms[-1], norms[-3:][0].rpartition(".")[0] if len(norms) > 1 else None

    # The third axis is spatial whether channels come first or last.
    grids = [(n, shape[2]) for n, shape in calls if len(shape) == 4 and min(shape[2:]) > 1]
    if not grids:
        return None, None
    last, side = grids[-1]
    finer = min((size for _, size in grids if size > side), default=None)
    # The shallowest name is a whole stage, and not a layer inside the next stage's first block.
    stage = [name for name, size in reversed(grids) if size == finer]
    return last, min(stage, key=lambda name: name.count("."), default=None)
