"""A script that runs a solver and ensures that none of the solver's processes outlives it.

    python supervisor.py SHUTDOWN_FD PROGRAM ARGUMENT...

The solver inherits stdin, stdout and stderr. Its processes are killed when it exits, or when the pipe
SHUTDOWN_FD becomes readable, which also happens if Tickwise is killed. The exit code is the solver's, or
128 plus the number of the signal that terminated it. The script starts once per maze, so it avoids slow
imports.
"""

import os
import signal
import sys
from _thread import start_new_thread

PR_SET_CHILD_SUBREAPER = 36
EXIT_CANNOT_EXECUTE = 126
EXIT_SIGNAL_BASE = 128
SIGNALS_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


def main(shutdown_fd: int, argv: list[str]) -> int:
    os.set_inheritable(shutdown_fd, False)
    _become_subreaper()
    try:
        solver_pid = os.posix_spawnp(
            argv[0], argv, os.environ, setpgroup=0, setsigdef=SIGNALS_IGNORED_BY_PYTHON
        )
    except OSError as error:
        print(f"cannot run {argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return EXIT_CANNOT_EXECUTE
    start_new_thread(_kill_on_shutdown, (shutdown_fd, solver_pid))

    # Reap the solver only after killing its group, so that the PID cannot be reused in between.
    os.waitid(os.P_PID, solver_pid, os.WEXITED | os.WNOWAIT)
    _kill_process_group(solver_pid)
    _, wait_status = os.waitpid(solver_pid, 0)
    _kill_orphans()

    exit_code = os.waitstatus_to_exitcode(wait_status)  # the negated signal number, if there was a signal
    return exit_code if exit_code >= 0 else EXIT_SIGNAL_BASE - exit_code


def _become_subreaper() -> None:
    """On Linux, become the parent of orphaned descendants, so that daemons can be killed too."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _kill_on_shutdown(shutdown_fd: int, solver_pid: int) -> None:
    os.read(shutdown_fd, 1)
    _kill_process_group(solver_pid)


def _kill_process_group(group_id: int) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        os.killpg(group_id, signal.SIGKILL)
    except ProcessLookupError, PermissionError:  # the group is empty, or contains only zombies
        pass


def _kill_orphans() -> None:
    while orphan_pids := _list_child_pids():  # killing a process orphans its children
        for pid in orphan_pids:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _list_child_pids() -> list[int]:
    try:
        with open(f"/proc/self/task/{os.getpid()}/children") as file:  # noqa: PTH123
            return [int(pid) for pid in file.read().split()]
    except FileNotFoundError:  # not Linux
        return []


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2:]))
