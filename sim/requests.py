"""A request for a server of a `Resource`, and the ways in which it can end."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING, Any, Self

import simpy
from simpy.events import PENDING
from simpy.resources.resource import Preempted

from .environment import PRIORITY_LAST, BackgroundTimeout, ResultEvent

if TYPE_CHECKING:
    from .resources import Resource

OUTCOME_NAMES = ("served", "abandoned", "preempted", "interrupted", "waiting", "in service")
SERVED, ABANDONED, PREEMPTED, INTERRUPTED, WAITING, IN_SERVICE = range(len(OUTCOME_NAMES))


class ServerRequest(ResultEvent):
    """The event that `Resource.request` returns. Its value is the server's number, or None after a timeout.

    As a context manager it releases the server, or leaves the queue, on exit.
    """

    __slots__ = ("entity_id", "proc", "resource", "time", "usage_since")
    resource: Resource
    proc: simpy.Process | None
    time: float
    """The time of the request."""
    usage_since: float | None
    entity_id: int
    """Identifies the entity in the log of a monitored resource, and the customer in the bank."""

    # Class-level defaults save an assignment in the usual request.
    priority: float = 0.0
    preempt = True
    resumption_id = 0
    """Non-zero and equal in an evicted request and in those that resume its service."""
    suspend_service: Callable[[], bool] | None = None
    """Replaces the interrupt on an eviction. It returns False if the service was already complete."""

    def cancel(self) -> None:
        """Leave the queue, if the request is still in it. The request is then never triggered."""
        self.resource.dequeue_request(self)

    def make_pending(self) -> None:
        self.result = PENDING
        self.callbacks = []
        self.usage_since = None

    def schedule_abandonment(self, time: float) -> None:
        """Leave the queue at `time`, unless another event at that time frees a server."""
        if self.result is PENDING and time < inf:
            BackgroundTimeout(self.env, time, PRIORITY_LAST).callbacks.append(self._abandon_queue)

    def _abandon_queue(self, _: simpy.Event) -> None:
        if self.result is PENDING and self.resource.dequeue_request(self):
            self.succeed(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, _error: Any, _traceback: Any) -> None:
        if exception_type is None:
            self.resource.release(self)
        elif exception_type is not GeneratorExit:  # otherwise the run is being garbage-collected
            self.resource.abort_request(self)


class Eviction(Preempted):
    """The cause of the interrupt of a process that lost its server to a pre-emption or a breakdown."""

    def __repr__(self) -> str:
        reason = "a breakdown" if self.by is None else "a pre-emption"
        return f"<Preempted by {reason}: catch simpy.Interrupt, or use serve_entity to resume the service>"
