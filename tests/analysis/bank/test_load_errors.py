import numpy as np
import pytest

from tickwise.analysis.bank.load_errors import estimate_uncertainty, sample_load_errors
from tickwise.models import InputUncertainty

RATES = np.array([20, 60, 40, 80])


def sample_counts(rng, day_count, busyness_sd):
    return rng.poisson(rng.gamma(busyness_sd**-2, busyness_sd**2, (day_count, 1)) * RATES).astype(float)


def estimate_from_counts(counts):
    return estimate_uncertainty(counts, np.full(counts.shape, 60.0), every=60, service_errors=0)


def test_load_errors_match_spread_of_rates_over_repeated_logs():
    rng = np.random.default_rng(0)
    log_rates = np.log([sample_counts(rng, 100, 0.1).mean(axis=0) for _ in range(500)])
    expected_sds = np.diff(log_rates).std(axis=0)  # a difference has no error of whole days

    errors = sample_load_errors(estimate_from_counts(sample_counts(rng, 100, 0.1)), (5,) * 4, 60, 0.8, seed=0)

    assert np.diff(errors).std(axis=0) == pytest.approx(expected_sds, rel=0.1)


def test_load_error_intervals_cover_true_rates_of_short_logs():
    rng = np.random.default_rng(1)
    coverages = []
    for _ in range(60):
        counts = sample_counts(rng, 5, 0.2)
        errors = sample_load_errors(estimate_from_counts(counts), (5,) * 4, 60, 0.8, seed=0)
        low, high = counts.mean(axis=0) * np.exp(np.quantile(errors, [0.025, 0.975], axis=0))
        coverages.append(np.mean((low < RATES) & (high > RATES)))

    assert 0.88 < np.mean(coverages) < 1


def test_estimate_uncertainty_allows_for_counts_that_vary_more_than_poisson():
    counts = 4 * np.random.default_rng(2).poisson(RATES / 4, (200, 4)).astype(float)  # groups of four
    expected_errors = np.sqrt(4 / (200 * RATES))

    assert estimate_from_counts(counts).rate_errors == pytest.approx(expected_errors, rel=0.1)


@pytest.mark.parametrize(("every", "period_count", "expected_sd"), [(30, 4, 0.1), (120, 1, 0.1 / 2**0.5)])
def test_load_errors_follow_period_length_of_plan(every, period_count, expected_sd):
    uncertainty = InputUncertainty(
        day_count=10**6, daily_sd=0.1, poisson_sd=0.1, every=60, rate_errors=[0.1, 0.1], service_errors=[0]
    )

    errors = sample_load_errors(uncertainty, (5,) * period_count, every, 0.8, seed=0)

    assert errors.std(axis=0) == pytest.approx(expected_sd, rel=0.05)
