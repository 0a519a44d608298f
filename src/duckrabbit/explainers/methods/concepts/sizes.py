"""The size at which a model can be shown a piece of an image."""

from typing import Any

from torch import Tensor, nn

from duckrabbit.explainers import layers
from duckrabbit.explainers.chunks import is_out_of_memory


def usable_size(model: Any, layer: nn.Module, image: Tensor, wanted: int) -> tuple[int, int]:
    """The height and width to show segments at: `wanted`, if smaller and the model allows it."""
    full = image.shape[1], image.shape[2]
    # A transformer's position embedding belongs to one size, even where it accepts others.
    if wanted >= min(full) or layers.activations(model, layer, image[None]).ndim == 3:
        return full
    try:
        layers.activations(model, layer, image.new_zeros(1, 3, wanted, wanted))
    except (RuntimeError, AssertionError, ValueError) as error:
        if is_out_of_memory(error):
            raise
        return full
    return wanted, wanted
