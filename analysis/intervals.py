"""Confidence intervals. Arguments are scalars or arrays that broadcast against each other."""

from math import inf
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..sim.arrays import FloatArray
from ..sim.errors import InputError
from ..sim.metric_ranges import NON_NEGATIVE, UNIT_INTERVAL
from ..sim.validation import validate_finite_number
from .samples import count_values, find_majority_value, merge_rounding_errors, resolve_value_range

DEFAULT_CONFIDENCE = 0.95
UNBOUNDED = (-inf, inf)
RARE_EVENT_THRESHOLD = 30
"""The sample variance is unreliable while fewer values than this differ from the mode."""
SKEWNESS_INFLATION = 3
"""Chosen by simulation, on gamma, Weibull, Pareto and lognormal samples of 10 to 400 values."""


class Interval(NamedTuple):
    """Bounds of a confidence interval. They are NumPy scalars if all arguments were scalars."""

    low: FloatArray
    high: FloatArray


class MeanEstimate(NamedTuple):
    """A mean and its confidence interval. If the bounds are NaN, `reason` says why; otherwise it is empty."""

    mean: float
    low: float
    high: float
    reason: str


class MeanEstimates(NamedTuple):
    """The fields of `MeanEstimate` as arrays, with one element per sample."""

    mean: FloatArray
    low: FloatArray
    high: FloatArray
    reason: NDArray[np.str_]


def validate_confidence(confidence: float) -> None:
    """Raise `InputError` unless `confidence` is in (0, 1)."""
    if not 0 < validate_finite_number("confidence", confidence) < 1:
        raise InputError(f"confidence must be between 0 and 1 (exclusive), such as 0.95, got {confidence}")


def compute_t_interval(
    mean: ArrayLike,
    standard_error: ArrayLike,
    degrees_of_freedom: ArrayLike,
    confidence: float = DEFAULT_CONFIDENCE,
) -> Interval:
    """Compute Student's t interval for a mean. The bounds are NaN if `degrees_of_freedom` is 0."""
    from scipy.special import stdtrit  # Deferred: a single run does not need scipy.

    mean, standard_error, degrees_of_freedom = _convert_to_arrays(mean, standard_error, degrees_of_freedom)
    half_width = stdtrit(degrees_of_freedom, _compute_upper_probability(confidence)) * standard_error
    return Interval(mean - half_width, mean + half_width)


def compute_wilson_interval(
    proportion: ArrayLike, sample_size: ArrayLike, confidence: float = DEFAULT_CONFIDENCE
) -> Interval:
    """Compute the Wilson score interval for a binomial proportion.

    The width is positive even if `proportion` is 0 or 1.

    >>> [round(float(bound), 3) for bound in compute_wilson_interval(0.0, sample_size=100)]
    [0.0, 0.037]
    """
    proportion, sample_size = _convert_to_arrays(proportion, sample_size)
    z = _compute_normal_critical_value(confidence)
    correction = z * z / sample_size
    centre = (proportion + correction / 2) / (1 + correction)
    radicand = correction * proportion * (1 - proportion) + correction * correction / 4
    half_width = np.sqrt(radicand) / (1 + correction)
    return Interval(np.clip(centre - half_width, 0, proportion), np.clip(centre + half_width, proportion, 1))


def compute_paired_proportion_interval(
    positive_count: ArrayLike,
    negative_count: ArrayLike,
    pair_count: ArrayLike,
    confidence: float = DEFAULT_CONFIDENCE,
) -> Interval:
    """Compute Bonett and Price's adjusted Wald interval for a difference of paired proportions.

    `positive_count` and `negative_count` count the discordant pairs, whose difference is 1 and -1.
    """
    positive_count, negative_count, pair_count = _convert_to_arrays(
        positive_count, negative_count, pair_count
    )
    positive_proportion = (positive_count + 1) / (pair_count + 2)
    negative_proportion = (negative_count + 1) / (pair_count + 2)
    difference = positive_proportion - negative_proportion
    variance = (positive_proportion + negative_proportion - difference**2) / (pair_count + 2)
    half_width = _compute_normal_critical_value(confidence) * np.sqrt(variance)
    return Interval(np.maximum(difference - half_width, -1), np.minimum(difference + half_width, 1))


def compute_mean_interval(
    values: ArrayLike,
    confidence: float = DEFAULT_CONFIDENCE,
    value_range: tuple[float, float] = UNBOUNDED,
    is_exact: bool = False,
) -> MeanEstimate:
    """Estimate the mean of independent `values`, with an interval that allows for skewness and rare events.

    NaN values are ignored. `value_range` holds the least and the greatest possible value, and `is_exact`
    says that the values involve no randomness.

    >>> compute_mean_interval([100, 100, 100])
    MeanEstimate(mean=100.0, low=nan, high=nan, reason='all values equal')
    """
    mean, low, high, reason = compute_mean_intervals(values, confidence, value_range, is_exact)
    return MeanEstimate(float(mean), float(low), float(high), str(reason))


def compute_mean_intervals(
    values: ArrayLike,
    confidence: float = DEFAULT_CONFIDENCE,
    value_range: tuple[ArrayLike, ArrayLike] = UNBOUNDED,
    is_exact: ArrayLike = False,
    weights: FloatArray | None = None,
) -> MeanEstimates:
    """Apply `compute_mean_interval` along the first axis. The options broadcast against the other axes.

    With `weights`, of the shape of `values`, the mean is weighted and its error comes from the delta method.
    """
    values = np.asarray(values, dtype=np.float64)
    if not len(values):
        values = np.full((1, *values.shape[1:]), np.nan)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        values = merge_rounding_errors(values, np.abs(values))
        smallest, largest = np.fmin.reduce(values), np.fmax.reduce(values)
        minimum, maximum = resolve_value_range(value_range, smallest, largest)
        is_constant = smallest == largest

        weights = ~np.isnan(values) * 1.0 if weights is None else weights
        mean = np.where(is_constant, smallest, np.nansum(values * weights, axis=0) / weights.sum(axis=0))
        sample_size = count_values(values)
        deviations = (values - mean) * weights * (sample_size / weights.sum(axis=0))
        standard_error = np.sqrt(np.nansum(deviations**2, axis=0) / (sample_size * (sample_size - 1)))
        mean_skewness = compute_skewness(deviations) / np.sqrt(sample_size)
        low, high = compute_skewed_t_interval(
            mean, standard_error, sample_size - 1, mean_skewness, confidence
        )

        # Until an event has occurred, only the range limits the size of one.
        extremes = np.where(is_constant, minimum, smallest), np.where(is_constant, maximum, largest)
        lower_margin, upper_margin = _compute_rare_event_margins(values, *extremes, confidence)
        low = np.maximum(np.fmin(low, mean - lower_margin), minimum)
        high = np.minimum(np.fmax(high, mean + upper_margin), maximum)

    is_exact = np.asarray(is_exact, bool) & is_constant
    conditions = {
        "no values": sample_size == 0,
        "": is_exact,
        "infinite values": ~np.isfinite(mean) | np.isinf(standard_error),
        "only 1 run": len(values) == 1,
        "only 1 value": (sample_size == 1) & (np.isinf(minimum) | np.isinf(maximum)),
        "all values equal": is_constant & (np.isinf(minimum) | np.isinf(maximum)),
    }
    reason = np.select(list(conditions.values()), list(conditions), "")
    low, high = np.where(reason == "", np.where(is_exact, mean, [low, high]), np.nan)
    return MeanEstimates(mean, low, high, reason)


def compute_ratio_interval(
    totals: ArrayLike,
    counts: ArrayLike,
    confidence: float = DEFAULT_CONFIDENCE,
    value_range: tuple[ArrayLike, ArrayLike] = NON_NEGATIVE,
    is_exact: ArrayLike = False,
) -> MeanEstimates:
    """Estimate `sum(totals) / sum(counts)`, where both have one row per independent replication."""
    totals, counts = _convert_to_arrays(totals, counts)
    ratios = totals / np.where(counts > 0, counts, np.nan)
    return compute_mean_intervals(ratios, confidence, value_range, is_exact, weights=counts)


def compute_pooled_proportion_interval(
    successes: ArrayLike, counts: ArrayLike, confidence: float = DEFAULT_CONFIDENCE
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the estimate and the bounds of `compute_ratio_interval` for a proportion."""
    return compute_ratio_interval(successes, counts, confidence, UNIT_INTERVAL)[:3]


def compute_skewness(values: ArrayLike) -> FloatArray:
    """Compute the sample skewness along the first axis, ignoring NaN. It is 0 for constant values."""
    values = np.asarray(values, dtype=np.float64)
    sample_size = count_values(values)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        deviations = values - np.nansum(values, axis=0) / sample_size
        squares = deviations * deviations
        skewness = (
            np.sqrt(sample_size) * np.nansum(squares * deviations, axis=0) / np.nansum(squares, axis=0) ** 1.5
        )
    is_varying = np.fmin.reduce(values, initial=inf) < np.fmax.reduce(values, initial=-inf)
    return np.where(is_varying & np.isfinite(skewness), skewness, 0)[()]


def compute_skewed_t_interval(
    mean: ArrayLike,
    standard_error: ArrayLike,
    degrees_of_freedom: ArrayLike,
    mean_skewness: ArrayLike,
    confidence: float = DEFAULT_CONFIDENCE,
) -> Interval:
    """Compute Student's t interval, extended on the side of the longer tail by Willink's correction.

    `mean_skewness` is the skewness of the estimator: that of n independent values, divided by sqrt(n).
    """
    mean, standard_error, mean_skewness = _convert_to_arrays(mean, standard_error, mean_skewness)
    critical_value = compute_t_interval(0, 1, degrees_of_freedom, confidence).high
    # n values cannot show a skewness above sqrt(n), and understate it most when near that limit.
    coefficient = np.abs(mean_skewness) * (1 + SKEWNESS_INFLATION * np.abs(mean_skewness)) / 6
    # Willink's (1 - root) / (2 * coefficient), in a form that is accurate for a coefficient near 0.
    # Below a root of -1/2, more skewness would give a narrower interval.
    root = np.maximum(np.cbrt(1 - 6 * coefficient * (critical_value + coefficient)), -0.5)
    corrected_value = np.maximum(3 * (critical_value + coefficient) / (1 + root + root**2), critical_value)
    return Interval(
        mean - standard_error * np.where(mean_skewness < 0, corrected_value, critical_value),
        mean + standard_error * np.where(mean_skewness > 0, corrected_value, critical_value),
    )


def _compute_rare_event_margins(
    values: FloatArray, smallest: FloatArray, largest: FloatArray, confidence: float
) -> tuple[FloatArray, FloatArray]:
    """Compute the least distances from the mean to the bounds, for values that rarely differ from their mode.

    Each is the margin of Wilson's interval for the event rate, times the largest event in that direction.
    """
    sample_size = count_values(values)
    mode = find_majority_value(values)
    event_count = sample_size - (values == mode).sum(axis=0)
    event_rate = event_count / sample_size
    rate_margin = compute_wilson_interval(event_rate, sample_size, confidence).high - event_rate
    is_rare = event_count < np.minimum(RARE_EVENT_THRESHOLD, sample_size / 2)
    rate_margin = np.where(is_rare, rate_margin, 0)
    return rate_margin * (mode - smallest), rate_margin * (largest - mode)


def _compute_upper_probability(confidence: float) -> float:
    """Compute the cumulative probability at the upper bound of a two-sided interval."""
    validate_confidence(confidence)
    return (1 + confidence) / 2


def _compute_normal_critical_value(confidence: float) -> float:
    return NormalDist().inv_cdf(_compute_upper_probability(confidence))


def _convert_to_arrays(*values: ArrayLike) -> list[FloatArray]:
    return [np.asarray(value, dtype=np.float64) for value in values]
