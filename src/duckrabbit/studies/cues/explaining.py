"""The benchmark, run on a model that the study has trained."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from duckrabbit import metrics
from duckrabbit.api import evaluate
from duckrabbit.benchmark.inputs import Resized
from duckrabbit.benchmark.models import load_model
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.benchmark.runner.asking import ask
from duckrabbit.benchmark.suites.subset import spread
from duckrabbit.benchmark.suites.suite import Animal, Sample, Suite
from duckrabbit.explainers.registry import get_explainer
from duckrabbit.metrics.maps import Floats
from duckrabbit.studies.cues.cases import Case
from duckrabbit.support import fingerprints, specs
from duckrabbit.support.errors import UserError

SCORES = ("score", *metrics.METRICS)
EXPLAINERS = ("gradcam", "integrated-gradients", "lime")


def check_explainer(spec: str) -> None:
    """A fit would need marked training images, and finished work cannot see a plugin's edits."""
    if specs.parse(spec)[0] not in EXPLAINERS:
        raise UserError(f"The study runs {', '.join(EXPLAINERS)}, and not {spec!r}.")
    get_explainer(spec)


def chosen(cases: Sequence[Case], limit: int, seed: int) -> list[Case]:
    """From the levels that rank. Each seed draws its own, so the interval covers that choice."""
    ranked = [case for case in cases if case.image.level in metrics.RANKED_LEVELS] or cases
    mixed = [ranked[index] for index in np.random.default_rng(seed).permutation(len(ranked))]
    return [mixed[index] for index in spread([case.image.level for case in mixed], limit)]


class Shown(Suite):
    """Cases as a suite, with whatever marks they have."""

    def __init__(self, cases: Sequence[Case], classes: Sequence[str]) -> None:
        self.images = images = [case.image for case in cases]
        super().__init__(len(images), lambda index: _sample(images[index]))
        self.name, self.classes = "cues", tuple(classes)
        self.ids, self.levels = [each.id for each in images], [each.level for each in images]
        self.fingerprint = fingerprints.of(
            [(each.id, fingerprints.of_bytes(each.pixels.tobytes())) for each in images]
        )

    def training(self, size: int | None = None) -> None:
        return None

    def model(self, network: torch.nn.Module) -> Classifier:
        side = len(self.images[0].pixels)
        return load_model(network, self, classes=list(self.classes), input_size=side)

    def scores(self, spec: str, model: Classifier, seed: int, device: torch.device) -> Floats:
        """The mean of each of `SCORES`."""
        result = evaluate(spec, self, model, device=device, seed=seed, checks=False)
        return result.summary["mean"][list(SCORES)].to_numpy(float)

    def gradcam(self, model: Classifier, count: int) -> Floats:
        """(count, 2, H, W), of the first images."""
        images = self.images[:count]
        targets = [[self.classes.index(label) for label in image.labels] for image in images]
        pixels = [image.pixels for image in images]
        return np.array(ask(get_explainer("gradcam"), model, pixels, targets, 0, model.mean.device))


def _sample(image: Resized) -> Sample:
    first, second = (
        Animal(label, tuple(box), _point(eye), _point(gaze))
        for label, box, eye, gaze in zip(
            image.labels, image.boxes, image.eyes, image.gazes, strict=True
        )
    )
    picture = Image.fromarray(image.pixels)
    return Sample(image.id, picture, (first, second), image.level, image.masks)


def _point(values: Floats) -> tuple[float, float] | None:
    return None if np.isnan(values).any() else (values[0], values[1])
