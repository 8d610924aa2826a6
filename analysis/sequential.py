"""The interval of a mean in a sequential study, and the number of runs that it needs."""

from math import ceil, inf, log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..sim.arrays import FloatArray
from .intervals import (
    RARE_EVENT_THRESHOLD,
    compute_mean_interval,
    compute_skewness,
    compute_wilson_interval,
)
from .tolerance import MAX_GROWTH_FACTOR, predict_sample_size

INITIAL_RUN_COUNT = 200
"""With fewer runs, an underestimated variance stops a study early and lowers the coverage."""
RUNS_PER_SQUARED_SKEWNESS = 25
"""Cochran's rule for the sample size at which a mean is close to normal."""
EXTREME_VALUE_COUNT = 10
MIN_RELATIVE_TAIL_SCALE = 0.3
"""The extremes of a discrete metric can be equal. A normal tail has about this scale, relative to its sd."""


class SequentialEstimate(NamedTuple):
    mean: float
    low: float
    high: float
    reason: str
    """Why the bounds are NaN, or else empty."""
    gain: float = 1
    min_run_count: float = 0
    """The number of runs from which the interval can be trusted."""

    @property
    def half_width(self) -> float:
        return max(self.high - self.mean, self.mean - self.low) if not self.reason else inf


class MetricSample(NamedTuple):
    """One metric, or one paired difference, with an element for each run."""

    values: FloatArray
    corrections: FloatArray
    """What the control variates subtract from each value."""
    value_range: tuple[float, float]
    is_boolean: bool
    is_exact: bool
    has_light_tails: bool = True
    """Whether that holds for the distributions of all the model's streams."""


def linearize_missing_values(values: FloatArray) -> FloatArray:
    """Replace each column by one without NaN whose mean is, to first order, that of the values present.

    The mean over some runs is a ratio, and control variates have expectation 0 only over all runs.
    """
    is_present = ~np.isnan(values)
    if is_present.all():
        return values
    present_counts = np.maximum(is_present.sum(axis=0), 1)
    means = np.nansum(values, axis=0) / present_counts
    return np.asarray(means + np.where(is_present, values - means, 0) * len(values) / present_counts)


def choose_estimate(sample: MetricSample, confidence: float, target_half_width: float) -> SequentialEstimate:
    """Estimate the mean by the applicable method that reaches the target with the fewest runs."""
    minimum, maximum = sample.value_range
    is_bounded = 0 < maximum - minimum < inf and not sample.is_exact and not np.isnan(sample.values).all()
    candidates = [_estimate_bounded_mean(sample, confidence)] if is_bounded else []
    if not (is_bounded and sample.is_boolean):
        plain_estimate = _estimate_plain_mean(sample, confidence)
        candidates += [plain_estimate, _widen_premature_estimate(plain_estimate, sample)]
    if sample.corrections.any() and _count_nonmodal_values(sample.values) >= RARE_EVENT_THRESHOLD:
        candidates.append(_estimate_controlled_mean(sample, confidence))
    run_count = len(sample.values)

    def get_cost(estimate: SequentialEstimate) -> tuple[float, float]:
        has_ratio = target_half_width > 0 and not estimate.reason
        width_ratio = estimate.half_width / target_half_width if has_ratio else inf
        return max(
            run_count, estimate.min_run_count, run_count * width_ratio * width_ratio
        ), estimate.half_width

    return min(candidates, key=get_cost)


def find_next_run_count(estimate: SequentialEstimate, run_count: int, target_half_width: float) -> int:
    """Return the run count of the next stage, or `run_count` if the estimate is final."""
    next_count = run_count
    if estimate.half_width > target_half_width:
        # The gain rises as the regression gets more runs, so the present width overstates the need.
        half_width = (
            sqrt(estimate.half_width * target_half_width) if estimate.gain > 1 else estimate.half_width
        )
        next_count = predict_sample_size(run_count, half_width, target_half_width)
    if estimate.min_run_count > run_count:
        # A sample's skewness is noisy, and often falls as the sample grows.
        next_count = max(next_count, ceil(run_count * np.clip(estimate.min_run_count / run_count, 1.25, 2)))
    return min(next_count, MAX_GROWTH_FACTOR * run_count)


def _estimate_plain_mean(sample: MetricSample, confidence: float) -> SequentialEstimate:
    values = sample.values[~np.isnan(sample.values)]
    estimate = SequentialEstimate(
        *compute_mean_interval(values, confidence, sample.value_range, sample.is_exact)
    )
    if sample.is_exact or not len(values):
        return estimate
    skewness = float(compute_skewness(values))
    min_value_count = max(RARE_EVENT_THRESHOLD, RUNS_PER_SQUARED_SKEWNESS * skewness**2)
    # A study tends to stop while its sample lacks the largest values, so the long tail's side is widened.
    factors = 1 + np.maximum([-skewness, skewness], 0) / sqrt(len(values))
    min_run_count = min_value_count * len(sample.values) / len(values)
    return _scale_interval(estimate, factors, sample.value_range)._replace(min_run_count=min_run_count)


def _scale_interval(
    estimate: SequentialEstimate, factors: ArrayLike, value_range: tuple[float, float]
) -> SequentialEstimate:
    """Multiply the distances from the mean to the lower and the upper bound by `factors`."""
    distances = np.subtract([estimate.low, estimate.high], estimate.mean) * factors
    low, high = np.clip(estimate.mean + distances, *value_range).tolist()
    return estimate._replace(low=low, high=high)


def _widen_premature_estimate(estimate: SequentialEstimate, sample: MetricSample) -> SequentialEstimate:
    """Widen an interval by the factor by which runs are lacking. A negligible skewed metric can then stop."""
    factor = max(estimate.min_run_count / len(sample.values), 1)
    return _scale_interval(estimate, factor, sample.value_range)._replace(min_run_count=0)


def _estimate_bounded_mean(sample: MetricSample, confidence: float) -> SequentialEstimate:
    """Apply Wilson's interval, as no variable in a range varies more than one that takes only its limits."""
    values = sample.values[~np.isnan(sample.values)]
    minimum, maximum = sample.value_range
    mean = float(values.mean())
    bounds = compute_wilson_interval((mean - minimum) / (maximum - minimum), len(values), confidence)
    low, high = (float(minimum + (maximum - minimum) * bound) for bound in bounds)
    return SequentialEstimate(mean, low, high, reason="")


def _estimate_controlled_mean(sample: MetricSample, confidence: float) -> SequentialEstimate:
    plain_values = linearize_missing_values(sample.values)
    values = plain_values - sample.corrections
    mean, low, high, _ = compute_mean_interval(values, confidence)
    margin = _compute_extrapolation_margin(plain_values, confidence)
    bounds = [mean, np.fmin(low, mean - margin), np.fmax(high, mean + margin)]
    mean, low, high = np.clip(bounds, *sample.value_range).tolist()
    gain = max(1.0, float(plain_values.var() / max(values.var(), len(values) * (margin / 2) ** 2)))
    # The regression has to hold in the metric's long tail too. Rare huge samples take far longer to explore.
    skewness, plain_skewness = np.abs(compute_skewness(np.column_stack([values, plain_values]))).tolist()
    exponent = 2 if sample.has_light_tails else 3
    min_run_count = RUNS_PER_SQUARED_SKEWNESS * max(skewness**2, plain_skewness**exponent)
    return SequentialEstimate(mean, low, high, "", gain, min_run_count)


def _compute_extrapolation_margin(values: FloatArray, confidence: float) -> float:
    """Bound the error from a regression that fails only beyond the runs so far, as at a rarely reached limit.

    That region has a probability below 3/n (at 95%), and extends about as far as the extremes are apart.
    """
    deviations = np.sort(np.abs(values - values.mean()))[-EXTREME_VALUE_COUNT - 1 :]
    tail_scale = max((deviations[1:] - deviations[0]).mean(), MIN_RELATIVE_TAIL_SCALE * values.std())
    return float(-log(1 - confidence) / len(values) * tail_scale)


def _count_nonmodal_values(values: FloatArray) -> int:
    _, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return int(counts.sum() - counts.max(initial=0))
