"""The time that a log observed on each day, and its arrivals, as matrices by day and period."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd

from ...models.readers.dates import MIN_DATE_ORDINAL, DayArray
from ...models.readers.time_columns import MINUTES_PER_DAY, MinutesArray
from ...sim.arrays import BoolArray
from ...sim.errors import InputError
from ...sim.time_rounding import round_times
from .arrival_counts import ArrivalCounts
from .log_cleaning import CleanedLog, parse_hour_range
from .observed_days import DAYS_PER_WEEK, select_open_days
from .observed_hours import Gap, GapDetector
from .service_fitting import compute_period_indices

DEFAULT_PERIOD_MINUTES = (60, 30, 15)
"""The default period is the longest of these that has the bounds of all sessions among its bounds."""
MAX_RESOLUTION_MINUTES = 60
MIN_CLOSED_ZERO_RUN_MINUTES = 120
"""In a report, a shorter run of intervals that are listed with a count of 0 always counts as observed."""


def count_arrivals(
    log: CleanedLog, every: float | None, hours: str | None, empty_days: str | None
) -> ArrivalCounts:
    """Count the arrivals and the observed minutes by open day and period."""
    rows = log.arrivals
    if log.interval_minutes:
        rows = rows[["day", "minute"]].iloc[np.repeat(np.arange(len(rows)), rows["count"].astype(int))]
    arrival_days, minutes = rows["day"].to_numpy(), round_times(rows["minute"].to_numpy())
    days = select_open_days(log.calendar, arrival_days, empty_days)

    resolution = log.interval_minutes or np.diff(np.unique(minutes)).min(initial=MAX_RESOLUTION_MINUTES)
    detector = GapDetector(np.sort(minutes), resolution, is_binned=log.interval_minutes is not None)
    common_gaps = detector.find_common_gaps(every or DEFAULT_PERIOD_MINUTES[0]) + _list_excluded_hours(hours)
    opening = max(gap.end for gap in common_gaps if gap.end <= minutes.min())
    closing = min(gap.start for gap in common_gaps if gap.start > minutes.max())
    breaks = [gap for gap in common_gaps if opening < gap.start and gap.end < closing]
    every = _select_period_length(every, log.interval_minutes, np.ravel(breaks) - opening)

    gaps = [(np.ones(len(days), bool), gap) for gap in breaks]
    gaps += _find_daily_gaps(log, detector, days, arrival_days, minutes)
    period_count = ceil(round((closing - opening) / every, 9))
    period_bounds = np.append(opening + every * np.arange(period_count), closing)
    observed_minutes = _measure_observed_minutes(period_bounds, gaps, len(days))

    counts = np.zeros_like(observed_minutes)
    period_indices = compute_period_indices(minutes, opening, period_count, every)
    np.add.at(counts, (np.searchsorted(days, arrival_days), period_indices), 1)
    return ArrivalCounts(
        counts, observed_minutes, days, opening, closing, every, len(log.calendar) - len(days)
    )


def _list_excluded_hours(hours: str | None) -> list[Gap]:
    """List the complement of `hours` on three days, because a business day may extend past midnight."""
    if hours is None:
        return []
    start, end = parse_hour_range(hours)
    length = (start - end) % MINUTES_PER_DAY
    gap_starts = [end + day_offset * MINUTES_PER_DAY for day_offset in (-1, 0, 1)]
    return [Gap(gap_start, gap_start + length) for gap_start in gap_starts if length > 0]


def _select_period_length(
    every: float | None, interval_minutes: float | None, break_offsets: MinutesArray
) -> float:
    if interval_minutes is None:
        aligned_lengths = (length for length in DEFAULT_PERIOD_MINUTES if not (break_offsets % length).any())
        return every or next(aligned_lengths, DEFAULT_PERIOD_MINUTES[-1])
    if every is not None and round(every / interval_minutes, 9) % 1:
        raise InputError(
            f"every must be a multiple of the interval of {interval_minutes:g} minutes, got {every:g}"
        )
    return every or interval_minutes


def _find_daily_gaps(
    log: CleanedLog, detector: GapDetector, days: DayArray, arrival_days: DayArray, minutes: MinutesArray
) -> Iterator[tuple[BoolArray, Gap]]:
    """Yield each gap of one day or one weekday, with the mask of the `days` that it applies to."""
    groupings = [(days, arrival_days)]
    if days[0] >= MIN_DATE_ORDINAL:  # Together, several Saturdays show a gap that one does not.
        groupings.append((days % DAYS_PER_WEEK, arrival_days % DAYS_PER_WEEK))
    for day_keys, arrival_keys in groupings:
        minutes_by_key = {key: np.sort(group) for key, group in pd.Series(minutes).groupby(arrival_keys)}
        has_sessions = detector.detect_sessions(list(minutes_by_key.values()))
        for key, group_minutes in minutes_by_key.items():
            is_member = day_keys == key
            for gap in detector.find_group_gaps(group_minutes, len(minutes_by_key), has_sessions):
                if not _is_short_listed_gap(log, days[is_member], gap):
                    yield is_member, gap


def _is_short_listed_gap(log: CleanedLog, days: DayArray, gap: Gap) -> bool:
    """Return whether a report lists intervals in `gap`, but too few to mean that it was closed."""
    if log.interval_minutes is None:
        return False
    listed_minutes = log.arrivals["minute"][log.arrivals["day"].isin(days)]
    listed_count = listed_minutes[listed_minutes.between(*gap, inclusive="left")].nunique()
    return 0 < listed_count * log.interval_minutes < MIN_CLOSED_ZERO_RUN_MINUTES


def _measure_observed_minutes(
    period_bounds: MinutesArray, gaps: list[tuple[BoolArray, Gap]], day_count: int
) -> MinutesArray:
    """Measure each day's periods without its gaps, which may overlap, by splitting at all their bounds."""
    gap_bounds = np.clip(np.ravel([gap for _, gap in gaps]), period_bounds[0], period_bounds[-1])
    bounds = np.union1d(period_bounds, gap_bounds)
    lengths = np.tile(np.diff(bounds), (day_count, 1))
    for is_member, gap in gaps:
        lengths[np.ix_(is_member, (gap.start <= bounds[:-1]) & (bounds[:-1] < gap.end))] = 0
    return np.add.reduceat(lengths, np.searchsorted(bounds, period_bounds[:-1]), axis=1)
