"""The steady-state mean of given observations: MSER-5 truncation, then a batch-means interval."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from ...sim.arrays import FloatArray
from ..intervals import compute_mean_interval, compute_skewed_t_interval, compute_skewness
from .result import SteadyStateResult
from .series import Series, compute_batch_means

MSER_BATCH_SIZE = 5
BATCH_COUNT = 24
SHORT_BATCH_COUNT = 80
DIAGNOSTIC_BATCH_COUNT = 640

MAX_WARM_UP_FRACTION = 0.45
MAX_CENSORED_FRACTION = 0.1
MIN_DRIFT_OBSERVATION_COUNT = 10 * MSER_BATCH_SIZE
MIN_OBSERVATION_COUNT = 800
MIN_EFFECTIVE_SAMPLE_SIZE = 70
MAX_MEAN_SKEWNESS = 0.5

# See `_compute_bounds`. These were fitted on other processes and seeds than the coverage benchmark reports.
SYMMETRIC_WIDENING = 3
SKEWED_WIDENING = 20

DRIFT_ADVICE = "Either the model has no steady state or the run is too short"


class Diagnostics(NamedTuple):
    """How much information a series holds about its mean."""

    effective_sample_size: float
    """The number of independent diagnostic batches that would give the same variance of the mean."""
    mean_skewness: float
    """The skewness of the mean of that many batches."""


def estimate_long_run_mean(runs: Sequence[Series], confidence: float) -> SteadyStateResult:
    """Estimate the mean from independent runs of one length, which share one warm-up."""
    result = _estimate_mean(runs, confidence)
    run_length = float(np.mean([series.end_time for series in runs]))
    return replace(result, reached=result.steady, run_count=len(runs), run_length=run_length)


def stack_series(runs: Sequence[Series]) -> FloatArray:
    """Return an array with a row for each run, reduced to the number of bins of the shortest."""
    bin_count = min(len(series.values) for series in runs)
    if bin_count == 0:
        return np.empty((len(runs), 0))
    return np.array([series.reduce_bins(bin_count).values for series in runs])


def find_mser_truncation(values: FloatArray) -> int:
    """Find how many leading values to drop, at most half, to minimise the marginal standard error."""
    batch_count = len(values) // MSER_BATCH_SIZE
    if batch_count < 2:
        return 0
    reversed_means = values[: batch_count * MSER_BATCH_SIZE].reshape(batch_count, -1).mean(axis=1)[::-1]
    reversed_means = reversed_means - reversed_means[0]  # Avoids cancellation in the sums of squares.
    retained_counts = np.arange(1, batch_count + 1)
    sums_of_squares = np.cumsum(reversed_means**2) - np.cumsum(reversed_means) ** 2 / retained_counts
    errors_by_dropped_count = (sums_of_squares / retained_counts**2)[::-1]
    return MSER_BATCH_SIZE * int(errors_by_dropped_count[: batch_count // 2 + 1].argmin())


def compute_diagnostics(values: FloatArray) -> Diagnostics:
    """Measure the autocorrelation time by Geyer's initial positive sequence, and the skewness."""
    batch_means = compute_batch_means(values, DIAGNOSTIC_BATCH_COUNT)
    if np.ptp(batch_means) == 0:
        return Diagnostics(DIAGNOSTIC_BATCH_COUNT, 0)
    deviations = batch_means - batch_means.mean()
    deviations /= np.abs(deviations).max()
    autocovariances = np.correlate(deviations, deviations, "full")[DIAGNOSTIC_BATCH_COUNT - 1 :]
    pair_sums = autocovariances.reshape(-1, 2).sum(axis=1) / autocovariances[0]
    autocorrelation_time = max(2 * pair_sums[np.logical_and.accumulate(pair_sums > 0)].sum() - 1, 1)
    sample_size = float(DIAGNOSTIC_BATCH_COUNT / autocorrelation_time)
    return Diagnostics(sample_size, float(compute_skewness(deviations)) / sqrt(sample_size))


def _estimate_mean(runs: Sequence[Series], confidence: float) -> SteadyStateResult:
    values = stack_series(runs)
    bin_count = values.shape[1]
    profile = values.mean(axis=0)
    truncation = find_mser_truncation(profile)
    warm_up_fraction = truncation / max(bin_count, 1)
    observation_count = sum(series.observation_count for series in runs)
    retained_count = round(observation_count * (1 - warm_up_fraction))
    retained = values[:, truncation:].ravel()
    reason = (
        _describe_drift(profile, warm_up_fraction)
        or _describe_censoring(runs, observation_count)
        or _describe_small_sample(observation_count, retained_count if len(retained) else 0)
    )
    if reason:
        return SteadyStateResult(steady=False, reason=reason)

    mean = float(retained.mean())
    if np.ptp(retained) == 0:
        mean = float(retained[0])
        bounds = [mean]
        if not all(series.is_exact for series in runs):
            reason = (
                f"all values after the warm-up equal {mean:g}, which does not rule out a rare event. "
                "Make the run longer"
            )
    else:
        # MSER also truncates an early period of congestion that belongs to the steady state, which biases the
        # mean and the variance downwards. The interval therefore also covers a truncation before that period.
        bounds = _compute_independent_bounds(retained, confidence)
        for start in sorted({truncation, min(truncation, _find_first_mean_crossing(profile, mean))}):
            sample = values[:, start:].ravel()
            diagnostics = compute_diagnostics(sample)
            reason = reason or _describe_diagnostics(diagnostics)
            bounds += _compute_bounds(sample, diagnostics, confidence)
            if len(runs) > 1:  # All runs end in the same phase of a cycle, an error that only this shows.
                bounds += _compute_bounds(profile[start:], diagnostics, confidence)
    if reason:
        return SteadyStateResult(steady=False, reason=reason)

    extent = float(np.mean([series.extent for series in runs]))
    warm_up = truncation if extent == bin_count else warm_up_fraction * extent
    low, high = np.clip([min(bounds), max(bounds)], values.min(), values.max()).tolist()
    return SteadyStateResult(True, mean, low, high, retained_count, warm_up)


def _describe_drift(values: FloatArray, warm_up_fraction: float) -> str:
    if len(values) < MIN_DRIFT_OBSERVATION_COUNT or warm_up_fraction <= MAX_WARM_UP_FRACTION:
        return ""
    first_mean, *_, last_mean = compute_batch_means(values, 5)
    return (
        f"the values drift to the end, from {first_mean:.3g} in the first fifth "
        f"to {last_mean:.3g} in the last. {DRIFT_ADVICE}"
    )


def _describe_censoring(runs: Sequence[Series], observation_count: int) -> str:
    censored_count = sum(series.censored_count for series in runs)
    censored_fraction = censored_count / max(censored_count + observation_count, 1)
    if censored_fraction <= MAX_CENSORED_FRACTION:
        return ""
    return (
        f"a row was unfinished at the end of the run although {censored_fraction:.0%} of the rows "
        f"came after it. {DRIFT_ADVICE}"
    )


def _describe_small_sample(observation_count: int, retained_count: int) -> str:
    if retained_count >= MIN_OBSERVATION_COUNT:
        return ""
    return (
        f"{observation_count} values are too few: at least {MIN_OBSERVATION_COUNT} must remain "
        f"after the warm-up, got {retained_count}. Make the run longer"
    )


def _describe_diagnostics(diagnostics: Diagnostics) -> str:
    sample_size, mean_skewness = diagnostics
    if sample_size < MIN_EFFECTIVE_SAMPLE_SIZE:
        return (
            "the values are correlated on the time scale of the run: their effective sample size must be "
            f"at least {MIN_EFFECTIVE_SAMPLE_SIZE}, got {int(sample_size)}. {DRIFT_ADVICE}"
        )
    if abs(mean_skewness) > MAX_MEAN_SKEWNESS:
        return (
            "a few rare events dominate the mean: the magnitude of its skewness must be at most "
            f"{MAX_MEAN_SKEWNESS}, got {abs(mean_skewness):.3g}. Make the run longer"
        )
    return ""


def _find_first_mean_crossing(values: FloatArray, mean: float) -> int:
    """Find the start of the first batch on the opposite side of `mean` from the first values."""
    starts_above_mean = values[:MSER_BATCH_SIZE].mean() > mean
    has_crossed = (compute_batch_means(values, SHORT_BATCH_COUNT) > mean) != starts_above_mean
    batch_index = int(has_crossed.argmax()) if has_crossed.any() else SHORT_BATCH_COUNT
    return len(values) * batch_index // SHORT_BATCH_COUNT


def _compute_bounds(values: FloatArray, diagnostics: Diagnostics, confidence: float) -> list[float]:
    """Compute the batch-means interval, widened for the selection bias of the diagnostics.

    A run that only just reaches the minimum effective sample size is often one that lacked a long period of
    congestion. It underestimates the variance and, on the side of the longer tail, the mean.
    """
    mean = float(values.mean())
    standard_error = compute_batch_means(values, BATCH_COUNT).std(ddof=1) / sqrt(BATCH_COUNT)
    # The skewness of so few batch means would be mostly noise.
    batch_skewness = compute_skewness(compute_batch_means(values, SHORT_BATCH_COUNT)) / sqrt(
        SHORT_BATCH_COUNT
    )
    low, high = compute_skewed_t_interval(mean, standard_error, BATCH_COUNT - 1, batch_skewness, confidence)
    sample_size, mean_skewness = diagnostics
    limit_ratio = MIN_EFFECTIVE_SAMPLE_SIZE / sample_size
    factor = 1 + SYMMETRIC_WIDENING * limit_ratio**3
    tail_widening = SKEWED_WIDENING * mean_skewness * limit_ratio**2
    return [
        mean - float(mean - low) * factor * (1 + max(-tail_widening, 0)),
        mean + float(high - mean) * factor * (1 + max(tail_widening, 0)),
    ]


def _compute_independent_bounds(values: FloatArray, confidence: float) -> list[float]:
    """Compute the least interval: that of independent diagnostic batches, which allows for rare events."""
    batch_means = compute_batch_means(values, DIAGNOSTIC_BATCH_COUNT)
    # Values that vary while their batch means do not are periodic, so their mean is exact.
    _, low, high, _ = compute_mean_interval(batch_means, confidence, is_exact=True)
    return [low, high]
