"""Arrival counts and observed time by day and period, and the rates estimated from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

import numpy as np
import pandas as pd

from ...models.readers.dates import DayArray, format_day
from ...models.readers.time_columns import format_time_of_day
from ...sim.arrays import FloatArray
from ...sim.distributions import Distribution, Gamma
from ..distribution_fitting import round_significant

MAX_LISTED_DAY_COUNT = 10


@dataclass(frozen=True)
class ArrivalCounts:
    """Two matrices with one row per observed day and one column per period."""

    counts: FloatArray
    observed_minutes: FloatArray
    """The time during which an arrival would have been logged, from 0 to `every`."""
    days: DayArray
    opening_minute: float
    closing_minute: float
    every: float
    closed_day_count: int

    @property
    def daily_counts(self) -> pd.Series:
        """The number of arrivals on each day."""
        labels = pd.Index([format_day(day) for day in self.days], name="day")
        return pd.Series(self.counts.sum(axis=1).round().astype(int), labels, name="arrivals")

    @property
    def rates_per_minute(self) -> FloatArray:
        """The maximum likelihood rate of each period, or 0 if it was never observed."""
        total_minutes = self.observed_minutes.sum(axis=0)
        rates: FloatArray = self.counts.sum(axis=0) / np.where(total_minutes > 0, total_minutes, np.inf)
        return rates


def fit_arrival_rates(arrival_counts: ArrivalCounts) -> pd.Series:
    """Return the hourly rate of each period, indexed by its start time."""
    rates = [round_significant(60 * rate) for rate in arrival_counts.rates_per_minute]
    start_minutes = arrival_counts.opening_minute + arrival_counts.every * np.arange(len(rates))
    labels = pd.Index([format_time_of_day(minute) for minute in start_minutes], name="period")
    return pd.Series(rates, labels, name="rate")


def describe_observed_time(arrival_counts: ArrivalCounts) -> Iterator[str]:
    """Yield a note for each kind of time that was inferred to be closed, or open without arrivals."""
    empty_day_count = int((arrival_counts.daily_counts == 0).sum())
    if empty_day_count:
        yield f"Days without arrivals that count as open: {empty_day_count:,}. empty_days overrides this."
    if arrival_counts.closed_day_count:
        yield (
            f"Days without arrivals that count as closed: {arrival_counts.closed_day_count:,}. "
            "empty_days overrides this."
        )
    observed_minutes = arrival_counts.observed_minutes
    partial_days = arrival_counts.days[(observed_minutes < observed_minutes.max(axis=0)).any(axis=1)]
    if len(partial_days):
        listed_days = ", ".join(map(format_day, partial_days[:MAX_LISTED_DAY_COUNT]))
        yield f"Days observed only in part: {len(partial_days):,} ({listed_days})."
    unobserved_labels = fit_arrival_rates(arrival_counts).index[
        np.flatnonzero(observed_minutes.sum(axis=0) == 0)
    ]
    if len(unobserved_labels):
        yield (
            f"Periods that were never observed get rate 0: {len(unobserved_labels):,} "
            f"(first: {unobserved_labels[0]}, last: {unobserved_labels[-1]})."
        )


def fit_busyness(arrival_counts: ArrivalCounts) -> Distribution | None:
    """Fit a gamma factor with mean 1 to the overdispersion of the daily counts, if there is any.

    This is the moment estimator for a Poisson-gamma mixture with unequal exposures. With equal exposures,
    the factor's variance is (variance - mean) / mean**2 of the daily counts.
    """
    expected_counts = arrival_counts.observed_minutes @ arrival_counts.rates_per_minute
    has_exposure = expected_counts > 0
    daily_counts = arrival_counts.counts.sum(axis=1)[has_exposure]
    expected_counts = expected_counts[has_exposure]
    pearson_statistic = ((daily_counts - expected_counts) ** 2 / expected_counts).sum()
    excess_dispersion = pearson_statistic - (len(daily_counts) - 1)
    if len(daily_counts) < 2 or excess_dispersion <= 0:
        return None
    total_count = expected_counts.sum()
    variance = excess_dispersion / (total_count - (expected_counts**2).sum() / total_count)
    return Gamma(1, round_significant(sqrt(variance)))
