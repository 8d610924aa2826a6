"""Properties of samples that lie along the first axis of an array, with NaN for a missing value."""

from math import inf

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..sim.arrays import FloatArray

ROUNDING_TOLERANCE = 1e-13
"""Values whose relative difference is below this differ by floating-point error only."""


def count_values(values: FloatArray) -> NDArray[np.intp]:
    """Count the values of each sample."""
    return np.asarray((~np.isnan(values)).sum(axis=0))


def find_majority_value(values: FloatArray) -> FloatArray:
    """Return the upper median of each sample, which is the value that fills more than half of it, if any."""
    middle_index = count_values(values) // 2  # NaN is sorted last.
    return np.asarray(np.take_along_axis(np.sort(values, axis=0), middle_index[None], axis=0)[0])


def merge_rounding_errors(values: FloatArray, magnitudes: FloatArray) -> FloatArray:
    """Set to the majority value all values that differ from it by the rounding error of `magnitudes`.

    Otherwise rounding error would pass for variance, and give a constant metric an interval of no width.
    """
    majority_value = find_majority_value(values)
    is_equal = np.abs(values - majority_value) < ROUNDING_TOLERANCE * magnitudes
    return np.where(is_equal, majority_value, values)


def resolve_value_range(
    value_range: tuple[ArrayLike, ArrayLike], smallest: FloatArray, largest: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return `value_range`, or infinite bounds where the observed extremes contradict it."""
    minimum, maximum = np.asarray(value_range[0], np.float64), np.asarray(value_range[1], np.float64)
    is_too_small = smallest < minimum - ROUNDING_TOLERANCE * np.abs(minimum)
    is_too_large = largest > maximum + ROUNDING_TOLERANCE * np.abs(maximum)
    is_contradicted = is_too_small | is_too_large
    return (
        np.where(is_contradicted, -inf, np.fmin(minimum, smallest)),
        np.where(is_contradicted, inf, np.fmax(maximum, largest)),
    )
