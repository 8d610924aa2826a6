"""The shared interval for a mean, and its use for ratios."""

from math import inf, nan, sqrt

import numpy as np
import pytest
from scipy import stats

from tickwise.analysis.intervals import (
    compute_mean_interval,
    compute_mean_intervals,
    compute_ratio_interval,
    compute_skewed_t_interval,
    compute_skewness,
)

TRIAL_COUNT = 4000


def compute_miss_rate(estimates, true_mean):
    has_interval = estimates.reason == ""
    return ((estimates.low > true_mean) | (estimates.high < true_mean))[has_interval].mean()


def test_compute_skewness_matches_scipy_when_values_are_missing():
    values = [1, 2, nan, 2, 9, 30]

    assert compute_skewness(values) == pytest.approx(stats.skew(values, nan_policy="omit"))


def test_compute_skewness_is_zero_when_values_are_equal():
    assert compute_skewness([0.1] * 7) == 0


def test_skewed_t_interval_approaches_cornish_fisher_expansion_when_skewness_is_small():
    skewness, z = 1e-4, stats.norm.ppf(0.975)
    expected_extension = skewness * (2 * z**2 + 1) / 6

    low, high = compute_skewed_t_interval(0, 1, inf, skewness)

    assert (low, high - z) == pytest.approx((-z, expected_extension), rel=1e-3)


def test_skewed_t_interval_widens_with_skewness():
    upper_bounds = compute_skewed_t_interval(0, 1, 29, np.linspace(0, 1, 100)).high

    assert (np.diff(upper_bounds) > 0).all()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("distribution", [stats.lognorm(1.5), stats.weibull_min(0.4), stats.poisson(0.05)])
def test_mean_interval_covers_mean_of_skewed_distribution(distribution, sign):
    values = sign * distribution.rvs((30, TRIAL_COUNT), random_state=1)

    assert compute_miss_rate(compute_mean_intervals(values), sign * distribution.mean()) <= 0.06


def test_mean_interval_is_nearly_as_narrow_as_t_interval_when_values_are_normal():
    values = np.random.default_rng(1).normal(size=(30, TRIAL_COUNT))
    t_widths = 2 * stats.t.ppf(0.975, 29) * stats.sem(values)

    _, low, high, _ = compute_mean_intervals(values)

    assert 1 <= ((high - low) / t_widths).mean() <= 1.06


def test_mean_interval_scales_wilson_interval_by_range_when_no_event_occurred():
    rate = stats.binomtest(0, 30).proportion_ci(method="wilson").high

    estimate = compute_mean_interval([4] * 30, value_range=(0, 10))

    assert estimate[:3] == pytest.approx((4, 4 - 4 * rate, 4 + 6 * rate))


def test_mean_interval_contains_wilson_interval_of_rare_events_in_both_directions():
    rate_margin = stats.binomtest(2, 100).proportion_ci(method="wilson").high - 0.02

    estimate = compute_mean_interval([0] * 98 + [-50, 50])

    assert estimate[:3] == pytest.approx((0, -50 * rate_margin, 50 * rate_margin))


@pytest.mark.parametrize("values", [[0.0, 0.1, 0.9], [0.0, 0.1, 1 + 2e-16]])
def test_mean_interval_stays_inside_range(values):
    assert compute_mean_interval(values, value_range=(0, 1))[1:3] == pytest.approx((0, 1))


def test_mean_interval_ignores_range_that_values_contradict():
    assert compute_mean_interval([0, 1, 5], value_range=(0, 1)) == compute_mean_interval([0, 1, 5])


@pytest.mark.parametrize(
    ("values", "expected_reason"),
    [
        ([], "no values"),
        ([nan, nan], "no values"),
        ([3], "only 1 run"),
        ([3, nan], "only 1 value"),
        ([1, 2, inf], "infinite values"),
        ([0, 0, 0], "all values equal"),
        ([0.3, 0.1 + 0.2, 0.3], "all values equal"),
    ],
)
def test_mean_interval_gives_reason_and_no_bounds(values, expected_reason):
    _, low, high, reason = compute_mean_interval(values, value_range=(0, inf))

    assert reason == expected_reason
    assert np.isnan([low, high]).all()


def test_mean_interval_has_zero_width_when_values_are_exact():
    assert compute_mean_interval([0.1] * 3, is_exact=True) == (0.1, 0.1, 0.1, "")


def test_ratio_interval_matches_delta_method_when_residuals_are_symmetric():
    counts = np.array([10, 20, 30, 40])
    residuals = np.array([-4, 1, -1, 4])
    half_width = stats.t.ppf(0.975, 3) * residuals.std(ddof=1) / sqrt(4) / counts.mean()

    estimate = compute_ratio_interval(5 * counts + residuals, counts)

    assert estimate[:3] == pytest.approx((5, 5 - half_width, 5 + half_width))


def test_ratio_interval_covers_proportion_when_failures_cluster_in_few_runs():
    rng = np.random.default_rng(2)
    counts = rng.poisson(50, (30, TRIAL_COUNT))
    failure_rates = rng.beta(0.05, 4.95, counts.shape)

    estimates = compute_ratio_interval(rng.binomial(counts, 1 - failure_rates), counts, value_range=(0, 1))

    assert compute_miss_rate(estimates, 0.99) <= 0.06
