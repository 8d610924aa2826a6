"""The elimination rule of Kim and Nelson's sequential selection procedure, with updated variances (KN++)."""

import numpy as np

from ..sim.arrays import BoolArray, FloatArray

RUNS_PER_SQUARED_SKEWNESS = 100
"""Four times Cochran's rule, by simulation on lognormal costs: an elimination cannot be undone."""
UNSEEN_EVENT_COUNT = 2
"""A variance allows for this many more values like the most extreme, as a rare loss may be undercounted."""


def find_survivors(costs: FloatArray, within: float, error_rate: float, min_event_size: float) -> BoolArray:
    """Find the scenarios whose total cost exceeds no other's by more than a margin that decreases to 0.

    `costs` has a row per scenario and a column per replication. `error_rate` applies to each pair.
    """
    rep_count = costs.shape[1]
    h_squared = (rep_count - 1) * ((2 * error_rate) ** (-2 / (rep_count - 1)) - 1)
    variances = _estimate_difference_variances(costs, min_event_size)
    margins = np.maximum(h_squared * variances / (2 * within) - rep_count * within / 2, 0)
    total_costs = costs.sum(axis=1)
    differences = np.subtract.outer(total_costs, total_costs)
    is_tied_with_earlier = np.tril((differences == 0) & (margins == 0), -1)
    return np.asarray(~((differences > margins) | is_tied_with_earlier).any(axis=1))


def _estimate_difference_variances(costs: FloatArray, min_event_size: float) -> FloatArray:
    """Estimate the variance of each paired difference, generously where a long tail may be unexplored."""
    from scipy.spatial.distance import pdist, squareform  # slow to import

    rep_count = costs.shape[1]
    deviations = costs - costs.mean(axis=1, keepdims=True)
    variances = squareform(pdist(deviations, "sqeuclidean")) / (rep_count - 1)
    event_sizes = squareform(pdist(deviations, "chebyshev"))

    # The mean of (a - b)^3 is that of a^3 - 3 a^2 b, minus the same with a and b exchanged.
    products = deviations**2 @ deviations.T / rep_count
    halves = products.diagonal()[:, None] - 3 * products
    with np.errstate(divide="ignore", invalid="ignore"):
        # The limit holds for any sample, and removes rounding error from nearly equal scenarios.
        squared_skewness = np.fmin((halves - halves.T) ** 2 / variances**3, event_sizes**2 / variances)
    shortage_factors = np.fmax(RUNS_PER_SQUARED_SKEWNESS * squared_skewness / rep_count, 1)
    allowances = UNSEEN_EVENT_COUNT * np.maximum(event_sizes, min_event_size) ** 2 / rep_count
    return np.asarray(variances * shortage_factors + allowances)
