"""The availability of a resource's numbered servers: capacity, shifts and breakdowns."""

from bisect import bisect_right
from collections.abc import Callable
from heapq import heapify, heappush
from math import inf
from typing import Any

import simpy

from .breakdowns import Breakdowns
from .change_calendar import Calendar, Timeline
from .errors import InputError
from .schedule import Schedule
from .validation import is_integer

MAX_FAILING_SERVER_COUNT = 10_000


class ServerPool:
    """Tracks which servers exist, are free and have failed. The resource assigns them to requests.

    `on_change(failed_servers)` is called after all the changes of one time.
    """

    def __init__(
        self,
        env: simpy.Environment,
        first: int,
        breakdowns: Breakdowns | None,
        on_change: Callable[[set[int]], None],
        has_dependents: Callable[[], bool],
    ) -> None:
        self.first = first
        self.breakdowns = breakdowns
        self.capacity: float = 0
        self.busy_limit: float = 0
        """A service can start while fewer servers are busy. It is 0 while the calendar is suspended."""
        self.free_servers: list[int] = []  # a heap, without the servers that were never needed
        self.capacity_history: list[tuple[float, float]] = []
        self.downtimes: list[tuple[int, float, float]] = []  # server, failure time, repair time
        self.calendar: Calendar | None = None
        self._env = env
        self._on_change = on_change
        self._has_dependents = has_dependents
        self._server_count = 0
        self._failed_servers: set[int] = set()
        self._new_failures: set[int] = set()
        self._schedule: Schedule | None = None
        self._schedule_origin: float = 0

    def create_server(self) -> int:
        """Return the lowest server number that has not been used yet."""
        self._server_count += 1
        return self.first + self._server_count - 1

    @property
    def max_future_capacity(self) -> float:
        schedule = self._schedule
        if schedule is None:
            return self.capacity
        period_index = bisect_right(schedule.start_times, self._env.now - self._schedule_origin) - 1
        return max(self.capacity, *schedule.values[0 if schedule.cyclic else period_index :])

    def follow_schedule(self, schedule: Schedule, origin: float) -> None:
        """Let the capacity follow `schedule`, whose time 0 is the simulation time `origin`."""
        for capacity in schedule.values:
            self._validate_capacity(capacity)
        self._schedule, self._schedule_origin = schedule, origin
        self._get_calendar().add_timeline(self._apply_shifts(schedule, origin))
        self.set_capacity(schedule.at(self._env.now - origin))

    def set_capacity(self, capacity: float) -> None:
        self._validate_capacity(capacity)
        self.catch_up()
        self._change_capacity(capacity, self._env.now)
        if self.calendar is None:
            self.busy_limit = capacity
            self._on_change(set())
        else:
            self.calendar.resume_timer()

    def catch_up(self, resumes_timer: bool = True) -> None:
        """Apply the changes that were missed while the calendar was suspended."""
        if self.calendar is not None and self.calendar.is_suspended:
            if resumes_timer:
                self.calendar.resume_timer()
            else:
                self.calendar.apply_due_changes()

    def _change_capacity(self, capacity: float, time: float) -> None:
        self.capacity = capacity
        self.capacity_history.append((time, capacity))
        while self.breakdowns and self._server_count < capacity:
            server = self.create_server()
            heappush(self.free_servers, server)
            self._get_calendar().add_timeline(self._apply_breakdowns(self.breakdowns, server, time))

    def _validate_capacity(self, capacity: Any) -> None:
        if not (is_integer(capacity) and capacity >= 0) and capacity != inf:
            raise InputError(
                f"capacity must be an integer of at least 0, math.inf or a Schedule of integers, "
                f"got {capacity!r}"
            )
        if self.breakdowns and capacity > MAX_FAILING_SERVER_COUNT:
            raise InputError(
                f"capacity must be at most {MAX_FAILING_SERVER_COUNT:,} with time_to_failure, got {capacity}"
            )

    def _update_busy_limit(self) -> None:
        failed_on_shift_count = sum(server - self.first < self.capacity for server in self._failed_servers)
        self.busy_limit = 0 if self._get_calendar().is_suspended else self.capacity - failed_on_shift_count
        new_failures, self._new_failures = self._new_failures, set()
        self._on_change(new_failures)

    def _get_calendar(self) -> Calendar:
        if self.calendar is None:
            self.calendar = Calendar(self._env, self._has_dependents, self._update_busy_limit)
        return self.calendar

    def _apply_shifts(self, schedule: Schedule, origin: float) -> Timeline:
        creation_time = self._env.now
        for time, capacity in schedule.iterate_changes():
            if origin + time > creation_time:
                yield origin + time
                self._change_capacity(capacity, origin + time)

    def _apply_breakdowns(self, breakdowns: Breakdowns, server: int, start_time: float) -> Timeline:
        for failure_time, repair_time in breakdowns.generate_downtimes(server, start_time):
            yield failure_time
            self.downtimes.append((server, failure_time, repair_time))
            self._failed_servers.add(server)
            self._new_failures.add(server)
            if server in self.free_servers:
                self.free_servers.remove(server)
                heapify(self.free_servers)
            yield repair_time
            self._failed_servers.remove(server)
            heappush(self.free_servers, server)
