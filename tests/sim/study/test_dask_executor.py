import os
import random
import threading
import time
from uuid import uuid4

import dask
import pandas as pd
import pytest
from distributed import Client, Future, LocalCluster
from pandas.testing import assert_frame_equal
from support.example_models import Dice

import tickwise as tw
from tickwise.cli import main
from tickwise.models import Bank
from tickwise.sim.study import dask_executor
from tickwise.sim.study.progress import ProgressBar
from tickwise.sim.study.study import Study

CLUSTER_OPTIONS = {
    "processes": False,
    "protocol": "tcp://",
    "host": "127.0.0.1",
    "dashboard_address": None,
    "silence_logs": 60,
}


@pytest.fixture
def client():
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **CLUSTER_OPTIONS) as cluster,
        Client(cluster) as client,
    ):
        yield client
        if client.status != "running":  # the cluster would wait 30 seconds for its closed scheduler
            with dask.config.set({"distributed.comm.timeouts.connect": 0.1}):
                client.close()
                cluster.close()


def run_disrupted_study(client, disrupt_cluster):
    """Run a study of several seconds, and call `disrupt_cluster` after its first result."""

    class DisruptingProgressBar(ProgressBar):
        def update(self, run_count):
            while actions:
                actions.pop()()

    def simulate_slowly(seed):
        time.sleep(0.05)
        return 1

    actions = [disrupt_cluster]
    with Study(simulate_slowly, None, seed=0, until=None, jobs=1, client=client) as study:
        study.run_replications(range(200), progress=DisruptingProgressBar(200, False))


def test_dask_sweep_matches_serial_sweep(client, tmp_path):
    expected_runs = tw.sweep(Dice(), {"sides": [4, 6]}, reps=40)

    runs = tw.sweep(Dice(), {"sides": [4, 6]}, reps=40, client=client, store=tmp_path)

    assert_frame_equal(runs, expected_runs)


def test_dask_estimate_matches_serial_estimate(client):
    assert tw.estimate(Dice(), within=0.1, client=client) == tw.estimate(Dice(), within=0.1)


def test_dask_sweep_raises_run_error(client):
    with pytest.raises(tw.RunError, match="rep=3"):
        tw.sweep(Dice(failing_rep=3), reps=9, client=client)


def test_scheduler_option_matches_serial_command(client, tmp_path):
    serial_path = tmp_path / "serial.csv"
    cluster_path = tmp_path / "cluster.csv"
    command = ["bank", "--reps", "9", "--out"]

    assert main([*command, str(serial_path)]) == 0
    assert main([*command, str(cluster_path), "--scheduler", client.scheduler.address]) == 0

    assert_frame_equal(pd.read_csv(cluster_path), pd.read_csv(serial_path))


def test_dask_sweep_matches_serial_sweep_when_worker_exits_and_rng_is_global(client, tmp_path):
    exit_flag_path = tmp_path / "exit_flag"

    def sample_or_exit_once(seed):
        time.sleep(0.003)  # Lets other threads run between seeding and sampling.
        if seed % 11 == 0 and exit_flag_path.exists():
            exit_flag_path.unlink()
            os._exit(1)
        return {"value": random.random()}

    expected_runs = tw.sweep(sample_or_exit_once, reps=100)
    exit_flag_path.touch()

    runs = tw.sweep(sample_or_exit_once, reps=100, client=client)

    assert not exit_flag_path.exists()
    assert_frame_equal(runs, expected_runs, check_exact=True)


def test_dask_sweep_uses_all_threads_of_cluster_that_starts_empty(monkeypatch):
    thread_count = 8
    barrier = threading.Barrier(thread_count, timeout=10)
    run_request = dask_executor.WorkerPool.run_request
    lock = threading.Lock()

    def run_when_all_threads_are_busy(pool, request):
        barrier.wait()
        with lock:  # one worker process is enough
            return run_request(pool, request)

    monkeypatch.setattr(dask_executor.WorkerPool, "run_request", run_when_all_threads_are_busy)
    with (
        LocalCluster(n_workers=0, threads_per_worker=thread_count, **CLUSTER_OPTIONS) as cluster,
        Client(cluster) as client,
    ):
        threading.Timer(0.2, cluster.scale, [1]).start()
        runs = tw.sweep(Bank(), reps=thread_count, client=client)

    assert len(runs) == thread_count


def test_dask_sweep_refuses_worker_with_other_installation(client, monkeypatch):
    monkeypatch.setattr(dask_executor, "_compute_source_digest", lambda: uuid4().hex)

    with pytest.raises(tw.TickwiseError, match="every Dask worker must have the client's Tick") as caught:
        tw.sweep(Dice(), reps=4, client=client)

    assert caught.value.runs.empty


def test_dask_sweep_refuses_worker_without_task_function(client, monkeypatch):
    monkeypatch.setattr(dask_executor, "TASK_FUNCTION_NAME", "tickwise.other_version:run_dask_task")

    with pytest.raises(tw.TickwiseError, match="got one that cannot import it"):
        tw.sweep(Dice(), reps=4, client=client)


def close_scheduler(client):
    client.cluster.sync(client.cluster.scheduler.close)


def cancel_futures(client):
    client.cancel([Future(key, client) for key in list(client.futures)])


def lose_worker(client):
    scheduler = client.cluster.scheduler
    scheduler.allowed_failures = 0
    while not any(worker.processing for worker in scheduler.workers.values()):
        time.sleep(0.01)
    client.cluster.sync(scheduler.remove_worker, next(iter(scheduler.workers)), stimulus_id="test")
    client.cluster.scale(2)


@pytest.mark.parametrize(
    ("disrupt_cluster", "expected_message"),
    [(close_scheduler, "scheduler"), (cancel_futures, "cancelled"), (lose_worker, "KilledWorker")],
)
def test_dask_study_keeps_finished_runs_when_cluster_fails(client, disrupt_cluster, expected_message):
    with pytest.raises(tw.TickwiseError, match=expected_message) as caught:
        run_disrupted_study(client, lambda: disrupt_cluster(client))

    assert len(caught.value.runs) > 0
