"""The path of each entity through the resources of a run."""

from typing import NamedTuple

import numpy as np

from .arrays import FloatArray, IntArray
from .history import ArrivalHistory, RunHistory


class Visits(NamedTuple):
    """The attempts at all resources, sorted by entity and then chronologically."""

    entity: IntArray
    resource_index: IntArray
    server: IntArray
    request_time: FloatArray
    start_time: FloatArray
    end_time: FloatArray


def collect_visits(history: RunHistory, merge_resumptions: bool = False) -> Visits:
    """Collect the attempts at all resources or, with `merge_resumptions`, the requests."""
    integers, floats = np.empty(0, np.int64), np.empty(0)
    parts = [Visits(integers, integers, integers, floats, floats, floats)]
    for index, resource in enumerate(history.resources.values()):
        rows = resource.attempts
        if merge_resumptions:
            rows, _ = rows.merge_resumptions(history.end_time)
        indices = np.full(len(rows.entity), index)
        parts.append(
            Visits(rows.entity, indices, rows.server, rows.request_time, rows.start_time, rows.end_time)
        )
    visits = Visits(*map(np.concatenate, zip(*parts)))
    # Of an entity's simultaneous requests, one that left the queue earlier was made first. An outer request
    # outlasts the one nested in it, but follows one that took no time.
    queue_exit_time = np.fmin(visits.start_time, visits.end_time)
    takes_time = visits.end_time != visits.request_time
    negated_end_time = -np.nan_to_num(visits.end_time, nan=np.inf)
    order = np.lexsort([negated_end_time, takes_time, queue_exit_time, visits.request_time, visits.entity])
    return Visits._make(column[order] for column in visits)


def infer_other_arrivals(history: RunHistory, visits: Visits) -> ArrivalHistory:
    """Describe the entities that no source started, as present from their first request to their last end."""
    known_entities = np.concatenate(
        [np.empty(0, np.int64), *(rows.entity for rows in history.arrivals.values())]
    )
    is_other = ~np.isin(visits.entity, known_entities)
    entity, first_indices = np.unique(visits.entity[is_other], return_index=True)
    exit_time = np.maximum.reduceat(visits.end_time[is_other], first_indices)  # NaN if a visit has not ended
    return ArrivalHistory(entity, visits.request_time[is_other][first_indices], exit_time)
