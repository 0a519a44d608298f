"""Against SciPy, and by a short simulation. perf/error_rates.py has the long one."""

import numpy as np
import pytest
from scipy import stats

from duckrabbit.leaderboard import statistics


def crowded(rng, shape, spread=0.5):
    """Scores that crowd near 1, less their true mean."""
    return 2 * (rng.beta(4, spread, shape) - 4 / (4 + spread))


def test_without_skew_they_are_students_and_welchs():
    half = np.random.default_rng(0).normal(size=(2, 15)) * [[1], [3]]
    a, b = np.hstack([half, -half]) + 0.3
    expected = stats.ttest_1samp(a, 0)
    assert statistics.estimate(a)[1:3] == pytest.approx(expected.confidence_interval())
    assert statistics.p_values([a])[0] == pytest.approx(expected.pvalue)
    # Two levels count equally, whatever their sizes.
    b = np.r_[b[:5], b[15:20]]
    welch = stats.ttest_ind(a / 2, -b / 2, equal_var=False).confidence_interval()
    found = statistics.estimate(np.r_[a, b, np.nan], np.repeat([0, 1], [30, 11]))
    assert found == pytest.approx((0.3, *welch, 40))


def test_twins_are_one_observation():
    values = crowded(np.random.default_rng(0), (20, 2)) + 0.05
    whole, pairs = values.ravel(), values.mean(axis=1)
    assert statistics.estimate(whole, unit=2)[:3] == pytest.approx(statistics.estimate(pairs)[:3])
    assert statistics.p_values([whole], unit=2) == pytest.approx(statistics.p_values([pairs]))
    # Also where each twin is of another level.
    across = statistics.estimate(whole, np.arange(40) % 2, 2)
    assert across[:3] == pytest.approx(statistics.estimate(pairs)[:3])


def test_the_test_rejects_where_the_interval_leaves_out_0():
    rows, groups = crowded(np.random.default_rng(0), (500, 30)) + 0.1, np.arange(30) % 3
    _, low, high, _ = np.array(statistics.estimates(rows, groups)).T
    rejected = statistics.p_values(rows, groups) < statistics.ALPHA
    assert 100 < rejected.sum() < 400 and (rejected == ((low > 0) | (high < 0))).all()


@pytest.mark.parametrize(("size", "unit"), [(12, 1), (36, 1), (180, 1), (72, 2)])
def test_intervals_hold_the_mean_of_skewed_scores_95_times_in_100(size, unit):
    rows = crowded(np.random.default_rng(0), (5000, size // unit)).repeat(unit, axis=1)
    found = statistics.estimates(rows, np.arange(size) // (size // 3), unit)
    assert 0.94 < np.mean([low <= 0 <= high for _, low, high, _ in found]) < 0.975


@pytest.mark.parametrize("size", [36, 180])
def test_a_board_of_equal_methods_seldom_has_a_winner(size):
    rng, spreads = np.random.default_rng(0), np.linspace(0.2, 1, 4)[:, None]
    boards = (statistics.places(crowded(rng, (4, size), spreads)) for _ in range(400))
    assert 0.005 < np.mean([any(place.best > 1 for place in each) for each in boards]) < 0.07


def test_too_few_images_prove_nothing():
    assert np.isnan(statistics.estimate(np.ones(1)).low)
    assert statistics.p_values([[1.0], [0.0], [np.nan]]).tolist() == [1, 1, 1]
    # Six wins in six have p = 2/64, which is enough for one test and not for Holm's three.
    better, worse = np.ones(6), np.zeros(6)
    assert statistics.places([better, worse]) == [(1, 1, 1), (2, 2, 2)]
    assert statistics.places([better, worse, worse]) == [(1, 1, 3), (2, 1, 3), (2, 1, 3)]


def test_200_methods_are_told_apart():
    scores = np.arange(200)[:, None] / 200 + np.random.default_rng(0).normal(0, 1e-3, (200, 60))
    assert statistics.places(scores) == [(place,) * 3 for place in range(200, 0, -1)]
