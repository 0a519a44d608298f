"""The tasks that the published board has, and the named lists of them."""

from dataclasses import dataclass, replace

from duckrabbit.records.record import Record
from duckrabbit.records.suite_names import Split, fingerprint_of, on_split
from duckrabbit.support.errors import UserError, suggestion


@dataclass(frozen=True)
class NamedTask:
    """A built-in suite and model. A result belongs to it by their fingerprints, not their names."""

    suite_name: str
    model: str
    model_title: str
    model_fingerprint: str
    traits: frozenset[str]
    """Those of its model, which a method may require."""
    split: Split = "test"

    @property
    def name(self) -> str:
        return f"{self.suite_name}/{self.model}"

    @property
    def title(self) -> str:
        return f"{self.suite_name}, {self.model_title}"

    @property
    def suite(self) -> str:
        """The spec that loads it."""
        return on_split(self.suite_name, self.split)

    @property
    def suite_fingerprint(self) -> str:
        return fingerprint_of(self.suite_name, 1, self.split)

    def holds(self, record: Record) -> bool:
        claimed = record.suite.fingerprint, record.model.fingerprint
        return claimed == (self.suite_fingerprint, self.model_fingerprint)


_RESNET = frozenset({"convolutional", "relu"})
_VIT = frozenset({"attention"})

# A suite's reference model comes first, since a method with a model of its own runs only there.
CORE = (
    NamedTask("drawn", "resnet18-drawn", "ResNet-18", "c815a664d4fada71647eb766cefc05c5", _RESNET),
    NamedTask("drawn", "clip", "CLIP", "2a165a3a91ee4ef130f4e7d8aea4843e", _VIT | {"text"}),
    NamedTask(
        "photos", "resnet18-photos", "ResNet-18", "f7ec2a57ab489cb486645dcdb5f988f1", _RESNET
    ),
    NamedTask("photos", "vit-small-photos", "ViT-S", "9a85183abb13cffdeb5d27487da4fbc3", _VIT),
    NamedTask(
        "bistable", "resnet18-bistable", "ResNet-18", "5239ff1e1af80c8f44b142d70428b1bd", _RESNET
    ),
)
LISTS = {
    "core": CORE,
    "convolutional": tuple(task for task in CORE if "convolutional" in task.traits),
    "transformer": tuple(task for task in CORE if "attention" in task.traits),
}


def named(name: str, split: Split = "test") -> tuple[NamedTask, ...]:
    """A list's tasks, or the one task of a name such as `drawn/clip`."""
    known = LISTS | {task.name: (task,) for task in CORE}
    if name not in known:
        raise UserError(f"There are no tasks named {name!r}. {suggestion(str(name), known)}")
    return tuple(replace(task, split=split) for task in known[name])


def task_of(record: Record) -> NamedTask | None:
    """On either split."""
    every = (*CORE, *named("core", "validation"))
    return next((task for task in every if task.holds(record)), None)
