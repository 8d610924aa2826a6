"""A resource that logs its requests."""

from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import simpy

from .breakdowns import Sampler
from .errors import InputError
from .history import ResourceHistory
from .request_log import RequestLog
from .resources import Resource
from .run_clock import RunClock
from .streams import RandomStreams


class MonitoredResource(Resource):
    """The resource that `Run.add_resource` returns."""

    def __init__(
        self,
        name: str,
        clock: RunClock,
        streams: RandomStreams,
        identify_entity: Callable[[simpy.Process | None], int],
        **options: Any,
    ) -> None:
        self.name = name
        self._clock = clock
        self._streams = streams
        super().__init__(clock.env, **options)
        self._log: RequestLog = RequestLog(identify_entity, clock.record_timestamp)

    def serve_entity(
        self, duration: float, priority: float = 0, queue_timeout: float | None = None
    ) -> Generator[simpy.Event, Any, bool]:
        self._unstarted_service_count += 1
        return Resource.serve_entity(self, duration, priority, queue_timeout)

    def build_history(self) -> ResourceHistory:
        """Build the history so far, including the requests that have not ended."""
        if self._unstarted_service_count > 0 and self._clock.final_time is not None:
            raise InputError(
                f"{self.name}: serve_entity must be preceded by `yield from`, "
                f"got {self._unstarted_service_count:,} calls that never ran"
            )
        self._pool.catch_up(resumes_timer=False)
        origin = self._clock.start_time
        attempts = self._log.build_attempts(
            self.users, self.queue, origin, self._clock.final_time is not None
        )
        capacity_times, capacities = np.array(self._pool.capacity_history, dtype=float).T
        downtimes = np.array(self._pool.downtimes, dtype=float).reshape(-1, 3) - (0, origin, origin)
        return ResourceHistory(attempts, capacity_times - origin, capacities, downtimes)

    def _create_sampler(self, seed: int | None) -> Sampler:
        return lambda stream_name, distribution: self._streams.get_sample_iterator(
            f"{self.name} {stream_name}", distribution
        )

    def _get_schedule_origin(self) -> float:
        return self._clock.start_time
