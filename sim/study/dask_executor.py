"""Execution of batches on a Dask cluster.

Each thread of a Dask worker passes its batch to a worker process of `worker_pool`. The model therefore shares
neither the global `random` nor the GIL with Dask's threads, and its crash does not kill the Dask worker.
"""

from __future__ import annotations

import operator
import pickle
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ..errors import InputError, TickwiseError
from ..fingerprint.user_modules import PACKAGE_NAME
from .store_manifest import RESULTS_VERSION
from .worker import BatchOutcome, BatchRequest
from .worker_pool import WorkerPool

if TYPE_CHECKING:
    from distributed import Client, Future

POLL_INTERVAL_SECONDS = 0.005
WORKER_COUNT_INTERVAL_SECONDS = 0.5
MIN_WORKER_COUNT = 2
"""A cluster without workers also gets tasks, which is what makes an adaptive cluster start some."""
TASK_FUNCTION_NAME = f"{__name__}:run_dask_task"
"""Resolved by the worker, so that the scheduler needs no Tickwise, and no bytecode is sent."""


class DaskExecutor:
    """Submits batches to a cluster, and fetches their outcomes, in bulk."""

    def __init__(self, client: Client) -> None:
        if not hasattr(client, "nthreads"):
            raise InputError(f"client must be a dask.distributed.Client, got {client!r}")
        from distributed import as_completed

        self._client: Any = client
        self._batch_ids: dict[Future[Any], int] = {}
        self._worker_count = MIN_WORKER_COUNT
        self._next_count_time = 0.0
        with self._wrap_cluster_errors():
            self._completed: Any = as_completed(loop=client.loop)

    def count_workers(self) -> int:
        """Count the threads of the cluster, which may change at any time."""
        if time.monotonic() >= self._next_count_time:
            with self._wrap_cluster_errors():
                self._worker_count = max(MIN_WORKER_COUNT, sum(self._client.nthreads().values()))
            self._next_count_time = time.monotonic() + WORKER_COUNT_INTERVAL_SECONDS
        return self._worker_count

    def submit_requests(self, requests: dict[int, BatchRequest]) -> None:
        function = (resolve_name, TASK_FUNCTION_NAME)
        installation = describe_installation()
        graph = {
            (f"tickwise-{request.study_id}", batch_id): (
                operator.call,
                function,
                installation,
                pickle.dumps(request),
            )
            for batch_id, request in requests.items()
        }
        with self._wrap_cluster_errors(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # the user cannot act on it
            futures = self._client.get(graph, list(graph), sync=False)
        self._batch_ids.update(zip(futures, requests))
        self._completed.update(futures)

    def collect_outcomes(self) -> Iterator[tuple[int, BatchOutcome]]:
        """Wait for a batch to end, or until the workers are due to be counted; yield all ended batches."""
        while not self._completed.has_ready() and time.monotonic() < self._next_count_time:
            time.sleep(POLL_INTERVAL_SECONDS)
        futures = self._completed.next_batch(block=False)
        failed = {future for future in futures if future.status in ("error", "cancelled")}
        finished = [future for future in futures if future not in failed]
        with self._wrap_cluster_errors():
            outcomes = self._client.gather(finished) if finished else []
        for future, outcome in zip(finished, outcomes):
            yield self._batch_ids.pop(future), outcome
        for future in failed:
            try:
                with self._wrap_cluster_errors():
                    outcome = future.result()
            except TickwiseError as error:
                outcome = BatchOutcome(error=error)
            yield self._batch_ids.pop(future), outcome

    def close(self) -> None:
        """Withdraw the batches that have not ended."""
        self._completed.clear()
        for future in self._batch_ids:
            with suppress(RuntimeError):  # the client's event loop is closed
                future.release()

    @contextmanager
    def _wrap_cluster_errors(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ConnectionError(f"the client's status is {self._client.status!r}")
            yield
        except TickwiseError:
            raise
        except Exception as error:
            raise TickwiseError(self._describe_error(error)) from error

    def _describe_error(self, error: Exception) -> str:
        from distributed import KilledWorker

        if isinstance(error, KilledWorker):
            return (
                f"a batch was lost with {error.allowed_failures + 1} Dask workers (KilledWorker), "
                f"last {error.last_worker.address}; see that worker's log"
            )
        if self._client.status != "running":
            return f"the connection to the Dask scheduler was lost or closed: {error}"
        if isinstance(error, CancelledError):
            return f"a batch was cancelled on the Dask cluster: {' '.join(str(error).split())}"
        if isinstance(error, ImportError | AttributeError):
            return _format_mismatch(f"one that cannot import it ({error!r})", describe_installation())
        return f"the Dask cluster failed: {type(error).__name__}: {error}"


def run_dask_task(client_installation: str, request: bytes) -> BatchOutcome:
    """Run a pickled `BatchRequest` in a Dask worker. Other versions call this too: keep the signature."""
    if describe_installation() != client_installation:
        raise TickwiseError(_format_mismatch(describe_installation(), client_installation))
    return WorkerPool().run_request(pickle.loads(request))


def describe_installation() -> str:
    """Describe all that a worker must have in common with the client to give the same numbers."""
    return (
        f"Tickwise {sys.modules[PACKAGE_NAME].__version__} (results version {RESULTS_VERSION}, "
        f"source digest {_compute_source_digest()}) on Python {sys.version_info[0]}.{sys.version_info[1]}"
    )


@cache
def _compute_source_digest() -> str:
    """Tell apart two commits that have the same version number."""
    root = Path(sys.modules[PACKAGE_NAME].__path__[0])
    paths = root.rglob("*.py", recurse_symlinks=True)
    sources = sorted(path.read_text(encoding="utf-8") for path in paths)
    return sha256("".join(sources).encode()).hexdigest()[:12]


def _format_mismatch(worker_installation: str, client_installation: str) -> str:
    return f"every Dask worker must have the client's {client_installation}, got {worker_installation}"
