"""Fitting of service times by period."""

import numpy as np
import pandas as pd
import pytest

import tickwise as tw
from tickwise.analysis.bank.service_fitting import estimate_period_factors, fit_service


def generate_arrivals(period_sizes, period_means, seed=0):
    """Generate lognormal service times with a coefficient of variation of 0.8, in hours from minute 0."""
    periods = np.repeat(np.arange(len(period_sizes)), period_sizes)
    durations = tw.LogNormal(1, 0.8).sample(np.random.default_rng(seed), len(periods))
    return pd.DataFrame(
        {"minute": 60.0 * periods + 30, "duration": durations * np.take(period_means, periods)}
    )


def compute_period_means(service_fit):
    return service_fit.distribution.mean * np.array(service_fit.factor.values)


def test_fit_recovers_mean_service_time_of_each_period():
    expected_means = [4, 4, 6.75, 4]
    log = generate_arrivals([3000] * 4, expected_means).rename(columns={"minute": "arrival"})

    result = tw.fit(log)

    period_means = result.bank.service.mean * np.array(result.bank.service_factor.values)
    assert period_means == pytest.approx(expected_means, rel=0.04)
    assert result.bank.service.sd / result.bank.service.mean == pytest.approx(0.8, rel=0.04)
    assert "differ by period" in repr(result)


def test_fitted_bank_replays_log_without_scaling_its_service_times():
    log = generate_arrivals([50, 50], [0.2, 0.6]).rename(columns={"minute": "arrival"})

    customers = tw.fit(log).bank.replace(log=log).run()["customers"]

    assert (customers["end"] - customers["start"]).tolist() == pytest.approx(
        log["duration"].tolist(), abs=1e-6
    )


@pytest.mark.parametrize("period_sizes", [[150, 275, 300, 175], [1, 3, 10, 200, 50, 2], [8] * 24])
@pytest.mark.parametrize("log_sd", [0.7, 1.5])
def test_estimate_period_factors_rarely_rejects_equal_means(period_sizes, log_sd):
    periods = np.repeat(np.arange(len(period_sizes)), period_sizes)
    samples = np.random.default_rng(0).lognormal(0, log_sd, (300, len(periods)))
    counts = np.ones(len(periods))

    estimates = [estimate_period_factors(periods, sample, counts, len(period_sizes)) for sample in samples]

    assert np.mean([factors is not None for factors, _ in estimates]) <= 0.03


def test_fit_service_shrinks_sparse_periods_towards_pooled_mean():
    arrivals = generate_arrivals([2000, 2000, 1, 0], [4, 6, 1, 1])
    arrivals.loc[4000, "duration"] = 20

    sparse_mean, empty_mean = compute_period_means(fit_service(arrivals, 0, 4, 60))[2:]

    assert 5 < sparse_mean < 7
    assert empty_mean == pytest.approx(5, rel=0.04)


@pytest.mark.parametrize(
    ("period_means", "expected_errors"),
    [([5, 5], [0.8 / 5000**0.5]), ([4, 6], [0.8 / 1000**0.5, 0.8 / 4000**0.5])],
)
def test_fit_service_gives_standard_errors_of_means(period_means, expected_errors):
    service_fit = fit_service(generate_arrivals([1000, 4000], period_means), 0, 2, 60)

    assert service_fit.relative_errors == pytest.approx(expected_errors, rel=0.1)


def test_fit_service_gives_same_means_from_interval_report_as_from_rows():
    arrivals = generate_arrivals([1000, 2000, 1000], [4, 6, 4])
    report = arrivals.groupby(["minute", arrivals.index % 10])["duration"].agg(duration="mean", count="size")
    expected_means = compute_period_means(fit_service(arrivals, 0, 3, 60))

    service_fit = fit_service(report.reset_index("minute"), 0, 3, 60)

    assert compute_period_means(service_fit) == pytest.approx(expected_means, rel=0.01)
