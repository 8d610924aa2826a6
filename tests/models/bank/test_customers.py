"""Sampling of arrivals and service times."""

import pytest

import tickwise as tw
from tickwise.models import Bank


@pytest.mark.parametrize(("gap", "expected_count"), [(5, 97), (0.1, 4801)])
def test_arrivals_include_both_minute_zero_and_close(gap, expected_count):
    arrivals = Bank(gap=gap, service=0).run().column("customers", "arrival")

    assert (arrivals[0], arrivals[-1], len(arrivals)) == (0, 480, expected_count)


def test_arrivals_follow_rate_schedule_when_peak_follows_low_rate():
    bank = Bank(rate=tw.Schedule([0.01, 120, 0, 30]), close=300, service=1)
    expected_counts = [0.01, 120, 0, 30, 30]

    counts = tw.by_period(bank, reps=200).xs("customers", level="metric")["mean"]

    assert counts.tolist() == pytest.approx(expected_counts, rel=0.04, abs=0.03)


def test_busyness_adds_variance_to_daily_arrival_count():
    bank = Bank(rate=100, close=60, service=0, busyness=tw.Gamma(1, 0.3))
    expected_mean, expected_variance = 100, 100 + 30**2

    counts = tw.sweep(bank, reps=3000)["customers"]

    assert (counts.mean(), counts.var()) == pytest.approx((expected_mean, expected_variance), rel=0.12)


def test_scenarios_with_same_seed_sample_same_customers():
    expected = Bank().run(seed=2)["customers"]

    customers = Bank(windows=7, line="random").run(seed=2)["customers"]

    assert customers["arrival"].equals(expected["arrival"])
    assert (customers["end"] - customers["start"]).equals(expected["end"] - expected["start"])
