from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

import duckrabbit
from duckrabbit import metrics
from duckrabbit.benchmark.suites.composer import LEVELS, compose
from duckrabbit.benchmark.suites.figure import Figure
from duckrabbit.benchmark.suites.geometry import scaled
from duckrabbit.benchmark.suites.photos import stamps


@cache
def all_of(suite):
    return list(suite)


def test_the_test_split_has_sixty_images_a_level(generated):
    samples = all_of(generated)
    assert Counter(sample.level for sample in samples) == dict.fromkeys(LEVELS, 60)
    assert [(s.id, s.level) for s in samples] == list(
        zip(generated.ids, generated.levels, strict=True)
    )
    assert len({sample.image.tobytes() for sample in samples}) == 240
    assert {"duck", "rabbit"} <= set(generated.classes)


def test_every_test_image_can_be_scored(generated):
    for sample in all_of(generated):
        boxes, eyes, gazes = scaled(sample, 224)
        scores = metrics.score_all(sample.masks, boxes, eyes, gazes, sample.masks)
        assert not np.isnan(list(scores.values())).any(), sample.id
        assert scores["mask_separation"] == 1
        assert sample.animals[0].label != sample.animals[1].label
        assert not (sample.masks[0] & sample.masks[1]).any()
        for ((x1, y1, x2, y2), (x, y), gaze), mask in zip(
            (a[1:] for a in sample.animals), sample.masks, strict=True
        ):
            assert mask[int(y), int(x)]
            assert mask[y1:y2, x1:x2].sum() == mask.sum()
            assert np.hypot(*gaze) in (0, pytest.approx(1))


def test_each_level_is_what_it_says(generated):
    for sample in all_of(generated):
        (x1, y1, x2, y2), (u1, v1, u2, v2) = (animal.box for animal in sample.animals)
        across, down = min(x2, u2) - max(x1, u1), min(y2, v2) - max(y1, v1)
        pixels = np.asarray(sample.image, float)
        if sample.level == "apart":
            assert min(across, down) <= 0
        elif sample.level == "fused":
            assert across == 24
            assert not sample.masks[:, :, max(x1, u1) : min(x2, u2)].any()
        else:
            assert (across, down) == (u2 - u1, v2 - v1)
            x, y = sample.animals[0].eye
            assert not (u1 <= x < u2 and v1 <= y < v2)
        if sample.level == "blended":
            assert (pixels[..., 0] - pixels[..., 2]).std() < 4


def _giveaway(animals):
    """How much better than guessing a forest names the class from place, size and role."""
    rows = [
        ((x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) * (y2 - y1), role)
        for pair in animals
        for role, (x1, y1, x2, y2) in enumerate(animal.box for animal in pair)
    ]
    labels = [animal.label for pair in animals for animal in pair]
    forest = RandomForestClassifier(30, min_samples_leaf=3, random_state=0)
    return cross_val_score(forest, rows, labels, cv=3).mean() - 1 / len(set(labels))


def test_layout_does_not_give_the_class_away(generated):
    pairs = [sample.animals for sample in all_of(generated)]
    assert _giveaway(pairs) < 0.04
    # The check can fail: an offset of a few pixels a class is found.
    leaky = [
        [a._replace(box=np.add(a.box, 9 * generated.classes.index(a.label))) for a in pair]
        for pair in pairs
    ]
    assert _giveaway(leaky) > 0.04


def test_role_and_facing_are_balanced(generated):
    from scipy.stats import chi2_contingency

    samples = all_of(generated)
    for level in LEVELS:
        for role in (0, 1):
            counts = Counter(s.animals[role].label for s in samples if s.level == level)
            assert np.ptp([counts[name] for name in generated.classes]) <= 1
    facing = Counter((a.label, a.gaze[0] > 0) for s in samples for a in s.animals if a.gaze[0])
    table = [[facing[name, True], facing[name, False]] for name in generated.classes]
    assert chi2_contingency([row for row in table if sum(row)]).pvalue > 0.01


def test_splits_and_seeds_share_no_image(generated):
    private = duckrabbit.load_suite(f"{generated.name},seed=7")
    images = [*all_of(generated), *private[:8], *generated.training(8)]
    assert len({sample.image.tobytes() for sample in images}) == len(images)
    assert private.fingerprint != generated.fingerprint
    assert len(generated.training(10**9)) == 10**9
    assert generated.training(9)[5].image == private.training(6)[5].image


def test_images_have_not_drifted(generated):
    """If this fails on purpose, raise the suite's VERSION, refit its head and renew the file."""
    samples = all_of(generated)
    found = np.array(
        [
            [
                *np.ravel(
                    [[*a.box, *a.eye, generated.classes.index(a.label) * 10] for a in s.animals]
                ),
                *np.asarray(s.image.convert("L").reduce(112)).ravel(),
            ]
            for s in samples
        ]
    )
    path = Path(__file__).with_name("expected") / f"{generated.fingerprint}.csv"
    np.testing.assert_allclose(found, np.loadtxt(path, delimiter=","), atol=1.5)


def _marked(label, rng):
    """A body with a red eye, and a blue spot straight along its gaze."""
    image = Image.new("RGBA", (220, 170))
    pen = ImageDraw.Draw(image)
    pen.ellipse((0, 50, 170, 169), "grey")
    pen.ellipse((130, 0, 219, 110), "grey")
    pen.ellipse((160, 30, 171, 41), "red")
    pen.ellipse((184, 48, 195, 59), "blue")
    return Figure(label, image, (166, 36), (0.8, 0.6))


@pytest.mark.parametrize("level", ["apart", "fused", "nested"])
def test_eye_and_gaze_follow_the_pixels(level):
    for seed in range(8):
        sample = compose("x", level, ("a", "b"), _marked, np.random.default_rng(seed))
        pixels = np.asarray(sample.image, float)
        for animal, mask in zip(sample.animals, sample.masks, strict=True):
            red, blue = (
                np.clip(pixels[..., c] - pixels[..., 1] - 20, 0, None) * mask for c in (0, 2)
            )
            eye, spot = (
                (np.indices(w.shape)[::-1] * w).sum(axis=(1, 2)) / w.sum() + 0.5
                for w in (red, blue)
            )
            assert animal.eye == pytest.approx(eye, abs=0.5)
            assert animal.gaze == pytest.approx((spot - eye) / np.hypot(*spot - eye), abs=0.06)


def test_a_mirror_image_swaps_which_eye_is_the_right_one():
    face = Figure("owl", Image.new("RGBA", (100, 50), "grey"), (20, 10), (0, 0), (50, 12))
    assert face.mirrored().eyes == [(50, 12), (80, 10)]


def test_the_manifest_has_forty_figures_with_eyes_on_them(photos):
    figures = [figure for group in stamps.read_figures(None).values() for figure in group]
    assert len(figures) >= 40
    assert all(figure.solid[int(y), int(x)] for figure in figures for x, y in figure.eyes)


def test_missing_or_other_stamps_say_how_to_get_them(tmp_path):
    with pytest.raises(duckrabbit.UserError, match="apt-get install tuxpaint-stamps-default"):
        duckrabbit.load_suite("photos", stamps=tmp_path)
    first = tmp_path / stamps.MANIFEST.read_text().splitlines()[1].split(",")[0]
    first.parent.mkdir(parents=True)
    Image.new("RGBA", (9, 9)).save(first)
    with pytest.raises(duckrabbit.UserError, match=f"{first.name} differs"):
        duckrabbit.load_suite(f"photos,stamps={tmp_path}")


def test_the_reference_model_sees_both_animals(generated):
    import torch

    from duckrabbit.benchmark.inputs import batch_of

    model, hits = duckrabbit.load_model(None, generated), Counter()
    samples = all_of(generated)
    with torch.no_grad():
        logits = torch.cat(
            [model(x) for x in batch_of([np.asarray(s.image) for s in samples]).split(16)]
        )
    for sample, best in zip(samples, logits.topk(2).indices, strict=True):
        hits[sample.level] += {model.classes[i] for i in best} == {a.label for a in sample.animals}
    assert hits["apart"] >= 0.95 * 60
    assert min(hits.values()) >= 0.8 * 60
