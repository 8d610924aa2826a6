import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tickwise as tw


@pytest.fixture(scope="module")
def censored_runs():
    event_times, censoring_times = np.random.default_rng(0).integers(1, 30, (2, 200))
    observed_times = np.minimum(event_times, censoring_times)
    return pd.DataFrame({"rep": range(200), "failed": event_times <= censoring_times, "age": observed_times})


def test_survival_matches_scipy_kaplan_meier(censored_runs):
    sample = stats.CensoredData.right_censored(censored_runs["age"], ~censored_runs["failed"])
    expected_curve = stats.ecdf(sample).sf

    curve = tw.survival(censored_runs)

    assert curve["survival"].tolist() == pytest.approx(expected_curve.evaluate(curve.index))


def test_survival_interval_contains_estimate(censored_runs):
    curve = tw.survival(censored_runs)

    assert curve["survival"].between(curve["low"], curve["high"]).all()


def test_survival_matches_wilson_interval_before_first_censoring():
    times = np.array([1, 2, 3] + [np.inf] * 7)
    runs = pd.DataFrame({"rep": range(10), "failed": np.isfinite(times), "time": times})
    expected_bounds = stats.binomtest(7, 10).proportion_ci(method="wilson")

    assert tw.survival(runs).loc[3, ["low", "high"]].tolist() == pytest.approx(expected_bounds)
