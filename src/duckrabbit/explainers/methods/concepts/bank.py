"""A method whose fit is a list of concepts, each a vector that counts for one class."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from duckrabbit.explainers.contract import Concept, Explainer, Patch, Training
from duckrabbit.support.errors import UserError

PATCHES = 10
_FINISHED = "concepts"
_NAMED_CLASSES = 5


class Entry(NamedTuple):
    target: int
    weight: float
    vector: Tensor
    patches: Tensor
    """(at most PATCHES, 5), best first: a training image's index, then x1, y1, x2 and y2."""


def tensors_of(entries: Sequence[Entry]) -> dict[str, Tensor]:
    """`targets`, `weights` and `vectors` have a row a concept."""
    return {
        "targets": torch.tensor([entry.target for entry in entries], dtype=torch.long),
        "weights": torch.tensor([entry.weight for entry in entries]),
        "vectors": torch.stack([e.vector for e in entries]) if entries else torch.empty(0, 0),
    } | {f"patches.{row}": entry.patches for row, entry in enumerate(entries)}


class BankExplainer(Explainer):
    """Define `learn`, and `explain_many` from `bank`."""

    _bank: dict[str, Tensor] | None = None
    _classes: tuple[str, ...] = ()

    def learn(self, model: Any, training: Training) -> dict[str, Tensor]:
        """`tensors_of` the concepts, and whatever else `explain_many` needs."""
        raise NotImplementedError

    def fit(self, model: Any, training: Training) -> None:
        if not len(training):
            raise UserError(f"{self.name} has no training image to find concepts in.")
        if (bank := training.store.load(_FINISHED)) is None:
            training.store.save(_FINISHED, bank := self.learn(model, training))
        self._bank, self._classes = bank, training.classes

    @property
    def bank(self) -> dict[str, Tensor]:
        if self._bank is None:
            raise UserError(
                f"{self.name} needs a fit first. Use duckrabbit.evaluate, or call "
                "fit(model, training)."
            )
        return self._bank

    def concepts(self) -> list[Concept]:
        found: list[Concept] = []
        for row in self.bank["weights"].argsort(descending=True, stable=True).tolist():
            target, places = int(self.bank["targets"][row]), self.bank[f"patches.{row}"].tolist()
            rank = 1 + sum(concept.target == target for concept in found)
            patches = [Patch(image, tuple(box)) for image, *box in places]
            weight = float(self.bank["weights"][row])
            found.append(Concept(target, f"concept {rank}", weight, patches))
        return sorted(found, key=lambda concept: concept.target)

    def facts(self) -> dict[str, Any]:
        counts = self.bank["targets"].bincount(minlength=len(self._classes)).tolist()
        return {"concepts": dict(zip(self._classes, counts, strict=True))}

    def notes(self) -> list[str]:
        bare = [name for name, count in self.facts()["concepts"].items() if not count]
        rest = len(bare) - _NAMED_CLASSES
        named = ", ".join(bare[:_NAMED_CLASSES]) + (f" and {rest} more" if rest > 0 else "")
        return [f"a fit found no concept for {named}."] if bare else []
