"""The metrics of monitored resources and arrivals, over the observation window."""

from math import nan
from typing import SupportsFloat

import numpy as np

from .arrays import FloatArray
from .history import ArrivalHistory, ResourceHistory
from .metrics import Metrics
from .requests import ABANDONED, OUTCOME_NAMES, SERVED, WAITING


def compute_resource_metrics(history: ResourceHistory, start_time: float, end_time: float) -> Metrics:
    """Compute a resource's metrics over the window from `start_time` to `end_time`."""
    attempts = history.attempts
    # Every attempt waits from queue_start to busy_start, and is served from then to busy_end.
    queue_start = attempts.request_time
    busy_end = np.fmin(attempts.end_time, end_time)
    busy_start = np.fmin(attempts.start_time, busy_end)
    requests, waits = attempts.sum_by_request(busy_start - queue_start)
    outcome_counts = observed_counts = np.bincount(requests.outcome, minlength=len(OUTCOME_NAMES)).tolist()
    served_count = outcome_counts[SERVED]
    total_wait = queue_time = waits.sum()
    if start_time > 0:
        is_observed = requests.request_time >= start_time
        observed_counts = np.bincount(requests.outcome[is_observed], minlength=len(OUTCOME_NAMES)).tolist()
        served_count = np.count_nonzero((requests.outcome == SERVED) & (requests.end_time >= start_time))
        total_wait = waits[is_observed].sum()
        busy_start, busy_end = np.maximum(busy_start, start_time), np.maximum(busy_end, start_time)
        queue_time = (busy_start - np.maximum(queue_start, start_time)).sum()
    busy_time = float((busy_end - busy_start).sum())
    server_time = compute_server_time(
        history.capacity_times, history.capacities, busy_start, busy_end, start_time, end_time
    )
    duration = end_time - start_time
    return {
        "wait": divide_or_nan(total_wait, sum(observed_counts)),
        "queue_length": divide_or_nan(queue_time, duration),
        "busy_servers": divide_or_nan(busy_time, duration),
        "utilisation": divide_or_nan(min(busy_time, server_time), server_time),
        "throughput": divide_or_nan(served_count, duration),
        "abandoned": divide_or_nan(observed_counts[ABANDONED], sum(observed_counts)),
        "still_waiting": outcome_counts[WAITING],
    }


def compute_arrival_metrics(history: ArrivalHistory, start_time: float, end_time: float) -> Metrics:
    """Compute the metrics of the entities that arrived from `start_time` on."""
    times_in_system = history.compute_times_in_system(end_time)[history.arrival_time >= start_time]
    entity_count = len(times_in_system)
    return {"count": entity_count, "time_in_system": divide_or_nan(times_in_system.sum(), entity_count)}


def compute_server_time(
    capacity_times: FloatArray,
    capacities: FloatArray,
    busy_start: FloatArray,
    busy_end: FloatArray,
    start_time: float,
    end_time: float,
) -> float:
    """Compute the scheduled server time, plus the overtime of the services that outlast their shift."""
    if len(capacities) == 1 and capacity_times[0] <= start_time:
        return float(capacities[0]) * (end_time - start_time)
    event_times = np.concatenate([busy_start, busy_end, capacity_times, [end_time]])
    times = np.sort(np.clip(event_times, start_time, end_time))
    busy_counts = np.sort(busy_start).searchsorted(times, "right") - np.sort(busy_end).searchsorted(
        times, "right"
    )
    scheduled_counts = np.append(0, capacities)[capacity_times.searchsorted(times, "right")]
    durations = np.diff(times)
    open_counts = np.where(durations > 0, np.maximum(busy_counts, scheduled_counts)[:-1], 0)  # avoids inf * 0
    return float(open_counts @ durations)


def divide_or_nan(numerator: SupportsFloat, denominator: SupportsFloat) -> float:
    """Divide two numbers, or return NaN unless `denominator` is positive."""
    divisor = float(denominator)
    return float(numerator) / divisor if divisor > 0 else nan
