"""The state of a run immediately before each time at which a sample takes effect.

That state cannot depend on the sample, so any function of it is a valid weight for the sample.
"""

import numpy as np

from ...sim.arrays import FloatArray, IntArray
from ...sim.history import Attempts
from ...sim.monitors import Level
from ...sim.streams import Draws


class DrawTimes:
    """The distinct times of a run's samples, in ascending order."""

    def __init__(self, all_draws: list[Draws]) -> None:
        times = np.sort(np.concatenate([[0.0], *(draws.times for draws in all_draws)]))
        self.times = times[np.append(True, times[1:] > times[:-1])]  # this omits NaN too

    def find_next_indices(self, event_times: FloatArray) -> IntArray:
        """Find the first time after each event. For NaN, the index is the number of times."""
        return np.searchsorted(self.times, event_times, "right")

    def accumulate_events(self, next_indices: IntArray, values: FloatArray | None = None) -> FloatArray:
        """Sum, for each time, the `values` of all earlier events. Without `values`, count the events."""
        return np.bincount(next_indices, values, len(self.times) + 1)[:-1].cumsum(dtype=float)


class ResourceStates:
    """The number of requests at a resource, and its workload."""

    def __init__(self, draw_times: DrawTimes, attempts: Attempts) -> None:
        self._draw_times = draw_times
        find_next, accumulate = draw_times.find_next_indices, draw_times.accumulate_events
        start_time, end_time = attempts.start_time, attempts.end_time
        after_start, after_end = find_next(start_time), find_next(end_time)
        self._request_count = accumulate(find_next(attempts.request_time))
        self.count = self._request_count - accumulate(after_end)

        has_started = start_time == start_time
        after_service_end = after_end[has_started]
        busy_count = accumulate(after_start) - accumulate(after_service_end)
        self._waiting_count = self.count - busy_count
        self._busy_time = (
            busy_count * draw_times.times
            + accumulate(after_service_end, end_time[has_started])
            - accumulate(after_start, start_time)
        )

    def compute_workload(self, service_draws: list[Draws], mean_service_time: float) -> FloatArray:
        """Compute the remaining work, in mean service times, if `service_draws` are the service times.

        A waiting request whose service time has not been drawn counts as one mean service time.
        """
        accumulate = self._draw_times.accumulate_events
        after_draw = self._draw_times.find_next_indices(
            np.concatenate([item.times for item in service_draws])
        )
        samples = np.concatenate([item.samples for item in service_draws], dtype=float, casting="unsafe")
        drawn_work = (accumulate(after_draw, samples) - self._busy_time) / mean_service_time
        undrawn_count = np.minimum(self._request_count - accumulate(after_draw), self._waiting_count)
        return np.asarray(np.maximum(drawn_work + np.maximum(undrawn_count, 0), 0))


def compute_level_state(draw_times: DrawTimes, level: Level) -> FloatArray:
    """Compute the values of `level`. They are 0 before it exists, and where they are not finite."""
    times, values = level.get_columns().values()
    times[0] = level.creation_time
    finite_values = np.append(0, np.where(np.isfinite(values), values, 0))
    return np.asarray(finite_values[np.searchsorted(times, draw_times.times)])
