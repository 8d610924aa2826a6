"""Separation of a raw log into the values that a fit can use and a table of excluded ones."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...models.readers.arrival_logs import LogReader
from ...models.readers.dates import DayArray, StringOrStrings, match_days
from ...models.readers.interval_reports import reject_interval_totals, reject_range_labels
from ...models.readers.outcomes import OutcomeMasks, classify_outcomes
from ...models.readers.tables import InputTable
from ...models.readers.time_columns import MINUTES_PER_DAY, MinutesArray, ParsedTimestamps
from ...sim.arrays import BoolArray
from ...sim.errors import InputError

ISSUE_COLUMNS = ["row", "column", "value", "problem", "action"]
HOUR_RANGE_PATTERN = re.compile(r"\s*(\d\d?)(?::([0-5]\d))?\s*-\s*(\d\d?)(?::([0-5]\d))?\s*")

MAX_INVALID_FRACTION = 0.5
"""If a larger fraction of a column is invalid, its name or format is probably wrong."""


# Arrivals form a night shift if they continue through midnight and stop for hours at another time.
MAX_MIDNIGHT_GAP_MINUTES = 60
MIN_CLOSED_MINUTES = 4 * 60
MAX_GAP_DAYS = 366


class CleaningOptions(NamedTuple):
    """The parameters of `fit` that classify and select rows. A column is None if the log lacks it."""

    wait_column: str | None
    outcome_column: str | None
    served: StringOrStrings
    abandoned: StringOrStrings
    days: StringOrStrings
    hours: str | None


@dataclass(frozen=True)
class CleanedLog:
    """The usable and the excluded values of a log."""

    arrivals: pd.DataFrame
    """One row per arrival: `day`, `minute`, `abandoned`, and `duration` and `wait` (NaN if unusable)."""
    issues: pd.DataFrame
    """One row per excluded row or value, with the columns `ISSUE_COLUMNS`."""
    calendar: DayArray
    """The selected days from the log's first to its last, with or without arrivals."""
    interval_minutes: float | None = None
    """Set for an interval report, whose `arrivals` has one row per interval and a column `count`."""


class RowFilter:
    """A mask of the rows kept so far, and a record of issues. A dropped row gets no further issue."""

    def __init__(self, table: InputTable) -> None:
        self.keep_mask = np.ones(table.row_count, bool)
        self._table = table
        self._issue_frames: list[pd.DataFrame] = []

    def drop_rows(self, row_mask: BoolArray, column: str | None, problem: str) -> None:
        """Drop the rows in `row_mask`, and record `problem` for them."""
        self._record_issue(row_mask, column, problem, action="left out")
        self.keep_mask &= ~row_mask

    def drop_unparsable_rows(self, row_mask: BoolArray, column: str | None, expected_format: str) -> None:
        """Drop the rows in `row_mask`, or raise `InputError` if they are the majority."""
        if row_mask[self.keep_mask].mean() > MAX_INVALID_FRACTION:
            self._table.raise_on_invalid_rows(row_mask & self.keep_mask, column, f"must be {expected_format}")
        self.drop_rows(row_mask, column, f"is not {expected_format}")

    def select_valid_rows(
        self,
        is_valid: BoolArray,
        is_applicable: BoolArray,
        column: str | None,
        *,
        constraint: str,
        problem: str,
        estimate_name: str,
    ) -> BoolArray:
        """Return the mask of applicable rows with a valid value. The other rows still count as arrivals.

        Record `problem` for the invalid rows. If they are the majority, raise `InputError` with `constraint`.
        """
        is_checked = is_applicable & self.keep_mask
        is_invalid = is_checked & ~is_valid
        if is_invalid.sum() > MAX_INVALID_FRACTION * is_checked.sum():
            hint = "Check the column name and unit."
            self._table.raise_on_invalid_rows(is_invalid, column, constraint, hint)
        self._record_issue(is_invalid, column, problem, action=f"kept, but not for {estimate_name}")
        return is_applicable & is_valid

    def build_issue_table(self) -> pd.DataFrame:
        """Build a table with one row per recorded issue."""
        if not self._issue_frames:
            return pd.DataFrame(columns=ISSUE_COLUMNS)
        return pd.concat(self._issue_frames, ignore_index=True)

    def _record_issue(self, row_mask: BoolArray, column: str | None, problem: str, action: str) -> None:
        row_mask = row_mask & self.keep_mask
        if column is None or not row_mask.any():
            return
        issues = {
            "row": self._table.frame.index[row_mask],
            "column": column,
            "value": self._table.get_text_column(column).to_numpy()[row_mask],
            "problem": problem,
            "action": action,
        }
        self._issue_frames.append(pd.DataFrame(issues))


def clean_log(reader: LogReader, options: CleaningOptions, rejects_reports: bool) -> CleanedLog:
    """Parse a log, drop its invalid and unselected rows, and replace invalid waits and durations by NaN."""
    row_filter = RowFilter(reader.table)
    outcomes = classify_outcomes(reader.table, options.outcome_column, options.served, options.abandoned)
    row_filter.drop_rows(~outcomes.is_known, options.outcome_column, "is neither served nor abandoned")

    if rejects_reports:
        reject_range_labels(reader.table, reader.log_format.arrival)
    timestamps = reader.parse_arrivals()
    if rejects_reports:
        optional_columns = filter(None, [options.wait_column, options.outcome_column, timestamps.date_column])
        reject_interval_totals(
            reader.table, timestamps, [*reader.log_format.required_columns, *optional_columns]
        )
    day, minute, calendar = clean_arrivals(timestamps, reader.log_format.arrival, options, row_filter)
    waits = _clean_waits(reader, options.wait_column, outcomes, row_filter)
    durations = clean_service_times(reader, timestamps, outcomes.is_served, row_filter)
    arrivals = pd.DataFrame(
        {
            "day": day,
            "minute": minute,
            "abandoned": outcomes.is_abandoned,
            "duration": durations,
            "wait": waits,
        }
    )
    return CleanedLog(arrivals[row_filter.keep_mask], row_filter.build_issue_table(), calendar)


def clean_arrivals(
    timestamps: ParsedTimestamps, arrival_column: str, options: CleaningOptions, row_filter: RowFilter
) -> tuple[DayArray, MinutesArray, DayArray]:
    """Drop unparsable and unselected arrivals. Return the business days, the minutes and the calendar."""
    row_filter.drop_unparsable_rows(np.isnan(timestamps.day), timestamps.date_column, "a date")
    is_invalid_time = np.isnan(timestamps.minute) | (timestamps.minute < 0)
    row_filter.drop_unparsable_rows(is_invalid_time, arrival_column, timestamps.format_description)

    day_offset, minute = np.divmod(timestamps.minute, MINUTES_PER_DAY)
    day = timestamps.day + day_offset
    belongs_to_previous_day = minute < _find_day_boundary(minute[row_filter.keep_mask])
    day[belongs_to_previous_day] -= 1
    minute[belongs_to_previous_day] += MINUTES_PER_DAY

    calendar = _build_calendar(day[row_filter.keep_mask])
    if options.days is not None:
        day_column = timestamps.date_column or arrival_column
        row_filter.drop_rows(~match_days(day, options.days), day_column, "is not on a chosen day")
        calendar = calendar[match_days(calendar, options.days)]
    if options.hours is not None:
        start_minute, end_minute = parse_hour_range(options.hours)
        # The epsilon excludes the end of the range, and keeps 00:00-24:00 from wrapping to length 0.
        range_length = (end_minute - start_minute - 1e-9) % MINUTES_PER_DAY
        is_outside_range = (minute - start_minute) % MINUTES_PER_DAY > range_length
        row_filter.drop_rows(is_outside_range, arrival_column, "is outside the hours")
    if not row_filter.keep_mask.any():
        raise InputError(
            f"days and hours must select an arrival, got days={options.days!r}, hours={options.hours!r}"
        )
    return day, minute, calendar


def _build_calendar(days: DayArray) -> DayArray:
    """List the days from the first of `days` to the last, without any gap of over a year."""
    distinct_days = np.unique(days)
    steps = np.diff(distinct_days, append=np.inf)
    run_lengths = np.where(steps <= MAX_GAP_DAYS, steps, 1)
    return np.concatenate([day + np.arange(length) for day, length in zip(distinct_days, run_lengths)])


def _find_day_boundary(minutes_of_day: MinutesArray) -> float:
    """Return the minute at which a business day starts: 0 or, for a night shift, its first arrival."""
    if len(minutes_of_day) < 2:
        return 0
    times = np.sort(minutes_of_day)
    gaps = np.diff(times, append=times[0] + MINUTES_PER_DAY)  # The last gap spans midnight.
    longest_gap_index = int(gaps.argmax())
    fraction_after_midnight = longest_gap_index / len(times)
    is_night_shift = (
        gaps[-1] <= MAX_MIDNIGHT_GAP_MINUTES
        and gaps[longest_gap_index] >= MIN_CLOSED_MINUTES
        and 0.05 < fraction_after_midnight < 0.95
    )
    return float(times[longest_gap_index + 1]) if is_night_shift else 0


def parse_hour_range(hours: str) -> tuple[int, int]:
    """Parse a range such as "07:00-22:00" into minutes since midnight."""
    match = HOUR_RANGE_PATTERN.fullmatch(str(hours))
    if match:
        start_hour, start_minute, end_hour, end_minute = map(int, match.groups("0"))
        start = 60 * start_hour + start_minute
        end = 60 * end_hour + end_minute
        if start != end and max(start, end) <= MINUTES_PER_DAY:
            return start, end
    raise InputError(f"hours must be a non-empty range of clock times such as '07:00-22:00', got {hours!r}")


def _clean_waits(
    reader: LogReader, wait_column: str | None, outcomes: OutcomeMasks, row_filter: RowFilter
) -> MinutesArray:
    """Return the valid waits, with NaN elsewhere, and drop the customers who abandoned without waiting."""
    waits = _read_waits(reader, wait_column, outcomes.is_abandoned)
    column = wait_column or reader.log_format.start or None
    row_filter.drop_rows(
        outcomes.is_abandoned & (waits == 0), column, "shows no wait for one who gave up, and so never queued"
    )
    has_wait = row_filter.select_valid_rows(
        waits >= 0,
        outcomes.is_abandoned | outcomes.is_served,
        column,
        constraint="must give a non-negative wait",
        problem="gives no wait",
        estimate_name="patience",
    )
    return np.where(has_wait, waits, np.nan)


def _read_waits(reader: LogReader, wait_column: str | None, is_abandoned: BoolArray) -> MinutesArray:
    """Read the waits from `wait_column`, else derive them from the start and end columns, else return NaN."""
    log_format = reader.log_format
    if wait_column:
        return reader.time_parser.parse_durations(wait_column)
    if log_format.start and log_format.end:
        time_to_start = reader.time_parser.compute_time_difference(log_format.arrival, log_format.start)
        time_to_end = reader.time_parser.compute_time_difference(log_format.arrival, log_format.end)
        reader.validate_departures(is_abandoned & np.isnan(time_to_start))
        # A customer who abandoned has an end time but usually no start time.
        return np.where(is_abandoned & np.isnan(time_to_start), time_to_end, time_to_start)
    return np.full(reader.table.row_count, np.nan)


def clean_service_times(
    reader: LogReader, timestamps: ParsedTimestamps, is_served: BoolArray, row_filter: RowFilter
) -> MinutesArray:
    """Return the valid service times of served customers, with NaN elsewhere."""
    durations = reader.parse_service_times(timestamps)
    has_service_time = row_filter.select_valid_rows(
        (durations > 0) & (durations <= MINUTES_PER_DAY),
        is_served,
        reader.log_format.service_column,
        constraint="must give a service time above 0 and of at most 24 hours",
        problem="gives no service time above 0 and under a day",
        estimate_name="service times",
    )
    return np.where(has_service_time, durations, np.nan)
