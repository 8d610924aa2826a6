"""Daily totals of a bank's customers, grouped by arrival period or by class, and their pooled ratios."""

from math import ceil

import numpy as np
import pandas as pd

from ...models.bank import Bank
from ...models.bank.metrics import compute_customer_outcomes
from ...models.bank.records import CustomerRecords
from ...models.readers.time_columns import format_time_of_day
from ...sim.arrays import FloatArray
from ...sim.errors import InputError
from ...sim.run import Metrics, Run
from ...sim.schedule import Schedule
from ...sim.time_rounding import round_times
from ...sim.validation import validate_finite_number
from ..intervals import compute_ratio_interval
from ..summary_table import build_summary_table

DEFAULT_PERIOD_MINUTES = 60
MIN_PERIOD_MINUTES = 1e-3
MAX_PERIOD_COUNT = 2000
DURATION_METRICS = ("wait", "time_in_bank")
PROPORTION_METRICS = ("abandoned", "balked", "service_level")
TOTAL_COLUMNS = ("customers", "entered", *DURATION_METRICS, *PROPORTION_METRICS)


class GroupTotalsBank(Bank):
    """A bank whose metrics are the elements of `compute_group_totals`, so that a study can collect them."""

    every: float | None = None

    def measure(self, run: Run[CustomerRecords]) -> Metrics:
        totals = compute_group_totals(self, run, self.every)
        return {str(index): total for index, total in enumerate(totals.tolist())}


def resolve_period_length(bank: Bank, every: float | None) -> float:
    """Validate `every`, which defaults to the period length of a schedule of `bank`, or to an hour."""
    if every is None:
        schedules = [
            value for value in (bank.rate, bank.windows, bank.service_factor) if isinstance(value, Schedule)
        ]
        every = next((schedule.every for schedule in schedules if schedule.every), DEFAULT_PERIOD_MINUTES)
    if validate_finite_number("every", every) < MIN_PERIOD_MINUTES:
        raise InputError(f"every must be at least {MIN_PERIOD_MINUTES}, got {every}")
    period_count = len(_get_period_range(bank, every))
    if period_count > MAX_PERIOD_COUNT:
        raise InputError(
            f"every must give at most {MAX_PERIOD_COUNT:,} periods, got {every} ({period_count:,} periods)"
        )
    return every


def format_period_labels(bank: Bank, every: float) -> list[str]:
    """Format the time of day at which each period starts."""
    return [format_time_of_day(bank.opens + period * every) for period in _get_period_range(bank, every)]


def compute_group_totals(bank: Bank, run: Run[CustomerRecords], every: float | None) -> FloatArray:
    """Sum `TOTAL_COLUMNS` over the arrivals of each period, or of each class if `every` is None.

    The result is flat: all groups of the first column, then all groups of the second, and so on.
    """
    records = run.state
    arrival = records.get_columns().arrival
    if every is None:
        group_count = len(bank.classes)
        group_index = records.customers.class_index[: len(arrival)]
    else:
        periods = _get_period_range(bank, every)
        group_count = len(periods)
        arrival_period = round_times(arrival / every).astype(np.intp)
        # An arrival exactly at `close` belongs to the last period.
        group_index = np.minimum(arrival_period, periods[-1]) - periods[0]
    is_observed = arrival >= bank.warm_up
    outcomes = compute_customer_outcomes(records, run.end) | {"customers": is_observed}
    return np.concatenate(
        [np.bincount(group_index, outcomes[name] * is_observed, group_count) for name in TOTAL_COLUMNS]
    )


def split_totals(daily_totals: FloatArray) -> dict[str, FloatArray]:
    """Split one row of `compute_group_totals` per day into one (day, group) array per column."""
    totals = daily_totals.reshape(len(daily_totals), len(TOTAL_COLUMNS), -1)
    return dict(zip(TOTAL_COLUMNS, totals.swapaxes(0, 1)))


def build_pooled_table(
    daily_totals: FloatArray, group_labels: list[str], level_name: str, is_exact: bool = False
) -> pd.DataFrame:
    """Build the table of pooled ratios and their intervals, indexed by `level_name` and metric."""
    totals = split_totals(daily_totals)
    denominators = {
        "customers": np.ones_like(totals["customers"]),
        **dict.fromkeys(DURATION_METRICS, totals["entered"]),
        **dict.fromkeys(PROPORTION_METRICS, totals["customers"]),
    }
    estimates = [
        compute_ratio_interval(
            totals[metric], counts, value_range=Bank.metric_ranges[metric], is_exact=is_exact
        )
        for metric, counts in denominators.items()
    ]
    mean, low, high, reason = map(np.column_stack, zip(*estimates))
    groups = pd.DataFrame({level_name: group_labels})
    return build_summary_table(
        groups, list(denominators), mean=mean, low=low, high=high, n=len(daily_totals), reason=reason
    )


def _get_period_range(bank: Bank, every: float) -> range:
    """Return the indices of the periods in which customers can arrive."""
    if bank.log is None:
        period_count = ceil(round(bank.close / every, 9))
        return range(max(1, period_count))
    first_period, last_period = round_times(bank.logged_arrivals[[0, -1]] / every)
    return range(int(first_period), int(last_period) + 1)
