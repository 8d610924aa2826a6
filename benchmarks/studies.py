"""The cost of a study: the speed-up from a second worker, and the overhead per run."""

import tickwise as tw
from tickwise.models import Bank

from .timing import measure_in_subprocess, measure_wall_time

CALIBRATION_DAY_COUNT = 2000
SERIAL_SWEEP_SECONDS = 30
TRIVIAL_MODEL_SOURCE = """
import tickwise as tw
class Trivial(tw.Model):
    def process(self, env, run):
        yield env.timeout(1)
    def measure(self, run):
        return {"end": run.end}
"""


def measure_sweep_time(day_count, jobs):
    setup = "import tickwise as tw; from tickwise.models import Bank"
    seconds, _ = measure_in_subprocess(
        setup, f"tw.sweep(Bank(), reps={day_count}, jobs={jobs}, progress=False)"
    )
    return seconds


def measure_parallel_speedup():
    calibration_seconds = measure_wall_time(
        lambda: tw.sweep(Bank(), reps=CALIBRATION_DAY_COUNT, progress=False)
    )
    day_count = int(SERIAL_SWEEP_SECONDS / calibration_seconds * CALIBRATION_DAY_COUNT)
    serial_seconds = measure_sweep_time(day_count, jobs=1)
    parallel_seconds = measure_sweep_time(day_count, jobs=2)
    print(
        f"{day_count:,} days: {serial_seconds:.1f} s with one worker, {parallel_seconds:.1f} s with two, "
        f"including their start-up: {serial_seconds / parallel_seconds:.2f}x"
    )


def measure_run_overhead(run_count):
    statement = f"tw.sweep(Trivial(), reps={run_count}, progress=False)"
    seconds, megabytes = measure_in_subprocess(TRIVIAL_MODEL_SOURCE, statement)
    print(f"{run_count:,} trivial runs: {1e6 * seconds / run_count:.1f} µs per run, {megabytes:.0f} MB peak")


def main():
    measure_parallel_speedup()
    measure_run_overhead(run_count=100_000)
    measure_run_overhead(run_count=1_000_000)


if __name__ == "__main__":
    main()
