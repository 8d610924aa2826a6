"""Timed changes, such as shifts and breakdowns, that do not keep a simulation running."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import count

import simpy

from .environment import PRIORITY_CAPACITY_CHANGE, BackgroundTimeout, has_foreground_events

type Timeline = Iterator[float]
"""A generator that yields the time of its next change, and applies that change when it is resumed."""


class Calendar:
    """Resumes timelines on time, before the ordinary events of that time, and then calls `on_change`.

    A timeline can be infinite. The calendar therefore suspends itself when the environment has no other work
    and `is_needed` returns False. It applies the changes that it missed when it is used again.
    """

    def __init__(
        self,
        env: simpy.Environment,
        is_needed: Callable[[], bool],
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.is_suspended = False
        self._env = env
        self._is_needed = is_needed
        self._on_change = on_change
        self._timelines: list[tuple[float, int, Timeline]] = []  # a heap
        self._sequence_numbers = count()
        self._timer_times: set[float] = set()

    def add_timeline(self, timeline: Timeline) -> None:
        """Add a timeline. Call `resume_timer` afterwards, unless the calendar is applying changes."""
        time = next(timeline, None)
        if time is not None:
            heappush(self._timelines, (time, next(self._sequence_numbers), timeline))

    def apply_due_changes(self) -> None:
        while self._timelines and self._timelines[0][0] <= self._env.now:
            self.add_timeline(heappop(self._timelines)[2])
        self._on_change()

    def resume_timer(self) -> None:
        """Apply the changes that are due, and wait for the next."""
        self.is_suspended = False
        self.apply_due_changes()
        if self._timelines and self._timelines[0][0] not in self._timer_times:
            time = self._timelines[0][0]
            self._timer_times.add(time)
            BackgroundTimeout(self._env, time, PRIORITY_CAPACITY_CHANGE).callbacks.append(self._handle_timer)

    def _handle_timer(self, _: simpy.Event) -> None:
        self._timer_times.discard(self._env.now)
        if has_foreground_events(self._env) or self._is_needed():
            self.resume_timer()
        else:
            self.is_suspended = True
            self._on_change()
