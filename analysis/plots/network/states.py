"""The state of a resource at any time, by binary search in arrays that are sorted once."""

from math import inf
from typing import NamedTuple

import numpy as np

from ....sim.arrays import FloatArray
from ....sim.history import ResourceHistory

STATE_NAMES = ("busy", "idle", "failed", "off shift")
BUSY, IDLE, FAILED, OFF_SHIFT = range(len(STATE_NAMES))
MAX_ITEMISED_SERVER_COUNT = 12


class IntervalCounter:
    """Counts the half-open intervals that contain a time. NaN is a bound that was never reached."""

    def __init__(self, start_times: FloatArray, end_times: FloatArray) -> None:
        self.start_times = np.sort(start_times)
        self.end_times = np.sort(end_times[~np.isnan(start_times)])

    def count_started(self, time: float) -> int:
        return int(self.start_times.searchsorted(time, "right"))

    def count_ended(self, time: float) -> int:
        return int(self.end_times.searchsorted(time, "right"))

    def count_active(self, time: float) -> int:
        return self.count_started(time) - self.count_ended(time)


class ResourceState(NamedTuple):
    queue_length: int
    capacity: float
    state_counts: list[int]
    """The number of servers in each state."""
    server_states: list[int] | None
    """The state of each server, if they are few enough to draw."""


class ResourceStates:
    def __init__(self, history: ResourceHistory) -> None:
        attempts, downtimes = history.attempts, history.downtimes
        self._history = history
        self._queue = IntervalCounter(attempts.request_time, np.fmin(attempts.start_time, attempts.end_time))
        self._services = IntervalCounter(attempts.start_time, attempts.end_time)
        self._failures = IntervalCounter(downtimes[:, 1], downtimes[:, 2])
        finite_capacities = history.capacities[history.capacities < inf]
        self.server_count = int(max(finite_capacities.max(initial=0), attempts.server.max(initial=-1) + 1))
        self._servers: list[tuple[IntervalCounter, IntervalCounter]] | None = None
        if self.server_count <= MAX_ITEMISED_SERVER_COUNT and inf not in history.capacities:
            self._servers = []
            for server in range(self.server_count):
                is_server = attempts.server == server
                services = IntervalCounter(attempts.start_time[is_server], attempts.end_time[is_server])
                failures = IntervalCounter(*downtimes[downtimes[:, 0] == server, 1:].T)
                self._servers.append((services, failures))

    def get_state(self, time: float) -> ResourceState:
        period_index = self._history.capacity_times.searchsorted(time, "right") - 1
        capacity = float(self._history.capacities[period_index]) if period_index >= 0 else 0
        queue_length = self._queue.count_active(time)
        if self._servers is None:
            busy_count, failed_count = self._services.count_active(time), self._failures.count_active(time)
            idle_count = max(0, int(min(capacity, self.server_count)) - busy_count - failed_count)
            counts = [busy_count, idle_count, failed_count]
            return ResourceState(queue_length, capacity, [*counts, self.server_count - sum(counts)], None)
        states = []
        for server, (services, failures) in enumerate(self._servers):
            if services.count_active(time):
                states.append(BUSY)
            elif failures.count_active(time):
                states.append(FAILED)
            else:
                states.append(IDLE if server < capacity else OFF_SHIFT)
        return ResourceState(queue_length, capacity, list(map(states.count, range(len(STATE_NAMES)))), states)
