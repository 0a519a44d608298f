"""How many images go through the model at once."""

from collections.abc import Callable
from typing import TypeVar

import torch

T = TypeVar("T")


def is_out_of_memory(error: BaseException) -> bool:
    """CUDA has a type for it; MPS and the CPU allocator only say so."""
    text = str(error).lower()
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and ("out of memory" in text or "allocate memory" in text)
    )


def in_chunks(work: Callable[[int], T], device: torch.device) -> T:
    """Run `work(chunk size)`, halving the size for as long as memory runs out."""
    # On a CPU, small chunks stay in cache and are the quickest.
    size = 10 if device.type == "cpu" else 250
    while True:
        try:
            return work(size)
        except Exception as error:
            if size == 1 or not is_out_of_memory(error):
                raise
        size //= 2
