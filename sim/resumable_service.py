"""A service that continues after pre-emptions and breakdowns."""

from __future__ import annotations

from collections.abc import Generator
from itertools import count
from typing import Any

import simpy
from simpy.events import PENDING

from .environment import ResultEvent
from .requests import ServerRequest
from .time_rounding import RELATIVE_TIME_TOLERANCE

_resumption_ids = count(1)


class ResumableService:
    """Drives a service by callbacks, so that an eviction requeues it at once and interrupts no process."""

    def __init__(self, request: ServerRequest, duration: float) -> None:
        self._env = request.env
        self._request = request
        self._remaining_time = duration
        self._timer: simpy.Event | None = None
        self._finished = ResultEvent()
        self._finished.env = request.env
        self._finished.callbacks = []
        self._finished.result = PENDING
        request.suspend_service = self._suspend_service

    def wait_for_end(self) -> Generator[simpy.Event, Any, bool]:
        """Wait until the service is complete or its queue timeout expires, and return which."""
        if self._request.callbacks is None:
            self._start_service(self._request)
        else:
            self._request.callbacks.append(self._start_service)
        try:
            is_served: bool = yield self._finished
        except Exception:
            self._detach_callbacks()
            self._request.resource.abort_request(self._request)
            raise
        self._request.resource.release(self._request)
        return is_served

    def _start_service(self, _: simpy.Event) -> None:
        if self._request.result is None:
            self._report_end(is_served=False)
        else:
            self._timer = self._env.timeout(self._remaining_time)
            self._timer.callbacks.append(lambda _: self._report_end(is_served=True))

    def _report_end(self, is_served: bool) -> None:
        self._finished.result = is_served
        self._finished.process_immediately()

    def _suspend_service(self) -> bool:
        evicted, now = self._request, self._env.now
        if self._timer is not None and evicted.usage_since is not None:
            self._remaining_time -= now - evicted.usage_since
            if self._remaining_time <= now * RELATIVE_TIME_TOLERANCE:
                return False
        self._detach_callbacks()
        evicted.resumption_id = evicted.resumption_id or next(_resumption_ids)
        self._request = request = ServerRequest()
        for name in ("env", "proc", "priority", "entity_id", "resumption_id", "suspend_service"):
            setattr(request, name, getattr(evicted, name, None))
        request.time = now
        request.make_pending()
        request.callbacks.append(self._start_service)
        evicted.resource.enqueue_request(request, is_first=True)
        return True

    def _detach_callbacks(self) -> None:
        for event in (self._request, self._timer):
            if event is not None and event.callbacks:
                event.callbacks.clear()
        self._timer = None
