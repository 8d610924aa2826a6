"""Fitting of distributions to a sample of positive values: moment matching, ranking and selection."""

from math import log, sqrt

import numpy as np
import pandas as pd

from ..sim.arrays import FloatArray
from ..sim.distributions import Distribution, Empirical, Exponential, Gamma, LogNormal

MAX_KS_STATISTIC = 0.05
"""A candidate with a Kolmogorov-Smirnov statistic up to this value is accepted at any sample size."""
KS_CRITICAL_COEFFICIENT = 1.63
"""Divided by the square root of the sample size, the asymptotic critical value at the 1% level.

The exact value, `scipy.stats.kstwo.ppf(0.99, n)`, is up to 5% lower, and would reject more small samples.
"""
MIN_COEFFICIENT_OF_VARIATION = 1e-6
MAX_EMPIRICAL_VALUE_COUNT = 1000


def rank_distributions(sample: FloatArray) -> pd.DataFrame:
    """Fit exponential, lognormal and gamma distributions to `sample`, and rank them by BIC.

    The method of moments is used because it preserves the mean, which determines the load of a queue.
    The result has one row per candidate, best first, and the columns `distribution`, `bic` and `gap`
    (the Kolmogorov-Smirnov statistic).
    """
    from scipy import stats

    rows = {}
    for candidate, parameter_count in _fit_candidates(sample):
        scipy_distribution = candidate.convert_to_scipy()
        bic = parameter_count * log(len(sample)) - 2 * scipy_distribution.logpdf(sample).sum()
        # The p-value is unused, so the cheapest method suffices.
        ks_statistic = stats.ks_1samp(sample, scipy_distribution.cdf, method="asymp").statistic
        rows[type(candidate).__name__] = candidate, bic, ks_statistic
    return pd.DataFrame.from_dict(rows, "index", columns=["distribution", "bic", "gap"]).sort_values("bic")


def select_distribution(ranking: pd.DataFrame, sample: FloatArray) -> Distribution:
    """Return the first candidate in `ranking` if it fits `sample`, else the empirical distribution."""
    if is_acceptable_fit(ranking["gap"].iloc[0], len(sample)):
        best_candidate: Distribution = ranking["distribution"].iloc[0]
        return best_candidate
    values = np.sort(sample)
    if len(values) > MAX_EMPIRICAL_VALUE_COUNT:
        values = _compute_bin_means(values, MAX_EMPIRICAL_VALUE_COUNT)
    return Empirical([round_significant(value) for value in values])


def is_acceptable_fit(ks_statistic: float, sample_size: int) -> bool:
    """Return whether a Kolmogorov-Smirnov statistic is small, or not significant at the 1% level."""
    return ks_statistic <= max(MAX_KS_STATISTIC, KS_CRITICAL_COEFFICIENT / sqrt(sample_size))


def round_significant(value: float) -> float:
    """Round `value` to five significant digits, so that fitted parameters print compactly."""
    return float(f"{value:.5g}")


def _fit_candidates(sample: FloatArray) -> list[tuple[Distribution, int]]:
    """Return each candidate with its parameter count. A constant sample has only the exponential."""
    mean = round_significant(sample.mean())
    standard_deviation = round_significant(sample.std(ddof=1))
    candidates: list[tuple[Distribution, int]] = [(Exponential(mean), 1)]
    if standard_deviation > MIN_COEFFICIENT_OF_VARIATION * mean:
        candidates += [(LogNormal(mean, standard_deviation), 2), (Gamma(mean, standard_deviation), 2)]
    return candidates


def _compute_bin_means(sorted_values: FloatArray, bin_count: int) -> FloatArray:
    """Compute the means of `bin_count` equal-frequency bins, which preserves the overall mean."""
    bin_edges = np.linspace(0, len(sorted_values), bin_count + 1)
    cumulative_sums = np.append(0, sorted_values.cumsum())
    sums_at_edges = np.interp(bin_edges, np.arange(len(cumulative_sums)), cumulative_sums)
    bin_means: FloatArray = np.diff(sums_at_edges) / np.diff(bin_edges)
    return bin_means
