"""Seeding and watching the global random generators of Python, NumPy and torch."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[Callable[[], bool]]:
    """Seed all three, and restore them after. Yields a test of whether any has been used."""
    accelerator, rewind = _accelerator(device), bookmark(device)
    try:
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.default_generator.manual_seed(seed)
        if accelerator:
            accelerator.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
        start = _state(accelerator, device)
        yield lambda: _state(accelerator, device) != start
    finally:
        rewind()


def bookmark(device: torch.device) -> Callable[[], None]:
    """A function that puts all three back as they are now."""
    python, numpy, accelerator = random.getstate(), np.random.get_state(), _accelerator(device)
    states = torch.get_rng_state(), accelerator and accelerator.get_rng_state(device)

    def rewind() -> None:
        random.setstate(python)
        np.random.set_state(numpy)
        torch.set_rng_state(states[0])
        if accelerator:
            accelerator.set_rng_state(states[1], device)

    return rewind


def _accelerator(device: torch.device) -> Any:
    return None if device.type == "cpu" else torch.get_device_module(device)


def _state(accelerator: Any, device: torch.device) -> tuple[Any, ...]:
    _, key, *position = np.random.get_state()
    return (
        random.getstate(),
        np.asarray(key).tobytes(),
        position,
        torch.get_rng_state().numpy().tobytes(),
        accelerator and accelerator.get_rng_state(device).numpy().tobytes(),
    )
