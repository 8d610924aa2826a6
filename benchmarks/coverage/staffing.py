"""Coverage of the interval that `staff` reports for each period's service level."""

import numpy as np
from joblib import Parallel, delayed

import tickwise as tw
from tickwise.analysis.bank.period_controls import PeriodControls
from tickwise.analysis.bank.service_levels import DaySimulator
from tickwise.analysis.bank.staffing_search import StaffingLocalSearch
from tickwise.analysis.sequential import INITIAL_RUN_COUNT
from tickwise.models import Bank
from tickwise.sim.study.progress import ProgressBar

TRIAL_COUNT = 1000
PERIOD_MINUTES = 20
BANK = Bank(
    rate=tw.Schedule([24, 36, 12], PERIOD_MINUTES),
    close=3 * PERIOD_MINUTES,
    busyness=tw.Gamma(1, 0.3),
    service=tw.LogNormal(5, 5),
    line="shared",
)
PLAN = (2, 4, 5)
TARGET_SHARE = 0.6
"""At this target the number of days depends on the sample, so the stopping rule is tested too."""


def run_trial(controls, attempt):
    """Return each period's bounds and day count, and the plain totals of the days that every trial has."""
    simulator = DaySimulator(BANK, controls, 0, 1, None, ProgressBar(enabled=False))
    samples = StaffingLocalSearch(simulator, TARGET_SHARE, max(PLAN)).simulate_validation_days(PLAN, attempt)
    return [
        (
            *sample.estimate_service_level(0.95)[1:3],
            sample.day_count,
            *sample.rows[:INITIAL_RUN_COUNT, :2].sum(0),
        )
        for sample in samples
    ]


def main():
    controls = PeriodControls.from_bank(BANK, PERIOD_MINUTES, seed=0)
    trials = Parallel(n_jobs=-1)(delayed(run_trial)(controls, index + 1) for index in range(TRIAL_COUNT))
    for period, (low, high, day_counts, arrival_counts, on_time_counts) in enumerate(
        np.transpose(trials, (1, 2, 0))
    ):
        true_level = on_time_counts.sum() / arrival_counts.sum()  # 200,000 days, without control variates
        is_declined = np.isnan(low)
        is_missed = (low > true_level) | (high < true_level)
        print(
            f"staff, period {period} (true service level {true_level:.4f}): {is_missed.mean():.1%} miss, "
            f"{is_declined.mean():.1%} decline, {is_missed[~is_declined].mean():.1%} of the answers miss, "
            f"{day_counts.mean():,.0f} days",
            flush=True,
        )
