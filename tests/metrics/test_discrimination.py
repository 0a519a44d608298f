"""The properties of the metrics that rank."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from duckrabbit import metrics
from duckrabbit.metrics.definitions import SIGMAS

SIDE = 56
BOTH = st.sampled_from([metrics.discrimination, metrics.difference])
BLURS = st.sampled_from(SIGMAS)


@st.composite
def cases(draw):
    """Maps (1, 2, H, W) that may be full of ties, and two regions of unequal size."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    tones, cell = draw(st.sampled_from([2, 5, 10**6])), draw(st.sampled_from([1, 8, 28]))
    cells = rng.integers(-tones // 2, tones // 2 + 1, (1, 2, SIDE // cell, SIDE // cell)) / tones
    owners = np.kron(rng.choice(3, (14, 14), p=[0.4, 0.15, 0.45]), np.ones((4, 4)))
    return np.kron(cells, np.ones((cell, cell))), np.array([[owners == 0, owners == 1]])


def test_the_worked_example():
    maps, masks = [[[[9, 8, 1, 0]], [[5, 0, 5, 5]]]], [[[[1, 1, 0, 0]], [[0, 0, 1, 1]]]]
    assert metrics.discrimination(maps, masks) == [3 / 4]
    assert metrics.difference(maps, masks) == [1]


@given(cases(), BLURS)
def test_d_is_twice_scikit_learns_auc_less_one(case, sigma):
    maps, masks = case
    either, blurred = masks[0].any(axis=0), metrics.blur(maps[0], sigma)
    areas = [roc_auc_score(masks[0, own][either], blurred[own][either]) for own in (0, 1)]
    assert metrics.discrimination(maps, masks, sigma) == pytest.approx(sum(areas) - 1, abs=1e-12)


@given(cases())
def test_difference_is_the_discrimination_of_each_map_less_the_other(case):
    maps, masks = case
    assert metrics.difference(maps, masks) == metrics.discrimination(maps - maps[:, ::-1], masks)


@given(cases(), BLURS)
def test_subtracting_the_rival_gains_no_difference(case, sigma):
    maps, masks = case
    assert metrics.difference(maps - maps[:, ::-1], masks, sigma) == pytest.approx(
        metrics.difference(maps, masks, sigma), abs=0.01
    )


@given(cases(), BOTH, BLURS)
def test_one_map_for_both_classes_scores_exactly_0(case, score, sigma):
    maps, masks = case
    assert score(maps[:, [0, 0]], masks, sigma) == [0]


@given(cases(), BOTH, BLURS, st.floats(-1e9, 1e9), st.floats(-1, 1), st.sampled_from([1, 7, 100]))
def test_flat_maps_score_exactly_0_whatever_the_rounding(case, score, sigma, first, second, side):
    flat = np.ones((1, 2, side, side)) * np.reshape([first, second], (2, 1, 1))
    assert score(metrics.resize(flat, (SIDE, SIDE)), case[1], sigma) == [0]


@given(cases(), BOTH, BLURS)
def test_swapping_the_maps_negates(case, score, sigma):
    maps, masks = case
    assert score(maps[:, ::-1], masks, sigma) == -score(maps, masks, sigma)


@given(cases(), BLURS, st.floats(1e-3, 1e3), st.floats(-10, 10))
def test_a_positive_affine_change_of_one_map_changes_nothing(case, sigma, scale, shift):
    maps, masks = case
    changed = np.stack([maps[:, 0], scale * (maps[:, 1] + shift)], axis=1)
    assert metrics.discrimination(changed, masks, sigma) == pytest.approx(
        metrics.discrimination(maps, masks, sigma), abs=0.002
    )


@given(cases(), st.sampled_from([np.exp, np.cbrt, lambda m: m**9, lambda m: 1e-30 * m]))
def test_unblurred_any_increasing_function_changes_nothing(case, increasing):
    maps, masks = case
    assert metrics.discrimination(increasing(maps), masks) == metrics.discrimination(maps, masks)


@given(cases(), BOTH)
def test_unblurred_nothing_outside_the_regions_matters(case, score):
    maps, masks = case
    outside = np.random.default_rng(0).normal(0, 1e6, maps.shape)
    assert score(np.where(masks.any(axis=1), maps, outside), masks) == score(maps, masks)


@given(cases(), BOTH)
def test_the_regions_themselves_score_1(case, score):
    assert score(case[1], case[1]) == [1]


def test_masks_rank_where_there_are_any_and_otherwise_boxes():
    maps, nowhere = np.zeros((2, 20, 20)), np.full((2, 2), np.nan)
    maps[0, :5, :10] = maps[1, :5, 10:] = 1
    notes = [[0, 0, 10, 20], [10, 0, 20, 20]], nowhere, nowhere
    assert metrics.score_all(maps, *notes)["discrimination"] == 1 / 4
    assert metrics.score_all(maps, *notes, maps)["discrimination"] == 1


def test_a_region_under_half_a_percent_has_no_score():
    masks = np.zeros((2, 2, 100, 100))
    masks[:, 0, :10], masks[0, 1, 50, :49], masks[1, 1, 50, :50] = 1, 1, 1
    np.testing.assert_array_equal(metrics.discrimination(masks, masks), [np.nan, 1])
