"""Choosing where to compute, and in which arithmetic."""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch

from duckrabbit.support.errors import UserError


def choose_device(name: str | torch.device | None) -> torch.device:
    """The named device, checked; by default CUDA, then MPS, then the CPU.

    A numbered one becomes torch's current device, so that a plugin's `.cuda()` goes there too.
    """
    if name is None or name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        device = torch.device(name)
        if device.type == "cuda" and device.index is not None:
            torch.cuda.set_device(device)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, AttributeError, ImportError) as error:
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


@contextmanager
def float32() -> Iterator[Callable[[], bool]]:
    """Without TF32, which cuDNN uses by default, and without a caller's autocast.

    Yields a test of whether the block has since switched TF32 on.
    """
    backends: Any = torch.backends
    cudnn, mkldnn = backends.cudnn, backends.mkldnn
    on_gpus = cudnn.conv, cudnn.rnn, backends.cuda.matmul
    switches = (*on_gpus, mkldnn.conv, mkldnn.rnn, mkldnn.matmul)
    before = [switch.fp32_precision for switch in switches]
    deterministic, products = cudnn.deterministic, "highest"
    # torch has two interfaces to this. Both are set, since it refuses to be read if they differ.
    with suppress(RuntimeError):
        products = torch.get_float32_matmul_precision()

    def choose(tf32: bool, products: str, precisions: list[str]) -> None:
        cudnn.allow_tf32 = tf32
        torch.set_float32_matmul_precision(products)
        for switch, precision in zip(switches, precisions, strict=True):
            switch.fp32_precision = precision

    choose(False, "highest", ["ieee"] * len(switches))
    cudnn.deterministic = True
    try:
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            yield lambda: any(switch.fp32_precision == "tf32" for switch in on_gpus)
    finally:
        choose(before[0] == "tf32", products, before)
        cudnn.deterministic = deterministic
