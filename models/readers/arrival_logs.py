"""Reading of logs with one row per arrival: the options and the logic that replaying and fitting share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...sim.arrays import BoolArray
from ...sim.errors import InputError
from .ambiguity import are_gaps, find_placeholder_arrivals
from .date_columns import find_date_column, find_epoch_dates, find_outlier_dates
from .dates import MIN_DATE_ORDINAL, MINUTES_PER_DAY, WEEKDAY_NAMES, DayArray, parse_date_candidates
from .tables import InputTable
from .time_columns import NUMBER_DESCRIPTION, MinutesArray, ParsedTimestamps, TimeColumnParser
from .twelve_hour_clock import are_twelve_hour_times

MAX_PLAUSIBLE_DURATION_MINUTES = 4 * 60
MAX_TIME_OF_DAY_FRACTION = 0.9
"""A duration column is rejected if a larger fraction of its cells look like times of day."""


@dataclass(frozen=True, kw_only=True)
class LogFormat:
    """The column names and parsing options of a log, as documented in `Log.read`."""

    arrival: str
    duration: str
    unit: str
    start: str | None
    end: str | None
    date: str | None
    decimal: str | None
    dayfirst: bool | None
    time_format: str | None = None
    gaps: bool = False

    def __post_init__(self) -> None:
        if self.gaps not in (True, False):
            raise InputError(f"gaps must be True or False, got {self.gaps!r}")
        if self.gaps and self.start:
            raise InputError(
                f"gaps=True requires duration in place of start and end, got start={self.start!r}"
            )
        if (self.start is None) != (self.end is None):
            raise InputError(
                f"start and end must be set together, got start={self.start!r}, end={self.end!r}"
            )

    @property
    def required_columns(self) -> list[str]:
        """The arrival column, followed by the columns that determine the service time."""
        if self.start and self.end:
            return [self.arrival, self.start, self.end]
        return [self.arrival, self.duration]

    @property
    def service_column(self) -> str:
        """The column that messages cite for an invalid service time."""
        return self.required_columns[-1]


class LogReader:
    """Parser for the arrival and service times of a log.

    `extra_time_columns` are further columns whose numbers count when the decimal separator is inferred.
    """

    def __init__(
        self, table: InputTable, log_format: LogFormat, extra_time_columns: Sequence[str] = ()
    ) -> None:
        self.table = table
        self.log_format = log_format
        time_columns = [*log_format.required_columns, *extra_time_columns]
        self._date_column = table.resolve_optional_column(log_format.date, default="date")
        self.time_parser = TimeColumnParser(
            table,
            time_columns,
            log_format.unit,
            log_format.decimal,
            log_format.dayfirst,
            log_format.time_format,
            self._date_column,
        )

    def parse_arrivals(self) -> ParsedTimestamps:
        """Parse the arrival column, on the days given by itself, the date column or the sheets."""
        if self.log_format.gaps:
            return self._accumulate_gaps()
        arrivals = self.time_parser.parse_timestamps(self.log_format.arrival, self._date_column)
        self._validate_dates(arrivals)
        if self.log_format.time_format is None:
            self._validate_arrival_column(arrivals)
        if self.table.sheet_names is None or arrivals.date_column:
            return arrivals
        return replace(arrivals, day=self._compute_sheet_days(self.table.sheet_names, arrivals))

    def _validate_dates(self, arrivals: ParsedTimestamps) -> None:
        """Reject placeholder and outlier dates, and clock times whose dates are in an unused column."""
        self.table.raise_on_invalid_rows(
            find_epoch_dates(arrivals.day),
            arrivals.date_column,
            "must have the date of the arrival rather than a placeholder",
            hint="Correct or delete such rows.",
        )
        if self.log_format.time_format is None:
            self.table.raise_on_invalid_rows(
                find_outlier_dates(arrivals.day),
                arrivals.date_column,
                "must have a date near the others rather than a placeholder or a mistyped year",
                hint="If the date is correct, set time_format to the format of the arrival times.",
            )
        is_undated = arrivals.date_column is None and self.table.sheet_names is None
        may_overlay_days = is_undated and arrivals.is_clock_time and self.log_format.date is None
        if may_overlay_days and (column := find_date_column(self.table)):
            raise InputError(
                f"date must be set, because column {self.log_format.arrival!r} has only times of day and "
                f"column {column!r} has several dates. Set date={column!r} (--date), or date='' to ignore it."
            )

    def _validate_arrival_column(self, arrivals: ParsedTimestamps) -> None:
        """Reject a column of gaps, of 12-hour times without am or pm, or with placeholders."""
        column = self.log_format.arrival
        time_format = "%H:%M:%S" if arrivals.is_clock_time else "number"
        if arrivals.date_column == column:
            time_format = "%Y-%m-%d %H:%M:%S"
        elif are_gaps(column, arrivals.minute):
            self.table.raise_on_invalid_rows(
                ~np.isnan(arrivals.minute),
                column,
                "must have a stated meaning, because it may be the gap since the previous arrival",
                hint=f"Set gaps=True (--gaps) if it is, or time_format={time_format!r} for arrival times.",
            )
        if arrivals.is_clock_time:
            self.table.raise_on_invalid_rows(
                find_placeholder_arrivals(arrivals.minute),
                column,
                "must be an arrival time rather than a placeholder for never",
                hint=f"If it is midnight, set time_format, such as {time_format!r}.",
            )
        if are_twelve_hour_times(arrivals.minute, arrivals.day) and self.time_parser.has_clock_times(column):
            has_suffix = self.table.get_text_column(column).str.contains(r"(?i)[\d ][ap]\.?m\b").any()
            self.table.raise_on_invalid_rows(
                (arrivals.minute < arrivals.minute[arrivals.minute > 0].min() + 60) & (not has_suffix),
                column,
                "must have a stated format, because it may be a 12-hour time without am or pm",
                hint="Set time_format='12h' if it is, or else its strptime format, such as '%H:%M'.",
            )

    def _accumulate_gaps(self) -> ParsedTimestamps:
        """Sum the gaps in file order, starting from 0 on each date or sheet."""
        column = self.log_format.arrival
        gaps = self.time_parser.parse_durations(column)
        day = self.time_parser.parse_date_column(self._date_column)
        if self.table.sheet_names is not None and self._date_column is None:
            day = self.table.sheet_names.factorize()[0] + 1.0
        # The first customer of a day has no predecessor.
        is_omitted = (
            ~pd.Index(day).duplicated() & self.table.get_text_column(column).isin(["", "-"]).to_numpy()
        )
        gaps = np.where(is_omitted, 0, gaps)
        self.table.raise_on_invalid_rows(~(gaps >= 0), column, "must be a non-negative gap")
        minute = np.asarray(pd.Series(gaps).groupby(day).cumsum(), dtype=float)
        return ParsedTimestamps(
            day, minute, np.zeros_like(minute), NUMBER_DESCRIPTION, self._date_column, is_clock_time=False
        )

    def _compute_sheet_days(self, sheet_names: pd.Index, arrivals: ParsedTimestamps) -> DayArray:
        """Assign each sheet the date in its name, else a day number, unless all continue one sequence."""
        codes, names = sheet_names.factorize()
        dates, *alternatives = parse_date_candidates(list(map(str, names)), self.log_format.dayfirst)
        is_unambiguous = all(np.array_equal(dates, alternative) for alternative in alternatives)
        if is_unambiguous and (dates >= MIN_DATE_ORDINAL).all():
            return dates.take(codes)
        spans = pd.Series(arrivals.minute).groupby(codes).agg(["min", "max"])
        is_consecutive = not (spans["min"] <= spans["max"].shift()).any()
        has_weekday_names = all(name.lower().startswith(WEEKDAY_NAMES) for name in names)
        if is_consecutive and not (has_weekday_names and arrivals.is_clock_time):
            return arrivals.day
        days_per_sheet = max(1.0, np.ceil((spans["max"] - spans["min"]).max() / MINUTES_PER_DAY))
        return np.asarray(codes * days_per_sheet + 1, dtype=float)

    def parse_service_times(self, arrivals: ParsedTimestamps) -> MinutesArray:
        """Parse the service times, from the start and end columns if set, else from the duration column."""
        start, end = self.log_format.start, self.log_format.end
        if start and end:
            return self.time_parser.compute_time_difference(start, end)
        self._validate_duration_column(arrivals)
        return self.time_parser.parse_durations(self.log_format.duration)

    def validate_departures(self, is_required: BoolArray) -> None:
        """Reject an end column that has a placeholder in most of the rows in `is_required`."""
        if self.log_format.end is None:
            return
        is_placeholder = self.time_parser.find_placeholders(self.log_format.end) & is_required
        if is_placeholder.sum() > is_required.sum() / 2:
            self.table.raise_on_invalid_rows(
                is_placeholder,
                self.log_format.end,
                "must be the time at which the customer left rather than a placeholder for never",
                hint="Set end to a column that has this time for abandonments too, or set wait.",
            )

    def _validate_duration_column(self, arrivals: ParsedTimestamps) -> None:
        """Reject a column of departure times, which would otherwise parse as h:mm:ss durations."""
        column = self.log_format.duration
        if self.log_format.unit.lower() == "mm:ss" or not self.time_parser.has_clock_times(column):
            return
        fields = self.time_parser.split_timestamps(column)
        is_after_arrival = fields.minute >= arrivals.minute
        is_implausible = is_after_arrival & (arrivals.minute > MAX_PLAUSIBLE_DURATION_MINUTES)
        is_time_of_day = is_implausible | fields.has_date
        is_parsed = ~np.isnan(fields.minute)
        if is_time_of_day[is_parsed].sum() > MAX_TIME_OF_DAY_FRACTION * is_parsed.sum():
            self.table.raise_on_invalid_rows(
                is_time_of_day,
                column,
                "must be a duration rather than a time of day",
                hint="Pass columns of times of day as start and end.",
            )
