"""A suite and a model, loaded once for all the explainers that a worker runs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from duckrabbit import metrics
from duckrabbit.benchmark.devices import choose_device
from duckrabbit.benchmark.inputs import Resized
from duckrabbit.benchmark.models import load_model
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.suites import load_suite
from duckrabbit.explainers.chunks import in_chunks
from duckrabbit.records.record import Row
from duckrabbit.support.errors import PluginError

_KEPT_IMAGES = 256
_MANY_CLASSES = 20


class Stage:
    def __init__(self, job: Job, model: Classifier | None = None) -> None:
        """`model` replaces the job's, and is taken as it is, whatever its classes."""
        self.device = choose_device(job.device)
        self.suite = load_suite(job.suite)
        self.model = model = (
            load_model(job.model, self.suite, self.device) if model is None else model
        )
        self.model_fingerprint = self.model.fingerprint()
        self.model.to(self.device)
        suite = self.suite
        self._image = lru_cache(_KEPT_IMAGES)(lambda index: Resized.of(suite[index], model))
        self._ranks: dict[str, int] = {}

    def images(self, indices: Sequence[int]) -> list[Resized]:
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return list(pool.map(self._image, indices))

    def targets(self, image: Resized) -> list[int]:
        return [self.model.classes.index(label) for label in image.labels]

    def rows(
        self, images: list[Resized], maps: NDArray[np.float64], seconds: float, model: nn.Module
    ) -> list[Row]:
        """Score maps (N, 2, H, W), in the order of the animals, that explain `model`."""
        targets = [self.targets(image) for image in images]
        pixels = np.stack([image.pixels for image in images]).transpose(0, 3, 1, 2) / 255
        boxes = np.stack([image.boxes for image in images])
        deletion = metrics.deletion(maps, boxes, pixels, targets, lambda x: self._logits(model, x))

        known = self._ranks if model is self.model else {}
        if new := [i for i, image in enumerate(images) if image.id not in known]:
            for i, logits in zip(new, self._logits(model, pixels[new]), strict=True):
                # A tie counts against the model, so that one that abstains sees nothing.
                known[images[i].id] = int((logits >= logits[targets[i]].min()).sum())
        count = len(self.model.classes if model is self.model else self.suite.classes)

        rows = []
        for image, pair, deleted in zip(images, maps, deletion, strict=True):
            scores = metrics.score_all(pair, image.boxes, image.eyes, image.gazes, image.masks)
            scores["deletion"] = deleted
            row = Row(
                id=image.id,
                level=image.level,
                scores={k: None if np.isnan(scores[k]) else scores[k] for k in metrics.METRICS},
                seconds=seconds,
                flat_maps=int((np.ptp(pair, axis=(1, 2)) == 0).sum()),
                contested=metrics.box_regions(image.boxes, pair.shape).hold_rival(image.eyes),
                top_two=known[image.id] <= 2,
                sees_both=known[image.id] <= (2 if count < _MANY_CLASSES else 5),
            )
            rows.append(row)
        return rows

    @torch.no_grad()
    def _logits(self, model: nn.Module, pixels: NDArray[np.float64]) -> NDArray[Any]:
        batch = torch.from_numpy(pixels).float().contiguous().to(self.device)
        logits = in_chunks(
            lambda size: torch.cat([model(x) for x in batch.split(size)]), self.device
        )
        if (
            logits.ndim != 2
            or logits.shape[1] < len(self.suite.classes)
            or not logits.isfinite().all()
        ):
            raise PluginError("The model must give one finite logit for each class.")
        return logits.float().cpu().numpy()
