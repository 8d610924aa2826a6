"""A running solver: its pipes, its deadline and the limits on its output."""

import os
import select
import subprocess
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from time import monotonic

from ....sim.errors import TickwiseError
from ...readers.text import MEGABYTE
from .command import Command

READ_BUFFER_BYTES = 65536
MAX_LINE_BYTES = 65536
MAX_PENDING_RESPONSE_BYTES = MEGABYTE
MAX_STDERR_BYTES = 64 * MEGABYTE
STDERR_TAIL_BYTES = 65536
WRITE_RETRY_MILLISECONDS = 1
SUPERVISOR_SCRIPT = Path(__file__).with_name("supervisor.py")


class OutputLimitError(Exception):
    """The solver exceeded a limit on its output. The message becomes the `detail` metric."""


class SolverProcess:
    """A solver that runs under supervisor.py for at most `timeout` seconds of wall-clock time.

    Attributes
    ----------
    pending_responses
        Bytes to be written to the solver's stdin. `read_lines` writes them before it waits for output.
    last_output_time
        The `time.monotonic()` of the last output on stdout, or of the start.
    """

    def __init__(self, command: Command, timeout: float) -> None:
        if os.name != "posix":
            raise TickwiseError(f"MmsSolver requires Linux or macOS, got {sys.platform}. Use WSL on Windows.")
        shutdown_read_fd, shutdown_write_fd = os.pipe()
        self._supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", SUPERVISOR_SCRIPT, str(shutdown_read_fd), *command.argv],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=command.working_directory,
            pass_fds=[shutdown_read_fd],
            start_new_session=True,  # Ctrl-C must not terminate the supervisor before the solver
        )
        self._finalizer = weakref.finalize(
            self, _terminate_supervisor, self._supervisor, shutdown_read_fd, shutdown_write_fd
        )
        self.pending_responses = bytearray()
        self.last_output_time = monotonic()
        self._deadline = self.last_output_time + timeout
        self._stderr_tail = bytearray()
        self._stderr_byte_count = 0

    @property
    def exit_code(self) -> int:
        """The solver's exit code. Valid after `terminate_processes`."""
        return self._supervisor.returncode

    @property
    def stderr_tail(self) -> str:
        """The last `STDERR_TAIL_BYTES` that the solver wrote to stderr."""
        return self._stderr_tail.decode(errors="replace")

    def terminate_processes(self) -> None:
        """Kill the solver and its descendants, and wait for them to exit. Idempotent."""
        self._finalizer()

    def extend_deadline(self, seconds: float) -> None:
        """Exclude `seconds` from both the timeout and the time since the last output."""
        self._deadline += seconds
        self.last_output_time += seconds

    def read_lines(self) -> Iterator[bytes]:
        """Yield the lines of the solver's stdout until it exits.

        Raises
        ------
        TimeoutError
            If the deadline passes.
        OutputLimitError
            If `MAX_LINE_BYTES`, `MAX_PENDING_RESPONSE_BYTES` or `MAX_STDERR_BYTES` is exceeded.
        """
        stdin_fd, stdout_fd, stderr_fd = self._get_file_descriptors()
        os.set_blocking(stdin_fd, False)
        open_fds = {stdout_fd, stderr_fd}
        poller = select.poll()
        for fd in open_fds:
            poller.register(fd, select.POLLIN)

        partial_line = b""
        while open_fds:
            remaining_seconds = self._deadline - monotonic()
            if remaining_seconds <= 0:
                raise TimeoutError
            self._write_responses(stdin_fd)
            poll_timeout = WRITE_RETRY_MILLISECONDS if self.pending_responses else 1000 * remaining_seconds
            for fd, _ in poller.poll(poll_timeout):
                data = os.read(fd, READ_BUFFER_BYTES)
                if not data:
                    open_fds.remove(fd)
                    poller.unregister(fd)
                elif fd == stderr_fd:
                    self._append_stderr(data)
                else:
                    self.last_output_time = monotonic()
                    *complete_lines, partial_line = (partial_line + data.replace(b"\r", b"")).split(b"\n")
                    yield from complete_lines
                    if len(partial_line) > MAX_LINE_BYTES:
                        raise OutputLimitError(f"printed a line of more than {MAX_LINE_BYTES:,} bytes")

    def _get_file_descriptors(self) -> tuple[int, int, int]:
        supervisor = self._supervisor
        assert supervisor.stdin and supervisor.stdout and supervisor.stderr
        return supervisor.stdin.fileno(), supervisor.stdout.fileno(), supervisor.stderr.fileno()

    def _write_responses(self, stdin_fd: int) -> None:
        """Write as much of `pending_responses` as the pipe accepts without blocking."""
        if not self.pending_responses:
            return
        try:
            written_byte_count = os.write(stdin_fd, self.pending_responses)
        except BlockingIOError:
            if len(self.pending_responses) > MAX_PENDING_RESPONSE_BYTES:
                raise OutputLimitError("kept sending commands without reading the answers") from None
        except BrokenPipeError:  # the solver has exited, but its last requests are still being processed
            self.pending_responses.clear()
        else:
            del self.pending_responses[:written_byte_count]

    def _append_stderr(self, data: bytes) -> None:
        self._stderr_tail += data
        del self._stderr_tail[:-STDERR_TAIL_BYTES]
        self._stderr_byte_count += len(data)
        if self._stderr_byte_count > MAX_STDERR_BYTES:
            raise OutputLimitError(f"wrote more than {MAX_STDERR_BYTES // MEGABYTE} MB to stderr")


def _terminate_supervisor(
    supervisor: subprocess.Popen[bytes], shutdown_read_fd: int, shutdown_write_fd: int
) -> None:
    os.write(shutdown_write_fd, b".")  # closing it has no effect while a forked process holds a copy
    supervisor.wait()
    for stream in (supervisor.stdin, supervisor.stdout, supervisor.stderr):
        if stream:
            stream.close()
    os.close(shutdown_read_fd)
    os.close(shutdown_write_fd)
