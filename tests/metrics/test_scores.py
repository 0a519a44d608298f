import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from duckrabbit import metrics

SIDE = 56
SEPARATIONS = [name for name in metrics.METRICS if "separation" in name]
MEAN_SEPARATIONS = [n for n in SEPARATIONS if not n.endswith(("larger", "smaller"))]


@st.composite
def cases(draw):
    """Maps that may be full of ties, and annotations that may overlap or nest."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    tones = draw(st.sampled_from([2, 5, 10**6]))
    maps = rng.integers(-tones // 2, tones // 2 + 1, (2, SIDE, SIDE)) / tones
    corners = rng.uniform(0, 26, (2, 2))
    boxes = np.hstack([corners, corners + rng.uniform(6, 30, (2, 2))])
    angles = rng.uniform(0, 7, 2)
    gazes = np.stack([np.cos(angles), np.sin(angles)], 1) * rng.integers(2, size=(2, 1))
    notes = boxes, rng.uniform(4, SIDE - 4, (2, 2)), gazes, rng.random((2, SIDE, SIDE)) < 0.3
    assume(not np.isnan(list(metrics.score_all(maps, *notes).values())).any())
    return maps, notes


def test_the_worked_example():
    maps = np.array([[[[9, 8, 1, 0]], [[5, 0, 5, 5]]]])
    boxes = np.array([[[0, 0, 2, 1], [2, 0, 4, 1]]])
    assert metrics.separation(maps, boxes) == pytest.approx([2 / 3])
    assert metrics.separation(torch.tensor(maps).bfloat16(), torch.tensor(boxes)) == pytest.approx(
        [2 / 3]
    )
    assert metrics.box_hit(maps, boxes) == pytest.approx([(1 + 2 / 3) / 2])
    assert metrics.box_mass(maps, boxes) == pytest.approx([(17 / 18 + 10 / 15) / 2])
    assert metrics.distinctiveness(maps, boxes) == pytest.approx([1 - (2 / 3) / 2])


def test_chance_is_corrected_on_each_side():
    # The regions have 4 and 2 of 10 pixels, so K = 2, and c is 0.2 for A and -0.2 for B.
    boxes, nowhere = [[0, 0, 4, 1], [4, 0, 6, 1]], np.full((2, 2), np.nan)
    half_right = [1, 0, 0, 0, 0, 0, 0, 0, 0, 1]
    scores = metrics.score_all([[half_right], [half_right[::-1]]], boxes, nowhere, nowhere)
    assert scores["separation_larger"] == pytest.approx((0.5 - 0.2) / 0.8)
    assert scores["separation_smaller"] == pytest.approx((-0.5 + 0.2) / 0.8)
    outside = [0] * 8 + [1, 1]
    scores = metrics.score_all([[outside], [outside]], boxes, nowhere, nowhere)
    assert scores["separation_larger"] == pytest.approx(-0.2 / 1.2)


@given(cases())
def test_one_map_for_both_classes_separates_nothing(case):
    maps, notes = case
    scores = metrics.score_all(maps[[0, 0]], *notes)
    assert [scores[name] for name in [*MEAN_SEPARATIONS, "distinctiveness"]] == [0] * 8


@given(cases(), st.sampled_from([np.exp, np.cbrt, lambda m: 1e-30 * m, lambda m: 3 * m - 1e3]))
def test_only_pixel_order_matters(case, increasing):
    maps, notes = case
    before, after = metrics.score_all(maps, *notes), metrics.score_all(increasing(maps), *notes)
    blurred = {name for name in before if name[-1].isdigit()}
    for name in before.keys() - blurred - {"box_mass", "difference"}:
        assert after[name] == before[name]


@given(cases())
def test_swapping_the_maps_negates_the_separations(case):
    maps, notes = case
    before, after = metrics.score_all(maps, *notes), metrics.score_all(maps[::-1], *notes)
    assert [after[name] for name in MEAN_SEPARATIONS] == [-before[n] for n in MEAN_SEPARATIONS]


@given(cases())
def test_swapping_the_animals_changes_nothing(case):
    maps, notes = case
    swapped = metrics.score_all(maps[::-1], *(note[::-1] for note in notes))
    assert swapped == pytest.approx(metrics.score_all(maps, *notes), abs=1e-12)


@given(cases(), st.floats(-1e6, 1e6), st.sampled_from([1, 7, SIDE, 100]))
def test_flat_maps_score_as_chance(case, value, side):
    _, notes = case
    scores = metrics.score_all(
        metrics.resize(np.full((2, side, side), value), (SIDE, SIDE)), *notes
    )
    assert [scores[name] for name in SEPARATIONS] == [0] * len(SEPARATIONS)
    area = metrics.box_regions(notes[0], (SIDE, SIDE)).pixels.mean()
    assert (scores["box_hit"], scores["box_mass"]) == pytest.approx((area, area))


@given(cases())
def test_regions_score_one_on_their_own_kind(case):
    _, (boxes, eyes, gazes, masks) = case
    shape = SIDE, SIDE
    for regions, score, notes in [
        (metrics.box_regions(boxes, shape), metrics.separation, [boxes]),
        (metrics.box_regions(boxes, shape), metrics.box_hit, [boxes]),
        (metrics.eye_regions(eyes, shape), metrics.eye_separation, [eyes]),
        (metrics.eye_regions(eyes, shape), metrics.eye_hit, [eyes]),
        (metrics.gaze_regions(eyes, gazes, shape), metrics.gaze_separation, [eyes, gazes]),
        (metrics.gaze_regions(eyes, gazes, shape), metrics.gaze_hit, [eyes, gazes]),
        (metrics.Regions.disjoint(masks), metrics.mask_separation, [masks]),
    ]:
        assert score(regions.pixels[None], *(note[None] for note in notes)) == [1]


@given(cases(), st.sampled_from([0, -2]))
def test_scores_are_bounded_for_signed_and_negative_maps(case, shift):
    maps, notes = case
    for name, value in metrics.score_all(maps + shift, *notes).items():
        assert metrics.METRICS[name].low <= value <= metrics.METRICS[name].high


@pytest.mark.parametrize(
    ("second", "areas"),
    [
        ([10, 10, 20, 20], (1500, 100)),
        ([32, 0, 42, 10], (1520, 100)),  # Exactly 80% inside.
        ([33, 0, 43, 10], (1530, 30)),
        ([0, 0, 32, 40], (320, 1280)),  # Exactly 80% of the area.
        ([0, 0, 33, 40], (280, 0)),
        ([40.4, 0, 42.5, 10], (1600, 20)),  # Pixel centres 40.5 and 41.5, and not 42.5.
    ],
)
def test_who_keeps_the_overlap(second, areas):
    assert metrics.box_regions([[0, 0, 40, 40], second], (50, 50)).areas == areas


@pytest.mark.parametrize("side", [224, 448])
def test_eye_and_gaze_regions_have_the_stated_size(side):
    unit = side / 224
    regions = metrics.gaze_regions(
        np.array([[40, 40], [150, 150]]) * unit, [[0.6, 0.8], [0, 0]], (side, side)
    )
    disc = np.pi * 15**2
    assert np.array(regions.areas) / unit**2 == pytest.approx([disc + 30 * 56, disc], rel=0.015)
    assert regions.pixels[0, int(84 * unit), int(73 * unit)]


def test_absent_or_tiny_regions_give_no_score():
    maps = np.random.default_rng(0).random((2, 100, 100))
    eyes = [[20, 20], [np.nan, np.nan]]
    scores = metrics.score_all(maps, [[0, 0, 50, 50], [60, 60, 67, 67]], eyes, np.zeros((2, 2)))
    assert np.isnan(list(scores.values())).all()
    scores = metrics.score_all(maps, [[0, 0, 50, 50], [60, 60, 70, 65]], eyes, np.zeros((2, 2)))
    missing = {name for name, value in scores.items() if np.isnan(value)}
    assert missing == {
        "eye_separation",
        "gaze_separation",
        "mask_separation",
        "eye_hit",
        "gaze_hit",
    }


def test_an_eye_in_the_rivals_region_is_contested():
    regions = metrics.box_regions([[0, 0, 50, 50], [10, 10, 30, 30]], (50, 50))
    assert regions.hold_rival([[20, 20], [15, 15]])
    assert not regions.hold_rival([[40, 40], [15, 15]])
    assert not regions.hold_rival(np.full((2, 2), np.nan))


@pytest.mark.parametrize("shape", [(7, 7), (14, 9), (150, 120)])
def test_resize_is_bilinear(shape):
    maps = torch.randn(1, 2, *shape, generator=torch.manual_seed(0)).double()
    expected = torch.nn.functional.interpolate(maps, (64, 64), mode="bilinear", antialias=True)
    np.testing.assert_allclose(metrics.resize(maps, (64, 64)), expected, atol=1e-9)


def test_blur_scales_with_the_side():
    values = np.random.default_rng(0).normal(size=(112, 112))
    expected = gaussian_filter(values, 16, mode="reflect")
    np.testing.assert_allclose(metrics.blur(values, 32), expected, atol=1e-9)


def test_deletion_is_the_change_in_the_lead():
    rng = np.random.default_rng(0)
    image, boxes = rng.random((3, SIDE, SIDE)), [[[0, 0, 20, 20], [30, 30, 50, 50]]]
    regions = metrics.box_regions(boxes[0], (SIDE, SIDE)).pixels

    def predict(images):
        first, second = (images[:, 0, region].std(axis=1) for region in regions)
        return np.stack([second, np.zeros(len(images)), first], axis=1)

    blurred = gaussian_filter(image[0], 10 * SIDE / 224)
    expected = sum(image[0, region].std() - blurred[region].std() for region in regions)
    for maps, sign in ((regions, 1), (regions[::-1], -1), (regions[[0, 0]], 0)):
        score = metrics.deletion(maps[None], boxes, image[None], [[2, 0]], predict)
        assert score == pytest.approx([sign * expected])


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        (np.full((1, 2, 64, 64), np.nan), "NaN"),
        (np.zeros((1, 64, 64)), r"\(N, 2, H, W\)"),
        (np.zeros((1, 2, 7, 7)), "metrics.resize"),
        (np.zeros((2, 2, 64, 64)), "boxes must have shape"),
    ],
)
def test_bad_arguments_are_refused(maps, message):
    with pytest.raises(ValueError, match=message):
        metrics.separation(maps, [[[0, 0, 30, 30], [30, 30, 60, 60]]])


def test_hit_and_mass_agree_with_quantus():
    import quantus

    rng = np.random.default_rng(0)
    maps = rng.random((30, 2, SIDE, SIDE))
    boxes = np.tile([[2, 2, 50, 50], [10, 10, 35, 35]], (30, 1, 1)) + rng.integers(0, 5, (30, 2, 4))
    regions = np.stack([metrics.box_regions(pair, maps.shape).pixels for pair in boxes])
    batch = {
        "model": None,
        "x_batch": np.zeros((60, 3, SIDE, SIDE)),
        "y_batch": np.zeros(60, int),
        "a_batch": maps.reshape(60, 1, SIDE, SIDE),
        "s_batch": regions.reshape(60, 1, SIDE, SIDE).astype(float),
        "channel_first": True,
    }
    for ours, theirs in (
        (metrics.box_hit, quantus.PointingGame),
        (metrics.box_mass, quantus.RelevanceMassAccuracy),
    ):
        expected = np.reshape(theirs(disable_warnings=True)(**batch), (30, 2)).mean(axis=1)
        assert expected.std() > 0
        np.testing.assert_allclose(ours(maps, boxes), expected, atol=1e-6)
