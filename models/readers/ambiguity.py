"""Detection of columns that parse as plain times but probably mean something else."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...sim.arrays import BoolArray, FloatArray
from .dates import MINUTES_PER_DAY, PLAUSIBLE_EXCEL_SERIALS
from .tables import InputTable

MAX_EXCEL_SERIAL_SPACING_DAYS = 0.05
MAX_ELAPSED_MINUTES = 1e8
"""About 190 years, which admits Unix time in its correct unit."""
MIN_EVIDENCE_COUNT = 10
"""So many distinct plain numbers all end in 00 to 59 with probability 0.6 ** 10, or 0.6%."""
MIN_MATCH_FRACTION = 0.98
"""The tolerance for mistyped cells."""
EARLIEST_OPENING_HOUR = 5
MAX_DAY_FRACTION_MEDIAN = 0.02
MAX_IMPLAUSIBLE_MEDIAN_MINUTES = 0.05
MIN_MISSING_ARRIVAL_COUNT = 8
"""A Poisson process has no arrival where it expects so many with probability exp(-8), or 0.03%."""
HOUR_COLUMN_WORDS = ("hour", "hours", "hr", "hrs")
GAP_COLUMN_WORDS = (
    "interarrival",
    "inter arrival",
    "gap",
    "gaps",
    "iat",
    "between",
    "since last",
    "since previous",
)


class Interpretation(NamedTuple):
    """A probable meaning of a numeric column, and the option that reads it."""

    description: str
    option: str


def are_excel_serials(numbers: FloatArray) -> bool:
    """Return whether `numbers` are in Excel's date range, and too closely spaced to be seconds."""
    values = np.unique(numbers[numbers > 0])
    if len(values) <= 2 or not _is_in_serial_range(values):
        return False
    return bool(np.median(np.diff(values)) < MAX_EXCEL_SERIAL_SPACING_DAYS)


def find_interpretation(
    numbers: FloatArray, table: InputTable, column: str, units_per_minute: float
) -> Interpretation | None:
    """Return what the points in time `numbers`, parsed from `column`, may mean other than elapsed time."""
    values = np.unique(numbers[numbers > 0])
    if len(values) == 0:
        return None
    if values[0] / units_per_minute > MAX_ELAPSED_MINUTES:
        return Interpretation("a timestamp", "time_format='unix' or a format such as '%Y%m%d%H%M'")
    if _is_in_serial_range(values):
        # These are also the seconds since midnight of office hours, which are further apart.
        is_dense = len(values) > 1 and np.median(np.diff(values)) < 1
        if is_dense or units_per_minute <= 1:
            return Interpretation("an Excel serial date", "time_format='excel'")
    starts_in_daytime = values[0] >= EARLIEST_OPENING_HOUR / 24
    is_long_log = len(values) >= MIN_EVIDENCE_COUNT and units_per_minute >= 1
    if values[-1] < 1 and (is_long_log or (starts_in_daytime and (values % 0.25).any() and len(values) > 1)):
        return Interpretation("a fraction of a day", "time_format='excel'")
    if _are_dotted_clock_times(values):
        separator = "," if table.get_text_column(column).str.contains(",", regex=False).any() else "."
        return Interpretation("a clock time", f"time_format='%H{separator}%M'")
    for digit_count, time_format in ((4, "%H%M"), (6, "%H%M%S")):
        if not _are_clock_digits(values, digit_count):
            continue
        if _are_compact_clock_times(values, table.get_text_column(column), digit_count):
            return Interpretation("a clock time", f"time_format='{time_format}'")
    if units_per_minute >= 1 and values[-1] <= 24 and _are_hours(column, numbers[numbers >= 0]):
        return Interpretation("an hour of the day", "time_format='hours'")
    return None


def _are_hours(column: str, numbers: FloatArray) -> bool:
    """Return whether the name `column` denotes hours, or `numbers` start too late to be elapsed time."""
    if are_gaps(column, numbers):
        return False
    if _contains_word(column, HOUR_COLUMN_WORDS):
        return True
    first_hour, span = numbers.min(), np.ptp(numbers)
    if first_hour < EARLIEST_OPENING_HOUR or span < 1 or len(numbers) < MIN_MISSING_ARRIVAL_COUNT:
        return False
    return bool(first_hour * len(numbers) / span >= MIN_MISSING_ARRIVAL_COUNT)


def _contains_word(column: str, words: tuple[str, ...]) -> bool:
    padded_name = f" {re.sub(r'[\W_]+', ' ', column.lower())} "
    return any(f" {word} " in padded_name for word in words)


def _is_in_serial_range(values: FloatArray) -> bool:
    return bool(PLAUSIBLE_EXCEL_SERIALS.start <= values[0] and values[-1] < PLAUSIBLE_EXCEL_SERIALS.stop)


def _are_clock_digits(values: FloatArray, digit_count: int) -> bool:
    """Return whether `values` are valid as hhmm or hhmmss, and not all round numbers such as 250."""
    hour = 10 ** (digit_count - 2)
    is_valid = (values % 1 == 0) & (values <= 24 * hour)
    for exponent in range(0, digit_count - 2, 2):
        is_valid &= values // 10**exponent % 100 < 60
    return bool(is_valid.mean() >= MIN_MATCH_FRACTION and (values % (hour // 4)).any())


def _are_dotted_clock_times(values: FloatArray) -> bool:
    if not _are_clock_digits(np.round(values * 100, 6), digit_count=4):
        return False
    fractional_count = np.count_nonzero(values % 1)
    return bool(fractional_count >= (2 if values[0] >= EARLIEST_OPENING_HOUR else MIN_EVIDENCE_COUNT))


def _are_compact_clock_times(values: FloatArray, texts: pd.Series, digit_count: int) -> bool:
    """Return whether leading zeros or the number of `values` rule out a coincidence."""
    has_full_width = (texts.str.len() == digit_count) & texts.str.isdecimal()
    if (has_full_width & texts.str.startswith("0")).any():
        return True
    hours = values // 10 ** (digit_count - 2)
    spans_hours = hours[0] < hours[-1]
    starts_in_daytime = hours[0] > EARLIEST_OPENING_HOUR
    if spans_hours and starts_in_daytime:
        return len(values) >= MIN_EVIDENCE_COUNT / 2
    return bool(spans_hours or starts_in_daytime) and len(values) >= MIN_EVIDENCE_COUNT


def are_day_fractions(durations: FloatArray, is_clock_log_in_minutes: bool) -> bool:
    """Return whether `durations` are small, and whole seconds as days or implausibly short as minutes."""
    values = durations[durations > 0]
    if len(values) == 0 or values.max() >= 1:
        return False
    if is_clock_log_in_minutes and np.median(values) <= MAX_IMPLAUSIBLE_MEDIAN_MINUTES:
        return True
    if np.median(values) > MAX_DAY_FRACTION_MEDIAN:
        return False
    seconds = values * MINUTES_PER_DAY * 60
    is_whole = np.abs(seconds - seconds.round()) < 0.05  # The rounding error of six decimals.
    return bool(is_whole.all() and (values != values.round(3)).any())


def are_gaps(column: str, minutes: FloatArray) -> bool:
    """Return whether the name `column` denotes gaps, or `minutes` are unordered and concentrated near 0."""
    if _contains_word(column, GAP_COLUMN_WORDS):
        return True
    values = minutes[~np.isnan(minutes)]
    if len(values) < MIN_EVIDENCE_COUNT:
        return False
    differences = np.diff(values)
    is_unordered = min((differences > 0).mean(), (differences < 0).mean()) > 0.2
    # Shuffled arrival times are roughly uniform over a long range; gaps are short or right-skewed.
    upper_value = np.quantile(values, 0.99)
    is_short = upper_value <= min(60, 2 * len(values))
    is_skewed = np.median(values) < 0.3 * upper_value and np.median(values) < 60
    return bool(is_unordered and (is_short or is_skewed))


def find_placeholder_arrivals(minutes: FloatArray) -> BoolArray:
    """Return the mask of clock times 0:00, if they are far from all other arrivals or far more frequent."""
    is_zero: BoolArray = minutes == 0
    values, counts = np.unique(minutes[minutes > 0], return_counts=True)
    if not is_zero.any() or len(values) < MIN_EVIDENCE_COUNT:
        return np.zeros_like(is_zero)
    distance = min(values[0], MINUTES_PER_DAY - values[-1])
    is_isolated = distance > max(120, 2 * np.diff(values).max())
    is_frequent = is_zero.sum() > max(MIN_EVIDENCE_COUNT, 3 * counts.max()) and distance > 0
    return is_zero & bool(is_isolated or is_frequent)


def find_placeholder_events(is_zero: BoolArray, delays: FloatArray, is_clock_time: bool) -> BoolArray:
    """Return the mask of times 0 that mean "never": their delay since arrival is negative or an outlier."""
    max_delay = max(60, 2 * np.fmax.reduce(delays[~is_zero], initial=0))
    is_placeholder: BoolArray = is_zero & ~((delays >= 0) & (delays <= max_delay))
    if is_clock_time and (is_placeholder & ~np.isnan(delays)).any():
        return is_zero  # The log uses this convention, so it also applies shortly before midnight.
    return is_placeholder
