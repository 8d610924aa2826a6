"""The SimPy process that starts a process for each arriving entity."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from math import inf, nan
from types import GeneratorType
from typing import Any

import numpy as np
import simpy
from simpy.events import ProcessGenerator

from .arrival_times import ArrivalPlan
from .environment import PRIORITY_ARRIVAL, create_timeout_at, start_detached_process
from .errors import InputError
from .formatting import truncate_repr
from .history import ArrivalHistory
from .run_clock import RunClock
from .streams import RandomStreams

type ProcessFactory = Callable[[int], ProcessGenerator | simpy.Event | None]

MAX_ARRIVAL_COUNT = 100_000_000
LIMIT_CHECK_COUNT = 5000
"""The limit is checked after this many entities, because a model may set its end after it starts arrivals."""


class ArrivalProcess:
    """Starts a process for each entity of one source, and records its arrival and exit times."""

    def __init__(
        self,
        name: str,
        process_factory: ProcessFactory,
        plan: ArrivalPlan,
        clock: RunClock,
        first_entity_id: int,
    ) -> None:
        if not callable(process_factory):
            raise InputError(
                f"process_factory must be a generator function, got {truncate_repr(process_factory)}. "
                "Pass the function without calling it."
            )
        self._name = name
        self._process_factory = process_factory
        self._plan = plan
        self._clock = clock
        self._first_entity_id = first_entity_id
        self._arrival_times: list[float] = []
        self._exit_times: list[float] = []
        self._is_stopped = False

    def generate_arrivals(self, streams: RandomStreams) -> ProcessGenerator:
        env, start_time = self._clock.env, float(self._clock.start_time)
        process_factory, first_entity_id = self._process_factory, self._first_entity_id
        arrival_times, exit_times = self._arrival_times, self._exit_times
        end = float(self._plan.end)
        times = self._plan.generate_times(streams, self._name, self._clock.now)
        self._clock.arrival_process_count += 1
        for index, time in enumerate(chain(islice(times, LIMIT_CHECK_COUNT), self._check_limit(), times)):
            if time >= end:
                break
            yield create_timeout_at(env, start_time + time, PRIORITY_ARRIVAL)
            if self._is_stopped:
                break
            arrival_times.append(time)
            exit_times.append(nan)
            activity = process_factory(index)
            if type(activity) is not GeneratorType:
                activity = _wait_for_activity(activity)
            start_detached_process(env, activity, None, exit_times, index, first_entity_id + index)
        self._clock.arrival_process_count -= 1

    def stop_arrivals(self) -> None:
        self._is_stopped = True

    def build_history(self) -> ArrivalHistory:
        entity = self._first_entity_id + np.arange(len(self._arrival_times))
        exit_time = np.array(self._exit_times, dtype=float) - self._clock.start_time
        return ArrivalHistory(entity, np.array(self._arrival_times, dtype=float), exit_time)

    def _check_limit(self) -> Iterator[float]:
        """Yield nothing, but raise if there will be too many arrivals."""
        yield from ()
        stop_time = self._clock.stop_time
        if stop_time is None and self._clock.event_owner is not None:
            return  # the caller of `Model.start` decides when the environment stops
        expected_count = self._plan.estimate_count(inf if stop_time is None else stop_time)
        if expected_count == inf:
            raise InputError(
                f"the arrivals {self._name!r} never end. Pass end or max_count to start_arrivals, "
                "end to run.set_observation_window, or until to the run."
            )
        if expected_count > MAX_ARRIVAL_COUNT:
            raise InputError(
                f"the arrivals {self._name!r} must number at most {MAX_ARRIVAL_COUNT:,} in a run, "
                f"got about {expected_count:.3g}"
            )


def _wait_for_activity(activity: Any) -> ProcessGenerator:
    """Wait for what a process factory returned, if that is an event or an iterable of events."""
    if isinstance(activity, Iterable):
        yield from activity
    elif activity is not None:
        yield activity
