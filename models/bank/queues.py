"""The two queue layouts: one queue shared by all windows, or one queue per window."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter

import simpy

from ...sim.change_calendar import Calendar, Timeline
from ...sim.requests import ServerRequest
from ...sim.resources import Resource
from ...sim.run import Run
from ...sim.schedule import Schedule
from .customers import STANDARD_UNIFORM
from .parameters import BankParameters
from .queue_lengths import QueueLengths
from .records import CustomerRecords

MIN_JOCKEYING_DIFFERENCE = 2
"""A customer switches from a queue that is longer by at least this many customers."""


class WindowResource(Resource):
    """A resource whose release resumes the next customer synchronously, which saves one event in three."""

    def __init__(self, env: simpy.Environment, capacity: int | Schedule, first: int = 0) -> None:
        super().__init__(env, capacity, first)
        self._grant_request = ServerRequest.process_immediately


class SharedQueue:
    """One resource, whose servers are the windows."""

    def __init__(self, bank: BankParameters, run: Run) -> None:
        self.windows = WindowResource(run.env, bank.windows)
        self.release_window = self.windows.release

    def request_window(self, customer_index: int, priority: int) -> ServerRequest:
        """Enqueue a customer. The value of the request is the window index, or None after abandonment."""
        return self.windows.request(priority)


class PerWindowQueues:
    """One single-server resource per window, whose `first` is the window index.

    The open windows are those with the lowest indices. While none is open, all customers wait at window 0.
    """

    def __init__(self, bank: BankParameters, run: Run, records: CustomerRecords) -> None:
        schedule = Schedule.from_constant(bank.windows)
        self.clock = run.clock
        self.records = records
        self.is_jockeying_enabled = bank.jockey
        self.open_window_count = int(schedule.values[0])
        self.windows = [
            WindowResource(run.env, capacity=int(index < self.open_window_count), first=index)
            for index in range(int(max(schedule.values)))
        ]
        self.queue_lengths = QueueLengths(len(self.windows), len(records.customers.arrival))
        self.queue_lengths.set_candidate_count(self.open_window_count or 1)
        self._join_queue = self.queue_lengths.join_shortest
        if bank.line == "random":
            self._join_queue = partial(self._join_random_queue, run.draws("line", STANDARD_UNIFORM))
        if len(schedule.values) > 1:
            calendar = Calendar(run.env, is_needed=lambda: any(self.queue_lengths.counts))
            calendar.add_timeline(self._apply_shifts(schedule))
            calendar.resume_timer()

    def request_window(self, customer_index: int, priority: int) -> ServerRequest:
        """Enqueue a customer. The value of the request is the window index, or None after abandonment."""
        self.records.initial_queue_index[customer_index] = queue_index = self._join_queue()
        request = self.windows[queue_index].request(priority)
        request.entity_id = customer_index
        return request

    def release_window(self, request: ServerRequest) -> None:
        """Remove a customer who was served or has abandoned."""
        window = request.resource
        self.queue_lengths.remove_customer(window.first)
        window.release(request)
        if self.is_jockeying_enabled and request.result is not None and window.first < self.open_window_count:
            self._jockey_to(window.first)

    def _join_random_queue(self, uniform_samples: Iterator[float]) -> int:
        queue_index = int(next(uniform_samples) * self.open_window_count)
        self.queue_lengths.add_customer(queue_index)
        return queue_index

    def _jockey_to(self, target_index: int) -> None:
        """Move the last customer of the nearest sufficiently longer queue, if any, to `target_index`."""
        min_count = self.queue_lengths.counts[target_index] + MIN_JOCKEYING_DIFFERENCE
        source_index = self.queue_lengths.find_nearest(target_index, min_count)
        if source_index is not None:
            request = self.windows[source_index].queue[-1]
            self._remove_request(request)
            self.queue_lengths.add_customer(target_index)
            self._move_request(request, target_index)

    def _apply_shifts(self, schedule: Schedule) -> Timeline:
        """Open and close windows at each change of `schedule`, and requeue the displaced customers."""
        for time, window_count in schedule.iterate_changes():
            yield self.clock.start_time + time
            # After a period without open windows, the customers at window 0 are redistributed too.
            first_cleared_index = int(window_count) if self.open_window_count else 0
            displaced_requests = [
                request for window in self.windows[first_cleared_index:] for request in window.queue
            ]
            for request in displaced_requests:
                self._remove_request(request)
            self.open_window_count = int(window_count)
            self.queue_lengths.set_candidate_count(self.open_window_count or 1)
            for window in self.windows:
                window.capacity = int(window.first < window_count)
            for request in sorted(displaced_requests, key=attrgetter("priority", "entity_id")):
                self._move_request(request, self._join_queue())

    def _remove_request(self, request: ServerRequest) -> None:
        request.cancel()
        self.queue_lengths.remove_customer(request.resource.first)

    def _move_request(self, request: ServerRequest, queue_index: int) -> None:
        self.windows[queue_index].enqueue_request(request)
        self.records.queue_switches.append((self.clock.now, request.entity_id, queue_index))


def create_queues(bank: BankParameters, run: Run, records: CustomerRecords) -> SharedQueue | PerWindowQueues:
    """Create the queue layout that `bank.line` selects."""
    if bank.line == "shared":
        return SharedQueue(bank, run)
    return PerWindowQueues(bank, run, records)
