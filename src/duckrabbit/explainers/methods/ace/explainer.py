"""The plugin: its options, its fit and its reports."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field
from torch import Tensor

from duckrabbit.explainers import layers
from duckrabbit.explainers.contract import Concept, Explainer, Patch, Training
from duckrabbit.explainers.methods.ace import findings, survey
from duckrabbit.explainers.methods.ace.discovery import Discovery
from duckrabbit.explainers.methods.ace.painting import paint
from duckrabbit.explainers.methods.ace.reader import Reader
from duckrabbit.explainers.methods.concepts.sizes import usable_size
from duckrabbit.support.errors import UserError

_FINISHED = "concepts"
_NAMED_CLASSES = 40

Count = Annotated[int, Field(ge=1)]
Scales = Annotated[
    tuple[Count, ...],
    Field(min_length=1),
    BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value),
]


@dataclass
class ACE(Explainer):
    """Finds each class's concepts among SLIC segments, and paints them by their TCAV score.

    docs/concepts.md describes the options, and the departures from the paper.
    """

    training_size: Count | None = None
    discovery_images: Count = 40
    scoring_images: Count = 40
    scales: Scales = (15, 50, 80)
    segment_size: Annotated[int, Field(ge=16)] = 64
    skip_background: bool = True
    clusters: Count = 25
    min_segments: Count = 20
    random_sets: Count = 20
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    preview_options: ClassVar = {
        "training_size": 192,
        "scales": (15, 50),
        "min_segments": 10,
        "random_sets": 5,
    }

    def __post_init__(self) -> None:
        self._findings: list[findings.Finding] = []
        self._classes: tuple[str, ...] = ()
        self._size = (0, 0)
        self._images_used = 0

    def fit(self, model: Any, training: Training) -> None:
        if (saved := training.store.load(_FINISHED)) is None:
            saved = self._learn(model, training)
            training.store.save(_FINISHED, saved)
        survey.discard_checkpoints(training)
        self._findings, self._classes = findings.from_tensors(saved), training.classes
        self._size, self._images_used = tuple(saved["size"].tolist()), int(saved["images"])

    def _learn(self, model: Any, training: Training) -> dict[str, Tensor]:
        if not len(training):
            raise UserError("ace has no training image to find concepts in.")
        first = training.examples[0][0].to(training.device)
        size = usable_size(model, layers.need(model, "concept_layer"), first, self.segment_size)
        reader = Reader(model, training.device, self.scales, self.skip_background, size)
        seen = survey.survey(reader, training, (self.discovery_images, self.scoring_images))
        discovery = Discovery(
            self.discovery_images, self.clusters, self.min_segments, self.random_sets, self.alpha
        )
        found = discovery.run(seen, len(training.classes), training.seed)
        about = {"size": torch.tensor(size), "images": torch.tensor(len(seen))}
        return findings.to_tensors(found) | about

    def explain_many(self, model: Any, images: Tensor, targets: Tensor) -> NDArray[np.float32]:
        if not self._findings:
            raise UserError(
                "ace needs a fit first. Use duckrabbit.evaluate, or call fit(model, training)."
            )
        maps = np.zeros((*targets.shape, *images.shape[2:]), np.float32)
        asked = [[self._findings[target] for target in row] for row in targets.tolist()]
        needed = [i for i, row in enumerate(asked) if any(finding.concepts for finding in row)]
        reader = Reader(model, images.device, self.scales, self.skip_background, self._size)
        for i, read in zip(needed, reader.segments([images[i] for i in needed]), strict=True):
            maps[i] = [paint(finding, *read) for finding in asked[i]]
        return maps

    def concepts(self) -> list[Concept]:
        return [
            Concept(
                target,
                f"concept {rank}",
                concept.score,
                [Patch(image, *segment) for image, segment in concept.patches],
            )
            for target, finding in enumerate(self._findings)
            for rank, concept in enumerate(finding.concepts, start=1)
        ]

    def facts(self) -> dict[str, Any]:
        named = dict(zip(self._classes, self._findings, strict=True))
        return {
            "images_used": self._images_used,
            "segment_size": list(self._size),
            "without_concept": {name: f.shortfall for name, f in named.items() if f.shortfall},
            "classes": {
                name: f.counts._asdict() | {"p_values": [c.p_value for c in f.concepts]}
                for name, f in named.items()
            },
        }

    def notes(self) -> list[str]:
        groups = defaultdict(list)
        for name, reason in self.facts()["without_concept"].items():
            groups[reason].append(name)
        notes = []
        for reason, names in groups.items():
            rest = len(names) - _NAMED_CLASSES
            listed = ", ".join(names[:_NAMED_CLASSES]) + (f" and {rest} more" if rest > 0 else "")
            notes.append(f"flat maps for {listed}: {reason}.")
        return notes
