"""A timm network with its own ImageNet head, and a file that maps labels to its classes."""

import json
from pathlib import Path

import pydantic
import torch
from timm.data import ImageNetInfo
from torch import Tensor, nn

from duckrabbit.benchmark.models import backbones
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.support.errors import UserError, suggestion

_CLASSES = 1000
_LARGEST_FILE = 1 << 20
_One = pydantic.StrictInt | str
_Mapping = pydantic.TypeAdapter(dict[str, _One | list[_One]])


class Grouped(nn.Module):
    """One logit for each group of classes, whose softmax is their summed probability."""

    members: Tensor
    padding: Tensor

    def __init__(self, groups: list[list[int]]) -> None:
        super().__init__()
        rows = [torch.tensor(group) for group in groups]
        members = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
        self.register_buffer("members", members.clamp(min=0))
        self.register_buffer("padding", torch.where(members < 0, -torch.inf, 0))

    def forward(self, logits: Tensor) -> Tensor:
        return (logits[:, self.members] + self.padding).logsumexp(dim=2)


def load(name: str, labels: Path) -> Classifier:
    """Unmapped classes stay in the model, so that they still compete in the softmax and top 5."""
    groups = read_labels(labels)
    network = backbones.download(name)
    if network.num_classes != _CLASSES:
        raise UserError(f"{name} has {network.num_classes} classes, not ImageNet's {_CLASSES}.")
    used = {index for group in groups.values() for index in group}
    groups |= {f"imagenet-{index}": [index] for index in range(_CLASSES) if index not in used}
    head = Grouped(list(groups.values()))
    return backbones.classifier(network, list(groups), name=f"{name}-imagenet", head=head)


def read_labels(path: Path) -> dict[str, list[int]]:
    """From JSON such as {"duck": "drake", "rabbit": [330, "n02326432"]} to class indices."""

    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a label is given twice")
        return dict(pairs)

    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ValueError("it is larger than 1 MB")
        mapping = _Mapping.validate_python(json.loads(path.read_bytes(), object_pairs_hook=unique))
    except (OSError, ValueError, RecursionError) as error:
        reason = "it has another form" if isinstance(error, pydantic.ValidationError) else error
        raise UserError(
            f"{path} cannot be read as labels: {reason}. It should be JSON such as "
            '{"duck": "drake", "rabbit": [330, 331]}.'
        ) from None

    info = ImageNetInfo()
    known: dict[str, set[int]] = {}
    for index in range(_CLASSES):
        lemmas = info.index_to_description(index, detailed=False).split(",")
        for word in (str(index), info.index_to_label_name(index), *lemmas):
            known.setdefault(word.strip().lower(), set()).add(index)

    def index_of(label: str, value: int | str) -> int:
        word = str(value).strip().lower().replace("_", " ")
        if word not in known:
            hint = suggestion(word, known) if isinstance(value, str) else ""
            hint = hint if hint.startswith("Did") else "Give a name, a synset id, or 0 to 999."
            raise UserError(f"{path}: {value!r}, for {label}, is no ImageNet class. {hint}")
        if len(known[word]) > 1:
            raise UserError(f"{path}: {value!r} may mean any of {sorted(known[word])}. Give one.")
        return min(known[word])

    return {
        label: sorted(
            {index_of(label, one) for one in (value if isinstance(value, list) else [value])}
        )
        for label, value in mapping.items()
        if value != []
    }
