"""The classic bank through `sweep`, compared with plain SimPy, Ciw and salabim."""

from functools import partial
from statistics import fmean

import tickwise as tw
from tickwise.models import Bank

from .peers import ciw_bank, salabim_bank
from .timing import measure_in_subprocess, measure_min_cpu_times, print_timings
from .yardsticks import bank as baseline

REFERENCE_SIMULATORS = {
    "plain SimPy": baseline.day,
    "Ciw": ciw_bank.simulate_day,
    "salabim": salabim_bank.simulate_day,
}


def run_tickwise(day_count, **params):
    return tw.sweep(Bank(**params), reps=day_count, progress=False)["time_in_bank"].mean()


def run_reference(simulate_day, day_count, **params):
    return fmean(simulate_day(seed, **params) for seed in range(day_count))


def compare_implementations(title, day_count, rounds, **params):
    """Print each implementation's CPU time per day, and its result as a check that the models agree."""
    implementations = {"Tickwise": partial(run_tickwise, day_count, **params)}
    for name, simulate_day in REFERENCE_SIMULATORS.items():
        implementations[name] = partial(run_reference, simulate_day, day_count, **params)
    print_timings(title, measure_min_cpu_times(implementations, rounds), per=day_count)
    print("  mean time in bank:", ", ".join(f"{simulate():.1f}" for simulate in implementations.values()))


def measure_million_customers(windows):
    statement = f"run = Bank(windows={windows}, close=3_000_000).run(); run.metrics; run['customers']"
    seconds, megabytes = measure_in_subprocess("from tickwise.models import Bank", statement)
    print(f"A million customers and their table, {windows} windows: {seconds:.1f} s, {megabytes:.0f} MB")


def main():
    compare_implementations("An ordinary day, 4 windows", day_count=200, rounds=5, windows=4)
    compare_implementations("An ordinary day, 6 windows", day_count=200, rounds=5, windows=6)
    compare_implementations(
        "One run of 50,000 customers, 6 windows", day_count=1, rounds=3, windows=6, close=150_000
    )
    measure_million_customers(windows=6)
    measure_million_customers(windows=4)


if __name__ == "__main__":
    main()
