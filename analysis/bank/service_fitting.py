"""Estimation of a bank's service time distribution, and of its mean in each period."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
import pandas as pd

from ...sim.arrays import FloatArray, IntArray
from ...sim.distributions import Distribution, Exponential
from ...sim.errors import InputError
from ...sim.schedule import Schedule
from ...sim.time_rounding import round_times
from ..distribution_fitting import (
    MIN_COEFFICIENT_OF_VARIATION,
    rank_distributions,
    round_significant,
    select_distribution,
)

MIN_SERVICE_SAMPLE_COUNT = 10
SIGNIFICANCE_LEVEL = 0.01
MIN_RESIDUAL_COUNT = 5
"""With fewer degrees of freedom, the variance is assumed to be that of the exponential distribution."""
FACTOR_DECIMAL_COUNT = 4


@dataclass(frozen=True)
class ServiceFit:
    """The fitted service times."""

    distribution: Distribution
    """`Bank.service`. Its mean is that of all service times."""
    factor: float | Schedule
    """`Bank.service_factor`: 1 if the periods are pooled."""
    ranking: pd.DataFrame
    """The candidates, as `rank_distributions` returns them. Empty for an interval report."""
    durations: FloatArray
    """The service times divided by `factor`, in ascending order. Empty for an interval report."""
    relative_errors: FloatArray
    """The relative standard error of each period's mean service time; one element if they are pooled."""
    notes: tuple[str, ...]


def fit_service(arrivals: pd.DataFrame, opening_minute: float, period_count: int, every: float) -> ServiceFit:
    """Fit the service times of a log, by period of arrival if their means differ significantly.

    `arrivals` has the columns `minute` and `duration` (NaN if unknown). An interval report also has `count`,
    the number of services of which `duration` is the mean.
    """
    is_report = "count" in arrivals
    rows = arrivals if is_report else arrivals.assign(count=1)
    rows = rows[rows["duration"].notna() & (rows["count"] > 0)]
    durations, counts = rows["duration"].to_numpy(float), rows["count"].to_numpy(float)
    if counts.sum() < MIN_SERVICE_SAMPLE_COUNT:
        raise InputError(
            f"must have at least {MIN_SERVICE_SAMPLE_COUNT} valid service times, got {counts.sum():g}"
        )
    period_indices = compute_period_indices(rows["minute"].to_numpy(), opening_minute, period_count, every)
    factors, relative_errors = estimate_period_factors(period_indices, durations, counts, period_count)

    factor: float | Schedule = 1
    notes = []
    if factors is not None:
        factor = Schedule(factors.round(FACTOR_DECIMAL_COUNT).tolist(), every)
        durations = durations / factors[period_indices]
        notes.append(
            f"Service times differ by period (significant at {SIGNIFICANCE_LEVEL:.0%}): service_factor "
            f"multiplies service by {factors.min():.2f} to {factors.max():.2f}."
        )
    distribution: Distribution
    if is_report:
        distribution = Exponential(round_significant(np.average(durations, weights=counts)))
        durations, ranking = np.empty(0), pd.DataFrame(columns=["distribution", "bic", "gap"])
        notes.append("An interval report gives only mean service times, so service is assumed exponential.")
    else:
        durations = np.sort(durations)
        ranking = rank_distributions(durations)
        distribution = select_distribution(ranking, durations)
    return ServiceFit(distribution, factor, ranking, durations, relative_errors, tuple(notes))


def compute_period_indices(
    minutes: FloatArray, opening_minute: float, period_count: int, every: float
) -> IntArray:
    """Compute the period of each of `minutes`. A time at the end of the last period belongs to it."""
    indices: IntArray = round_times((minutes - opening_minute) / every).astype(np.int64)
    return indices.clip(0, period_count - 1)


def estimate_period_factors(
    period_indices: IntArray, means: FloatArray, counts: FloatArray, period_count: int
) -> tuple[FloatArray | None, FloatArray]:
    """Estimate each period's mean relative to the pooled mean, and its relative standard error.

    Each of `means` averages `counts` observations. Unless the periods differ significantly, the result is
    None and the error of the pooled mean.
    """
    ratios = means / np.average(means, weights=counts)
    period_sizes = np.bincount(period_indices, counts, period_count)
    has_data = period_sizes > 0
    period_totals = np.bincount(period_indices, counts * ratios, period_count)
    period_ratios = np.divide(period_totals, period_sizes, out=np.ones(period_count), where=has_data)

    # The dispersion is the variance of one observation within its period, over the squared pooled mean.
    residual_count = len(means) - int(has_data.sum())
    dispersion = 1.0
    if residual_count >= MIN_RESIDUAL_COUNT:
        dispersion = float(counts @ (ratios - period_ratios[period_indices]) ** 2) / residual_count
        dispersion = max(dispersion, MIN_COEFFICIENT_OF_VARIATION**2)
    pooled_variance = dispersion / counts.sum()
    sizes, observed_ratios = period_sizes[has_data], period_ratios[has_data]
    if len(sizes) < 2:
        return None, np.array([sqrt(pooled_variance)])

    # In a sparse period, one long service inflates the normal deviance, and one short service the gamma
    # deviance. A real difference inflates both.
    normal_deviance = sizes @ (observed_ratios - 1) ** 2
    gamma_deviance = 2 * sizes @ (observed_ratios - 1 - np.log(observed_ratios))
    deviance = min(normal_deviance, gamma_deviance) / dispersion
    if _compute_p_value(deviance, len(sizes) - 1, residual_count) > SIGNIFICANCE_LEVEL:
        return None, np.array([sqrt(pooled_variance)])

    # Empirical Bayes, with the DerSimonian-Laird estimate of the variance between the periods.
    effective_size = sizes.sum() - sizes @ sizes / sizes.sum()
    between_variance = (deviance - (len(sizes) - 1)) * dispersion / effective_size
    pooled_weights = dispersion / (dispersion + period_sizes * between_variance)
    factors = pooled_weights + (1 - pooled_weights) * period_ratios
    factors *= np.average(ratios / factors[period_indices], weights=counts)  # Rescaling preserves the mean.
    return factors, np.sqrt(pooled_weights * between_variance + pooled_weights**2 * pooled_variance)


def _compute_p_value(deviance: float, contrast_count: int, residual_count: int) -> float:
    """Apply the F test to a scaled `deviance`, or the chi-squared test if the dispersion was assumed."""
    from scipy import special

    if residual_count < MIN_RESIDUAL_COUNT:
        return float(special.chdtrc(contrast_count, deviance))
    return float(special.fdtrc(contrast_count, residual_count, deviance / contrast_count))
