"""Choosing where to compute."""

import platform

import torch

from duckrabbit.support.errors import UserError


def choose_device(name: str | torch.device | None) -> torch.device:
    """The named device, checked; by default CUDA, then MPS, then the CPU."""
    if name is None or name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0].partition(". ")[0]
        raise UserError(
            f"The device {name!r} cannot be used ({reason}). Use cpu, cuda, cuda:N or mps, or "
            "leave the device out."
        ) from None
    return device


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"{platform.machine()}, {threads} thread{'s' * (threads > 1)}"
