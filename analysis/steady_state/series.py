"""The observations of one column or level of a run, in time order."""

from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...sim.arrays import BoolArray, FloatArray
from ...sim.environment import has_foreground_events
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from ...sim.model import contains_user_code
from ...sim.monitors import Level, RecordedTable
from ...sim.requests import IN_SERVICE, OUTCOME_NAMES, WAITING
from ...sim.run import Run
from ..tables.extraction import Column, extract_table

MAX_TIME_BIN_COUNT = 20_000


class Series(NamedTuple):
    """Observations in time order, or their means over equal bins."""

    values: FloatArray
    observation_count: int
    extent: float
    """What the bins divide: the number of observations or, for a level, the observed time."""
    censored_count: int = 0
    """The number of rows that were dropped, from the first unfinished one on."""
    end_time: float = nan
    is_exact: bool = False
    """Whether the run is known to have used no random number."""

    def reduce_bins(self, bin_count: int) -> Series:
        """Return this series with at most `bin_count` values."""
        if len(self.values) <= bin_count:
            return self
        return self._replace(values=compute_batch_means(self.values, bin_count))


def convert_to_series(values: ArrayLike, name: str) -> Series:
    """Validate observations, and drop those that are NaN. `name` is for error messages."""
    array = _convert_to_array(values, name)
    array = array[~np.isnan(array)]
    return Series(array, len(array), len(array))


def extract_series(run: Run, column: str | None) -> Series:
    """Extract the observations of `column` in the observation window of `run`."""
    table, name = _resolve_column(run, column)
    # The time between the last event of a model and a later `until` says nothing about its steady state.
    end_time = run.end if has_foreground_events(run.env) else min(run.end, run.clock.last_effect_time)
    if isinstance(run.get_table_source(table), Level) and name == "value":
        series = _average_level(run, table, end_time)
    else:
        series = _select_finished_rows(run, table, name)
    # User code may have drawn from the global generators, which only the caller of `Model.run` can check.
    is_exact = not run.streams.has_used_seed() and not contains_user_code(run.model)
    return series._replace(end_time=end_time, is_exact=is_exact)


def compute_batch_means(values: FloatArray, batch_count: int) -> FloatArray:
    """Compute the means of equal batches. A value on a boundary is shared between two batches."""
    return _average_over_bins(np.arange(len(values) + 1.0), values, batch_count)


def _average_over_bins(edges: FloatArray, values: FloatArray, bin_count: int) -> FloatArray:
    """Average a step function, which has `values` between its `edges`, over equal bins."""
    median = np.median(values)  # Subtracting it keeps constant ranges free of rounding error.
    integral = np.append(0, np.cumsum((values - median) * np.diff(edges)))
    bin_edges, bin_width = np.linspace(edges[0], edges[-1], bin_count + 1, retstep=True)
    means: FloatArray = median + np.diff(np.interp(bin_edges, edges, integral)) / bin_width
    return means


def _resolve_column(run: Run, column: str | None) -> tuple[str, str]:
    """Find the table and the column that `column` names."""
    if column is None and not run.metrics:
        raise InputError("column is required for a model without metrics, got None")
    column = next(iter(run.metrics)) if column is None else column
    if not isinstance(column, str):
        raise InputError(f"column must be a string, got {truncate_repr(column)}")
    levels = [table for table in run.tables if isinstance(run.get_table_source(table), Level)]
    if column in levels:
        return column, "value"
    columns = [(table, name) for table in run.tables for name in run[table].columns]
    matches = [(table, name) for table, name in columns if column in (name, f"{table}.{name}")]
    if not matches:
        names = [
            f"{table}.{name}" if "." in column else name for table, name in columns if table not in levels
        ]
        raise InputError(format_unknown_name("column", column, dict.fromkeys([*levels, *names])))
    if len(matches) > 1:
        qualified_names = ", ".join(f"{table}.{name}" for table, name in matches)
        raise InputError(f"column must identify one table, got {column!r}. Use one of: {qualified_names}")
    return matches[0]


def _average_level(run: Run, level_name: str, end_time: float) -> Series:
    """Compute the time-weighted means of a level over equal time bins."""
    start_time = run.clock.observation_start
    times = run.column(level_name, "time")
    change_count = int(np.count_nonzero(times >= start_time))
    if end_time <= start_time:
        return Series(np.empty(0), 0, 0)
    edges = np.clip(np.append(times, end_time), start_time, end_time)
    values = _convert_to_array(run.column(level_name, "value"), f"level {level_name!r}")
    has_duration = np.diff(edges) > 0
    edges, values = np.append(edges[:-1][has_duration], end_time), values[has_duration]
    if np.isnan(values).any():
        raise InputError(f"level {level_name!r} must be finite, got nan")
    bin_means = _average_over_bins(edges, values, int(np.clip(change_count, 1, MAX_TIME_BIN_COUNT)))
    return Series(bin_means, change_count, end_time - start_time)


def _select_finished_rows(run: Run, table: str, name: str) -> Series:
    """Select the observed rows before the first whose value the end of the run has censored.

    Keeping the finished rows after it would favour short waits, unless the order of service is FIFO.
    """
    rows = extract_table(table, lambda: run)[1].columns
    values = _convert_to_array(rows[name], f"column {name!r}")
    censored_count = 0
    if not isinstance(run.get_table_source(table), RecordedTable):
        is_censored = _find_censored_rows(rows, name, values)
        censored_count = int(np.logical_or.accumulate(is_censored).sum())
    series = convert_to_series(values[: len(values) - censored_count], name)
    return series._replace(censored_count=censored_count)


def _find_censored_rows(rows: dict[str, Column], name: str, values: FloatArray) -> BoolArray:
    """Find the rows of a table of requests or arrivals whose value is not final."""
    if name == "time_in_system" and "exit_time" in rows:
        return np.asarray(pd.isna(rows["exit_time"]))
    if "outcome" not in rows:
        return np.zeros(len(values), bool)
    outcomes = pd.Series(rows["outcome"])
    is_waiting, is_in_service = (outcomes.isin([OUTCOME_NAMES[index]]) for index in (WAITING, IN_SERVICE))
    return np.asarray(is_waiting | (is_in_service & np.isnan(values)))


def _convert_to_array(values: ArrayLike, name: str) -> FloatArray:
    try:
        array = np.asarray(values, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{name} must be a series of numbers, got {truncate_repr(values)}") from None
    if array.ndim != 1:
        raise InputError(f"{name} must be a one-dimensional series, got shape {array.shape}")
    if np.isinf(array).any():
        raise InputError(f"{name} must be finite, got {array[np.isinf(array)][0]}")
    return array
