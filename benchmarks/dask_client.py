"""The number of Dask workers that one client keeps busy, measured with stand-in workers that sleep.

The client, the scheduler, the workers and their messages are real, on the loopback interface. Only the worker
processes that would simulate are replaced.
"""

import asyncio
import logging
import pickle
import time
from multiprocessing import get_context

import dask
import numpy as np
from distributed import Client, LocalCluster, Worker

import tickwise as tw
from tickwise.models import Bank
from tickwise.sim.study import dask_executor
from tickwise.sim.study.result_frame import BatchResult
from tickwise.sim.study.worker import BatchOutcome

SECONDS_PER_RUN = 0.05
RUNS_PER_RESULT = 8  # as many as `run_batch` would finish within its time limit
METRIC_COUNT = 20
IDEAL_SECONDS = 60
HOST_COUNT = 4
WORKERS_PER_HOST = 125
START_TIMEOUT_SECONDS = 60
SHARED_PROCESS_CONFIG = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "10s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
}
"""Less self-monitoring, which 500 workers on one machine would spend all its cores on."""


class SleepingPool:
    """A stand-in for `WorkerPool`."""

    def run_request(self, request):
        tasks, _, _ = pickle.loads(request.payload)
        reps = np.concatenate([np.arange(task.reps.start, task.reps.stop) for task in tasks])
        start_time = time.time()
        results = []
        for chunk in np.split(reps, range(RUNS_PER_RESULT, len(reps), RUNS_PER_RESULT)):
            metrics = {f"metric_{index}": np.ones(len(chunk)) for index in range(METRIC_COUNT)}
            metrics["start_time"] = start_time + SECONDS_PER_RUN * (chunk - reps[0])
            results.append(BatchResult(np.zeros_like(chunk), chunk, metrics, SECONDS_PER_RUN * len(chunk)))
        time.sleep(SECONDS_PER_RUN * len(reps))
        return BatchOutcome(list(map(pickle.dumps, results)))


def host_workers(scheduler_address, worker_count):
    """Run `worker_count` single-threaded Dask workers in this process."""

    async def run_workers():
        options = {"nthreads": 1, "memory_limit": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        workers = [await Worker(scheduler_address, **options) for _ in range(worker_count)]
        await asyncio.gather(*(worker.finished() for worker in workers))

    logging.disable()
    dask_executor.WorkerPool = SleepingPool
    with dask.config.set(SHARED_PROCESS_CONFIG):
        asyncio.run(run_workers())


def measure_utilization(client, worker_count):
    run_count = int(worker_count * IDEAL_SECONDS / SECONDS_PER_RUN)
    start_time, start_cpu_time = time.perf_counter(), time.process_time()
    runs = tw.sweep(Bank(), reps=run_count, client=client, progress=False)
    seconds, cpu_seconds = time.perf_counter() - start_time, time.process_time() - start_cpu_time
    window_start = runs["start_time"].min() + IDEAL_SECONDS / 4
    window_run_count = runs["start_time"].between(window_start, window_start + IDEAL_SECONDS / 2).sum()
    print(f"{len(runs):,} runs of {SECONDS_PER_RUN} s on {worker_count} stand-in workers: {seconds:.1f} s")
    print(f"  busy workers in steady state: {window_run_count * SECONDS_PER_RUN / (IDEAL_SECONDS / 2):.0f}")
    print(f"  busy workers, including start and end: {len(runs) * SECONDS_PER_RUN / seconds:.0f}")
    print(f"  CPU use of client and scheduler: {cpu_seconds / seconds:.0%} of a core")


def main():
    worker_count = HOST_COUNT * WORKERS_PER_HOST
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
        arguments = cluster.scheduler_address, WORKERS_PER_HOST
        hosts = [get_context("spawn").Process(target=host_workers, args=arguments) for _ in range(HOST_COUNT)]
        for host in hosts:
            host.start()
        try:
            client.wait_for_workers(worker_count, timeout=START_TIMEOUT_SECONDS)
            measure_utilization(client, worker_count)
        finally:
            for host in hosts:
                host.kill()


if __name__ == "__main__":
    main()
