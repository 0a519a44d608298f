import pickle
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold, cross_val_score

import duckrabbit
from duckrabbit import metrics
from duckrabbit.benchmark.suites.geometry import scaled
from duckrabbit.records.suite_names import spec_of


@pytest.fixture(scope="module")
def suite():
    return duckrabbit.load_suite("bistable")


@pytest.fixture(scope="module")
def samples(suite):
    return list(suite)


@pytest.fixture(scope="module")
def pairs(samples):
    return list(zip(samples[::2], samples[1::2], strict=True))


def test_there_are_120_pairs_and_every_class_wins_equally_often(suite, samples):
    assert [sample.id for sample in samples] == suite.ids
    assert len(set(suite.ids)) == len({sample.image.tobytes() for sample in samples}) == 240
    assert Counter(s.animals[0].label for s in samples) == dict.fromkeys(suite.classes, 15)
    assert len(suite.classes) == 16
    assert [animal.label for animal in samples[0].animals] == ["duck", "rabbit"]


def test_twins_differ_only_within_the_eyes_disc(suite, pairs):
    ys, xs = np.indices((224, 224)) + 0.5
    for number, (one, other) in enumerate(pairs):
        assert one.animals == other.animals[::-1]
        assert (one.masks == other.masks).all()
        x, y = one.animals[0].eye
        disc = np.hypot(xs - x, ys - y) <= 15
        assert (one.masks[0] == disc).all()
        drawing = suite.drawing(number)
        assert drawing.solid[disc].mean() > 0.98
        for rival in (other.image, drawing.eyeless):
            changed = (np.asarray(one.image) != np.asarray(rival)).any(axis=2)
            assert changed[disc].sum() > 60
            assert not changed[~disc].any()


def test_the_pupil_lies_along_the_winners_gaze(pairs):
    for one, other in pairs:
        darker = np.asarray(other.image.convert("L"), float) - np.asarray(one.image.convert("L"))
        offsets = np.indices(darker.shape)[::-1].T + 0.5 - one.animals[0].eye
        shift = (offsets * darker.T[..., None]).sum(axis=(0, 1))
        assert shift @ one.animals[0].gaze / np.hypot(*shift) > 0.98


def test_the_duck_looks_along_its_bill(samples):
    """The bill is the figure's longer end, so a swap of the two readings would show."""
    for sample in samples[:64]:
        label, (x1, _, x2, _), (x, _), (way, _) = sample.animals[0]
        if label not in ("whale", "elephant"):
            beaked = label in ("duck", "crocodile", "parrot", "raven", "rooster", "stork", "toucan")
            assert (((x1 + x2) / 2 - x) * way > 0) == beaked, sample.id


def test_masks_and_gazes_can_be_scored_and_boxes_and_eyes_cannot(samples):
    for sample in samples:
        boxes, eyes, gazes = scaled(sample, 224)
        assert not (sample.masks[0] & sample.masks[1]).any()
        assert metrics.Regions(sample.masks).scorable
        assert metrics.gaze_regions(eyes, gazes, (224, 224)).scorable
        assert not metrics.box_regions(boxes, (224, 224)).scorable
        assert not metrics.eye_regions(eyes, (224, 224)).scorable


def _giveaway(animals):
    """How much better than guessing a forest names the class from gaze, place and size."""
    rows = [
        (*gaze, (x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) * (y2 - y1))
        for _, (x1, y1, x2, y2), _, gaze in animals
    ]
    labels = [animal.label for animal in animals]
    forest = RandomForestClassifier(30, min_samples_leaf=3, random_state=0)
    twins = np.arange(len(rows)) // 2
    found = cross_val_score(forest, rows, labels, groups=twins, cv=GroupKFold(5))
    return found.mean() - 1 / len(set(labels))


def test_gaze_place_and_size_do_not_give_the_class_away(suite, samples):
    winners = [sample.animals[0] for sample in samples]
    assert _giveaway(winners) < 0.04
    # The check can fail: it finds a suite whose figures are never mirrored.
    unmirrored = [a._replace(gaze=((-1) ** (suite.classes.index(a.label)), 0)) for a in winners]
    assert _giveaway(unmirrored) > 0.04


def test_training_gives_one_twin_of_drawings_of_its_own(suite, samples):
    private = duckrabbit.load_suite("bistable,seed=7,size=8")
    training = list(suite.training(16))
    assert Counter(s.animals[0].label for s in training) == dict.fromkeys(suite.classes, 1)
    eyes = [sample.animals[0].eye for sample in (*samples[::2], *private[::2], *training)]
    assert len(set(eyes)) == len(eyes)
    assert private.training(6)[5].image == training[5].image
    assert len(suite.training(10**9)) == 10**9
    assert not suite.both_present


def test_a_suite_is_found_again_from_its_fingerprint_or_a_pickle(suite):
    private = duckrabbit.load_suite("bistable", seed=7, size=8)
    assert private.fingerprint != suite.fingerprint
    assert duckrabbit.load_suite(spec_of(private.fingerprint))[7].image == private[7].image
    assert pickle.loads(pickle.dumps(private))[7].image == private[7].image


@pytest.mark.parametrize("options", ["size=7", "size=0", "seed=-1"])
def test_half_a_pair_is_refused(options):
    with pytest.raises(duckrabbit.UserError, match="an even number"):
        duckrabbit.load_suite(f"bistable,{options}")


def test_drawing_needs_neither_the_metrics_nor_a_heavy_library():
    code = (
        "import sys, duckrabbit; duckrabbit.load_suite('bistable')[0];"
        "print({'scipy', 'torch', 'duckrabbit.metrics'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def outline(suite, samples):
    return [
        [
            *sample.animals[0].box,
            *sample.animals[0].eye,
            *np.multiply(sample.animals[0].gaze, 100),
            suite.classes.index(sample.animals[0].label) * 10,
            *np.asarray(sample.image.convert("L").reduce(75)).ravel(),
        ]
        for sample in samples
    ]


def test_images_have_not_drifted(suite, samples):
    """If this fails on purpose, raise the suite's VERSION, refit its head and renew the file."""
    path = Path(__file__).with_name("expected") / f"{suite.fingerprint}.csv"
    np.testing.assert_allclose(outline(suite, samples), np.loadtxt(path, delimiter=","), atol=1.5)
