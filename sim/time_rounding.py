"""Removal of floating-point error from simulation times, so that simultaneous events compare equal."""

import numpy as np

from .arrays import FloatArray

TIME_GRID_STEPS_PER_UNIT = 6e6  # both decimal minutes and decimal seconds lie on this grid
RELATIVE_TIME_TOLERANCE = 1e-12


def round_time(time: float) -> float:
    """Round `time` to the time grid, if it differs from a grid point by rounding error only.

    >>> round_time(0.1 + 0.2) == 0.3
    True
    """
    if time.is_integer():
        return time
    rounded = round(time * TIME_GRID_STEPS_PER_UNIT) / TIME_GRID_STEPS_PER_UNIT
    return rounded if abs(rounded - time) <= time * RELATIVE_TIME_TOLERANCE else time


def round_times(times: FloatArray) -> FloatArray:
    """Apply `round_time` to every element of `times`."""
    rounded = np.rint(times * TIME_GRID_STEPS_PER_UNIT) / TIME_GRID_STEPS_PER_UNIT
    return np.where(abs(rounded - times) <= times * RELATIVE_TIME_TOLERANCE, rounded, times)
