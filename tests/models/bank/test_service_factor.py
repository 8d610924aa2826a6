"""`service_factor` multiplies each service time by its value at the customer's arrival."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_series_equal

import tickwise as tw
from tickwise.models import Bank

CLASSES = [{"share": 0.5, "service": tw.Exponential(2)}, {"share": 0.5, "priority": 1}]


def simulate_service_times(bank):
    customers = bank.run(seed=1)["customers"]
    return (customers["end"] - customers["start"]).to_numpy()


@pytest.mark.parametrize(
    ("factor", "expected_times"),
    [
        (1.5, [15] * 5),
        (tw.Schedule([1, 3], every=2), [10, 10, 30, 30, 30]),
        (tw.Schedule([1, 3], every=2, cyclic=True), [10, 10, 30, 30, 10]),
        ("schedule({0: 2, 3: 0.5})", [20, 20, 20, 5, 5]),
    ],
)
def test_service_factor_applies_by_arrival_time(factor, expected_times):
    bank = Bank(windows=1, gap=1, service=10, close=4, service_factor=factor)

    assert simulate_service_times(bank).tolist() == expected_times


def test_service_factor_scales_same_samples_of_every_class():
    bank = Bank(classes=CLASSES, close=60)

    assert_allclose(simulate_service_times(bank.replace(service_factor=2)), 2 * simulate_service_times(bank))


def test_service_factor_scales_logged_times_from_opens():
    log = pd.DataFrame({"arrival": ["9:30", "10:30"], "duration": [4, 4]})
    bank = Bank(log=log, opens=540, service_factor=tw.Schedule([0.5, 2]))

    assert simulate_service_times(bank).tolist() == [2, 8]


def test_service_factor_accepts_day_without_arrivals():
    assert Bank(rate=0, service_factor=tw.Schedule([1, 2])).run().metrics["customers"] == 0


@pytest.mark.parametrize("factor", [0, -1, tw.Schedule([1, 0])])
def test_bank_rejects_service_factor_when_not_positive(factor):
    with pytest.raises(tw.InputError, match="service_factor must be positive, got"):
        Bank(service_factor=factor)


def test_theory_scales_service_by_constant_service_factor():
    bank = Bank(windows=1, rate=6, service=tw.Gamma(2, 1), classes=CLASSES)
    scaled_classes = [CLASSES[0] | {"service": tw.Exponential(6)}, CLASSES[1]]
    expected_metrics = tw.theory(bank.replace(service=tw.Gamma(6, 3), classes=scaled_classes))

    assert_series_equal(tw.theory(bank.replace(service_factor=3)), expected_metrics)


def test_theory_rejects_varying_service_factor():
    with pytest.raises(tw.InputError, match="requires constant service_factor"):
        tw.theory(Bank(windows=1, rate=1, service_factor=tw.Schedule([1, 2])))
