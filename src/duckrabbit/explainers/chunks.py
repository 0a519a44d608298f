"""How many images go through the model at once."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import torch

T = TypeVar("T")

_PHRASES = (
    "out of memory",  # CUDA's runtime, and the allocator of MPS
    "allocate memory",  # The CPU's allocator
    "not enough memory",  # The same, on Windows
    "bad_alloc",
    "_alloc_failed",  # cuBLAS, cuFFT, cuSOLVER, and cuDNN up to version 8
    "_allocation_failed",  # cuDNN 9
    "cublascreate",  # cuBLAS has no room for its handle
    "unable to find a valid cudnn algorithm",  # cuDNN has no room for a workspace
    "unable to find an engine",
    "invalid buffer size",  # MPS: one tensor is too large
    "insufficient memory",  # Metal
)
_fitting: WeakKeyDictionary[Any, int] = WeakKeyDictionary()


def is_out_of_memory(error: BaseException) -> bool:
    """Only torch's CUDA allocator has a type for it. The libraries under torch say so in words."""
    text = str(error).lower()
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(phrase in text for phrase in _PHRASES)
    )


def in_chunks(
    work: Callable[[int], T],
    device: torch.device,
    model: Any = None,
    count: int | None = None,
    unit: int = 1,
) -> T:
    """Run `work(chunk size)`, halving the size for as long as memory runs out.

    Later calls with the same `model` start from the size that fitted. So that no failed call is
    repeated, the size is at most `count`, the images in all, and a multiple of `unit`.
    """
    # On a CPU, small chunks stay in cache and are the quickest.
    size = 10 if device.type == "cpu" else 250
    if model is not None:
        size = _fitting.get(model, size)
    units = first = max(min(size, count or size) // unit, 1)
    while True:
        try:
            done = work(units * unit)
        except Exception as error:
            if units == 1 or not is_out_of_memory(error):
                raise
        else:
            if model is not None and units < first:
                _fitting[model] = units * unit
            return done
        units //= 2
        # cuBLAS and cuDNN cannot use the memory that torch keeps for itself.
        torch.cuda.empty_cache()
