"""What every study is asked with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch

from duckrabbit.benchmark.devices import choose_device
from duckrabbit.studies.cache import Cache
from duckrabbit.studies.folder import PAGE, report_folder
from duckrabbit.support.errors import UserError
from duckrabbit.support.outputs import Guard


@dataclass(frozen=True)
class Plan:
    """What a study will read and write, as far as that is known before its work."""

    tables: Sequence[str] = ()
    pictures: Sequence[str] = ()
    """Names without endings."""
    inputs: Collection[Path] = ()
    size: Mapping[str, int] = field(default_factory=dict)
    """How many it takes of each thing that an option can cut, other than seeds."""

    @property
    def files(self) -> list[str]:
        pictures = (f"{name}.{kind}" for name in self.pictures for kind in ("png", "pdf"))
        return [PAGE, *(f"{name}.csv" for name in self.tables), *pictures]


@dataclass(frozen=True)
class Run:
    out: Path
    seeds: range
    full: bool
    device: torch.device
    cache: Cache
    guard: Guard
    size: Mapping[str, int]

    @classmethod
    def of(
        cls,
        out: Path,
        seeds: int,
        full: bool,
        device: str | None,
        force: bool = False,
        plan: Plan | None = None,
    ) -> "Run":
        """Checks the device and the folder now, and not after the first hour of work."""
        chosen, plan = choose_device(device), plan or Plan()
        guard, size = Guard(plan.inputs, force), {"full": int(full), "seeds": seeds, **plan.size}
        report_folder(out, size).check(plan.files, guard)
        try:
            (out / "units").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"--out {out} cannot be used as a folder ({error.strerror}).") from None
        return cls(out, range(seeds), full, chosen, Cache(out / "units", force), guard, size)
