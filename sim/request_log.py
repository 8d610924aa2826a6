"""The log of a monitored resource's requests."""

from collections.abc import Callable, Iterable
from math import nan
from struct import Struct

import numpy as np
import simpy

from .history import NO_SERVER, Attempts
from .requests import IN_SERVICE, WAITING, ServerRequest

# A packed row takes 64 bytes, and the log becomes an array without a conversion.
_ROW_FORMAT = "qdqdddqq"
_ROW_DTYPE = np.dtype(list(zip(Attempts._fields, _ROW_FORMAT)))
pack_row = Struct(_ROW_FORMAT).pack


class RequestLog:
    """`rows` has a packed row of `Attempts` for each attempt that has ended."""

    def __init__(
        self, identify_entity: Callable[[simpy.Process | None], int], record_timestamp: Callable[[], float]
    ) -> None:
        self.record_timestamp = record_timestamp
        """Extends the run to the current time, even if no process resumes at it."""
        self.rows = bytearray()
        self._final_attempts: Attempts | None = None
        self.identify_entity = identify_entity

    def append_attempt(self, request: ServerRequest, outcome: int, end_time: float) -> None:
        self.rows += self._pack_attempt(request, outcome, end_time)
        self.record_timestamp()

    def build_attempts(
        self, users: Iterable[ServerRequest], queue: Iterable[ServerRequest], origin: float, is_final: bool
    ) -> Attempts:
        """Build the attempts that have ended or are in progress, with times relative to `origin`."""
        if self._final_attempts is not None:
            return self._final_attempts
        open_rows = [self._pack_attempt(request, IN_SERVICE, nan) for request in users]
        open_rows += [self._pack_attempt(request, WAITING, nan) for request in queue]
        buffer = self.rows if is_final else self.rows.copy()  # the final arrays take over the buffer
        buffer += b"".join(open_rows)
        rows = np.frombuffer(buffer, _ROW_DTYPE)
        attempts = Attempts(*(rows[name] for name in Attempts._fields))
        if origin:
            for times in (attempts.request_time, attempts.start_time, attempts.end_time):
                times -= origin
        if is_final:
            self._final_attempts, self.rows = attempts, bytearray()
        return attempts

    def _pack_attempt(self, request: ServerRequest, outcome: int, end_time: float) -> bytes:
        has_started = request.usage_since is not None
        return pack_row(
            request.entity_id,
            request.priority,
            request.result if has_started else NO_SERVER,
            request.time,
            request.usage_since if has_started else nan,
            end_time,
            outcome,
            request.resumption_id,
        )
