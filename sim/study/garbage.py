"""Garbage collection between runs.

A finished run is often in a reference cycle with its processes. Python's collector counts objects, not bytes,
so without explicit collections gigabytes of arrays could accumulate.
"""

import gc
from time import perf_counter

YOUNG_INTERVAL_SECONDS = 0.01
FULL_INTERVAL_SECONDS = 2.0
FULL_COLLECTION_TIME_FRACTION = 0.03


class RunCollector:
    """Collects the young generation regularly, and all generations if finished runs may have left it."""

    def __init__(self) -> None:
        self._next_young_time = 0.0
        self._expected_count = _count_collections()
        self._old_garbage_seconds = 0.0
        self._full_interval = FULL_INTERVAL_SECONDS

    def collect_finished_runs(self, current_time: float, run_seconds: float) -> None:
        """Collect if it is due, after a run that took `run_seconds` and ended at `current_time`."""
        if current_time < self._next_young_time:
            return
        # An automatic collection during a run moves that run to the old generation.
        if _count_collections() != self._expected_count:
            self._old_garbage_seconds += run_seconds
        if self._old_garbage_seconds < self._full_interval:
            gc.collect(0)
        else:
            gc.collect()
            self._old_garbage_seconds = 0.0
            collection_seconds = perf_counter() - current_time
            self._full_interval = max(
                FULL_INTERVAL_SECONDS, collection_seconds / FULL_COLLECTION_TIME_FRACTION
            )
        self._expected_count = _count_collections()
        self._next_young_time = current_time + YOUNG_INTERVAL_SECONDS


def _count_collections() -> int:
    return sum(generation["collections"] for generation in gc.get_stats())
