"""The built-in suites' reference models: a frozen ResNet-18 and a head that ships with us."""

import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from duckrabbit.benchmark.models import backbones, gaze
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.benchmark.models.probe import fit_head
from duckrabbit.benchmark.suites.bistable.suite import BistableSuite
from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.support.errors import UserError
from duckrabbit.support.storage import write_atomically

HEADS = Path(__file__).with_name("heads")


def described(path: Path) -> Any:
    """What `refit` wrote into a head file about it."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            return json.loads(file.metadata()["duckrabbit"])
    except (OSError, safetensors.SafetensorError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a head that `duckrabbit fit-head` wrote: {error}") from None


def load(path: Path) -> Classifier:
    """A head file, on the backbone that it was fitted on."""
    about = described(path)
    head = safetensors.torch.load_file(path)
    if about.get("head") == "gaze":
        # Not marked as `reference`, which would let LIME lower its precision unmeasured.
        return gaze.with_head(about["backbone"], head, about["classes"], path.stem)
    extractor = backbones.extractor(about["backbone"])
    model = backbones.with_head(extractor, head, about["classes"], path.stem)
    model.reference = path.parent == HEADS
    return model


def refit(suite: Suite, out: Path, backbone: str, size: int, device: torch.device) -> None:
    """Fit a head on the suite's training split, and write it with all that `load` needs."""
    samples = suite.training(size)
    if samples is None:
        raise UserError(
            f"{suite.name} has no training split to fit a head on. Use --model clip, or ImageNet's "
            f"own head: --model {backbone},labels=FILE.json."
        )
    backbone = backbones.full_name(backbone)
    head = fit_head(backbones.extractor(backbone).to(device), samples, suite.classes)
    _write(out, head, backbone, suite, len(samples))


def refit_gaze(
    suite: BistableSuite, out: Path, backbone: str, size: int, device: torch.device
) -> None:
    """The same for the head that reads the eye, on `size` training drawings."""
    backbone = backbones.full_name(backbone)
    drawings = [suite.training_drawing(index) for index in range(size)]
    head = gaze.fit_head(backbone, drawings, suite.classes, device)
    _write(out, head, backbone, suite, size, head="gaze")


def _write(
    out: Path, weights: dict[str, torch.Tensor], backbone: str, suite: Suite, size: int, **kind: str
) -> None:
    about = {
        "backbone": backbone,
        "classes": suite.classes,
        "training": suite.training_fingerprint or suite.fingerprint,
        "images": size,
        **kind,
    }
    write_atomically(out, safetensors.torch.save(weights, {"duckrabbit": json.dumps(about)}))
