"""The sampling errors of a fitted bank, as errors in the logarithm of each period's load."""

from math import sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from ...models.bank import InputUncertainty
from ...sim.arrays import FloatArray
from ...sim.streams import make_generator
from ..distribution_fitting import round_significant

ERROR_SAMPLE_SIZE = 10_000
PRIOR_BUSYNESS_SD = 0.15
PRIOR_DAY_COUNT = 3
"""A few days say little about the variance between days, so `PRIOR_BUSYNESS_SD` counts as this many more."""
RESPONSE_WIDTH = 0.7
"""A service level's normal score falls by about 1 if the log load rises by this, divided by sqrt(windows)."""


def estimate_uncertainty(
    counts: FloatArray, observed_minutes: FloatArray, every: float, service_errors: ArrayLike
) -> InputUncertainty:
    """Estimate the errors from matrices with a row for each day and a column for each period."""
    period_counts = counts.sum(axis=0)
    expected_counts = observed_minutes * period_counts / np.maximum(observed_minutes.sum(axis=0), 1e-9)
    is_observed = expected_counts.sum(axis=1) > 0
    counts, expected_counts = counts[is_observed], expected_counts[is_observed]
    day_factors = counts.sum(axis=1) / expected_counts.sum(axis=1)
    dispersion = _estimate_dispersion(counts, expected_counts * day_factors[:, None])
    rate_errors = np.sqrt(dispersion / np.maximum(period_counts, 1))
    return InputUncertainty(
        day_count=len(counts),
        daily_sd=round_significant(day_factors.std(ddof=1)) if len(counts) > 1 else 0,
        poisson_sd=round_significant(sqrt(np.mean(1 / expected_counts.sum(axis=1)))),
        every=every,
        rate_errors=tuple(map(round_significant, rate_errors)),
        service_errors=tuple(map(round_significant, np.atleast_1d(service_errors))),
    )


def _estimate_dispersion(counts: FloatArray, expected_counts: FloatArray) -> float:
    """Estimate the ratio of the counts' variance to Poisson's. It is 1 unless it is significantly larger."""
    is_possible = expected_counts > 0
    free_count = is_possible.sum() - is_possible.any(axis=0).sum() - is_possible.any(axis=1).sum() + 1
    if free_count < 1:
        return 1
    dispersion = (
        (counts - expected_counts)[is_possible] ** 2 / expected_counts[is_possible]
    ).sum() / free_count
    return float(dispersion) if dispersion > 1 + 2 * sqrt(2 / free_count) else 1


def compute_response_widths(uncertainty: InputUncertainty, window_counts: ArrayLike) -> FloatArray:
    """Compute, for each period, the rise in log load that lowers its service level's normal score by 1."""
    return _compute_widths(max(uncertainty.daily_sd**2 - uncertainty.poisson_sd**2, 0), window_counts)


def _compute_widths(busyness_variance: float | FloatArray, window_counts: ArrayLike) -> FloatArray:
    return np.asarray(np.sqrt(RESPONSE_WIDTH**2 / np.maximum(window_counts, 1) + busyness_variance))


def sample_load_errors(
    uncertainty: InputUncertainty, window_counts: tuple[int, ...], every: float, share: float, seed: int
) -> FloatArray:
    """Sample the logarithm of the true load over the fitted load, with a column per period of `every`."""
    rng = make_generator(seed)
    day_count, poisson_variance = uncertainty.day_count, uncertainty.poisson_sd**2

    # The variance of the daily counts has a scaled inverse chi-squared posterior.
    square_sum = (day_count - 1) * uncertainty.daily_sd**2
    square_sum += PRIOR_DAY_COUNT * (PRIOR_BUSYNESS_SD**2 + poisson_variance)
    daily_variances = square_sum / rng.chisquare(day_count - 1 + PRIOR_DAY_COUNT, (ERROR_SAMPLE_SIZE, 1))
    busyness_variances = np.maximum(daily_variances - poisson_variance, 0)
    errors = np.sqrt(busyness_variances / day_count) * rng.standard_normal((ERROR_SAMPLE_SIZE, 1))

    # More variance between days acts as more load: busy days hold more of the arrivals, and serve them worse.
    fitted_variance = max(uncertainty.daily_sd**2 - poisson_variance, 0)
    widening = _compute_widths(busyness_variances, window_counts) - _compute_widths(
        fitted_variance, window_counts
    )
    errors = errors + (busyness_variances - fitted_variance) / 2 + NormalDist().inv_cdf(share) * widening

    for standard_errors in (np.array(uncertainty.rate_errors), np.array(uncertainty.service_errors)):
        samples = standard_errors * rng.standard_normal((ERROR_SAMPLE_SIZE, len(standard_errors)))
        errors += samples @ _compute_period_weights(
            standard_errors, uncertainty.every, every, len(window_counts)
        )
    return np.asarray(errors)


def _compute_period_weights(
    standard_errors: FloatArray, fitted_every: float, every: float, period_count: int
) -> FloatArray:
    """Compute the weight of each fitted period (row) in each planned period. The last one has no end."""
    fitted_bounds = np.append(fitted_every * np.arange(len(standard_errors)), np.inf)
    bounds = every * np.arange(period_count + 1)
    overlaps = np.diff(np.clip(bounds, fitted_bounds[:-1, None], fitted_bounds[1:, None]), axis=1)
    weights = overlaps / np.maximum(standard_errors, 1e-6)[:, None] ** 2  # proportional to the arrivals
    return np.asarray(weights / weights.sum(axis=0))
