"""CRAFT and gaze-concepts on a toy: a large patch names a pair of classes, and a dot picks one."""

import runpy

import numpy as np
import pytest
import timm
import torch
import toys
from torch import nn

import duckrabbit
from duckrabbit import Training, UserError, get_explainer
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.explainers import conformance
from duckrabbit.explainers.methods import craft
from duckrabbit.explainers.methods.concepts.interventions import grids, logits_with
from duckrabbit.explainers.store import Store

CLASSES = ("red on black", "green on black", "red on blue", "green on blue")
COLOURS = torch.tensor([[1.0, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 1]])
SIDE, DOT, BODY = 40, 4, 16
OPTIONS = {
    "craft": {"rank": 3, "scoring_images": 2, "designs": 16, "images": 4},
    "gaze-concepts": {},
}
both = pytest.mark.parametrize("name", OPTIONS)


class Detectors(nn.Module):
    def forward(self, images):
        gaps = images[:, None] - COLOURS[None, :, :, None, None]
        return nn.functional.avg_pool2d((1 - gaps.abs().sum(dim=2)).relu(), 2)


class Toy(nn.Module):
    def __init__(self, dots):
        super().__init__()
        self.colours, self.dots = Detectors(), dots

    def forward(self, images):
        amounts = self.colours(images).mean(dim=(2, 3))
        return (100 * amounts[:, None, self.dots] + 20 * amounts[:, 2:, None]).flatten(1)


def toy(dots=(0, 1)):
    layers = {"spatial_layer": "colours", "concept_layer": "colours"}
    return Classifier(Toy(list(dots)), CLASSES, name="toy", input_size=SIDE, **layers)


def scene(seed):
    """An image, its labels, and the dot's pixels."""
    rng, label = np.random.default_rng(seed), seed % 4
    image, dot = torch.full((3, SIDE, SIDE), 0.9), torch.zeros(SIDE, SIDE, dtype=torch.bool)
    x, y, left = 2 * rng.integers(2, 17), 2 * rng.integers(2, 6), rng.integers(SIDE - BODY)
    dot[y : y + DOT, x : x + DOT] = True
    image[:, dot] = (COLOURS[label % 2, :, None] - 0.05).abs()
    image[:, -BODY:, left : left + BODY] = (COLOURS[2 + label // 2, :, None, None] - 0.05).abs()
    return image, torch.eye(4)[label], dot


SCENES = [scene(seed) for seed in range(32)]
EXAMPLES = [(image, labels) for image, labels, _ in SCENES]
IMAGES, _, DOTS = map(torch.stack, zip(*map(scene, range(100, 104)), strict=True))
TARGETS = torch.tensor([[0, 1], [1, 0], [2, 3], [3, 2]])
MODEL = toy()


def fitted(name, model=MODEL, examples=EXAMPLES, classes=CLASSES, store=None, **options):
    explainer = get_explainer(name, **OPTIONS[name] | options)
    explainer.fit(model, Training(examples, classes, store=store or Store()))
    return explainer


def full_size(maps):
    return maps.repeat_interleave(2, -1).repeat_interleave(2, -2)


def holds_the_dot(patch):
    x1, y1, x2, y2 = patch.box
    return bool(SCENES[patch.image][2][y1:y2, x1:x2].sum() == DOT**2)


@pytest.fixture(scope="module")
def transformer():
    torch.manual_seed(0)
    network = timm.models.VisionTransformer(
        SIDE, patch_size=8, num_classes=4, embed_dim=16, depth=2, num_heads=2
    )
    return Classifier(network, CLASSES, name="vit", input_size=SIDE)


def test_gaze_concepts_names_the_dot_and_not_the_larger_evidence():
    concepts = fitted("gaze-concepts").concepts()
    assert {concept.target for concept in concepts} == {0, 1, 2, 3}
    for concept in concepts:
        assert concept.weight == 1
        assert all(holds_the_dot(p) and p.image % 4 == concept.target for p in concept.patches)


def test_the_dot_counts_for_the_winner_and_against_the_loser():
    maps = full_size(fitted("gaze-concepts")(MODEL, IMAGES, TARGETS))
    for (winner, loser), dot in zip(maps, DOTS, strict=True):
        assert winner[dot].min() > 0 > loser[dot].max()
        assert dot.flatten()[winner.argmax()] and not winner[-BODY:].any()


def test_a_model_that_disagrees_with_the_labels_has_no_flipping_concept():
    model = toy(dots=(1, 0))
    explainer = fitted("gaze-concepts", model)
    assert explainer.concepts() == [] and not explainer(model, IMAGES, TARGETS).any()
    assert "no concept for red on black" in explainer.notes()[0]


def test_a_concept_that_does_not_flip_the_model_is_dropped():
    """Each class has a body of its own here, which outweighs any window."""
    examples = [(image, labels) for image, labels in EXAMPLES if labels[[0, 2]].any()]
    model = toy()
    model.network.forward = lambda x: model.network.colours(x).mean(dim=(2, 3))[:, 2:]
    pairs = [(image, labels[[0, 2]]) for image, labels in examples]
    assert fitted("gaze-concepts", model, pairs, ("black", "blue")).concepts() == []


def test_craft_weighs_what_the_logit_uses():
    explainer = fitted("craft")
    maps = full_size(explainer(MODEL, IMAGES, TARGETS))
    for (winner, loser), dot in zip(maps, DOTS, strict=True):
        assert winner[dot].min() > 0.01 > loser[dot].max() and winner[-BODY:].max() > 0.5
    # The logit is a sum, so each concept's index is its share of the squared terms.
    terms = np.array([20 * BODY**2, 100 * DOT**2]) ** 2
    weights = [concept.weight for concept in fitted("craft", designs=256).concepts()]
    assert weights[:2] == pytest.approx(terms / terms.sum(), abs=0.02)


def test_total_indices_count_interactions():
    """x0 x1 has variance 7/144, of which 4/144 goes when either is known."""
    found = craft.total_indices(lambda x: x[:, 0] * x[:, 1], 3, 1024, seed=0)
    assert found.tolist() == pytest.approx([4 / 7, 4 / 7, 0], abs=0.01)
    assert not craft.total_indices(lambda x: torch.ones(len(x)), 2, 8, seed=0).any()


def test_coefficients_recover_a_signed_mixture():
    basis = torch.tensor([[1.0, 0, 0, 0], [0.6, 0, 0, 0.8]])
    grid = torch.tensor([[2.0 + 0.6 * 5, 0], [-0.8 * 5, 7]])[:, None]
    assert craft.coefficients(grid, basis)[:, 0].T.flatten().tolist() == pytest.approx(
        [2, 5, 0, 0], abs=1e-5
    )


@pytest.mark.parametrize("fixed_batch", [False, True])
def test_another_images_grid_gives_that_images_logits(fixed_batch):
    model = toy()
    if fixed_batch:
        forward = model.network.forward
        model.network.forward = lambda images: forward(images).view(len(images), -1)
    variants = grids(model, model.spatial_layer, IMAGES)
    assert torch.allclose(
        logits_with(model, model.spatial_layer, IMAGES[0], variants), model(IMAGES)
    )


def test_a_transformers_own_grid_changes_nothing(transformer):
    layer = transformer.spatial_layer
    own = grids(transformer, layer, IMAGES[:1])
    same, other = logits_with(transformer, layer, IMAGES[0], torch.cat([own, -own]))
    assert torch.allclose(same, transformer(IMAGES[:1])[0], atol=1e-6)
    assert not torch.allclose(same, other, atol=1e-4)


def test_craft_works_on_a_transformer(transformer):
    explainer = fitted("craft", transformer, images=2)
    maps = explainer(transformer, IMAGES, TARGETS)
    assert maps.shape == (4, 2, 5, 5) and (maps.std(dim=(2, 3)) > 0).all()


def test_gaze_concepts_works_on_a_transformer():
    torch.manual_seed(0)
    network = timm.models.VisionTransformer(
        SIDE, 8, num_classes=2, embed_dim=16, depth=1, num_heads=2
    )
    paper = {"mean": [0.9] * 3, "std": [0.2] * 3, "input_size": SIDE}
    transformer = Classifier(network, ("red", "green"), name="vit", **paper).requires_grad_()
    images, labels = torch.stack([image for image, _ in EXAMPLES]), torch.arange(32) % 2
    images[:, :, -BODY:] = 0.9  # So small a network would learn the bodies by heart.
    optimiser = torch.optim.Adam(transformer.parameters(), 3e-3)
    for _ in range(60):
        optimiser.zero_grad()
        nn.functional.cross_entropy(transformer(images), labels).backward()
        optimiser.step()
    examples = list(zip(images, torch.eye(2)[labels], strict=True))
    model = transformer.requires_grad_(False)
    concepts = fitted("gaze-concepts", model, examples, ("red", "green"), size=0.4).concepts()
    assert np.mean([holds_the_dot(p) for c in concepts for p in c.patches]) > 0.8


@both
def test_the_contract_is_kept(name):
    findings = conformance.check(fitted(name), MODEL, toy(), IMAGES[:2], TARGETS[:2])
    assert {finding.status for finding in findings} == {"passed", "noted"}


@both
def test_a_fit_repeats_and_a_stored_one_reads_no_image(name):
    store = Store()
    first = fitted(name, store=store)
    for again in (fitted(name), fitted(name, examples=[None], store=store)):
        assert again.concepts() == first.concepts()
        assert torch.equal(again(MODEL, IMAGES, TARGETS), first(MODEL, IMAGES, TARGETS))


@both
def test_a_class_without_images_is_named_and_blank_images_do_no_harm(name):
    explainer = fitted(name, examples=[pair for pair in EXAMPLES if pair[1][:2].any()])
    assert explainer.notes() == ["a fit found no concept for red on blue, green on blue."]
    assert not explainer(MODEL, IMAGES, TARGETS)[2:].any()
    blank = [(torch.full((3, SIDE, SIDE), 0.9), labels) for _, labels in EXAMPLES]
    assert fitted(name, examples=blank).concepts() == []


@both
def test_misuse_is_refused(name):
    with pytest.raises(UserError, match="needs a fit"):
        get_explainer(name)(MODEL, IMAGES, TARGETS)
    with pytest.raises(UserError, match="no training image"):
        fitted(name, examples=[])
    with pytest.raises(UserError, match="images"):
        get_explainer(f"{name},images=0")


def test_craft_runs_through_the_benchmark(tmp_path):
    suite = toys.write_squares(tmp_path, 2, training=9)
    result = duckrabbit.evaluate("craft,rank=2,designs=8", suite, toys.Colours(), checks=False)
    top = result.concepts.groupby("label").first()
    assert result.gallery and (top["own"] > 0.7).all()


def test_the_report_gives_an_eye_detector_no_gaze(pytestconfig):
    gaze_told = runpy.run_path(pytestconfig.rootpath / "perf" / "concepts.py")["gaze_told"]
    eye = DOTS[0].numpy()
    signed, biased = np.stack([1.0 * eye, -1.0 * eye]), np.stack([2.0 * eye, 1.0 * eye])
    assert gaze_told(signed, signed, eye) == 1
    assert gaze_told(-signed, -signed, eye) == 0
    assert gaze_told(biased, biased[::-1], eye) == 0.5
