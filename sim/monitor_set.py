"""The monitored resources and arrival processes of one run, and the numbering of its entities."""

from itertools import count
from typing import Any

import numpy as np
import simpy

from .arrays import IntArray
from .arrival_times import ArrivalPlan
from .arrivals import ArrivalProcess, ProcessFactory
from .distributions import Distribution
from .environment import start_detached_process
from .history import ArrivalHistory, ResourceHistory, RunHistory
from .metrics import Metrics
from .monitor_metrics import compute_arrival_metrics, compute_resource_metrics
from .resource_monitor import MonitoredResource
from .run_clock import RunClock
from .schedule import Schedule
from .streams import RandomStreams

ENTITY_IDS_PER_SOURCE = 2**32
"""During a run, an arrival's ID is `source_index * ENTITY_IDS_PER_SOURCE + index`; other IDs are negative."""


class MonitorSet:
    def __init__(self, clock: RunClock, streams: RandomStreams) -> None:
        self._clock = clock
        self._streams = streams
        self._resources: dict[str, MonitoredResource] = {}
        self._arrivals: dict[str, ArrivalProcess] = {}
        self._other_entity_ids = count(-1, -1)

    def __contains__(self, name: str) -> bool:
        return name in self._resources or name in self._arrivals

    def add_resource(
        self,
        name: str,
        capacity: float | Schedule,
        preemptive: bool,
        time_to_failure: Distribution | float | None,
        repair_time: Distribution | float | None,
    ) -> MonitoredResource:
        self._resources[name] = MonitoredResource(
            name,
            self._clock,
            self._streams,
            self._identify_entity,
            capacity=capacity,
            preemptive=preemptive,
            time_to_failure=time_to_failure,
            repair_time=repair_time,
        )
        return self._resources[name]

    def start_arrivals(self, name: str, process_factory: ProcessFactory, plan: ArrivalPlan) -> None:
        first_entity_id = len(self._arrivals) * ENTITY_IDS_PER_SOURCE
        self._arrivals[name] = ArrivalProcess(name, process_factory, plan, self._clock, first_entity_id)
        start_detached_process(self._clock.env, self._arrivals[name].generate_arrivals(self._streams))

    def stop_arrivals(self) -> None:
        for arrivals in self._arrivals.values():
            arrivals.stop_arrivals()

    def compute_metrics(self) -> Metrics:
        window = self._clock.observation_start, self._clock.end
        metrics_by_monitor = {
            name: compute_resource_metrics(resource.build_history(), *window)
            for name, resource in self._resources.items()
        }
        for name, arrivals in self._arrivals.items():
            metrics_by_monitor[name] = compute_arrival_metrics(arrivals.build_history(), *window)
        return {
            f"{monitor_name}.{name}": value
            for monitor_name, metrics in metrics_by_monitor.items()
            for name, value in metrics.items()
        }

    def build_history(self, renumber_entities: bool) -> RunHistory:
        resources = {name: resource.build_history() for name, resource in self._resources.items()}
        arrivals = {name: process.build_history() for name, process in self._arrivals.items()}
        if renumber_entities and (resources or arrivals):
            _renumber_entities(resources, arrivals)
        return RunHistory(resources, arrivals, self._clock.observation_start, self._clock.end)

    def _identify_entity(self, process: Any) -> int:
        """Return the entity of a process: that of the process that waits for it, or else a new one."""
        if process is None:
            return next(self._other_entity_ids)
        if not hasattr(process, "entity_id"):
            parent, is_direct = _find_waiting_process(process)
            parent_id = self._identify_entity(parent)
            # A process that waits for many others at once is an entity only if it arrived as one.
            is_inherited = parent is None or is_direct or parent_id >= 0
            process.entity_id = parent_id if is_inherited else next(self._other_entity_ids)
        return int(process.entity_id)


def _find_waiting_process(event: simpy.Event) -> tuple[simpy.Process | None, bool]:
    """Find a process that waits for `event`, and whether it does so directly and not through a condition."""
    for callback in (event.callbacks or [])[:]:
        waiter = getattr(callback, "__self__", callback)
        if isinstance(waiter, simpy.Process):
            return waiter, True
        if isinstance(waiter, simpy.Event) and waiter is not event:
            return _find_waiting_process(waiter)[0], False
    return None, False


def _renumber_entities(resources: dict[str, ResourceHistory], arrivals: dict[str, ArrivalHistory]) -> None:
    """Number the entities from 0: the arrivals source by source, then the others by first request."""
    all_attempts = [history.attempts for history in resources.values()]
    other_ids = np.concatenate(
        [np.empty(0, np.int64), *(rows.entity[rows.entity < 0] for rows in all_attempts)]
    )
    other_times = np.concatenate(
        [np.empty(0), *(rows.request_time[rows.entity < 0] for rows in all_attempts)]
    )
    other_ids = other_ids[np.lexsort([-other_ids, other_times])]
    first_indices = np.sort(np.unique(other_ids, return_index=True)[1])
    ids = np.concatenate([*(history.entity for history in arrivals.values()), other_ids[first_indices]])
    numbers = np.argsort(ids)
    sorted_ids = ids[numbers]

    def look_up_numbers(entity_ids: IntArray) -> IntArray:
        return numbers[sorted_ids.searchsorted(entity_ids)]

    for name, history in resources.items():
        attempts = history.attempts._replace(entity=look_up_numbers(history.attempts.entity))
        resources[name] = history._replace(attempts=attempts)
    for name, arrival_history in arrivals.items():
        arrivals[name] = arrival_history._replace(entity=look_up_numbers(arrival_history.entity))
