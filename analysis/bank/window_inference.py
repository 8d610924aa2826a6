"""Estimation of the number of open windows from the concurrent services of a log."""

import numpy as np
import pandas as pd

from ...sim.arrays import FloatArray, IntArray
from ...sim.time_rounding import round_times


def infer_window_counts(
    arrivals: pd.DataFrame, opening_minute: float, period_count: int, every: float
) -> list[int]:
    """Estimate each period's open windows from the columns `day`, `minute`, `wait` and `duration`.

    While a customer waits, every open window is busy, so the estimate is the median number of concurrent
    services over that time. A period without a queue gets their maximum, which is a lower bound.
    """
    rows = arrivals.dropna(subset="wait")
    day_indices, days = pd.factorize(rows["day"])
    minutes, waits = rows["minute"].to_numpy() - opening_minute, rows["wait"].to_numpy()
    durations = rows["duration"].fillna(0).to_numpy()

    # The days follow each other on one time axis, far enough apart not to overlap.
    periods_per_day = max(period_count, int((minutes + waits + durations).max() / every)) + 1
    arrival_times = minutes + day_indices * periods_per_day * every
    start_times = round_times(arrival_times + waits)
    end_times = round_times(start_times + durations)
    arrival_times = round_times(arrival_times)
    period_edges = round_times(np.arange(len(days) * periods_per_day + 1, dtype=np.float64) * every)
    times = np.unique(np.concatenate([period_edges, arrival_times, start_times, end_times]))
    lengths = np.diff(times)
    midpoints = times[:-1] + lengths / 2
    segments = pd.DataFrame(
        {
            "period": (midpoints // every).astype(int) % periods_per_day,
            "busy_count": _count_overlaps(start_times, end_times, midpoints),
            "queue_time": lengths * (_count_overlaps(arrival_times, start_times, midpoints) > 0),
        }
    )
    window_counts = [
        _estimate_window_count(group["busy_count"].to_numpy(), group["queue_time"].to_numpy())
        for _, group in segments[segments["period"] < period_count].groupby("period")
    ]
    # A period in which a service starts has a window, and `Bank` requires one in the last period.
    start_periods = (start_times[durations > 0] // every).astype(int) % periods_per_day
    has_window = np.isin(np.arange(period_count), [*start_periods, period_count - 1])
    return [max(count, int(minimum)) for count, minimum in zip(window_counts, has_window)]


def _count_overlaps(start_times: FloatArray, end_times: FloatArray, times: FloatArray) -> IntArray:
    """Count the intervals that contain each of `times`."""
    return np.sort(start_times).searchsorted(times) - np.sort(end_times).searchsorted(times)


def _estimate_window_count(busy_counts: IntArray, queue_times: FloatArray) -> int:
    if not queue_times.any():
        return int(busy_counts.max())
    return int(np.quantile(busy_counts, 0.5, weights=queue_times, method="inverted_cdf"))
