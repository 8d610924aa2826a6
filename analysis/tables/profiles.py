"""The mean of a column or a level in each period, pooled over runs."""

from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...sim.arrays import BoolArray, FloatArray, IntArray
from ...sim.errors import InputError
from ...sim.time_rounding import round_times
from ...sim.validation import validate_positive_number
from ..intervals import (
    DEFAULT_CONFIDENCE,
    MeanEstimate,
    compute_ratio_interval,
    validate_confidence,
)
from ..runs_frame import build_ordered_index
from .rows_frame import (
    CENSORING_REASON,
    describe_result,
    find_censored_rows,
    find_columns,
    get_column_range,
    get_description,
    get_finite_values,
    get_level_durations,
    normalize_rows_frame,
    resolve_column,
    resolve_time_column,
    split_scenarios,
)

PERIOD_LEVEL = "period_start"
MAX_PERIOD_COUNT = 10_000
MAX_CENSORED_SHARE = 0.1


class ProfileDescription(NamedTuple):
    """What a plot needs to know about a result of `summarize_by_time`, which keeps it in its `attrs`."""

    column: str
    label: str
    time: str
    every: float
    time_of_day_origin: float | None


class _PeriodEntries(NamedTuple):
    """What rows add to periods: one entry per row or, for a level, one per row and period that it spans."""

    row_positions: IntArray
    period_indices: IntArray
    weights: FloatArray


def summarize_by_time(
    rows: pd.DataFrame,
    column: str,
    every: float,
    *,
    time: str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """Compute the mean of a column in each period, pooled over runs, with an interval over replications.

    Parameters
    ----------
    rows
        The DataFrame that `collect_table` returns, a selection of its rows, or a flat table with the
        parameter columns before `rep`.
    column
        The name of a numeric or boolean column. For a level, `value`, whose mean is weighted by time.
    every
        The length of a period. Periods start at its multiples.
    time
        The column that assigns a row to a period. Defaults to `time`, `request_time`, `arrival_time`,
        `arrival` or `tick`, if the table has exactly one of them.
    confidence
        Two-sided confidence level, in (0, 1).

    Returns
    -------
    pandas.DataFrame
        Indexed by the swept parameters and `period_start`, with the columns `mean`, `low`, `high` and `n`,
        the number of runs. For a level, `n` counts the runs that reach the period, and `missing` any others.
        Where they apply, `missing_rows` counts the rows without a value, `censored_rows` counts those that
        the end of a run cut short, and `reason` says why the bounds are NaN.

    Raises
    ------
    InputError
        If `rows` has no `rep` or no row with a time, a column is unknown, `time` is ambiguous, or `every`
        is not positive or gives more than 10,000 periods.

    Notes
    -----
    Each mean is a ratio of totals, so a run with more rows in a period has more weight. `high` treats a
    censored value as the greatest of its period.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> rows = tw.collect_table(Bank(close=180), "customers", reps=20)
    >>> profile = tw.summarize_by_time(rows, "wait", every=60)
    >>> profile["mean"].is_monotonic_increasing
    True
    """
    every = validate_positive_number("every", every)
    validate_confidence(confidence)
    rows = normalize_rows_frame(rows)
    column, time = resolve_column(rows, column), resolve_time_column(rows, time)
    values, times = get_finite_values(rows, column), get_finite_values(rows, time)
    durations = get_level_durations(rows)
    is_censored = find_censored_rows(rows, column)
    table = get_description(rows)
    value_range = get_column_range(rows[column])
    periods = _get_period_range(times, durations, every, time)

    records = []
    scenarios, scenario_rows = split_scenarios(rows)
    for positions, run_indices, run_count in scenario_rows:
        scenario_durations = None if durations is None else durations[positions]
        entries = _assign_periods(times[positions], scenario_durations, every)
        order = entries.period_indices.argsort(kind="stable")
        for indices in np.split(order, entries.period_indices[order].searchsorted(periods[1:])):
            members = entries.row_positions[indices]
            sample = _PeriodSample(
                values[positions[members]],
                entries.weights[indices],
                run_indices[members],
                run_count,
                is_censored[positions[members]],
            )
            mean, low, high, reason = sample.estimate_mean(confidence, value_range, table.is_exact)
            # A run without rows is a replication of a table, whereas a run that has ended has no level.
            sample_size = run_count if durations is None else len(pd.unique(sample.run_indices))
            row_counts = (np.isnan(sample.values) & ~sample.is_censored).sum(), sample.is_censored.sum()
            records.append((mean, low, high, sample_size, run_count - sample_size, *row_counts, reason))

    level_name = PERIOD_LEVEL if PERIOD_LEVEL not in scenarios else f"{time}.{PERIOD_LEVEL}"
    period_starts = np.array(periods) * every
    keys = pd.DataFrame({level_name: period_starts if isinstance(every, int) else round_times(period_starts)})
    index = build_ordered_index(scenarios.merge(keys, how="cross"))
    names = ["mean", "low", "high", "n", "missing", "missing_rows", "censored_rows", "reason"]
    profile = describe_result(pd.DataFrame(records, index, names), rows, confidence)
    label = table.name if table.is_level and column in find_columns(rows, ["value"]) else column
    description = ProfileDescription(column, label, time, every, table.time_of_day_origin)
    profile.attrs["profile"] = description._asdict()
    return profile


def get_profile_description(frame: object) -> ProfileDescription | None:
    """Return the arguments from which `summarize_by_time` made `frame`, or None for any other value."""
    if isinstance(frame, pd.DataFrame) and "profile" in frame.attrs:
        return ProfileDescription(**frame.attrs["profile"])
    return None


def _get_period_range(times: FloatArray, durations: FloatArray | None, every: float, time: str) -> range:
    """Return the indices of the periods from the first row to the last."""
    is_timed = ~np.isnan(times) if durations is None else ~np.isnan(times) & (durations > 0)
    if not is_timed.any():
        raise InputError(f"rows must contain a row with a time in column {time!r}, got none")
    first, last = _find_periods(times[is_timed], None if durations is None else durations[is_timed], every)
    period_count = last.max() - first.min() + 1
    if not period_count <= MAX_PERIOD_COUNT:
        raise InputError(
            f"every must give at most {MAX_PERIOD_COUNT:,} periods, got {every} ({period_count:,.0f} periods)"
        )
    return range(int(first.min()), int(last.max()) + 1)


def _find_periods(
    times: FloatArray, durations: FloatArray | None, every: float
) -> tuple[FloatArray, FloatArray]:
    """Find the first and the last period of each row. A time on a boundary starts the next period."""
    with np.errstate(over="ignore", invalid="ignore"):
        first = np.floor(round_times(times / every))
        if durations is None:
            return first, first
        return first, np.maximum(np.ceil(round_times((times + durations) / every)) - 1, first)


def _assign_periods(times: FloatArray, durations: FloatArray | None, every: float) -> _PeriodEntries:
    if durations is None:
        positions = np.flatnonzero(~np.isnan(times))
        period_indices, _ = _find_periods(times[positions], None, every)
        return _PeriodEntries(positions, period_indices.astype(np.int64), np.ones(len(positions)))
    positions = np.flatnonzero(~np.isnan(times) & (durations > 0))
    first, last = _find_periods(times[positions], durations[positions], every)
    span_counts = (last - first + 1).astype(np.int64)
    offsets = np.arange(span_counts.sum()) - (span_counts.cumsum() - span_counts).repeat(span_counts)
    positions, period_indices = positions.repeat(span_counts), first.repeat(span_counts) + offsets
    starts = np.maximum(times[positions] / every, period_indices)
    ends = np.minimum((times + durations)[positions] / every, period_indices + 1)
    return _PeriodEntries(positions, period_indices.astype(np.int64), np.maximum(ends - starts, 0))


class _PeriodSample(NamedTuple):
    """The values of one scenario in one period."""

    values: FloatArray
    weights: FloatArray
    run_indices: IntArray
    run_count: int
    is_censored: BoolArray

    def estimate_mean(
        self, confidence: float, value_range: tuple[float, float], is_exact: bool
    ) -> MeanEstimate:
        """Estimate the pooled mean, with an upper bound that allows for the censored values."""
        is_known = ~np.isnan(self.values)
        weights = np.where(is_known, self.weights, 0)
        if not weights.any():
            return MeanEstimate(nan, nan, nan, "no values")
        totals = np.bincount(self.run_indices, np.where(is_known, self.values, 0) * weights, self.run_count)
        counts = np.bincount(self.run_indices, weights, self.run_count)
        *bounds, reason = compute_ratio_interval(totals, counts, confidence, value_range, is_exact)
        mean, low, high = map(float, bounds)
        if self.is_censored.mean() > MAX_CENSORED_SHARE:
            return MeanEstimate(mean, nan, nan, CENSORING_REASON)
        shortfalls = np.nanmax(self.values) - np.where(is_known, self.values, mean)[self.is_censored]
        return MeanEstimate(mean, low, high + shortfalls.sum() / weights.sum(), str(reason))
