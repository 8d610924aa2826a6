"""Coverage of `estimate_quantile` and `summarize_by_time`, on M/M/1 waits from Lindley's recursion."""

from math import log

import numpy as np
import pandas as pd

import tickwise as tw

TRIAL_COUNT = 1000
SEED = 2027
PROFILE_CUSTOMER_COUNT = 100
PROFILE_PERIOD_LENGTH = 20


def simulate_waits(rng, load, run_count, customer_count, is_stationary=True):
    """Return the waits of each run's customers, who arrive at rate 1."""
    steps = rng.exponential(load, (run_count, customer_count)) - rng.exponential(
        1, (run_count, customer_count)
    )
    has_initial_wait = (rng.random(run_count) < load) & is_stationary
    steps[:, 0] = has_initial_wait * rng.exponential(load / (1 - load), run_count)
    positions = steps.cumsum(axis=1)
    return positions - np.minimum(np.minimum.accumulate(positions, axis=1), 0)


def build_rows(waits):
    """Build a table whose time is the customer's index."""
    run_count, customer_count = waits.shape
    columns = {"time": np.tile(np.arange(customer_count), run_count), "wait": waits.ravel()}
    return pd.DataFrame(columns, pd.Index(np.arange(run_count).repeat(customer_count), name="rep"))


def compute_wait_quantile(load, quantile):
    """Invert P(wait > t) = load * exp(-(1 / load - 1) * t)."""
    return max(0, log(load / (1 - quantile)) / (1 / load - 1))


def print_coverage(title, bounds, true_values):
    low, high = np.moveaxis(bounds, -1, 0)
    is_declined = np.isnan(low)
    is_missed = (low > true_values) | (high < true_values)
    miss_rate = f"{is_missed[~is_declined].mean():.1%}" if not is_declined.all() else "none"
    print(
        f"{title}: {is_missed.mean():.1%} miss, {is_declined.mean():.1%} decline, "
        f"{miss_rate} of the answers miss",
        flush=True,
    )


def measure_quantile_coverage(rng, load, quantile, run_count, customer_count, is_rounded=False):
    round_waits = np.ceil if is_rounded else np.asarray
    bounds = []
    for _ in range(TRIAL_COUNT):
        rows = build_rows(round_waits(simulate_waits(rng, load, run_count, customer_count)))
        bounds.append(tw.estimate_quantile(rows, "wait", quantile)[["low", "high"]].to_numpy()[0])
    title = f"estimate_quantile {quantile}, load {load}, {run_count} runs of {customer_count}"
    true_value = round_waits(compute_wait_quantile(load, quantile))
    print_coverage(title + (", whole numbers" if is_rounded else ""), np.array(bounds), true_value)


def measure_profile_coverage(rng, load, run_count):
    """Measure the periods of a warm-up curve against 200,000 other runs."""
    reference_waits = [
        simulate_waits(rng, load, 10_000, PROFILE_CUSTOMER_COUNT, False).mean(0) for _ in range(20)
    ]
    true_means = np.mean(reference_waits, axis=0).reshape(-1, PROFILE_PERIOD_LENGTH).mean(axis=1)
    bounds = []
    for _ in range(TRIAL_COUNT):
        rows = build_rows(simulate_waits(rng, load, run_count, PROFILE_CUSTOMER_COUNT, is_stationary=False))
        bounds.append(tw.summarize_by_time(rows, "wait", PROFILE_PERIOD_LENGTH)[["low", "high"]].to_numpy())
    print_coverage(f"summarize_by_time, load {load}, {run_count} runs", np.array(bounds), true_means)


def main():
    rng = np.random.default_rng(SEED)
    for run_count in (10, 30, 100):
        measure_quantile_coverage(rng, 0.8, 0.95, run_count, 500)
    measure_quantile_coverage(rng, 0.9, 0.95, 30, 200)
    measure_quantile_coverage(rng, 0.9, 0.95, 100, 200)
    measure_quantile_coverage(rng, 0.8, 0.5, 10, 500)
    measure_quantile_coverage(rng, 0.06, 0.95, 30, 100)  # 94% of the waits are 0
    measure_quantile_coverage(rng, 0.5, 0.95, 30, 100, is_rounded=True)
    for load, run_count in [(0.9, 10), (0.9, 30), (0.5, 30), (0.5, 100)]:
        measure_profile_coverage(rng, load, run_count)


if __name__ == "__main__":
    main()
