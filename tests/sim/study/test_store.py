import errno
import os
import random
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support.example_models import Dice
from support.stores import read_chunk_files

import tickwise as tw

GRID = {"sides": [6, 4], "bonus": [0.5, 1]}
SLOW_SWEEP_SCRIPT = """
import random, sys, time
import tickwise as tw
from tickwise.sim.study import batch, store

batch.MAX_BATCH_SECONDS = 0.02
store.FLUSH_INTERVAL_SECONDS = 0.02

def sample_slowly(seed, scale):
    time.sleep(0.004)
    return {"value": scale * random.Random(seed).random()}

print("ready", flush=True)
runs = tw.sweep(sample_slowly, {"scale": [2, 1]}, reps=150, store=sys.argv[1])
assert runs.equals(tw.load(sys.argv[1]))
"""


def start_slow_sweep(store_directory):
    """Start `SLOW_SWEEP_SCRIPT` in a subprocess, and wait until its imports are complete."""
    command = [sys.executable, "-c", SLOW_SWEEP_SCRIPT, store_directory]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.readline()
    return process


def assert_slow_sweep_is_stored_once(store_directory):
    expected_runs = tw.sweep(
        lambda seed, scale: scale * random.Random(seed).random(), {"scale": [2, 1]}, reps=150
    )
    assert_frame_equal(tw.load(store_directory), expected_runs, check_exact=True)
    assert len(pd.read_parquet(store_directory)) == len(expected_runs)


@pytest.mark.usefixtures("one_run_per_chunk")
def test_store_round_trips_every_metric_type(tmp_path):
    expected_runs = tw.sweep(Dice(), GRID, reps=5)

    stored_runs = tw.sweep(Dice(), GRID, reps=5, store=tmp_path)
    resumed_runs = tw.sweep(Dice(), GRID, reps=5, store=tmp_path)

    assert len(read_chunk_files(tmp_path)) == len(expected_runs) == 20
    for runs in (stored_runs, resumed_runs, tw.load(tmp_path)):
        assert_frame_equal(runs, expected_runs, check_exact=True)


def test_store_executes_only_missing_runs_when_grid_and_reps_change(tmp_path):
    calls = []

    def record_call(seed, x):
        calls.append(x)
        return {"y": x * seed}

    record_call.is_repeatable = False  # so that no replay adds a call
    tw.sweep(record_call, {"x": [2, 3]}, reps=4, store=tmp_path)
    superset = tw.sweep(record_call, {"x": [1, 2, 3]}, reps=6, store=tmp_path)
    subset = tw.sweep(record_call, {"x": [3]}, reps=2, store=tmp_path)

    assert sorted(calls) == [1] * 6 + [2] * 6 + [3] * 6
    assert_frame_equal(superset, tw.sweep(record_call, {"x": [1, 2, 3]}, reps=6))
    assert_frame_equal(subset, tw.sweep(record_call, {"x": [3]}, reps=2))
    assert_frame_equal(tw.load(tmp_path), superset)


def test_store_keeps_finished_runs_when_replication_fails(tmp_path):
    with pytest.raises(tw.RunError, match="rep=7"):
        tw.sweep(Dice(failing_rep=7), reps=10, store=tmp_path)

    assert tw.load(tmp_path).index.tolist() == list(range(7))


@pytest.mark.usefixtures("one_run_per_chunk")
def test_store_keeps_finished_runs_when_disk_is_full(tmp_path, monkeypatch):
    def fail_after_three_chunks(file_descriptor):
        if len(read_chunk_files(tmp_path)) == 3:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail_after_three_chunks)
        with pytest.raises(OSError, match="No space") as raised:
            tw.sweep(Dice(), reps=9, store=tmp_path)

    assert len(tw.load(tmp_path)) == 3
    assert len(raised.value.runs) == 4
    assert_frame_equal(tw.sweep(Dice(), reps=9, store=tmp_path), tw.sweep(Dice(), reps=9))


@pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals")
def test_store_resumes_when_process_is_killed_at_random_times(tmp_path):
    rng = random.Random(0)
    for signal_number in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGKILL):
        with start_slow_sweep(tmp_path) as process:
            time.sleep(rng.uniform(0.1, 0.3))
            process.send_signal(signal_number)
        assert process.returncode == -signal_number

    with start_slow_sweep(tmp_path) as process:
        assert process.wait() == 0

    assert_slow_sweep_is_stored_once(tmp_path)


def test_store_has_no_duplicates_when_two_processes_write(tmp_path):
    with start_slow_sweep(tmp_path) as first_process, start_slow_sweep(tmp_path) as second_process:
        assert (first_process.wait(), second_process.wait()) == (0, 0)

    assert_slow_sweep_is_stored_once(tmp_path)
