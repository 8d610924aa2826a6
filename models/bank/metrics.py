"""The metrics of one run, computed from its customer records."""

from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sim.arrays import FloatArray
from ...sim.monitor_metrics import compute_server_time, divide_or_nan
from ...sim.run import Metrics
from ...sim.schedule import Schedule
from .closed_periods import compute_closed_periods
from .records import ABANDONED_IN_LOG, BALKED, NO_WINDOW, CustomerColumns, CustomerRecords

WAIT_TOLERANCE_MINUTES = 1e-9
"""A wait equal to `target_wait` must meet the target despite floating-point error."""


def compute_customer_outcomes(records: CustomerRecords, now: float) -> dict[str, NDArray[Any]]:
    """Compute each arrival's contribution to the metrics. Times of unfinished visits end at `now`."""
    return _compute_outcomes(records.get_columns(), records.bank.target_wait, now)


def compute_metrics(records: CustomerRecords, now: float) -> Metrics:
    """Compute the metrics of a run at the simulation time `now`."""
    bank = records.bank
    columns = records.get_columns()
    arrival = columns.arrival
    outcomes = _compute_outcomes(columns, bank.target_wait, now)
    observation_start = max(records.customers.start_time, bank.warm_up)
    exit_time = arrival + outcomes["time_in_bank"]
    last_exit = float(exit_time.max(initial=records.customers.start_time))
    closed_time, closed_window_time = _compute_closed_times(records, exit_time, observation_start)

    warm_up_count = int(arrival.searchsorted(observation_start))
    if warm_up_count > 0:
        # Warm-up arrivals are excluded from the averages over customers, but not from those over time.
        observed_waits = arrival + outcomes["wait"] - np.maximum(arrival, observation_start)
        queue_length_integral = np.maximum(observed_waits, 0).sum()
        outcomes = {name: column[warm_up_count:] for name, column in outcomes.items()}
        total_wait = outcomes["wait"].sum()
    else:
        queue_length_integral = total_wait = outcomes["wait"].sum()

    arrival_count = len(arrival) - warm_up_count
    entered_count = np.count_nonzero(outcomes["entered"])
    has_started = columns.start <= now
    busy_start = np.maximum(columns.start[has_started], observation_start)
    busy_end = np.maximum(np.fmin(columns.end[has_started], now), observation_start)
    open_time = _compute_open_time(bank.windows, busy_start, busy_end, observation_start, last_exit)
    return {
        "wait": divide_or_nan(total_wait, entered_count),
        "time_in_bank": divide_or_nan(outcomes["time_in_bank"].sum(), entered_count),
        "customers": arrival_count,
        "max_wait": float(outcomes["wait"].max()) if entered_count else nan,
        "queue_length": divide_or_nan(queue_length_integral, last_exit - observation_start - closed_time),
        "utilisation": divide_or_nan((busy_end - busy_start).sum(), open_time - closed_window_time),
        "last_exit": last_exit,
        "abandoned": divide_or_nan(np.count_nonzero(outcomes["abandoned"]), arrival_count),
        "balked": divide_or_nan(np.count_nonzero(outcomes["balked"]), arrival_count),
        "service_level": divide_or_nan(np.count_nonzero(outcomes["service_level"]), arrival_count),
    }


def _compute_outcomes(columns: CustomerColumns, target_wait: float, now: float) -> dict[str, NDArray[Any]]:
    arrival, window, start, end = columns
    has_entered = columns.has_entered
    exit_time = np.where(has_entered, np.fmin(end, now), arrival)
    return {
        "entered": has_entered,
        "wait": np.fmin(start, exit_time) - arrival,
        "time_in_bank": exit_time - arrival,
        "abandoned": ((window == NO_WINDOW) & (end <= now)) | (window == ABANDONED_IN_LOG),
        "balked": window == BALKED,
        "service_level": start - arrival <= target_wait + WAIT_TOLERANCE_MINUTES,
    }


def _compute_closed_times(
    records: CustomerRecords, exit_time: FloatArray, start_time: float
) -> tuple[float, float]:
    """Compute the minutes, and the scheduled window-minutes, between the days of a log after `start_time`."""
    opening_indices = records.customers.opening_indices
    if opening_indices is None or records.arrival_count == 0:
        return 0, 0
    columns = records.get_columns()
    periods = compute_closed_periods(columns.arrival, exit_time, columns.has_entered, opening_indices)
    periods = np.maximum(periods, start_time)
    window_minutes = Schedule.from_constant(records.bank.windows).integrate(periods)
    return float(np.diff(periods, axis=0).sum()), float(np.diff(window_minutes, axis=0).sum())


def _compute_open_time(
    windows: int | Schedule, busy_start: FloatArray, busy_end: FloatArray, start_time: float, end_time: float
) -> float:
    """Compute the scheduled window-minutes, plus the overtime of services that outlast their shift."""
    if not isinstance(windows, Schedule):
        return windows * (end_time - start_time)
    return compute_server_time(*windows.list_periods(end_time), busy_start, busy_end, start_time, end_time)
