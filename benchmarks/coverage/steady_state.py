"""How often the 95% intervals of `steady_state` miss the long-run mean, for fixed lengths and `within`."""

from collections.abc import Callable
from functools import partial
from math import exp, factorial, log, sqrt
from typing import ClassVar

import numpy as np
from scipy.signal import lfilter

import tickwise as tw

TRIAL_COUNT = 1000
SEEDS = range(10_000, 10_000 + TRIAL_COUNT)
LOGNORMAL_SQUARED_CV = 4


def compute_waits(service_times, interarrival_times):
    """Solve Lindley's recursion for a single server that starts empty."""
    random_walk = np.cumsum(np.append(0, (service_times - interarrival_times)[1:]))
    return random_walk - np.minimum.accumulate(random_walk)


def sample_mm1_waits(rng, count, load):
    return compute_waits(rng.exponential(load, count), rng.exponential(1, count))


def sample_lognormal_waits(rng, count, load):
    log_variance = log(1 + LOGNORMAL_SQUARED_CV)
    service_times = rng.lognormal(log(load) - log_variance / 2, sqrt(log_variance), count)
    return compute_waits(service_times, rng.exponential(1, count))


def sample_long_wait_indicators(rng, count, load, threshold):
    return sample_mm1_waits(rng, count, load) > threshold


def sample_ar1(rng, count, coefficient):
    """Sample a process with mean 0 that starts 10 standard deviations above it."""
    innovations = rng.normal(0, sqrt(1 - coefficient**2), count)
    innovations[0] = 10
    return lfilter([1], [1, -coefficient], innovations)


def sample_cycle(rng, count, period):
    """Sample a sine wave with mean 0, plus noise."""
    return np.sin(2 * np.pi * np.arange(count) / period) + rng.normal(0, 1, count)


def sample_mmc_waits(rng, count, server_count, load):
    """Sample a row of waits for each trial, by the Kiefer-Wolfowitz recursion."""
    workloads = np.zeros((TRIAL_COUNT, server_count))
    waits = np.empty((count, TRIAL_COUNT))
    for index in range(count):
        waits[index] = workloads[:, 0]
        workloads[:, 0] += rng.exponential(load * server_count, TRIAL_COUNT)
        workloads = np.sort(np.maximum(workloads - rng.exponential(1, (TRIAL_COUNT, 1)), 0))
    return waits.T


def compute_erlang_c_wait(server_count, load):
    traffic = load * server_count
    queue_term = traffic**server_count / factorial(server_count) / (1 - load)
    delay_probability = queue_term / (
        queue_term + sum(traffic**k / factorial(k) for k in range(server_count))
    )
    return delay_probability * load / (1 - load)


class SampledSeries(tw.Model):
    """A table of `row_count` values, which `sample(rng, row_count)` computes without events."""

    sample: Callable
    row_count: int = 1000

    length_parameter: ClassVar = "row_count"

    def process(self, env, run):
        values = self.sample(run.rng("values"), self.row_count)
        run.provide("rows", lambda: {"value": values})

    def measure(self, run):
        return {"value": run.column("rows", "value").mean()}


class QueueLevel(tw.Model):
    """The number of customers in an M/M/1 queue with load 0.6, as a level."""

    def process(self, env, run):
        level = run.level("customers")
        delays, uniforms = run.draws("delay", tw.Exponential(1)), run.draws("type", tw.Uniform(0, 1.6))
        for delay, uniform in zip(delays, uniforms):
            yield env.timeout(delay)
            level.set(level.value + 1 if uniform < 0.6 else max(level.value - 1, 0))

    def measure(self, run):
        return {"customers": run.level("customers").mean()}


def report_coverage(title, results, true_mean):
    answers = [result for result in results if result.steady]
    miss_count = sum(not result.low <= true_mean <= result.high for result in answers)
    text = f"{miss_count / TRIAL_COUNT:.1%} miss, {1 - len(answers) / TRIAL_COUNT:.1%} decline"
    if answers:
        text += f"; {miss_count} of {len(answers)} answers miss ({miss_count / len(answers):.1%})"
        text += f", median width {np.median([result.high - result.low for result in answers]):.3g}"
        text += f", median n {np.median([result.n for result in answers]):,.0f}"
    print(f"steady_state, {title} (true mean {true_mean:.3g}): {text}", flush=True)


def measure_process(title, sample, true_mean, counts, within=None):
    for count in counts:
        series = (sample(np.random.default_rng([seed, count]), count) for seed in SEEDS)
        report_coverage(f"{title}, {count:,} values", map(tw.steady_state, series), true_mean)
    if within is not None:
        model = SampledSeries(sample=sample)
        results = (tw.steady_state(model, within=within, seed=seed, progress=False) for seed in SEEDS)
        report_coverage(f"{title}, within={within}", results, true_mean)


def main():
    for load, counts, within in [
        (0.9, [2000, 5000, 20_000, 100_000], "30%"),
        (0.5, [1000, 5000], None),
        (0.95, [20_000], None),
    ]:
        sample = partial(sample_mm1_waits, load=load)
        measure_process(f"M/M/1 at load {load}", sample, load**2 / (1 - load), counts, within)

    lognormal_wait = 0.7**2 * (1 + LOGNORMAL_SQUARED_CV) / (2 * (1 - 0.7))  # Pollaczek-Khinchine
    sample = partial(sample_lognormal_waits, load=0.7)
    measure_process("lognormal service at load 0.7", sample, lognormal_wait, [2000, 5000, 20_000], "50%")

    sample = partial(sample_long_wait_indicators, load=0.5, threshold=5)
    measure_process("wait > 5 in M/M/1 at load 0.5", sample, 0.5 * exp(-5), [2000, 20_000])

    measure_process("AR(1) with 0.99", partial(sample_ar1, coefficient=0.99), 0, [5000, 20_000])

    measure_process("a cycle of 700 values", partial(sample_cycle, period=700), 0, [], 0.2)

    for count in (5000, 20_000):
        waits = sample_mmc_waits(np.random.default_rng(count), count, server_count=5, load=0.85)
        true_wait = compute_erlang_c_wait(5, 0.85)
        report_coverage(f"M/M/5 at load 0.85, {count:,} values", map(tw.steady_state, waits), true_wait)

    results = (tw.steady_state(QueueLevel(), seed=seed, until=4000) for seed in SEEDS)
    report_coverage("level of M/M/1 at load 0.6, until=4,000", results, 0.6 / (1 - 0.6))


if __name__ == "__main__":
    main()
