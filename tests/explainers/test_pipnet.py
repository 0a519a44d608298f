"""PIP-Net: its losses, its scoring sheet, and whole fits on a problem with a planted answer."""

import copy
import math
from collections.abc import Sequence
from unittest import mock

import pytest
import torch

from duckrabbit.explainers.contract import Training
from duckrabbit.explainers.methods.pipnet import PIPNet, losses, pairs, trainer
from duckrabbit.explainers.methods.pipnet.network import Network
from duckrabbit.explainers.methods.pipnet.prototypes import boxes_of
from duckrabbit.explainers.methods.pipnet.schedule import Schedule
from duckrabbit.explainers.methods.pipnet.trunk import Trunk
from duckrabbit.explainers.registry import get_explainer
from duckrabbit.explainers.store import Store
from duckrabbit.support.errors import UserError

CLASSES = ("stripes", "checks", "rings", "unseen")
SIDE, MARK = 112, 28
CORNERS = [(7, 7), (77, 7), (7, 77), (77, 77)]


def planted(count, seed):
    """Images with two of three marks, and a blot that means nothing, each in a random corner.

    Returns the examples, and for each a dict from class to the box of its mark.
    """
    generator = torch.Generator().manual_seed(seed)
    y, x = torch.meshgrid(torch.arange(MARK), torch.arange(MARK), indexing="ij")
    radius = torch.hypot(x - 13.5, y - 13.5).long()
    marks = [x // 3 % 2, (x // 4 + y // 4) % 2, radius // 3 % 2, (radius > 10) * 0.6]
    examples, boxes = [], []
    for index in range(count):
        image = 0.6 + 0.05 * torch.rand(3, SIDE, SIDE, generator=generator)
        present = [label for label in range(3) if label != index % 3]
        places = {}
        for mark, corner in zip(
            [*present, 3], torch.randperm(4, generator=generator), strict=False
        ):
            left, top = CORNERS[corner]
            image[:, top : top + MARK, left : left + MARK] = marks[mark]
            places[mark] = (left, top, left + MARK, top + MARK)
        examples.append((image, torch.zeros(4).index_fill(0, torch.tensor(present), 1)))
        boxes.append({label: places[label] for label in present})
    return examples, boxes


def fitted(examples, store=None, seed=0, **options):
    explainer = PIPNet(**{"prototypes": 8, "updates": 10, "batch": 2} | options)
    explainer.fit(None, Training(examples, CLASSES, seed=seed, store=store or Store()))
    return explainer


def same_weights(first, second):
    return all(map(torch.equal, first.state_dict().values(), second.state_dict().values()))


def near(box, x, y, margin=16):
    """Within two cells, since a cell sees past its patch. That stays in the mark's quarter."""
    return box[0] - margin <= x <= box[2] + margin and box[1] - margin <= y <= box[3] + margin


class Unreadable(Sequence):
    def __init__(self, count):
        self.count = count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        raise AssertionError("A training image was read.")


class KilledError(Exception):
    pass


class Dying(Store):
    """Ends the fit just after it has saved `name` for the `count`th time."""

    def __init__(self, folder, name, count):
        super().__init__(folder)
        self.name, self.count = name, count

    def save(self, name, tensors):
        super().save(name, tensors)
        self.count -= name == self.name
        if self.count == 0:
            raise KilledError


@pytest.fixture(scope="module")
def toy():
    return fitted(planted(24, seed=0)[0], prototypes=32, updates=300, batch=6)


@pytest.fixture(scope="module")
def unseen():
    examples, boxes = planted(6, seed=1)
    images = torch.stack([image for image, _ in examples])
    return images, torch.tensor([list(found) for found in boxes]), boxes


def test_alignment_by_example():
    first = torch.tensor([[1.0, 0.0], [0.5, 0.5]], requires_grad=True)
    second = torch.tensor([[0.8, 0.2], [0.5, 0.5]])
    loss = losses.alignment(first, second)
    assert loss.item() == pytest.approx(-(math.log(0.8) + math.log(0.5)) / 2)
    loss.backward()
    # Each view has the gradient in one of the original's two halves: -second / (2 * 2 * product).
    assert first.grad.flatten().tolist() == pytest.approx([-0.25, -0.0625, -0.25, -0.25])


def test_tanh_by_example():
    presence = torch.tensor([[[1.0, 0.25], [1.0, 0.25]], [[1.0, 0.0], [0.0, 0.0]]])
    sums = math.log(math.tanh(2)) + math.log(math.tanh(0.5)) + math.log(math.tanh(1))
    assert losses.tanh(presence).item() == pytest.approx(-(sums + math.log(1e-8)) / 4)


def test_classification_sets_each_label_against_the_absent_classes():
    logits = torch.tensor([[5.0, 2.0, 1.0, 2.0]]).log()
    loss = losses.classification(logits, torch.tensor([[1.0, 1.0, 0.0, 0.0]]))
    assert loss.item() == pytest.approx(-(math.log(5 / 8) + math.log(2 / 5)) / 2)
    single = losses.classification(logits, torch.tensor([[0.0, 1.0, 0.0, 0.0]]))
    assert single.item() == pytest.approx(-math.log(2 / 10))


def test_an_image_of_every_class_teaches_nothing():
    logits = torch.ones(1, 2, requires_grad=True)
    losses.classification(logits, torch.ones(1, 2)).backward()
    assert logits.grad.tolist() == [[0, 0]]


def test_the_schedule_has_the_papers_phases():
    schedule = Schedule(updates=600, batch=16, end_to_end=True)

    def phase(index):
        step = schedule.step(index)
        parts = [part for part in ("early", "late", "prototypes", "weights") if getattr(step, part)]
        return step.alignment, step.tanh, step.classification, parts

    assert len(schedule) == 720
    assert phase(0) == (0.1, 5, 0, ["late", "prototypes"])
    assert phase(119) == (1, 5, 0, ["late", "prototypes"])
    assert phase(120) == phase(149) == (0, 0, 2, ["weights"])
    assert phase(150) == phase(219) == (5, 2, 2, ["late", "prototypes", "weights"])
    assert phase(220) == (5, 2, 2, ["early", "late", "prototypes", "weights"])


def test_patches_are_placed_as_in_the_paper_and_scale_with_the_image():
    cells, square = torch.tensor([0, 2 * 13 + 1, 168]), torch.tensor([224, 224])
    expected = [[0, 0, 32, 32], [16, 32, 48, 64], [192, 192, 224, 224]]
    assert boxes_of(cells, 13, square).tolist() == expected
    assert boxes_of(torch.tensor(195), 14, torch.tensor([112, 448])).tolist() == [384, 96, 448, 112]


@pytest.mark.parametrize(("presence", "score"), [(0.09, 0), (0.11, 2 * 0.11)])
def test_a_faint_prototype_is_absent_and_then_the_model_abstains(presence, score):
    network = Network(Trunk("resnet18"), 2, ("a", "b"))
    network.head.bias.copy_(torch.tensor([presence, 1 - presence]).log())
    network.head.weights.copy_(torch.tensor([[2.0, 0.0], [0.0, -1.0]]))
    image = torch.rand(1, 3, 50, 70)
    assert network(image).tolist() == [[pytest.approx(math.log1p(score**2), rel=1e-4), 0]]
    torch.testing.assert_close(network.maps(image)[0, 0], torch.full((14, 14), float(score)))


def test_the_planted_marks_decide_the_class_and_the_maps_peak_on_them(toy, unseen):
    images, targets, boxes = unseen
    assert toy.own_model(images).topk(2).indices.sort().values.tolist() == targets.tolist()
    for pair, found in zip(toy(toy.own_model, images, targets), boxes, strict=True):
        for heat, box in zip(pair, found.values(), strict=True):
            row, column = divmod(int(heat.argmax()), len(heat))
            assert near(box, (column + 0.5) * SIDE / len(heat), (row + 0.5) * SIDE / len(heat))


def test_each_class_has_few_prototypes_and_the_heaviest_shows_its_mark(toy):
    boxes = planted(24, seed=0)[1]
    for target in range(3):
        own = [concept for concept in toy.concepts() if concept.target == target]
        assert 1 <= len(own) == toy.facts()["relevant_prototypes"][CLASSES[target]] <= 10
        patches = max(own, key=lambda concept: concept.weight).patches
        assert len({patch.image for patch in patches}) == 10
        for patch in patches:
            x1, y1, x2, y2 = patch.box
            assert near(boxes[patch.image][target], (x1 + x2) / 2, (y1 + y2) / 2)


def test_a_class_that_never_occurs_has_a_flat_map_and_a_note(toy, unseen):
    assert not toy(toy.own_model, unseen[0][:1], [3]).any()
    assert toy.notes() == ["a fit left no prototype for unseen, whose maps are flat."]


def test_a_map_depends_on_neither_the_other_target_nor_the_batch(toy, unseen):
    images, targets, _ = unseen
    together = toy(toy.own_model, images[:3], targets[:3])
    alone = toy(toy.own_model, images[2:3], targets[2:3, 1])
    torch.testing.assert_close(alone[0], together[2, 1], atol=1e-4, rtol=1e-3)


def test_evaluation_leaves_the_weights_alone(toy, unseen):
    images, targets, _ = unseen
    before = copy.deepcopy(toy.own_model)
    toy.own_model(images[:2])
    toy(toy.own_model, images[:2], targets[:2])
    assert same_weights(before, toy.own_model)


def test_the_seed_decides_the_fit():
    examples = planted(1, seed=0)[0]
    first, again, other = (fitted(examples, seed=seed).own_model for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)


@pytest.mark.parametrize(
    ("name", "count", "left"),
    [("features-0", 1, 60), (trainer.CHECKPOINT, 1, 53), (trainer.CHECKPOINT, 3, 39)],
    ids=["encoding", "pretraining", "main phase"],
)
def test_a_killed_fit_resumes_to_the_same_weights(tmp_path, monkeypatch, name, count, left):
    monkeypatch.setattr(pairs, "_SHARD", 2)
    monkeypatch.setattr(trainer, "_SAVE_EVERY", 7)
    examples = planted(3, seed=0)[0]
    with pytest.raises(KilledError):
        fitted(examples, Dying(tmp_path, name, count), updates=50)
    # What was saved is not done again: neither the first two images, nor any update.
    with mock.patch.object(trainer, "_update", wraps=trainer._update) as update:
        resumed = fitted([None, None, examples[2]], Store(tmp_path), updates=50)
    assert update.call_count == left
    assert same_weights(resumed.own_model, fitted(examples, updates=50).own_model)
    assert [path.name for path in tmp_path.glob("*.tensors")] == ["fitted.tensors"]


def test_a_finished_fit_loads_without_the_images(tmp_path):
    first = fitted(planted(3, seed=0)[0], Store(tmp_path), updates=50)
    loaded = fitted(Unreadable(3), Store(tmp_path), updates=50)
    assert same_weights(first.own_model, loaded.own_model)
    assert first.concepts()
    assert (loaded.concepts(), loaded.facts()) == (first.concepts(), first.facts())


def test_end_to_end_trains_the_trunk_and_resumes(tmp_path, monkeypatch, toy):
    monkeypatch.setattr(trainer, "_SAVE_EVERY", 3)
    examples, options = planted(1, seed=0)[0], {"end_to_end": True, "updates": 3}
    whole = fitted(examples, **options)
    with pytest.raises(KilledError):
        fitted(examples, Dying(tmp_path, trainer.CHECKPOINT, 1), **options)
    assert same_weights(fitted(examples, Store(tmp_path), **options).own_model, whole.own_model)

    pretrained = Trunk("resnet18")
    assert same_weights(toy.own_model.trunk, pretrained)
    assert not same_weights(whole.own_model.trunk.early, pretrained.early)
    assert (whole.facts()["trained"], toy.facts()["trained"]) == (
        "end to end",
        "last stage, on a frozen trunk",
    )


def test_mistakes_are_named():
    with pytest.raises(UserError, match="convnext_tiny"):
        get_explainer("pipnet,backbone=vgg16")
    with pytest.raises(UserError, match="own_model"):
        PIPNet()(torch.nn.Identity(), torch.rand(1, 3, 8, 8), [0])
    with pytest.raises(UserError, match="at least one training image"):
        fitted([])
