"""What every study is asked with."""

from dataclasses import dataclass
from pathlib import Path

import torch

from duckrabbit.benchmark.devices import choose_device
from duckrabbit.studies.cache import Cache
from duckrabbit.support.errors import UserError


@dataclass(frozen=True)
class Run:
    out: Path
    seeds: range
    full: bool
    device: torch.device
    cache: Cache

    @classmethod
    def of(
        cls, out: Path, seeds: int, full: bool, device: str | None, force: bool = False
    ) -> "Run":
        """Checks the device and the folder now, and not after the first hour of work."""
        chosen = choose_device(device)
        try:
            (out / "units").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"--out {out} cannot be used as a folder ({error.strerror}).") from None
        return cls(out, range(seeds), full, chosen, Cache(out / "units", force))
