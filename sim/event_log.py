"""The history of a run as one table of events, in the format that vidigi reads."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np
import pandas as pd

from .arrays import FloatArray, IntArray
from .history import NO_SERVER, RunHistory
from .itineraries import Visits, collect_visits, infer_other_arrivals

# At one time, services end and free their servers before the services that outlast that time start.
RELEASE_STAGE, INSTANT_STAGE, ACQUISITION_STAGE = range(3)
STAGE_COUNT = 3
STEPS_PER_VISIT = 3
ARRIVAL_STEP = -1
DEPARTURE_STEP = np.iinfo(np.int64).max

RESOURCE_EVENT_TYPES = {
    "queue": "queue",
    "start": "resource_use",
    "end": "resource_use_end",
    "abandon": "queue",
}
"""The type of each event of a resource, by the suffix of the event's name."""
ENTITY_EVENT_NAMES = ("arrival", "depart")


class _Events(NamedTuple):
    time: FloatArray
    entity: IntArray
    name_index: IntArray
    server: IntArray
    stage: IntArray
    step: IntArray
    """Ascends along an entity's visits."""


def build_event_log(history: RunHistory) -> pd.DataFrame:
    """Build the frame that `Run.get_event_log` documents."""
    events = _Events(*map(np.concatenate, zip(*_generate_events(history, collect_visits(history)))))
    order = _sort_events(events)
    names = [*ENTITY_EVENT_NAMES]
    types = ["arrival_departure"] * len(names)
    for resource_name in history.resources:
        names += [f"{resource_name}_{suffix}" for suffix in RESOURCE_EVENT_TYPES]
        types += RESOURCE_EVENT_TYPES.values()
    name_indices, servers = events.name_index[order], events.server[order]
    columns = {
        "entity_id": events.entity[order],
        "event_type": pd.array(types, dtype="str").take(name_indices),
        "event": pd.array(names, dtype="str").take(name_indices),
        "time": events.time[order],
        # vidigi computes a position from resource_id, which it counts from 1 within each event.
        "resource_id": pd.arrays.IntegerArray(servers + 1, servers == NO_SERVER),
    }
    return pd.DataFrame(columns, copy=False)


def _generate_events(history: RunHistory, visits: Visits) -> Iterator[_Events]:
    for entity, arrival_time, exit_time in (
        *history.arrivals.values(),
        infer_other_arrivals(history, visits),
    ):
        yield _select_events(arrival_time, entity, 0, NO_SERVER, INSTANT_STAGE, ARRIVAL_STEP)
        yield _select_events(exit_time, entity, 1, NO_SERVER, INSTANT_STAGE, DEPARTURE_STEP)

    entity, server, start_time, end_time = visits.entity, visits.server, visits.start_time, visits.end_time
    first_name = len(ENTITY_EVENT_NAMES) + len(RESOURCE_EVENT_TYPES) * visits.resource_index
    first_step = STEPS_PER_VISIT * np.arange(len(entity))
    is_instant = start_time == end_time
    start_stage = np.where(is_instant, INSTANT_STAGE, ACQUISITION_STAGE)
    end_stage = np.where(start_time < end_time, RELEASE_STAGE, INSTANT_STAGE)
    end_name = first_name + np.where(server == NO_SERVER, 3, 2)
    yield _select_events(visits.request_time, entity, first_name, NO_SERVER, INSTANT_STAGE, first_step)
    yield _select_events(start_time, entity, first_name + 1, server, start_stage, first_step + 1)
    yield _select_events(end_time, entity, end_name, server, end_stage, first_step + 2)


def _select_events(time: FloatArray, *columns: IntArray | int) -> _Events:
    """Keep the events that have occurred. A scalar column applies to all of them."""
    has_occurred = ~np.isnan(time)
    return _Events(time[has_occurred], *(np.broadcast_to(c, time.shape)[has_occurred] for c in columns))


def _sort_events(events: _Events) -> IntArray:
    """Return the indices that sort by time, then by stage as far as each entity's own order allows."""
    order = np.lexsort([events.step, events.stage != RELEASE_STAGE, events.entity, events.time])
    time, entity = events.time[order], events.entity[order]
    is_new_group = (np.diff(time, prepend=-inf) != 0) | (np.diff(entity, prepend=-1) != 0)
    offsets = STAGE_COUNT * np.cumsum(is_new_group)
    stage = np.maximum.accumulate(events.stage[order] + offsets) - offsets
    return order[np.lexsort([stage, time])]
