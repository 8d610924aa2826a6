"""Worker processes: their start, reuse, crash and termination.

Unlike a `concurrent.futures` pool, this one knows which batch a dead worker had, survives it, and can start
processes from a daemon process, as a Dask worker is.
"""

import atexit
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from ..fingerprint.user_modules import PACKAGE_NAME
from .worker import BatchOutcome, BatchRequest, ProcessState

LIVENESS_INTERVAL_SECONDS = 0.5
EXIT_TIMEOUT_SECONDS = 2
THREAD_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
_WORKER_SOURCE = f"""
import sys
handle, *sys.path[:] = sys.argv[1:]
import os
from multiprocessing import connection
if os.name == "posix":
    os.set_inheritable(int(handle), False)
from {__package__}.worker import serve_requests
serve_requests(getattr(connection, "PipeConnection", connection.Connection)(int(handle)))
"""
# Standard input reaches its end when the parent dies, even by SIGKILL. The watchdog is a separate process
# because a thread of the worker cannot run while compiled code holds the GIL.
_POSIX_WATCHDOG_COMMAND = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
_WINDOWS_WATCHDOG_SOURCE = "import os, sys; sys.stdin.read(); os.system('taskkill /F /T /PID ' + sys.argv[1])"

_idle_workers: list[_WorkerProcess] = []
_all_workers: set[_WorkerProcess] = set()


class WorkerPool:
    """Runs each batch in a worker process. Idle workers are shared by all pools; the class is thread-safe."""

    def __init__(self, threads_per_worker: int = 1) -> None:
        thread_limits = dict.fromkeys(THREAD_COUNT_VARIABLES, str(threads_per_worker))
        environment = thread_limits | dict(os.environ)
        self._state = ProcessState(str(Path.cwd()), environment, list(map(str, sys.path)), list(sys.argv))
        self._busy_workers: set[_WorkerProcess] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    def run_request(self, request: BatchRequest) -> BatchOutcome:
        """Run a batch. After a crash, repeat it with a result per replication, which locates the crash."""
        outcome = self._run_attempt(request, is_retry=False)
        return self._run_attempt(request, is_retry=True) if outcome.crash_cause else outcome

    def close(self) -> None:
        """Kill the workers that are running a batch of this pool."""
        with self._lock:
            self._is_closed = True
            for worker in self._busy_workers:
                worker.kill_process_tree()

    def _run_attempt(self, request: BatchRequest, is_retry: bool) -> BatchOutcome:
        with self._lock:
            if self._is_closed:
                return BatchOutcome()
            worker = (None if is_retry else _pop_idle_worker()) or _WorkerProcess(self._state)
            self._busy_workers.add(worker)
        outcome = worker.run_request(self._state, request, is_unbatched=is_retry)
        with self._lock:
            self._busy_workers.remove(worker)
            is_reusable = not (outcome.crash_cause or self._is_closed)
        if is_reusable:
            _idle_workers.append(worker)
        else:
            worker.close()
        return outcome


class _WorkerProcess:
    """A worker and its watchdog, in a process group that also holds whatever the model starts.

    The terminal's Ctrl-C does not reach that group, so it cannot interrupt a worker's start-up.
    """

    def __init__(self, state: ProcessState) -> None:
        self.connection, child_connection = Pipe()
        with child_connection:
            handle = child_connection.fileno()
            package_root = Path(sys.modules[PACKAGE_NAME].__path__[0]).parent
            flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
            command = [sys.executable, *flags, "-c", _WORKER_SOURCE, str(handle)]
            command += [*state.search_path, str(package_root)]
            self.process, self._watchdog = _start_processes(command, handle, state.environment)
        _all_workers.add(self)

    def run_request(self, state: ProcessState, request: BatchRequest, is_unbatched: bool) -> BatchOutcome:
        outcome = BatchOutcome()
        try:
            self.connection.send((state, request, is_unbatched))
            while part := self._receive_part():
                outcome.results += part.results
                outcome.required_module, outcome.error = part.required_module, part.error
        except EOFError, OSError:
            outcome.crash_cause = _describe_exit_status(self._wait_for_exit())
        return outcome

    def kill_process_tree(self) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):  # the group has no living member
                os.killpg(self._watchdog.pid, signal.SIGKILL)
        self.close_watchdog_pipe()

    def close_watchdog_pipe(self) -> None:
        assert self._watchdog.stdin
        self._watchdog.stdin.close()

    def close(self) -> None:
        """Let the worker exit, and kill the processes that remain."""
        _all_workers.discard(self)
        self.connection.close()
        self._wait_for_exit()
        self.kill_process_tree()
        self._watchdog.wait()

    def _receive_part(self) -> BatchOutcome | None:
        while not self.connection.poll(LIVENESS_INTERVAL_SECONDS):
            # A process that the model forked keeps the connection open.
            if self.process.poll() is not None and not self.connection.poll():
                raise EOFError
        part: BatchOutcome | None = self.connection.recv()
        return part

    def _wait_for_exit(self) -> int:
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(EXIT_TIMEOUT_SECONDS)
        self.process.kill()
        return self.process.wait()


def _start_processes(
    command: list[str], handle: int, environment: dict[str, str]
) -> tuple[subprocess.Popen[bytes], subprocess.Popen[bytes]]:
    """Start a worker that inherits `handle`, and its watchdog."""
    options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "env": environment}
    watchdog_options: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    watchdog_options |= {"stdin": subprocess.PIPE, "bufsize": 0}
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        startup_info = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
        worker = subprocess.Popen(command, startupinfo=startup_info, creationflags=flags, **options)
        watchdog_command = [sys.executable, "-c", _WINDOWS_WATCHDOG_SOURCE, str(worker.pid)]
        return worker, subprocess.Popen(watchdog_command, creationflags=flags, **watchdog_options)
    watchdog = subprocess.Popen(_POSIX_WATCHDOG_COMMAND, process_group=0, **watchdog_options)
    return subprocess.Popen(command, pass_fds=[handle], process_group=watchdog.pid, **options), watchdog


def _pop_idle_worker() -> _WorkerProcess | None:
    with suppress(IndexError):
        while True:
            worker = _idle_workers.pop()
            if worker.process.poll() is None:
                return worker
            worker.close()
    return None


def _describe_exit_status(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    hint = "; it may have run out of memory" if -status == signal.SIGKILL else ""
    return f"signal {-status}, {signal.strsignal(-status)}{hint}"


@atexit.register
def _close_idle_workers() -> None:
    for worker in _idle_workers:
        worker.connection.close()  # first all, so that they exit in parallel
    while _idle_workers:
        _idle_workers.pop().close()


def _release_inherited_workers() -> None:
    """In a forked process, neither use the parent's workers nor keep them alive."""
    for worker in _all_workers:
        worker.connection.close()
        worker.close_watchdog_pipe()
    _all_workers.clear()
    _idle_workers.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_release_inherited_workers)
