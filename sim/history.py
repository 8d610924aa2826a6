"""What the monitors of a run recorded, as arrays, and the tables that are built from it.

Times are relative to the start of the run. NaN is the time of an event that has not occurred.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .arrays import FloatArray, IntArray
from .requests import OUTCOME_NAMES

NO_SERVER = -1


class ArrivalHistory(NamedTuple):
    """The entities of one source, in order of arrival."""

    entity: IntArray
    arrival_time: FloatArray
    exit_time: FloatArray

    def compute_times_in_system(self, end_time: float) -> FloatArray:
        """Compute each entity's time in the system, censored at `end_time`."""
        return np.fmin(self.exit_time, end_time) - self.arrival_time


class Attempts(NamedTuple):
    """Visits to a resource's queue, each with the service that followed.

    A request has one attempt, and one more each time that `serve_entity` resumes it.
    """

    entity: IntArray
    priority: FloatArray
    server: IntArray
    """`NO_SERVER` if the service has not started."""
    request_time: FloatArray
    start_time: FloatArray
    end_time: FloatArray
    """The end of the service, or the time of abandonment."""
    outcome: IntArray
    """An index into `OUTCOME_NAMES`."""
    resumption_id: IntArray
    """0, or a number that the attempts of one request share. Those attempts are in chronological order."""

    def compute_queue_exit_times(self, end_time: float) -> FloatArray:
        """Compute when each attempt left the queue, censored at `end_time`."""
        return np.fmin(np.fmin(self.start_time, self.end_time), end_time)

    def select_rows(self, indices: Any) -> Attempts:
        return Attempts(*(column[indices] for column in self))

    def merge_resumptions(self, end_time: float) -> tuple[Attempts, FloatArray]:
        """Return a row for each request, from its first start to its last end, and its total wait."""
        return self.sum_by_request(self.compute_queue_exit_times(end_time) - self.request_time)

    def sum_by_request(self, waits: FloatArray) -> tuple[Attempts, FloatArray]:
        """Return a row for each request, and the sum of the `waits` of its attempts."""
        if not np.count_nonzero(self.resumption_id):
            return self, waits
        row_indices = np.arange(len(waits))
        request_ids = np.where(self.resumption_id > 0, -self.resumption_id, row_indices)
        _, first_indices, request_indices = np.unique(request_ids, return_index=True, return_inverse=True)
        last_indices = np.zeros_like(first_indices)
        np.maximum.at(last_indices, request_indices, row_indices)
        requests = self.select_rows(first_indices)._replace(
            end_time=self.end_time[last_indices], outcome=self.outcome[last_indices]
        )
        return requests, np.bincount(request_indices, waits).astype(float)


class ResourceHistory(NamedTuple):
    """The use and the availability of one resource."""

    attempts: Attempts
    capacity_times: FloatArray
    """The ascending times at which the capacity was set."""
    capacities: FloatArray
    downtimes: FloatArray
    """A row for each breakdown: the server, the failure time and the repair time."""


class HistoryLabels(NamedTuple):
    """The model's own terms, for plots."""

    request: str = "request"
    server: str = "server"
    queue_unit: str = ""
    time_of_day_origin: float | None = None
    """The minutes from midnight to time 0, if a model that runs in minutes shows the time of day."""


@dataclass(frozen=True)
class RunHistory:
    """The resources and the arrivals of a run, by name. An entity's number is unique within the run."""

    resources: dict[str, ResourceHistory] = field(default_factory=dict)
    arrivals: dict[str, ArrivalHistory] = field(default_factory=dict)
    observation_start: float = 0
    end_time: float = 0
    start_time: float = 0
    labels: HistoryLabels = field(default_factory=HistoryLabels)

    @property
    def has_monitors(self) -> bool:
        return bool(self.resources or self.arrivals)

    def format_title(self, title: str, name: str) -> str:
        """Add the name of a resource to a plot's title, unless it is the term for every server."""
        return title if name == self.labels.server and len(self.resources) == 1 else f"{title}: {name}"

    def compute_queue_length_series(self, name: str) -> tuple[FloatArray, IntArray]:
        """Compute the event times of the resource `name`, and the number of waiting requests after each."""
        attempts = self.resources[name].attempts
        entry_times = np.sort(attempts.request_time)
        exit_times = np.sort(np.fmin(attempts.start_time, attempts.end_time))
        times = np.unique(np.concatenate([[self.start_time, self.end_time], entry_times, exit_times]))
        times = times[~np.isnan(times)]
        return times, entry_times.searchsorted(times, "right") - exit_times.searchsorted(times, "right")

    def build_request_columns(self, name: str) -> dict[str, Any]:
        """Build the table of the resource `name`: a row for each request, in order of time, in new arrays."""
        requests, waits = self.resources[name].attempts.merge_resumptions(self.end_time)
        order = np.lexsort([requests.entity, requests.request_time])
        requests = requests.select_rows(order)
        return {
            "entity": requests.entity,
            "priority": requests.priority,
            "server": pd.arrays.IntegerArray(requests.server, requests.server == NO_SERVER),
            "request_time": requests.request_time,
            "start_time": requests.start_time,
            "end_time": requests.end_time,
            "wait": waits[order],
            "outcome": pd.array(OUTCOME_NAMES, dtype="str").take(requests.outcome),
            "is_observed": requests.request_time >= self.observation_start,
        }

    def build_arrival_columns(self, name: str) -> dict[str, Any]:
        """Build the table of the arrivals `name`: a row for each entity, in new arrays."""
        arrivals = self.arrivals[name]
        return {
            **{name: column.copy() for name, column in arrivals._asdict().items()},
            "time_in_system": arrivals.compute_times_in_system(self.end_time),
            "is_observed": arrivals.arrival_time >= self.observation_start,
        }
