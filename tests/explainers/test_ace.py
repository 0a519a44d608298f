"""ACE on a toy problem: each class is one coloured square, and a black square is in every image."""

import json
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from torch import nn

from duckrabbit import Training, UserError, get_explainer
from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.explainers.methods.ace import ACE, segments, significance, tcav
from duckrabbit.explainers.methods.ace.clusters import OUTSIDE, cluster, is_kept
from duckrabbit.explainers.methods.concepts.sizes import usable_size
from duckrabbit.explainers.store import Store

CLASSES = ("red", "green", "blue", "yellow")
COLOURS = torch.tensor([[1.0, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0, 0, 0]])
SIDE, SQUARE = 36, 10
OPTIONS = {
    "scales": (9, 16),
    "segment_size": 16,
    "clusters": 6,
    "min_segments": 5,
    "random_sets": 3,
}


class Detectors(nn.Module):
    """A channel for each colour, black included."""

    def forward(self, images):
        gaps = images[:, None] - COLOURS[None, :, :, None, None]
        return (1 - 2 * gaps.abs().sum(dim=2)).relu()


class Toy(nn.Module):
    def __init__(self, sign):
        super().__init__()
        self.colours, self.sign = Detectors(), sign

    def forward(self, images):
        return self.sign * (10 * self.colours(images).mean(dim=(2, 3))[:, :4]).tanh()


def toy_model(sign=1):
    layer = {"spatial_layer": "colours", "concept_layer": "colours"}
    return Classifier(Toy(sign), CLASSES, name="toy", input_size=SIDE, **layer)


def scene(seed):
    """An image, its labels, and each class's pixels."""
    rng = np.random.default_rng(seed)
    image, where = torch.full((3, SIDE, SIDE), 0.9), np.zeros((5, SIDE, SIDE), bool)
    kinds = [*rng.choice(4, 2, replace=False), 4]
    for kind, cell in zip(kinds, rng.choice(9, 3, replace=False), strict=True):
        y, x = 12 * (cell // 3) + 1, 12 * (cell % 3) + 1
        where[kind, y : y + SQUARE, x : x + SQUARE] = True
        noise = torch.tensor(rng.uniform(0, 0.1, (3, 1)), dtype=torch.float32)
        image[:, where[kind]] = (COLOURS[kind, :, None] - noise).abs()
    return image, torch.tensor(where[:4].any(axis=(1, 2))).float(), where[:4]


SCENES = [scene(seed) for seed in range(64)]
EXAMPLES = [(image, labels) for image, labels, _ in SCENES]
UNSEEN = [scene(seed) for seed in range(1000, 1008)]
IMAGES = torch.stack([image for image, _, _ in UNSEEN])
ALL_TARGETS = torch.arange(4).expand(len(IMAGES), 4)
MODEL = toy_model()


def fitted(examples=EXAMPLES, model=MODEL, classes=CLASSES, seed=0, store=None, **options):
    explainer = ACE(**OPTIONS | options)
    explainer.fit(model, Training(examples, classes, seed=seed, store=store or Store()))
    return explainer


def outcome(explainer):
    """All that a fit decides, in a form that compares exactly."""
    concepts = [
        (c.target, c.weight, [(p.image, p.box, p.mask.tolist()) for p in c.patches])
        for c in explainer.concepts()
    ]
    return concepts, explainer.facts(), explainer(MODEL, IMAGES, ALL_TARGETS).tolist()


def shuffled(seed):
    order = np.random.default_rng(seed).permutation(len(EXAMPLES))
    return [(image, EXAMPLES[other][1]) for (image, _), other in zip(EXAMPLES, order, strict=True)]


class Watched(list):
    """Examples that record each read, and fail once `limit` have been made."""

    def __init__(self, limit=np.inf):
        super().__init__(EXAMPLES)
        self.limit, self.reads = limit, []

    def __getitem__(self, index):
        if len(self.reads) >= self.limit:
            raise InterruptedError
        self.reads.append(index)
        return super().__getitem__(index)


@pytest.fixture(scope="module")
def ace():
    return fitted()


def test_concepts_are_the_planted_squares(ace):
    assert {concept.target for concept in ace.concepts()} == set(range(4))
    for concept in ace.concepts():
        assert concept.weight > 0.9
        for patch in concept.patches:
            x1, y1, x2, y2 = patch.box
            assert SCENES[patch.image][2][concept.target, y1:y2, x1:x2][patch.mask].mean() > 0.5
    assert ace.notes() == []
    assert json.loads(json.dumps(ace.facts()))["without_concept"] == {}


def test_maps_mark_the_planted_square_and_nothing_for_an_absent_class(ace):
    maps = ace(MODEL, IMAGES, ALL_TARGETS).numpy()
    where = np.stack([where for _, _, where in UNSEEN])
    assert maps[where].mean() > 0.5
    assert maps[where].sum() > 0.85 * maps.sum()
    assert not maps[~where.any(axis=(2, 3))].any()


def test_a_map_depends_on_neither_the_batch_nor_the_other_target(ace):
    together = ace(MODEL, IMAGES, ALL_TARGETS)
    for index, target in np.ndindex(3, 4):
        assert torch.equal(ace(MODEL, IMAGES[[index]], [target])[0], together[index, target])


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_labels_give_no_concept(seed):
    explainer = fitted(shuffled(seed), seed=seed)
    assert all(counts["candidates"] for counts in explainer.facts()["classes"].values())
    assert explainer.concepts() == []
    assert explainer.notes() == ["flat maps for red, green, blue, yellow: no significant concept."]
    assert not explainer(MODEL, IMAGES, ALL_TARGETS).any()


def test_it_is_the_presence_test_that_notices_shuffled_labels(monkeypatch):
    monkeypatch.setattr(significance, "presence", lambda *_: 0.0)
    assert fitted(shuffled(0)).concepts()


@pytest.mark.parametrize("sign", [-1, 0])
def test_a_concept_that_lowers_the_logit_or_leaves_it_alone_is_not_significant(sign):
    explainer = fitted(model=toy_model(sign))
    assert set(explainer.facts()["without_concept"].items()) == {
        (name, "no significant concept") for name in CLASSES
    }


def test_p_values_are_corrected_over_every_class(monkeypatch):
    values = iter([0.02])
    monkeypatch.setattr(significance, "presence", lambda *_: next(values, 1.0))
    monkeypatch.setattr(significance, "alignment", lambda *_: 0.0)
    monkeypatch.setattr(significance, "majority", lambda *_: 0.0)
    explainer = fitted(alpha=0.9)
    tested = sum(counts["candidates"] for counts in explainer.facts()["classes"].values())
    assert explainer.facts()["classes"]["red"]["p_values"] == [pytest.approx(0.02 * tested)]


def test_significance_worked_examples():
    labelled = np.arange(8) < 3
    assert significance.presence(labelled, labelled) == pytest.approx(1 / 56)
    assert significance.presence(~labelled, labelled) == 1
    assert significance.presence(np.ones(8, bool), labelled) == 1
    assert significance.majority(np.ones(10)) == pytest.approx(1 / 1024)
    assert significance.majority(np.array([1, 1, 1, 0.5])) == pytest.approx(5 / 16)
    assert significance.majority(np.zeros(10)) == 1
    assert significance.alignment(np.ones((9, 2)), np.ones((9, 2)), np.ones((3, 2))) == 1


def test_random_segments_pass_the_alignment_test_at_its_nominal_rate():
    rng = np.random.default_rng(0)
    slopes = 1 + rng.normal(size=(20, 8))
    draws = [rng.exponential(size=(240, 8)) for _ in range(400)]
    p_values = np.array([significance.alignment(rows[:40], rows[40:], slopes) for rows in draws])
    assert 0.02 < np.mean(p_values <= 0.05) < 0.08


def test_a_vote_is_for_the_concept_when_the_logit_rises_towards_it():
    rng = np.random.default_rng(0)
    pool = rng.normal(size=(200, 2))
    concept = rng.normal(size=(40, 2)) + np.array([8, 0])
    assert tcav.votes(concept, pool, np.array([[1, 0], [-1, 0]]), 5, rng).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("size", "sources", "kept"),
    [
        (20, 20, False),  # Too small, however widespread.
        (21, 11, True),  # Over half of its segments have a source of their own.
        (22, 11, False),
        (59, 16, True),  # Over a quarter do, and it is in over a quarter of the images.
        (59, 15, False),
        (64, 16, False),
        (309, 31, True),  # Over a tenth do, and it is in over half of the images.
        (299, 30, False),
        (310, 31, False),
    ],
)
def test_keep_rules_with_sixty_images(size, sources, kept):
    assert is_kept(size, sources, images=60, min_segments=20) is kept


def test_clusters_list_the_nearest_first_and_refuse_far_segments():
    features = np.array([[0], [4], [1], [100], [100]], np.float32)
    clusters, members = cluster(features, 2, seed=0)
    assert sorted(rows.tolist() for rows in members) == [[2, 0, 1], [3, 4]]
    near, far = clusters.assign(np.array([[2], [30]], np.float32))
    assert 0 in members[near]
    assert far == OUTSIDE
    assert len(cluster(np.ones((9, 2), np.float32), 5, seed=0)[1]) == 1


def test_segments_keep_the_last_label_and_whole_boxes_and_drop_repeats_and_specks():
    coarse = np.repeat([[1] * 20 + [2] * 20], 40, axis=0)
    fine = np.repeat([[2] * 11 + [3] * 9 + [4] * 10 + [5] * 10], 40, axis=0)
    fine[0, 0] = 1
    found = segments.distinct([coarse, fine])
    spans = [(0, 20), (20, 40), (11, 20), (20, 30), (30, 40)]
    assert [segment.box for segment in found] == [(x1, 0, x2, 40) for x1, x2 in spans]
    assert all(segment.mask.all() for segment in found)


def test_background_is_skipped_only_when_asked():
    blank = np.full((SIDE, SIDE, 3), 230, np.uint8)
    found, depth = segments.cut(blank, [9], skip_background=True)
    assert found == []
    assert (depth == 1).all()
    assert sum(s.mask.sum() for s in segments.cut(blank, [9], skip_background=False)[0]) == SIDE**2


def test_the_seed_decides_the_fit(ace):
    assert outcome(fitted()) == outcome(ace)
    assert outcome(fitted(seed=1))[0] != outcome(ace)[0]


def test_a_killed_fit_resumes_and_a_finished_one_reads_no_image(ace, tmp_path):
    killed, resumed = Watched(limit=50), Watched()
    with pytest.raises(InterruptedError):
        fitted(killed, store=Store(tmp_path))
    assert outcome(fitted(resumed, store=Store(tmp_path))) == outcome(ace)
    # The first read only finds the images' size.
    assert not set(killed.reads[1:33]) & set(resumed.reads[1:])
    assert [path.name for path in tmp_path.iterdir()] == ["concepts.tensors"]
    assert outcome(fitted(Watched(limit=0), store=Store(tmp_path))) == outcome(ace)


def test_no_image_both_finds_and_scores_concepts(ace):
    for target, counts in enumerate(ace.facts()["classes"].values()):
        available = sum(labels[target] for _, labels in EXAMPLES)
        assert counts["discovery_images"] + counts["scoring_images"] == available
        assert abs(counts["discovery_images"] - counts["scoring_images"]) <= 4


def test_reading_stops_once_every_class_has_its_images():
    examples = Watched()
    explainer = fitted(examples, discovery_images=3, scoring_images=3)
    assert len(examples.reads) < len(EXAMPLES)
    assert {counts["discovery_images"] for counts in explainer.facts()["classes"].values()} == {3}


@pytest.mark.parametrize(
    ("examples", "options", "reason"),
    [
        (EXAMPLES[:1], {}, "too few training images with and without the class"),
        (EXAMPLES[:24], {"min_segments": 500}, "too few segments"),
        ([(image * 0, labels) for image, labels in EXAMPLES[:24]], {}, "too few segments"),
        (EXAMPLES[:12], {"scales": (150,), "clusters": 1}, "no cluster was kept"),
    ],
)
def test_too_little_to_go_on_is_a_stated_outcome(examples, options, reason):
    explainer = fitted(examples, **options)
    assert explainer.facts()["without_concept"] == dict.fromkeys(CLASSES, reason)
    assert explainer.notes() == [f"flat maps for red, green, blue, yellow: {reason}."]
    assert not explainer(MODEL, IMAGES, ALL_TARGETS).any()


def test_a_class_that_never_occurs_is_named_and_spoils_no_other():
    examples = [(image, labels * torch.tensor([1, 1, 1, 0])) for image, labels in EXAMPLES]
    explainer = fitted(examples)
    assert list(explainer.facts()["without_concept"]) == ["yellow"]
    maps = explainer(MODEL, IMAGES, ALL_TARGETS)
    assert maps.sum(dim=(0, 2, 3)).bool().tolist() == [True, True, True, False]


def test_an_image_without_segments_gets_a_flat_map(ace):
    assert not ace(MODEL, torch.ones(1, 3, SIDE, SIDE), [0]).any()


def test_a_transformer_sees_segments_at_its_own_size():
    torch.manual_seed(0)
    network = timm.models.VisionTransformer(
        SIDE, patch_size=12, num_classes=4, embed_dim=16, depth=3, num_heads=2
    )
    # An untrained network need not rely on any colour.
    images, labels = (torch.stack(part) for part in zip(*EXAMPLES, strict=True))
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(80):
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(network(images), labels).backward()
        optimiser.step()
    model = Classifier(network, CLASSES, name="vit", input_size=SIDE)
    explainer = fitted(model=model)
    assert explainer.facts()["segment_size"] == [SIDE, SIDE]
    assert explainer(model, IMAGES, ALL_TARGETS).any()
    assert not any(module._forward_hooks for module in model.modules())


def test_a_network_that_refuses_small_images_gets_large_ones():
    network = nn.Sequential(nn.LayerNorm([SIDE, SIDE]), nn.Flatten(), nn.Linear(3 * SIDE**2, 4))
    model = Classifier(network, CLASSES, name="fixed", input_size=SIDE, concept_layer="0")
    assert usable_size(model, model.concept_layer, IMAGES[0], 16) == (SIDE, SIDE)
    assert usable_size(MODEL, MODEL.concept_layer, IMAGES[0], 16) == (16, 16)


def test_options_come_from_text_and_are_checked():
    assert get_explainer("ace,scales=15,50,alpha=0.01") == replace(
        ACE(), scales=(15, 50), alpha=0.01
    )
    assert get_explainer("ace", preview=True).training_size == ACE.preview_options["training_size"]
    with pytest.raises(UserError, match="scales"):
        get_explainer("ace,scales=15,0")


def test_explaining_before_a_fit_is_refused():
    with pytest.raises(UserError, match="needs a fit"):
        ACE()(MODEL, IMAGES, ALL_TARGETS)
