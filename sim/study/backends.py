"""Execution of batches: in this process, in local worker processes, or on a Dask cluster."""

from __future__ import annotations

import pickle
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING
from uuid import uuid4

from ..errors import TickwiseError
from ..validation import validate_integer
from .batch import ReplicationRange, RunSettings, run_batch, wrap_run_errors
from .dask_executor import DaskExecutor
from .result_frame import BatchResult
from .scheduler import BatchScheduler
from .serialization import BatchSerializer
from .worker import BatchOutcome, BatchRequest
from .worker_pool import WorkerPool

if TYPE_CHECKING:
    from distributed import Client

BATCHES_PER_WORKER = 2
"""One runs and one is queued, so that a worker does not wait for this process."""


def execute_batches(
    tasks: list[ReplicationRange], settings: RunSettings, jobs: int = 1, client: Client | None = None
) -> Generator[BatchResult]:
    """Run `tasks`, and yield the batch results in order of completion.

    After a failure no batch is dispatched. The running batches are still yielded, then the error is raised.
    """
    scheduler = BatchScheduler(tasks)
    if client is not None:
        yield from _run_on_workers(scheduler, settings, DaskExecutor(client))
    elif (worker_count := _resolve_jobs(jobs)) > 1:
        yield from _run_on_workers(scheduler, settings, _LocalExecutor(worker_count))
    else:
        for batch_id, batch_tasks in scheduler.dispatch_batches(worker_count=1):
            result = run_batch(batch_tasks, settings)
            scheduler.record_results(batch_id, [result])
            yield result
    if scheduler.first_error:
        raise scheduler.first_error


def _resolve_jobs(jobs: int) -> int:
    return _count_cores() if jobs == -1 else validate_integer("jobs (or -1 for all cores)", jobs, minimum=1)


def _count_cores() -> int:
    import joblib  # unlike os.process_cpu_count, it respects a container's CPU quota

    return int(joblib.cpu_count())


def _run_on_workers(
    scheduler: BatchScheduler, settings: RunSettings, executor: _LocalExecutor | DaskExecutor
) -> Iterator[BatchResult]:
    study_id = uuid4().hex
    serializer = BatchSerializer(scheduler.pending, settings)
    with closing(executor):
        while scheduler.in_flight or (scheduler.pending and not scheduler.first_error):
            worker_count = executor.count_workers()
            free_count = max(0, BATCHES_PER_WORKER * worker_count - len(scheduler.in_flight))
            batches = dict(islice(scheduler.dispatch_batches(worker_count), free_count))
            if batches:
                max_seconds = 2 * scheduler.get_target_seconds(worker_count)
                payloads = serializer.serialize_batches(batches.values())
                requests = [BatchRequest(study_id, payload, max_seconds) for payload in payloads]
                executor.submit_requests(dict(zip(batches, requests)))
            for batch_id, outcome in executor.collect_outcomes():
                results = list(map(pickle.loads, outcome.results))
                unfinished = scheduler.record_results(batch_id, results)
                yield from results
                try:
                    _handle_outcome(outcome, unfinished, settings, serializer)
                except TickwiseError as error:
                    scheduler.record_error(error)


def _handle_outcome(
    outcome: BatchOutcome,
    unfinished: list[ReplicationRange],
    settings: RunSettings,
    serializer: BatchSerializer,
) -> None:
    """Act on the reason why a batch left the replications `unfinished`."""
    if outcome.error:
        raise outcome.error
    if outcome.required_module:
        serializer.include_module(outcome.required_module)
    if outcome.crash_cause and unfinished:
        with wrap_run_errors(unfinished[0].scenario, unfinished[0].reps[0], settings):
            raise TickwiseError(f"its worker process died ({outcome.crash_cause})")


class _LocalExecutor:
    """Runs batches in worker processes of this machine, with one thread to wait for each."""

    def __init__(self, worker_count: int) -> None:
        self._worker_count = worker_count
        self._pool = WorkerPool(threads_per_worker=max(1, _count_cores() // worker_count))
        self._threads = ThreadPoolExecutor(worker_count)
        self._batch_ids: dict[Future[BatchOutcome], int] = {}

    def count_workers(self) -> int:
        return self._worker_count

    def submit_requests(self, requests: dict[int, BatchRequest]) -> None:
        for batch_id, request in requests.items():
            self._batch_ids[self._threads.submit(self._pool.run_request, request)] = batch_id

    def collect_outcomes(self) -> Iterator[tuple[int, BatchOutcome]]:
        # Without a timeout, a signal that another thread receives would not end the wait.
        for future in wait(self._batch_ids, timeout=0.5, return_when=FIRST_COMPLETED).done:
            yield self._batch_ids.pop(future), future.result()

    def close(self) -> None:
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)
