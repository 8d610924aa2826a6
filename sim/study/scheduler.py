"""Division of the pending replications into batches of adaptive size."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from math import ceil, inf

from .batch import MAX_BATCH_SECONDS, ReplicationRange
from .result_frame import BatchResult

MAX_BATCH_SIZE = 20_000
MAX_SHRINK_FACTOR = 5
MAX_BATCHES_PER_SECOND = 100
"""On a large cluster batches are longer, so that neither this process nor Dask's scheduler limits it."""


class BatchScheduler:
    """Dispatches the pending replications in batches that should take `get_target_seconds`."""

    def __init__(self, tasks: list[ReplicationRange]) -> None:
        self.pending = deque(task for task in tasks if task.reps)
        self.in_flight: dict[int, list[ReplicationRange]] = {}
        self.first_error: BaseException | None = None
        self._pending_run_count = sum(len(task.reps) for task in tasks)
        self._seconds_per_run = inf
        self._batch_ids = count()

    @staticmethod
    def get_target_seconds(worker_count: int) -> float:
        return max(MAX_BATCH_SECONDS / 2, worker_count / MAX_BATCHES_PER_SECOND)

    def dispatch_batches(self, worker_count: int) -> Iterator[tuple[int, list[ReplicationRange]]]:
        """Yield the ID and the tasks of each batch, until none is pending or a batch has failed."""
        while self.pending and not self.first_error:
            run_count = self._compute_batch_size(worker_count)
            batch_id = next(self._batch_ids)
            self.in_flight[batch_id] = pop_replications(self.pending, run_count)
            self._pending_run_count -= run_count
            yield batch_id, self.in_flight[batch_id]

    def record_results(self, batch_id: int, results: list[BatchResult]) -> list[ReplicationRange]:
        """Requeue and return the replications that a batch did not finish, and record its speed."""
        run_count = sum(map(len, results))
        unfinished = deque(self.in_flight.pop(batch_id))
        pop_replications(unfinished, run_count)
        self.pending.extendleft(reversed(unfinished))
        self._pending_run_count += sum(len(task.reps) for task in unfinished)
        if run_count:
            self._seconds_per_run = max(sum(result.seconds for result in results), 1e-6) / run_count
        for result in results:
            self.record_error(result.error)
        return list(unfinished)

    def record_error(self, error: BaseException | None) -> None:
        """Stop dispatching if `error` is not None."""
        self.first_error = self.first_error or error

    def _compute_batch_size(self, worker_count: int) -> int:
        max_size = min(MAX_BATCH_SIZE, self._pending_run_count)
        if worker_count == 1 and self._seconds_per_run == inf:
            return max_size  # no other worker waits for replications
        target_size = self.get_target_seconds(worker_count) / self._seconds_per_run
        # Batches shrink toward the end, so that the workers finish together.
        final_size = max(
            ceil(self._pending_run_count / (2 * worker_count - 1)), target_size / MAX_SHRINK_FACTOR
        )
        return max(1, int(min(target_size, final_size, max_size)))


def pop_replications(pending: deque[ReplicationRange], run_count: int) -> list[ReplicationRange]:
    """Remove the first `run_count` replications from `pending`, splitting a range if necessary."""
    popped = []
    remaining_count = run_count
    while remaining_count > 0:
        task = pending.popleft()
        head, tail = task.reps[:remaining_count], task.reps[remaining_count:]
        if tail:
            pending.appendleft(task._replace(reps=tail))
        popped.append(task._replace(reps=head))
        remaining_count -= len(head)
    return popped
