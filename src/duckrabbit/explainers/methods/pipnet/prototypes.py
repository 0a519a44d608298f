"""Finding each prototype's top patches among the training images."""

import torch
from torch import Tensor

from duckrabbit.explainers.contract import Concept, Patch
from duckrabbit.explainers.methods.pipnet.network import RELEVANT, THRESHOLD, Head
from duckrabbit.explainers.methods.pipnet.pairs import Pairs, chunks
from duckrabbit.explainers.methods.pipnet.trunk import SIDE
from duckrabbit.support import progress

_TOP = 10
_PATCH = 32


@torch.no_grad()
def top_patches(head: Head, pairs: Pairs) -> dict[str, Tensor]:
    """Each prototype's best images, one patch each: `presence`, `images` (k, D), `boxes` (k, D, 4).

    The labels play no part, so a prototype that fires on the wrong animal shows it.
    """
    peaks, places = [], []
    with progress.bar("PIP-Net: finding top patches", len(pairs.labels)) as advance:
        for part in chunks(len(pairs.labels), head.weights.device):
            activations = head.activations(pairs.plain(part).float()).cpu()
            peak, place = activations.flatten(1, 2).max(dim=1)
            peaks.append(peak)
            places.append(place)
            advance(len(part))
    ranked = torch.cat(peaks).sort(dim=0, descending=True, stable=True)
    images, grid = ranked.indices[:_TOP], activations.shape[1]
    boxes = boxes_of(torch.cat(places).gather(0, images), grid, pairs.sizes[images])
    return {
        "presence": ranked.values[:_TOP],
        "images": images,
        "boxes": boxes,
        "grid": torch.tensor(grid),
    }


def boxes_of(cells: Tensor, grid: int, sizes: Tensor) -> Tensor:
    """The paper's patch for each cell of the flattened grid, in an image of (height, width)."""
    last = SIDE - _PATCH
    position = torch.stack([cells % grid, cells // grid], dim=-1)
    corner = torch.where(position == grid - 1, last, position * round(last / (grid - 1)))
    extent = sizes.flip(-1)
    # Rounded outwards, so that no box is empty however small the image.
    return torch.cat([corner * extent // SIDE, -(-(corner + _PATCH) * extent // SIDE)], dim=-1)


def drop_unseen(head: Head, top: dict[str, Tensor]) -> None:
    """A prototype that no training image shows has no picture, and so may not count."""
    head.weights[:, (top["presence"][0] <= THRESHOLD).to(head.weights.device)] = 0


def concepts_of(head: Head, top: dict[str, Tensor]) -> list[Concept]:
    """One for each class and prototype with a relevant weight."""
    weights, concepts = head.weights.cpu(), []
    for target, prototype in (weights > RELEVANT).nonzero().tolist():
        found = (top[key][:, prototype].tolist() for key in ("presence", "images", "boxes"))
        patches = [
            Patch(image, tuple(box))
            for presence, image, box in zip(*found, strict=True)
            if presence > THRESHOLD
        ]
        weight = float(weights[target, prototype])
        concepts.append(Concept(target, f"prototype {prototype}", weight, patches))
    return concepts
