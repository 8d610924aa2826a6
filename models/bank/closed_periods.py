"""The time between the days of a replayed log, which the averages over time exclude."""

import numpy as np

from ...sim.arrays import BoolArray, FloatArray, IntArray
from ..readers.time_columns import MINUTES_PER_DAY


def find_opening_indices(arrival: FloatArray, min_closed_time: float | None) -> IntArray:
    """Find the first arrival, and that of each later day if it follows a gap of `min_closed_time` or more.

    A day ends in the middle of the longest time of day without any arrival, so that neither a night shift
    nor a midday break is split.
    """
    if min_closed_time is None or len(arrival) == 0:
        return np.arange(min(1, len(arrival)))
    times_of_day = np.sort(arrival % MINUTES_PER_DAY)
    gaps = np.diff(times_of_day, append=times_of_day[0] + MINUTES_PER_DAY)
    day_boundary = times_of_day[gaps.argmax()] + gaps.max() / 2
    day_index = (arrival - day_boundary) // MINUTES_PER_DAY
    is_opening = (np.diff(day_index) > 0) & (np.diff(arrival) >= min_closed_time)
    return np.flatnonzero(np.append(True, is_opening))


def compute_closed_periods(
    arrival: FloatArray, exit_time: FloatArray, has_entered: BoolArray, opening_indices: IntArray
) -> FloatArray:
    """Return the starts and the ends of the closed periods, as two rows. A period may be empty.

    Each day lasts from the arrival in `opening_indices` to the last exit of a customer who has entered.
    """
    indices = np.append(opening_indices[opening_indices < len(arrival)], len(arrival))
    end_times = np.append(arrival, exit_time.max())[indices]
    previous_exits = np.maximum.accumulate(np.append(arrival[0], np.where(has_entered, exit_time, 0)))
    return np.array([np.minimum(previous_exits[indices], end_times), end_times])
