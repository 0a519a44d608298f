"""PIP-Net as a plugin: its options, its fit, and what it reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from duckrabbit.explainers import precision
from duckrabbit.explainers.contract import Concept, Explainer, Training
from duckrabbit.explainers.methods.pipnet import pairs, prototypes, trainer
from duckrabbit.explainers.methods.pipnet.network import RELEVANT, Network
from duckrabbit.explainers.methods.pipnet.schedule import Schedule
from duckrabbit.explainers.methods.pipnet.trunk import WEIGHTS, Backbone, Trunk
from duckrabbit.support.errors import UserError

_FITTED = "fitted"


@dataclass
class PIPNet(Explainer):
    """A classifier of its own, which adds up the prototypes that it finds in an image.

    A class's map is its prototypes' activations, weighted by their class weights.
    """

    backbone: Backbone = "resnet18"
    end_to_end: bool = False
    """Train the trunk too. This is for GPUs."""
    images: Annotated[int, Field(ge=1)] = 2000
    prototypes: Annotated[int, Field(ge=2)] = 256
    updates: Annotated[int, Field(ge=1)] = 2000
    """Of the main phase; pretraining takes a fifth as many."""
    batch: Annotated[int, Field(ge=1)] = 32
    preview_options: ClassVar = {"images": 160, "prototypes": 128, "updates": 400, "batch": 16}

    def __post_init__(self) -> None:
        self.training_size = self.images

    def fit(self, model: Any, training: Training) -> None:
        if len(training) == 0:
            raise UserError("PIP-Net needs at least one training image.")
        schedule = Schedule(self.updates, min(self.batch, len(training)), self.end_to_end)
        network = Network(Trunk(self.backbone), self.prototypes, training.classes)
        learner, store = network.to(training.device).learner(self.end_to_end), training.store

        if (fitted := store.load(_FITTED)) is None:
            source = (pairs.Live if self.end_to_end else pairs.Cached)(network.trunk, training)
            trainer.train(network, source, schedule, training.seed % 2**64, store)
            top = prototypes.top_patches(network.head, source)
            prototypes.drop_unseen(network.head, top)
            # Saved, since the machine that loads this fit may not be the one that made it.
            half = torch.tensor(precision.quickest(training.device) is torch.bfloat16)
            fitted = {**learner.state_dict(), **top, "bfloat16": half}
            store.save(_FITTED, fitted)
        else:
            learner.load_state_dict({key: fitted[key] for key in learner.state_dict()})
        for name in (trainer.CHECKPOINT, *dict(pairs.shards(training))):
            store.discard(name)

        self.own_model = network
        relevant = network.head.weights.cpu() > RELEVANT
        self._concepts = prototypes.concepts_of(network.head, fitted)
        self._counts = dict(zip(training.classes, relevant.sum(dim=1).tolist(), strict=True))
        self._facts = {
            "backbone": WEIGHTS[self.backbone],
            "trained": "end to end" if self.end_to_end else "last stage, on a frozen trunk",
            "grid": int(fitted["grid"]),
            "fit_precision": "bfloat16" if fitted["bfloat16"] else "float32",
            "pretraining_updates": schedule.pretraining,
            "main_updates": schedule.updates,
            "batch": schedule.batch,
            "prototypes_used": int(relevant.any(dim=0).sum()),
            "relevant_prototypes_per_class": int(relevant.sum()) / len(relevant),
            "relevant_prototypes": self._counts,
        }

    @torch.no_grad()
    def explain_many(self, model: Any, images: Tensor, targets: Tensor) -> Tensor:
        if not isinstance(model, Network):
            raise UserError(
                "PIP-Net explains only its own model. Call fit, then pass its own_model; "
                "duckrabbit.evaluate does both."
            )
        rows = torch.arange(len(images), device=targets.device)[:, None]
        return model.maps(images)[rows, targets]

    def concepts(self) -> Sequence[Concept]:
        return self._concepts

    def facts(self) -> Mapping[str, Any]:
        return self._facts

    def notes(self) -> Sequence[str]:
        if bare := [name for name, count in self._counts.items() if count == 0]:
            named = ", ".join(bare[:5]) + (f" and {len(bare) - 5} more" if bare[5:] else "")
            return [f"a fit left no prototype for {named}, whose maps are flat."]
        return []
