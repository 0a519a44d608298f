"""Maps that were made elsewhere, and are handed in as a `.npz` file."""

import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from duckrabbit.explainers.contract import Explainer
from duckrabbit.explainers.layouts import checked
from duckrabbit.support.errors import PluginError, UserError

_LARGEST_MAP = 128 << 20
_FORM = 'It needs one array for each image and animal, named "IMAGE/LABEL".'


class SavedMaps(Explainer):
    """The runner looks each map up, since no explainer sees an image's name."""

    def __init__(
        self, path: Path, name: str = "", description: str = "", citation: str = ""
    ) -> None:
        self.path, self.name = path, name or path.stem
        self.description, self.citation = description, citation
        try:
            self._archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile:
            raise UserError(f"{path} is not a .npz file. Write it with numpy.savez.") from None
        self._members = {m.filename.removesuffix(".npy"): m for m in self._archive.infolist()}

    @property
    def options(self) -> dict[str, Any]:
        return {}

    def explain(self, model: Any, images: Tensor, targets: Tensor) -> Tensor:
        raise UserError(f"{self.path} holds a suite's maps, and cannot explain other images.")

    def require(self, images: Iterable[str]) -> None:
        """Refuse, before any work, a file that was made for other images."""
        held = {key.rpartition("/")[0] for key in self._members}
        if missing := [name for name in images if name not in held]:
            found = ", ".join(map(repr, list(self._members)[:2])) or "nothing"
            raise UserError(
                f"{self.path} has no maps for {len(missing)} of the suite's images, such as "
                f"{missing[0]!r}. {_FORM} It begins with {found}."
            )

    def look_up(self, image: str, label: str, size: tuple[int, int]) -> Tensor:
        """(h, w), with channels summed. `size` is the image's own height and width."""
        key = f"{image}/{label}"
        if (member := self._members.get(key)) is None:
            raise PluginError(f"{self.path} has no array {key!r}. {_FORM}")
        try:
            if member.file_size > _LARGEST_MAP:
                raise ValueError(f"it is over {_LARGEST_MAP >> 20} MB")
            with self._archive.open(member) as file:
                values = np.lib.format.read_array(file, allow_pickle=False)
            return checked(values, (), size)
        except (ValueError, MemoryError, PluginError, zipfile.BadZipFile, zlib.error) as error:
            raise PluginError(f"{self.path}: {key!r} is not a map: {error}") from None
