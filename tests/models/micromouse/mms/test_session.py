"""How a session ends: its status, and the termination of the solver's processes."""

import os

import pytest
from support.mms_solvers import build_solver

from tickwise.models import MmsSolver

SPAWN_CHILDREN_SOURCE = """
import subprocess
sleep_argv = [sys.executable, "-IS", "-c", "import time; time.sleep(30)"]
child = subprocess.Popen(sleep_argv)
detached_child = subprocess.Popen(sleep_argv, start_new_session=sys.platform == "linux")
print(os.getpid(), child.pid, detached_child.pid, file=sys.stderr, flush=True)
send_request("mazeWidth")
send_request("turnLeft")
"""
"""Logs the PIDs of the solver and of two children. The last turn spans the simulated time 0.8."""


def assert_logged_processes_are_terminated(run):
    pids = [int(pid) for pid in run["log"]["line"][0].split()]
    assert len(pids) == 3
    for pid in pids:
        with pytest.raises(ProcessLookupError, match="No such process"):
            os.kill(pid, 0)


@pytest.mark.parametrize(
    ("source_after_goal", "timeout", "expected_status", "expected_detail"),
    [
        ("while True: send_request('wallFront')", 0.8, "timeout", "still running after 0.8 s"),
        ("time.sleep(30)", 1.2, "silent", "flush"),
        ("send_request('jump')", 1.2, "unknown command", "'jump'"),
        ("while True: print('hello')", 10, "flooded", "lines in a row"),
        ("while True: print(end='x' * 999)", 10, "flooded", "a line of more than"),
        ("while True: print('wallLeft')", 10, "flooded", "without reading the answers"),
        ("while True: os.write(2, bytes(65536))", 10, "flooded", "to stderr"),
        ("1 / 0", 10, "died", "exit code 1; said 'ZeroDivisionError"),
        ("os.kill(os.getpid(), 9)", 10, "died", "exit code 137"),
        ("os.write(1, bytes([255, 0, 10]))", 10, "exited", "unknown command"),
    ],
)
def test_session_reports_status_and_keeps_score_when_solver_fails(
    source_after_goal, timeout, expected_status, expected_detail
):
    metrics = build_solver(source_after_goal, timeout=timeout).run().metrics

    assert metrics["ended"] == expected_status
    assert expected_detail in metrics["detail"]
    assert (metrics["solved"], metrics["score"]) == (True, 5.5)


@pytest.mark.parametrize(
    ("last_statement", "until", "expected_status"),
    [("", None, "exited"), ("time.sleep(30)", None, "silent"), ("time.sleep(30)", 0.8, "stopped")],
)
def test_run_terminates_solver_and_descendants(last_statement, until, expected_status):
    run = build_solver(SPAWN_CHILDREN_SOURCE + last_statement, timeout=1.5).run(until=until)

    assert run.metrics["ended"] == expected_status
    assert_logged_processes_are_terminated(run)


def test_run_terminates_solver_and_descendants_when_another_process_raises():
    runs = []

    def raise_error_during_last_turn(env):
        yield env.timeout(0.8)
        raise RuntimeError("failure in another process")

    class FailingSolver(MmsSolver):
        def process(self, env, run):
            runs.append(run)
            env.process(raise_error_during_last_turn(env))
            return super().process(env, run)

    with pytest.raises(RuntimeError, match="failure in another process"):
        build_solver(SPAWN_CHILDREN_SOURCE + "time.sleep(30)", FailingSolver).run()

    assert_logged_processes_are_terminated(runs[0])
