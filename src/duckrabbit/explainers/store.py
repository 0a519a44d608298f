"""Where a fit keeps its checkpoints."""

from collections.abc import Callable, Mapping
from pathlib import Path

import safetensors.torch
from torch import Tensor

from duckrabbit.support.storage import read_sealed, write_sealed


class Store:
    """Named groups of tensors. Without a folder they last as long as the object."""

    def __init__(
        self, folder: Path | None = None, before_saving: Callable[[], object] | None = None
    ) -> None:
        self.folder, self._before_saving = folder, before_saving
        self.reused = False
        """Has anything been loaded that an earlier run saved?"""
        self._memory: dict[str, bytes] = {}
        self._saved: set[str] = set()

    def save(self, name: str, tensors: Mapping[str, Tensor]) -> None:
        """Replace the group `name`, whole or not at all."""
        content = safetensors.torch.save(
            {key: value.detach().cpu().contiguous().clone() for key, value in tensors.items()}
        )
        if (path := self._path(name)) is None:
            self._memory[name] = content
        else:
            if self._before_saving:
                self._before_saving()
            write_sealed(path, content)
        self._saved.add(name)

    def load(self, name: str) -> dict[str, Tensor] | None:
        """The group `name`, on the CPU, or None if there is none."""
        path = self._path(name)
        content = read_sealed(path) if path else self._memory.get(name)
        if content is None:
            return None
        self.reused |= name not in self._saved
        return safetensors.torch.load(content)

    def discard(self, name: str) -> None:
        """Drop a group, such as a checkpoint once the fit is done."""
        self._memory.pop(name, None)
        if path := self._path(name):
            path.unlink(missing_ok=True)

    def _path(self, name: str) -> Path | None:
        if not name.replace("-", "_").isidentifier():
            raise ValueError(f"A store's names are made of letters, digits, - and _, not {name!r}.")
        return self.folder / f"{name}.tensors" if self.folder else None
