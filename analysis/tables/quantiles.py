"""The quantile of the rows of all runs, with an interval over replications."""

from math import inf, nan, sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...sim.arrays import BoolArray, FloatArray, IntArray
from ...sim.errors import InputError
from ...sim.validation import validate_finite_number
from ..intervals import DEFAULT_CONFIDENCE, compute_pooled_proportion_interval, validate_confidence
from ..runs_frame import build_ordered_index
from .rows_frame import (
    CENSORING_REASON,
    describe_result,
    find_censored_rows,
    get_description,
    get_finite_values,
    get_level_durations,
    normalize_rows_frame,
    resolve_column,
    split_scenarios,
)

DEFAULT_QUANTILE = 0.95
MIN_RUN_COUNT = 5
MIN_TAIL_COUNT = 3
"""Independent values that are expected to have this many in a tail miss it with a probability of 5%."""
THRESHOLDS_PER_PASS = 32
SAMPLE_SIZE_REASON = "too few runs for this quantile"


class QuantileEstimate(NamedTuple):
    """A quantile and its confidence interval. If the bounds are NaN, `reason` says why."""

    value: float
    low: float = nan
    high: float = nan
    reason: str = ""


class _PooledSample(NamedTuple):
    """The values of one scenario, with the run and the weight of each."""

    values: FloatArray
    run_indices: IntArray
    weights: FloatArray
    run_count: int

    def select_rows(self, mask: BoolArray) -> _PooledSample:
        return _PooledSample(self.values[mask], self.run_indices[mask], self.weights[mask], self.run_count)

    def compute_quantile(self, quantile: float) -> float:
        return float(np.quantile(self.values, quantile, weights=self.weights, method="inverted_cdf"))

    def compute_effective_size(self) -> float:
        """Compute how many independent values would give the share below the median as precisely."""
        median = self.compute_quantile(0.5)
        is_low = self.values <= median if median < self.values.max() else self.values < median
        totals = np.bincount(self.run_indices, self.weights)
        low_totals = np.bincount(self.run_indices, self.weights * is_low)
        share = low_totals.sum() / totals.sum()
        run_count = np.count_nonzero(totals)
        variance = (
            ((low_totals - share * totals) ** 2).sum() / totals.sum() ** 2 * run_count / (run_count - 1)
        )
        return min(len(self.values), float(share * (1 - share) / variance) if variance > 0 else inf)


def estimate_quantile(
    rows: pd.DataFrame,
    column: str,
    quantile: float = DEFAULT_QUANTILE,
    *,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """Estimate a quantile of the rows of all runs pooled, with a confidence interval over replications.

    Parameters
    ----------
    rows
        The DataFrame that `collect_table` returns, a selection of its rows, or a flat table with the
        parameter columns before `rep`.
    column
        The name of a numeric column. The values of a level are weighted by their duration.
    quantile
        The share of the rows that are at most the result, in (0, 1).
    confidence
        Two-sided confidence level, in (0, 1).

    Returns
    -------
    pandas.DataFrame
        A row for each scenario, with the columns `value`, `low`, `high` and `n`, the number of runs. Where
        they apply, `missing_rows` counts the rows without a value, `censored_rows` counts those that the
        end of a run cut short, and `reason` says why the bounds are NaN.

    Raises
    ------
    InputError
        If `rows` has no `rep`, `column` is not a numeric column, or a share is not in (0, 1).

    Notes
    -----
    `value` is the least observed value at which the pooled distribution function reaches `quantile`. The
    interval holds every value at which the interval of that function contains `quantile` (Woodruff's method,
    by test inversion), so it needs no density, and allows for ties. `high` treats a censored value as
    infinite.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> rows = tw.collect_table(Bank(), "customers", {"windows": [5, 6]}, reps=50)
    >>> result = tw.estimate_quantile(rows, "wait", 0.9)
    >>> bool(result.loc[6, "high"] < result.loc[5, "low"])
    True
    """
    validate_quantile(quantile)
    validate_confidence(confidence)
    rows = normalize_rows_frame(rows)
    column = resolve_column(rows, column)
    values = get_finite_values(rows, column)
    durations = get_level_durations(rows)
    is_censored = find_censored_rows(rows, column)
    is_missing = np.isnan(values) & ~is_censored
    is_used = ~is_missing if durations is None else ~is_missing & (durations > 0)
    is_exact = get_description(rows).is_exact

    records = []
    scenarios, scenario_rows = split_scenarios(rows)
    for positions, run_indices, run_count in scenario_rows:
        mask = is_used[positions]
        used = positions[mask]
        # A level's weights have a mean of 1, so that their sum is a sample size in any unit of time.
        weights = np.ones(len(used)) if durations is None else _normalize_weights(durations[used])
        sample = _PooledSample(values[used], run_indices[mask], weights, run_count)
        value, low, high, reason = _estimate_sample_quantile(
            sample, is_censored[used], quantile, confidence, is_exact
        )
        records.append(
            (value, low, high, run_count, is_missing[positions].sum(), is_censored[used].sum(), reason)
        )
    index = build_ordered_index(scenarios) if len(scenarios.columns) else pd.Index([column], name="column")
    names = ["value", "low", "high", "n", "missing_rows", "censored_rows", "reason"]
    return describe_result(pd.DataFrame(records, index, names), rows, confidence)


def validate_quantile(quantile: float) -> None:
    """Raise `InputError` unless `quantile` is in (0, 1)."""
    if not 0 < validate_finite_number("quantile", quantile) < 1:
        raise InputError(f"quantile must be between 0 and 1 (exclusive), such as 0.95, got {quantile}")


def _normalize_weights(weights: FloatArray) -> FloatArray:
    return weights / weights.mean() if len(weights) else weights


def _estimate_sample_quantile(
    sample: _PooledSample, is_censored: BoolArray, quantile: float, confidence: float, is_exact: bool
) -> QuantileEstimate:
    known = sample.select_rows(~np.isnan(sample.values))
    if not len(known.values):
        return QuantileEstimate(nan, reason="no values")
    value = known.compute_quantile(quantile)
    if is_exact and not is_censored.any():
        return QuantileEstimate(value, value, value)
    run_count = len(pd.unique(known.run_indices))
    if run_count < MIN_RUN_COUNT:
        return QuantileEstimate(value, reason=f"fewer than {MIN_RUN_COUNT} runs with values")
    # The rows are worth at least one independent value per run. Their estimated worth is too high exactly
    # when the runs lack the tail, so it is trusted only as far as the geometric mean of the two.
    sample_size = sqrt(run_count * max(run_count, known.compute_effective_size()))
    if round(sample_size * min(quantile, 1 - quantile), 9) < MIN_TAIL_COUNT:
        return QuantileEstimate(value, reason=SAMPLE_SIZE_REASON)

    # The upper bound of the values is the lower bound of their negatives.
    least_values = np.where(np.isnan(sample.values), known.values.min(), sample.values)
    greatest_values = np.where(is_censored, inf, sample.values)
    low = _find_lower_bound(sample._replace(values=least_values), quantile, confidence)
    high = -_find_lower_bound(sample._replace(values=-greatest_values), 1 - quantile, confidence)
    if known.values.min() >= 0:  # as for a mean, a column without a negative value is taken to have none
        low = max(low, 0)
    if high == inf and is_censored.any():
        return QuantileEstimate(value, reason=CENSORING_REASON)
    if low == -inf or high == inf:
        return QuantileEstimate(value, reason=SAMPLE_SIZE_REASON)
    return QuantileEstimate(value, min(low, value), max(high, value))


def _find_lower_bound(sample: _PooledSample, share: float, confidence: float) -> float:
    """Find the least value for which the interval of the share of rows at or below it reaches `share`.

    The bounds are not monotonic in the value, so each pass tests many values and refines before the first
    that reaches `share`. The result is -inf if the runs do not exclude a value below all observed ones.
    """
    run_weights = np.bincount(sample.run_indices, sample.weights, sample.run_count)[:, None]

    def can_reach_share(cumulative_weights: FloatArray) -> BoolArray:
        totals = np.broadcast_to(run_weights, cumulative_weights.shape)
        _, _, high = compute_pooled_proportion_interval(
            np.minimum(cumulative_weights, totals), totals, confidence
        )
        return ~(high < share)

    candidates = np.unique(sample.values)
    least_value = candidates[0]
    weights_below = np.zeros_like(run_weights)
    while len(candidates) > 1:
        indices = np.unique(np.linspace(0, len(candidates) - 1, THRESHOLDS_PER_PASS).astype(np.intp))
        bin_indices = candidates[indices].searchsorted(sample.values)
        cell_indices = sample.run_indices * len(indices) + bin_indices
        bin_weights = np.bincount(cell_indices, sample.weights, sample.run_count * len(indices))
        cumulative_weights = weights_below + bin_weights.reshape(sample.run_count, -1).cumsum(axis=1)
        is_reached = can_reach_share(cumulative_weights)
        is_reached[-1] = True  # by the previous pass, or because it is the maximum
        first = int(is_reached.argmax())
        if first == 0:
            break
        candidates = candidates[indices[first - 1] + 1 : indices[first] + 1]
        weights_below = cumulative_weights[:, [first - 1]]
        sample = sample.select_rows(bin_indices == first)
    if candidates[0] == least_value and can_reach_share(np.zeros_like(run_weights))[0]:
        return -inf
    return float(candidates[0])
