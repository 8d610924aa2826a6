"""Timing functions shared by the benchmarks. Times are comparable only as ratios within one run."""

import subprocess
import sys
from time import perf_counter, process_time


def measure_min_cpu_times(implementations, rounds=5):
    """Return the minimum CPU time of each function in `implementations`, over interleaved rounds."""
    min_seconds = dict.fromkeys(implementations, float("inf"))
    for _ in range(rounds):
        for name, function in implementations.items():
            start_time = process_time()
            function()
            min_seconds[name] = min(min_seconds[name], process_time() - start_time)
    return min_seconds


def print_timings(title, seconds_by_name, per=1):
    """Print each time divided by `per`, and its ratio to the first time."""
    print(title)
    first_seconds = next(iter(seconds_by_name.values()))
    for name, seconds in seconds_by_name.items():
        print(f"  {name:<28} {1000 * seconds / per:>11.3f} ms {seconds / first_seconds:>8.1f}x", flush=True)


def measure_wall_time(function):
    """Return the wall-clock seconds that `function()` takes."""
    start_time = perf_counter()
    function()
    return perf_counter() - start_time


def measure_in_subprocess(setup, statement):
    """Return the seconds that `statement` takes and the peak megabytes of its process. Requires Linux."""
    code = (
        f"import time\n{setup}\nstart_time = time.perf_counter()\n{statement}\n"
        "peak = next(line for line in open('/proc/self/status') if line.startswith('VmHWM')).split()[1]\n"
        "print(time.perf_counter() - start_time, int(peak) / 1024)"
    )
    process = subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE, text=True)
    return tuple(map(float, process.stdout.split()[-2:]))
