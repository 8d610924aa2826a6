from itertools import product

import numpy as np
import pytest

import tickwise as tw
from tickwise.analysis.bank.safety_staffing import add_safety_windows, compute_log_capacities
from tickwise.models import Bank, InputUncertainty

PLAN = (3, 6, 10)
MARGINS = np.array([0.3, 0, 0.02])
ERRORS = np.random.default_rng(0).normal(0, [0.1, 0.1, 0.12], (2000, 3))
UNCERTAIN_BANK = Bank(
    rate=40,
    close=30,
    service=tw.Exponential(5),
    line="shared",
    target_wait=2,
    uncertainty=InputUncertainty(
        day_count=5, daily_sd=0.25, poisson_sd=0.22, every=30, rate_errors=[0.1], service_errors=[0.1]
    ),
)


def compute_success_share(plan):
    return (
        (compute_log_capacities(plan) - compute_log_capacities(PLAN) + MARGINS >= ERRORS).all(axis=1).mean()
    )


@pytest.fixture(scope="module")
def plans():
    return [tw.staff(bank, every=30) for bank in (UNCERTAIN_BANK, UNCERTAIN_BANK.replace(uncertainty=None))]


@pytest.mark.parametrize("confidence", [0.6, 0.9, 0.95, 0.99])
def test_add_safety_windows_matches_exhaustive_search(confidence):
    candidates = product(*(range(count, count + 6) for count in PLAN))
    expected_total = min(sum(plan) for plan in candidates if compute_success_share(plan) >= confidence)

    plan = add_safety_windows(PLAN, MARGINS, ERRORS, confidence, max_windows=100)

    assert compute_success_share(plan) >= confidence
    assert sum(plan) == expected_total


def test_add_safety_windows_respects_max_windows():
    assert add_safety_windows(PLAN, MARGINS, ERRORS, 0.95, max_windows=10) == (3, 7, 10)


def test_staff_reports_hours_that_are_due_to_uncertainty(plans):
    uncertain_plan, known_plan = plans

    assert uncertain_plan.uncertainty_hours == uncertain_plan.hours - known_plan.hours > 0
    assert known_plan.uncertainty_hours == 0
    assert "log of 5 days" in repr(uncertain_plan)


def test_staff_interval_includes_bank_with_one_standard_error_more_load(plans):
    plan, _ = plans
    busier_bank = plan.bank.replace(rate=44, service=tw.Exponential(5.5))

    level = tw.by_period(busier_bank, every=30, reps=400).xs("service_level", level="metric")["mean"].item()

    assert plan.service_level["low"].item() < level < plan.service_level["mean"].item()


def test_scenario_file_keeps_uncertainty(tmp_path):
    tw.save_scenario(UNCERTAIN_BANK, tmp_path / "bank.toml")

    assert tw.load_scenario(tmp_path / "bank.toml").uncertainty == UNCERTAIN_BANK.uncertainty


def test_uncertainty_does_not_affect_run():
    assert UNCERTAIN_BANK.run().metrics == UNCERTAIN_BANK.replace(uncertainty=None).run().metrics
