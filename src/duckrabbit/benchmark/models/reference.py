"""The built-in suites' reference models: a frozen ResNet-18 and a head that ships with us."""

import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from duckrabbit.benchmark.models import backbones
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.benchmark.models.probe import fit_head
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
    about = {
        "backbone": backbone,
        "classes": suite.classes,
        "training": suite.training_fingerprint or suite.fingerprint,
        "images": len(samples),
    }
    write_atomically(out, safetensors.torch.save(head, {"duckrabbit": json.dumps(about)}))
