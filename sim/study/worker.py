"""The main loop of a worker process, and the messages that it exchanges with its parent.

The parent sends a `ProcessState`, a `BatchRequest`, and whether each replication is to be reported
separately. The worker replies with any number of `BatchOutcome` parts, and then with None.
"""

import importlib
import os
import pickle
import sys
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from time import perf_counter
from typing import NamedTuple

import cloudpickle

from ..errors import TickwiseError
from .batch import run_batch
from .scheduler import pop_replications
from .worker_imports import intercept_imports, unload_user_modules

IDLE_TIMEOUT_SECONDS = 300


class ProcessState(NamedTuple):
    """The state of the parent process that a model can read."""

    working_directory: str
    environment: dict[str, str]
    search_path: list[str]
    arguments: list[str]


class BatchRequest(NamedTuple):
    """A batch, in a form that can be forwarded without loading the user's code."""

    study_id: str
    payload: bytes
    """The result of `BatchSerializer.serialize_batch`."""
    max_seconds: float
    """The time after which no replication is started."""


@dataclass
class BatchOutcome:
    """What became of a batch. Its `results` cover a prefix of its replications."""

    results: list[bytes] = field(default_factory=list)
    """Pickled `BatchResult` objects."""
    required_module: str | None = None
    """The user module that the next replication imports, and that was not in the payload."""
    crash_cause: str | None = None
    """How the worker process ended in the next replication."""
    error: TickwiseError | None = None
    """A failure that belongs to no replication."""


def serve_requests(connection: Connection) -> None:
    """Run batches until the parent closes `connection`, or sends nothing for `IDLE_TIMEOUT_SECONDS`."""
    study_id = None
    with suppress(EOFError, ConnectionError):
        while connection.poll(IDLE_TIMEOUT_SECONDS):
            state, request, is_unbatched = connection.recv()
            _apply_process_state(state)
            if request.study_id != study_id:  # files may have been edited
                study_id = request.study_id
                unload_user_modules()
                importlib.invalidate_caches()
            for outcome in _run_request(request, is_unbatched):
                sys.stdout.flush()  # the process may be killed before it exits
                connection.send(outcome)
            connection.send(None)


def _apply_process_state(state: ProcessState) -> None:
    os.chdir(state.working_directory)
    if os.environ != state.environment:
        os.environ.clear()
        os.environ.update(state.environment)
    sys.path[:] = state.search_path
    sys.argv[:] = state.arguments


def _run_request(request: BatchRequest, is_unbatched: bool) -> Iterator[BatchOutcome]:
    try:
        tasks, settings, modules = pickle.loads(request.payload)
    except Exception as error:
        yield BatchOutcome(error=TickwiseError(f"a worker cannot load the model ({error!r}); use jobs=1"))
        return
    pending = deque(tasks)
    deadline = perf_counter() + request.max_seconds
    with intercept_imports(modules) as required_modules:
        while pending:
            next_tasks = [pending[0]._replace(reps=pending[0].reps[:1])] if is_unbatched else pending
            result = run_batch(list(next_tasks), settings)
            if required_modules:  # the result is invalid, even if the model handled the ImportError
                yield BatchOutcome(required_module=required_modules[0])
                return
            if result.error and result.error.__cause__:  # pickling drops a cause, but keeps a note
                result.error.add_note("".join(traceback.format_exception(result.error.__cause__)))
            yield BatchOutcome([cloudpickle.dumps(result)])
            pop_replications(pending, len(result))
            # The search for a crash must reach the end of the batch, or the crash would recur in another.
            if result.error or (perf_counter() > deadline and not is_unbatched):
                return
