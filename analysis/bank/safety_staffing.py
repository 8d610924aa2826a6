"""The windows that a plan needs because its bank is only an estimate, and intervals that include that."""

from dataclasses import replace
from math import hypot
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from ...models.bank import Bank
from ...sim.arrays import BoolArray, FloatArray, IntArray
from ...sim.schedule import Schedule
from ..intervals import DEFAULT_CONFIDENCE, MeanEstimate
from ..sequential import INITIAL_RUN_COUNT
from .service_levels import DaySimulator, SampleCache, WindowCounts

MAX_SERVICE_LEVEL = 0.999
"""A simulated service level of 1 does not show an infinite margin."""
MIN_WINDOW_COUNT = 0.5
"""A period without a window can meet its target through the next period, so its capacity is not 0."""


def compute_load_margins(
    service_levels: list[MeanEstimate], share: float, response_widths: FloatArray
) -> FloatArray:
    """Compute the rise in log load at which each period falls to `share`. Without arrivals it is infinite."""
    inverse_cdf = NormalDist().inv_cdf
    max_level = max(MAX_SERVICE_LEVEL, share)
    scores = [
        np.inf if np.isnan(level) else inverse_cdf(min(max(level, share), max_level))
        for level, *_ in service_levels
    ]
    return (np.array(scores) - inverse_cdf(share)) * response_widths


def compute_log_capacities(window_counts: ArrayLike) -> FloatArray:
    """Compute the log of the load a that the windows carry, by the square-root rule c = a + 2 sqrt(a).

    The factor 2 was fitted by simulation. It includes the shorter queue that a previous period hands on.
    """
    return np.asarray(2 * np.log(np.sqrt(1 + np.maximum(window_counts, MIN_WINDOW_COUNT)) - 1))


def add_safety_windows(
    plan: WindowCounts, load_margins: FloatArray, load_errors: FloatArray, confidence: float, max_windows: int
) -> WindowCounts:
    """Add few windows, so that every period's margin covers its error in a share `confidence` of the samples.

    A period that already has slack, because windows come in whole numbers, so gets none. One that reaches
    `max_windows` is left out of the condition.
    """
    initial_counts = np.array(plan)
    initial_capacities = compute_log_capacities(initial_counts)

    def find_failures(window_counts: IntArray) -> BoolArray:
        gains = compute_log_capacities(window_counts) - initial_capacities
        return np.asarray(load_errors > load_margins + gains)

    def is_safe(window_counts: IntArray, periods: BoolArray) -> bool:
        return bool(find_failures(window_counts)[:, periods].any(axis=1).mean() <= 1 - confidence)

    counts = initial_counts.copy()
    while not is_safe(counts, counts < max_windows):
        failure_counts = find_failures(counts).sum(axis=0)
        savings = failure_counts - find_failures(counts + 1).sum(axis=0)
        # The failures break a tie in which no single window saves a sample.
        counts[np.lexsort([failure_counts, savings, counts < max_windows])[-1]] += 1

    is_adjustable = counts < max_windows
    for period in np.flatnonzero(is_adjustable & (counts > initial_counts)):
        reduced_counts = counts - (np.arange(len(counts)) == period)
        if is_safe(reduced_counts, is_adjustable):
            counts = reduced_counts
    return tuple(counts.tolist())


def include_load_errors(
    estimates: list[MeanEstimate], simulator: DaySimulator, plan: WindowCounts, load_errors: FloatArray
) -> list[MeanEstimate]:
    """Widen each period's interval, by simulating the bank at both bounds of the interval of its load."""
    tail = (1 - DEFAULT_CONFIDENCE) / 2
    levels_by_bound = []
    for log_factors in np.quantile(load_errors, [1 - tail, tail], axis=0):
        scaled_bank = _scale_rate(simulator.bank, np.exp(log_factors), simulator.controls.every)
        cache = SampleCache(replace(simulator, bank=scaled_bank))
        samples = cache.extend_samples(plan, range(len(plan)), INITIAL_RUN_COUNT)
        levels_by_bound.append([sample.estimate_service_level(DEFAULT_CONFIDENCE).mean for sample in samples])
    return [
        estimate._replace(
            low=float(
                np.maximum(estimate.mean - _add_errors(estimate.mean - estimate.low, estimate.mean - low), 0)
            ),
            high=float(
                np.minimum(
                    estimate.mean + _add_errors(estimate.high - estimate.mean, high - estimate.mean), 1
                )
            ),
        )
        for estimate, low, high in zip(estimates, *levels_by_bound)
    ]


def _add_errors(simulation_error: float, input_error: float) -> float:
    return hypot(simulation_error, np.fmax(input_error, 0))


def _scale_rate(bank: Bank, factors: FloatArray, every: float) -> Bank:
    """Multiply the arrival rate in each period by its factor."""
    assert bank.rate is not None
    rate_times, rates = Schedule.from_constant(bank.rate).list_periods(bank.close)
    factor_times = every * np.arange(len(factors))
    times = np.union1d(rate_times, factor_times)
    scaled_rates = (
        rates[rate_times.searchsorted(times, "right") - 1]
        * factors[factor_times.searchsorted(times, "right") - 1]
    )
    return bank.replace(rate=Schedule(dict(zip(times.tolist(), scaled_rates.tolist()))), close=bank.close)
