"""The times of one run: its start, its observation window and its end."""

from collections.abc import Callable

import simpy
from simpy.core import StopSimulation

from .environment import (
    PRIORITY_STOP,
    BackgroundTimeout,
    Environment,
    EventOwner,
    is_stopped_by_until,
)
from .errors import InputError
from .validation import validate_finite_number


class RunClock:
    """All times are relative to `start_time`, the time of the environment at which the run started."""

    def __init__(self, env: simpy.Environment, event_owner: EventOwner | None) -> None:
        self.env = env
        self.event_owner = event_owner
        self.start_time = env.now
        self.observation_start: float = 0
        self.last_record_time: float = 0
        self.final_time: float | None = None
        self.arrival_process_count = 0
        """The number of arrival processes that are running, each of which is known to end."""
        self._until: float | None = None
        self._observation_end: float | None = None
        self._stop_event: BackgroundTimeout | None = None

    @property
    def now(self) -> float:
        return self.env.now - self.start_time

    @property
    def stop_time(self) -> float | None:
        """The earlier of `until` and the end of the observation window, or None without either."""
        return min((time for time in (self._until, self._observation_end) if time is not None), default=None)

    @property
    def end(self) -> float:
        if self.final_time is not None:
            return self.final_time
        owner = self.event_owner
        if owner is None or owner.pending_event_count or is_stopped_by_until(self.env):
            return self.now
        return self.last_effect_time

    @property
    def last_effect_time(self) -> float:
        """The time of the run's last event that had an effect."""
        tracker = self.event_owner or self.env
        assert isinstance(tracker, EventOwner | Environment)
        return max(tracker.last_effect_time - self.start_time, self.last_record_time)

    def record_timestamp(self) -> float:
        """Return the current time, and note that the run recorded something then."""
        self.last_record_time = self.env.now - self.start_time
        return self.last_record_time

    def set_until(self, until: float) -> None:
        self._until = until
        self._schedule_stop(StopSimulation.callback)

    def set_observation_window(self, start: float, end: float | None, on_end: Callable[[], None]) -> None:
        """Set the window. In a shared environment, which this run must not stop, its end calls `on_end`."""
        if validate_finite_number("start", start) < 0:
            raise InputError(f"start must be at least 0, got {start}")
        if end is not None and validate_finite_number("end", end) <= max(start, self.now):
            raise InputError(
                f"end must be greater than start ({start}) and the current time ({self.now}), got {end}"
            )
        if self._until is not None and self._until <= start:
            raise InputError(
                f"until must be greater than the start of the observation window ({start}), got {self._until}"
            )
        self.observation_start, self._observation_end = start, end
        self._schedule_stop(StopSimulation.callback if self.event_owner is None else lambda _: on_end())

    def stop_clock(self) -> None:
        """Fix the end of the run."""
        if self.final_time is not None:
            return
        if self._stop_event is not None and self.start_time + (self.stop_time or 0) == self.env.now:
            self.final_time = self.stop_time
        elif self.event_owner is None and isinstance(self.env, Environment):
            self.final_time = self.last_effect_time
            self.env.now = self.start_time + self.final_time  # `measure` may read env.now
        else:
            self.final_time = self.end

    def _schedule_stop(self, callback: Callable[[simpy.Event], None]) -> None:
        if self._stop_event is not None:
            self._stop_event.callbacks.clear()
        self._stop_event = None
        if self.stop_time is not None:
            self._stop_event = BackgroundTimeout(self.env, self.start_time + self.stop_time, PRIORITY_STOP)
            self._stop_event.callbacks.append(callback)
