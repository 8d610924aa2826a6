"""Detection and conversion of 12-hour clock times without am or pm."""

import numpy as np

from ...sim.arrays import FloatArray
from .ambiguity import EARLIEST_OPENING_HOUR, MIN_EVIDENCE_COUNT

TWELVE_HOUR_FORMAT = "12h"
HALF_DAY_MINUTES = 12 * 60
CLOCK_START_MINUTE = 60
"""A 12-hour clock runs from 1:00 to 12:59."""
MIN_CLOSED_MINUTES = 60
MIN_WRAPAROUND_MINUTES = 10 * 60


def find_pm_threshold(minutes: FloatArray) -> float | None:
    """Return the clock time below which `minutes` are pm: the middle of the longest gap without arrivals.

    Return None if `minutes` are not 12-hour times, or if no gap separates closing from opening.
    """
    values = np.unique(minutes[minutes > 0])
    if len(values) == 0 or not _is_in_clock_range(values):
        return None
    gaps = np.diff(values, prepend=values[-1] - HALF_DAY_MINUTES)
    index = gaps.argmax()
    if gaps[index] < MIN_CLOSED_MINUTES:
        return None
    if values[index] < EARLIEST_OPENING_HOUR * 60:  # The log opens in the afternoon.
        return HALF_DAY_MINUTES if index == 0 else None
    return float(values[index] - gaps[index] / 2)


def convert_to_24_hours(minutes: FloatArray, pm_threshold: float) -> FloatArray:
    """Add 12 hours to the clock times from 1:00 to `pm_threshold`."""
    return minutes + HALF_DAY_MINUTES * ((minutes >= CLOCK_START_MINUTE) & (minutes < pm_threshold))


def are_twelve_hour_times(minutes: FloatArray, days: FloatArray) -> bool:
    """Return whether `minutes` wrap around from 12:59 to 1:00, in row order or by their distribution."""
    values = np.unique(minutes[minutes > 0])
    if len(values) < MIN_EVIDENCE_COUNT / 2 or not _is_in_clock_range(values):
        return False
    if values[-1] - values[0] < MIN_WRAPAROUND_MINUTES:
        return False
    steps = np.diff(minutes)[np.diff(days) == 0]
    has_wraparound = (steps < -MIN_WRAPAROUND_MINUTES).any() and (steps < 0).mean() < 0.3
    wraparound_gap = values[0] + HALF_DAY_MINUTES - values[-1]
    return bool(has_wraparound or np.diff(values).max() > max(MIN_CLOSED_MINUTES, 2 * wraparound_gap))


def _is_in_clock_range(values: FloatArray) -> bool:
    return bool(values[0] >= CLOCK_START_MINUTE and values[-1] < CLOCK_START_MINUTE + HALF_DAY_MINUTES)
