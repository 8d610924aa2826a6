"""Fitting of `patience` to right-censored waits."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tickwise as tw
from tickwise.analysis.bank.patience_fitting import fit_patience
from tickwise.models import Bank


def generate_arrivals(distribution, row_count=5000, seed=0):
    """Censor samples of `distribution` by exponential times to service."""
    rng = np.random.default_rng(seed)
    timeouts, service_starts = distribution.sample(rng, row_count), rng.exponential(3, row_count)
    is_abandoned = timeouts < service_starts
    durations = np.where(is_abandoned, np.nan, 1)
    waits = np.minimum(timeouts, service_starts)
    return pd.DataFrame({"wait": waits, "abandoned": is_abandoned, "duration": durations})


@pytest.mark.parametrize("round_waits", [np.asarray, np.ceil], ids=["exact", "whole-minutes"])
def test_fit_patience_rarely_rejects_exponential(round_waits):
    logs = [generate_arrivals(tw.Exponential(6), 1000, seed) for seed in range(50)]

    fits = [fit_patience(log.assign(wait=round_waits(log["wait"]))) for log in logs]

    assert sum(isinstance(fit.distribution, tw.Empirical) for fit in fits) <= 2


@pytest.mark.parametrize("distribution", [tw.Gamma(5, 2), tw.Gamma(8, 14)])
def test_fit_patience_matches_scipy_kaplan_meier_when_not_exponential(distribution):
    arrivals = generate_arrivals(distribution)
    times = [0.5, 2, 4, 7]
    censored_waits = stats.CensoredData.right_censored(arrivals["wait"], ~arrivals["abandoned"])
    expected_probabilities = stats.ecdf(censored_waits).cdf.evaluate(times)

    fitted = fit_patience(arrivals).distribution

    probabilities = [np.dot(fitted.weights, np.less_equal(fitted.values, time)) for time in times]
    assert probabilities == pytest.approx(expected_probabilities, abs=0.015)


def test_fit_patience_extends_late_hazard_rate_beyond_data():
    arrivals = generate_arrivals(tw.Exponential(40), 100_000)
    arrivals.loc[arrivals.index % 50 == 0, ["wait", "abandoned"]] = 0.01, True

    patience_fit = fit_patience(arrivals)

    assert patience_fit.distribution.mean == pytest.approx(0.98 * 40, rel=0.1)
    assert "exponential tail" in patience_fit.notes[0]


def test_fit_patience_gives_small_distribution_that_survives_scenario_file(tmp_path):
    bank = Bank(patience=fit_patience(generate_arrivals(tw.Gamma(8, 14))).distribution)

    tw.save_scenario(bank, tmp_path / "bank.toml")

    assert tw.load_scenario(tmp_path / "bank.toml") == bank
    assert (tmp_path / "bank.toml").stat().st_size < 5000


def test_fit_patience_is_unbiased_when_some_abandonments_lack_waits():
    arrivals = generate_arrivals(tw.Exponential(6))
    arrivals.loc[arrivals["abandoned"] & (arrivals.index % 2 == 0), "wait"] = np.nan

    assert fit_patience(arrivals).distribution.mean == pytest.approx(6, rel=0.08)


def test_fit_omits_patience_and_says_why_when_only_served_customers_have_waits():
    served_row = {"duration": 4, "ring": 1, "outcome": "served"}
    log = pd.DataFrame([{"outcome": "abandoned"}, *[served_row] * 4] * 5).assign(arrival=range(25))

    result = tw.fit(log, wait="ring")

    assert result.bank.patience is None
    assert "none of the 5 customers who abandoned has a waiting time" in repr(result)
