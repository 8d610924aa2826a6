"""Ridge regression of metrics on control variates, cross-fitted so that it adds no bias."""

from collections.abc import Iterator
from itertools import chain
from math import sqrt
from typing import NamedTuple

import numpy as np

from ...sim.arrays import BoolArray, FloatArray
from .extraction import INDEX_CONTROL_COUNT, RunControls

MAX_CONTROL_COUNT = 800
RIDGE_PENALTIES = np.logspace(-8, 1, 19)
"""The candidates, per run, for control variates that are scaled to variance 1."""
MAX_STANDARD_SCORE = 4
"""A control variate whose sample mean is further from 0 lacks a rare value, and would be extrapolated."""
MIN_GAIN = 1.05


class ControlFit(NamedTuple):
    """A regression. A run's correction has expectation 0, and is subtracted from its metric."""

    column_counts: dict[str, int]
    """The number of control variates that each stream contributes."""
    coefficients: FloatArray
    """A row for each control variate, and a column for each metric."""
    corrections: FloatArray
    """A row for each fitted run. Corrected values have the cross-fitted mean and the jackknife variance."""
    lacks_rare_value: bool

    def compute_corrections(self, runs: list[RunControls]) -> FloatArray:
        """Compute the corrections of runs that were not fitted."""
        return _build_matrix(runs, self.column_counts) @ self.coefficients


def fit_controls(runs: list[RunControls], values: FloatArray) -> ControlFit:
    """Regress each column of `values` on the set of control variates with the least leave-one-out error."""
    all_counts = _choose_columns(runs)
    # A rare extreme value that has not been drawn shows in the variance sooner than in the mean.
    column_counts = {
        name: count
        for name, count in all_counts.items()
        if _has_plausible_mean(np.array([run[name][-1] if name in run else 0 for run in runs]))
    }
    fit = fit_control_matrix(_build_matrix(runs, column_counts), column_counts, values)
    return fit._replace(lacks_rare_value=fit.lacks_rare_value or column_counts != all_counts)


def fit_control_matrix(matrix: FloatArray, column_counts: dict[str, int], values: FloatArray) -> ControlFit:
    """Apply `fit_controls` to a matrix with a row per run. Each stream's simplest columns come first."""
    offsets = np.concatenate([np.empty(0, int), *map(np.arange, column_counts.values())])
    is_plausible = _has_plausible_mean(matrix)
    # A rare value that has not been drawn invalidates every control variate of its stream.
    is_stream_plausible = is_plausible[np.arange(len(offsets)) - offsets]
    is_usable = is_plausible & is_stream_plausible & (matrix.std(axis=0) > 0)

    coefficients, corrections = np.zeros((len(offsets), values.shape[1])), np.zeros(values.shape)
    best_variances = values.var(axis=0) / MIN_GAIN
    for is_selected in _iterate_column_sets(offsets, is_usable):
        regression = _RidgeRegression(matrix[:, is_selected])
        for metric_index, metric_values in enumerate(values.T):
            set_coefficients, set_corrections = regression.fit_values(metric_values)
            variance = (metric_values - set_corrections).var()
            if variance < best_variances[metric_index] and _has_plausible_mean(set_corrections):
                best_variances[metric_index] = variance
                coefficients[:, metric_index] = 0
                coefficients[is_selected, metric_index] = set_coefficients
                corrections[:, metric_index] = set_corrections
    return ControlFit(column_counts, coefficients, corrections, not is_stream_plausible.all())


def _choose_columns(runs: list[RunControls]) -> dict[str, int]:
    """Give streams their index-weighted columns, and then their others, up to `MAX_CONTROL_COUNT`."""
    sums_by_stream = dict(chain.from_iterable(run.items() for run in runs))
    stream_names = list(sums_by_stream)[: MAX_CONTROL_COUNT // INDEX_CONTROL_COUNT]
    column_counts = dict.fromkeys(stream_names, INDEX_CONTROL_COUNT)
    free_count = MAX_CONTROL_COUNT - sum(column_counts.values())
    for name in sorted(stream_names, key=lambda name: len(sums_by_stream[name])):
        extra_count = min(len(sums_by_stream[name]) - 1 - INDEX_CONTROL_COUNT, free_count)
        column_counts[name] += extra_count
        free_count -= extra_count
    return column_counts


def _build_matrix(runs: list[RunControls], column_counts: dict[str, int]) -> FloatArray:
    blocks = [np.empty((len(runs), 0))]
    for name, count in column_counts.items():
        zeros = np.zeros(count)
        blocks.append(np.array([run.get(name, zeros)[:count] for run in runs]).reshape(-1, count))
    return np.concatenate(blocks, axis=1)


def _has_plausible_mean(samples: FloatArray) -> BoolArray:
    limits = MAX_STANDARD_SCORE * samples.std(axis=0) / sqrt(len(samples))
    return np.asarray(np.abs(samples.mean(axis=0)) <= limits)


def _iterate_column_sets(offsets: FloatArray, is_usable: BoolArray) -> Iterator[BoolArray]:
    """Yield the plain sums, then all index-weighted sums, then every control variate."""
    previous_count = 0
    for offset_limit in (1, INDEX_CONTROL_COUNT, MAX_CONTROL_COUNT):
        is_selected = is_usable & (offsets < offset_limit)
        if is_selected.sum() > previous_count:
            previous_count = int(is_selected.sum())
            yield is_selected


class _RidgeRegression:
    """Solves for all of `RIDGE_PENALTIES`, and for every run left out, from one eigendecomposition."""

    def __init__(self, matrix: FloatArray) -> None:
        run_count = len(matrix)
        self._scales = matrix.std(axis=0)
        standard_means = matrix.mean(axis=0) / self._scales
        centred = matrix / self._scales - standard_means
        eigenvalues, self._directions = np.linalg.eigh(centred.T @ centred)
        self._components = centred @ self._directions
        self._component_means = standard_means @ self._directions
        self._inverses = 1 / (np.maximum(eigenvalues, 0)[:, None] + run_count * RIDGE_PENALTIES)
        self._leverages = 1 / run_count + self._components**2 @ self._inverses

    def fit_values(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the coefficients and the corrections, whose mean is that of each run's by all other runs."""
        centred_values = values - values.mean()
        slopes = (centred_values @ self._components)[:, None] * self._inverses
        left_out_residuals = (centred_values[:, None] - self._components @ slopes) / (1 - self._leverages)
        best = np.square(left_out_residuals).sum(axis=0).argmin()

        # The intercept is `weights @ values`. Leaving out a run lowers it by its weight times its residual.
        weights = 1 / len(values) - self._components @ (self._component_means * self._inverses[:, best])
        residuals = left_out_residuals[:, best]
        cross_fitted_mean = weights @ values + np.mean((1 - weights) * residuals)
        # Unlike the residuals, the jackknife's pseudo-values include the error of the coefficients.
        pseudo_values = (len(values) - 1) * weights * residuals
        adjusted_values = cross_fitted_mean + pseudo_values - pseudo_values.mean()
        return self._directions @ slopes[:, best] / self._scales, values - adjusted_values
