"""A user's own `nn.Module`."""

import copy
from collections.abc import Sequence
from typing import Annotated, Any

import torch
from pydantic import BeforeValidator, PositiveFloat, PositiveInt
from torch import Tensor, nn

from duckrabbit.benchmark.models.classifier import Classifier, preprocessing
from duckrabbit.support.errors import UserError

_Commas = BeforeValidator(
    lambda value: [part.strip() for part in value.split(",")] if isinstance(value, str) else value
)


def wrap(
    module: nn.Module,
    *,
    classes: Annotated[list[str] | None, _Commas] = None,
    mean: Annotated[tuple[float, float, float] | None, _Commas] = None,
    std: Annotated[tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None, _Commas] = None,
    input_size: PositiveInt | None = None,
    multilabel: bool | None = None,
    spatial_layer: str | None = None,
    concept_layer: str | None = None,
    name: str | None = None,
) -> Classifier:
    """A frozen copy of `module`. Its attributes stand in for the settings that are not given,
    except `mean` and `std`: a module that has those normalises for itself.
    """
    given = {
        "input_size": input_size,
        "multilabel": multilabel,
        "spatial_layer": spatial_layer,
        "concept_layer": concept_layer,
    }
    settings: dict[str, Any] = preprocessing(module) if hasattr(module, "pretrained_cfg") else {}
    layers = {layer: path for path, layer in module.named_modules()}
    for key, value in given.items():
        if value is None:
            value = getattr(module, key, None)
        if value is not None:
            settings[key] = layers[value] if isinstance(value, nn.Module) else value
    settings |= _normalisation(module, mean, std)
    names = _classes(module, classes)

    network = copy.deepcopy(module).cpu().float()
    name = name or type(module).__name__
    try:
        model = Classifier(network, names, name=name, **settings)
    except RuntimeError as error:
        raise UserError(
            f"{name} does not run on images of side {settings.get('input_size', 224)}; "
            f"if it wants another, set input_size. It said: {error}"
        ) from None
    with torch.no_grad():
        output = model(model.mean.expand(2, 3, model.input_size, model.input_size))
    if not isinstance(output, Tensor) or output.shape != (2, len(names)):
        found = (
            f"shape {tuple(output.shape)}" if isinstance(output, Tensor) else type(output).__name__
        )
        raise UserError(
            f"{name} must give a tensor of logits, one for each of its {len(names)} classes, "
            f"but for 2 images it gave {found}."
        )
    return model


def _normalisation(
    module: nn.Module, mean: Sequence[float] | None, std: Sequence[float] | None
) -> dict[str, Any]:
    if mean is not None and std is not None:
        return {"mean": mean, "std": std}
    if mean is not None or std is not None:
        raise UserError("Give both mean and std, or neither if the model normalises for itself.")
    if type(module).__module__.startswith("torchvision."):
        raise UserError(
            "A torchvision model does not normalise its input. Say what it was trained with; for "
            "ImageNet weights, mean=(0.485, 0.456, 0.406) and std=(0.229, 0.224, 0.225)."
        )
    own = getattr(module, "mean", None)
    if isinstance(own, Tensor | list | tuple) and torch.as_tensor(own).numel() == 3:
        return {"mean": torch.as_tensor(own).flatten().tolist()}
    return {}


def _classes(module: nn.Module, classes: list[str] | None) -> list[str]:
    names = list(getattr(module, "classes", ()) if classes is None else classes)
    if not names:
        raise UserError(
            "The model's class names are not known. Give it a `classes` attribute, or pass "
            "classes=[...], in logit order."
        )
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise UserError(f"The model's classes name {', '.join(twice)} more than once.")
    return names
