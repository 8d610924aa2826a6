import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

SPINNING_SWEEP_SCRIPT = """
import pathlib, subprocess, tickwise as tw

def spin(seed):
    subprocess.Popen(["sleep", "60"])
    pathlib.Path("started").touch()
    sum(range(10**10))  # holds the GIL

tw.sweep(spin, jobs=2)
"""


def wait_until(predicate, timeout=30):
    deadline = time.monotonic() + timeout
    while not predicate() and time.monotonic() < deadline:
        time.sleep(0.02)
    return predicate()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals")
def test_workers_and_their_children_end_when_sweep_is_killed(tmp_path):
    with subprocess.Popen([sys.executable, "-c", SPINNING_SWEEP_SCRIPT], cwd=tmp_path) as process:
        wait_until((tmp_path / "started").exists)
        descendants = psutil.Process(process.pid).children(recursive=True)
        names = [descendant.name() for descendant in descendants]
        process.send_signal(signal.SIGKILL)

    assert "sleep" in names
    assert wait_until(lambda: not any(map(is_alive, descendants)), timeout=10)
