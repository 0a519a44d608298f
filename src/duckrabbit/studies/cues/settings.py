"""The quick setting and the paper's grid."""

from dataclasses import dataclass

MODELS = ("resnet18", "resnet34", "resnet50", "vgg13", "vgg16")
RATES = (1e-4, 1e-5, 5e-6)


@dataclass(frozen=True)
class Recipe:
    """How each model is trained and scored."""

    side: int
    frozen: int
    """How many of the network's five stages stay as they are."""
    epochs: int
    head_boost: float
    """The new layers learn this many times faster than the pretrained ones."""
    explainers: tuple[str, ...]
    limit: int
    """The most images that an explainer is scored on."""
    batch_size: int = 32


@dataclass(frozen=True)
class Grid:
    models: tuple[str, ...]
    rates: tuple[float, ...]
    images: int
    """The most training images."""
    recipe: Recipe
    conditions: tuple[str, ...] = ()
    """Empty for all that the suite's annotations allow."""


# Chosen on images held out from the training split of `drawn`, never on its test split.
QUICK = Grid(
    MODELS[:1],
    RATES[:1],
    images=480,
    recipe=Recipe(side=128, frozen=3, epochs=4, head_boost=30, explainers=("gradcam",), limit=48),
)
FULL = Grid(
    MODELS,
    RATES,
    images=200,
    recipe=Recipe(
        side=224, frozen=0, epochs=1000, head_boost=1, explainers=("gradcam", "lime"), limit=60
    ),
)
