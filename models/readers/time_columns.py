"""Parsing of timestamp, clock time and duration columns into minutes. An unparsable cell becomes NaN."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from math import nan

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...sim.arrays import BoolArray, FloatArray
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name
from ...sim.time_rounding import round_times
from .ambiguity import are_day_fractions, are_excel_serials, find_interpretation, find_placeholder_events
from .dates import EXCEL_EPOCH_ORDINAL, EXCEL_FORMAT, DayArray, parse_date_candidates
from .dates import MINUTES_PER_DAY as MINUTES_PER_DAY
from .durations import TWO_FIELD_UNITS_PER_MINUTE, UNITS_PER_MINUTE, parse_quantities
from .numbers import DECIMAL_SEPARATORS, infer_decimal_separator, is_numeric_column, parse_number_column
from .tables import InputTable
from .timestamps import (
    TimestampFields,
    parse_with_format,
    restore_zeros,
    split_date_and_time,
    split_timestamps,
)
from .twelve_hour_clock import TWELVE_HOUR_FORMAT, convert_to_24_hours, find_pm_threshold

type MinutesArray = FloatArray

MAX_TIME_MINUTES = 1e12
"""Larger values are treated as unparsable, because floats lose sub-second precision."""
NUMBER_FORMAT = "number"
UNIX_FORMAT = "unix"
HOURS_FORMAT = "hours"
NUMERIC_FORMATS = (NUMBER_FORMAT, EXCEL_FORMAT, UNIX_FORMAT, HOURS_FORMAT)
NAMED_FORMATS = (*NUMERIC_FORMATS, TWELVE_HOUR_FORMAT)
UNIX_EPOCH_SERIAL = date(1970, 1, 1).toordinal() - EXCEL_EPOCH_ORDINAL
NUMBER_DESCRIPTION = "a number, a clock time or a timestamp"
CLOCK_TIME_DESCRIPTION = "a clock time like the others"
TIMESTAMP_DESCRIPTION = "a timestamp like the others"


@dataclass(frozen=True)
class ParsedTimestamps:
    """A column of points in time."""

    day: DayArray
    """The date ordinal, or 0 if the table has no dates."""
    minute: MinutesArray
    """Minutes since local midnight of `day`."""
    utc_offset: MinutesArray
    format_description: str
    """The detected format, for messages about the cells that do not have it."""
    date_column: str | None = None
    """The column from which `day` was parsed."""
    is_clock_time: bool = True
    """False if `minute` is a plain number, which does not wrap at midnight."""

    def compute_elapsed_minutes(self, is_selected: BoolArray) -> MinutesArray:
        """Compute the minutes since midnight of the first selected day, at its earliest row's UTC offset."""
        first_day = np.fmin.reduce(self.day[is_selected])
        local_minutes = (self.day - first_day) * MINUTES_PER_DAY + self.minute
        is_valid = is_selected & ~np.isnan(local_minutes)
        earliest_index = np.where(is_valid, local_minutes - self.utc_offset, np.inf).argmin()
        elapsed_minutes: MinutesArray = local_minutes - (self.utc_offset - self.utc_offset[earliest_index])
        return elapsed_minutes


class TimeColumnParser:
    """Parser for the time `columns` of one table, which share a unit and a decimal separator.

    The first of `columns` contains the arrival times. `time_format` may span `date_column` and a time.
    """

    def __init__(
        self,
        table: InputTable,
        columns: Sequence[str],
        unit: str,
        decimal: str | None,
        dayfirst: bool | None,
        time_format: str | None,
        date_column: str | None,
    ) -> None:
        if str(unit).lower() not in UNITS_PER_MINUTE:
            raise InputError(
                format_unknown_name("unit", unit, ["s", "min", "h", "d", "ms", *TWO_FIELD_UNITS_PER_MINUTE])
            )
        if decimal not in (None, *DECIMAL_SEPARATORS):
            raise InputError(f"decimal must be '.' or ',', got {decimal!r}")
        self._strptime_format = time_format if isinstance(time_format, str) and "%" in time_format else None
        if time_format not in (None, self._strptime_format, *NAMED_FORMATS):
            raise InputError(
                f"time_format must be a strptime format such as '%H.%M' or one of {NAMED_FORMATS}, "
                f"got {time_format!r}"
            )
        self._table = table
        self._arrival_column = columns[0]
        self._unit = unit
        self._units_per_minute = UNITS_PER_MINUTE[unit.lower()]
        self._decimal = decimal or infer_decimal_separator(table, columns)
        self._dayfirst = dayfirst
        self._time_format = time_format
        self._fields_by_column: dict[str, TimestampFields] = {}
        self._date_column = date_column

    def parse_durations(self, column: str) -> MinutesArray:
        """Parse a column of numbers, with or without units, or of h:mm:ss values."""
        if self.has_clock_times(column):
            texts = self._table.get_text_column(column)
            is_ambiguous = (texts.str.count(":") == 1) & texts.str.replace(":", "").str.isdecimal()
            scale = TWO_FIELD_UNITS_PER_MINUTE.get(self._unit.lower())
            if scale is None:
                hint = "For two fields, set unit='mm:ss' or unit='h:mm'."
                constraint = "must have the format h:mm:ss"
                self._table.raise_on_invalid_rows(is_ambiguous.to_numpy(), column, constraint, hint)
            minutes = self.split_timestamps(column).undated_minute / np.where(is_ambiguous, scale or 1, 1)
            return np.where(texts == "0", 0, minutes)
        numbers = parse_number_column(self._table, column, self._decimal)
        if self._time_format != NUMBER_FORMAT and self._units_per_minute >= 1:
            is_clock_log = self._time_format is not None or self.has_clock_times(self._arrival_column)
            if are_day_fractions(numbers, is_clock_log and self._units_per_minute == 1):
                self._raise_ambiguity(column, numbers > 0, "a fraction of a day", "unit='d'")
        return self._convert_to_minutes(numbers, column)

    def parse_timestamps(self, column: str, date_column: str | None = None) -> ParsedTimestamps:
        """Parse a column of timestamps, or of numbers or clock times on the dates in `date_column`."""
        fields = self._apply_strptime_format(column)
        stated_description = fields and f"a time in time_format={self._time_format!r}"
        if fields is None and self.has_clock_times(column):
            fields = self.split_timestamps(column)
        if fields is None:
            return self._parse_numeric_timestamps(column, date_column)
        if self._time_format == TWELVE_HOUR_FORMAT:
            fields = fields._replace(minute=convert_to_24_hours(fields.minute, self._get_pm_threshold()))
        if fields.is_dated:
            day = self._parse_dates(fields.date_text, column)
            description = stated_description or TIMESTAMP_DESCRIPTION
            return ParsedTimestamps(day, fields.minute, fields.utc_offset, description, column)
        day = self.parse_date_column(date_column)
        description = stated_description or CLOCK_TIME_DESCRIPTION
        return ParsedTimestamps(day, fields.undated_minute, fields.utc_offset, description, date_column)

    def compute_time_difference(self, start_column: str, end_column: str) -> MinutesArray:
        """Compute the minutes from `start_column` to `end_column`, with NaN for a placeholder in either."""
        start, end = self.parse_timestamps(start_column), self.parse_timestamps(end_column)
        is_placeholder = self.find_placeholders(start_column) | self.find_placeholders(end_column)
        return np.where(is_placeholder, nan, _subtract_timestamps(end, start))

    def find_placeholders(self, column: str) -> BoolArray:
        """Return the mask of cells, such as 0:00:00, that mean that the event in `column` never occurred."""
        times = self.parse_timestamps(column)
        is_zero = times.minute == 0
        if column == self._arrival_column or not is_zero.any():
            return np.zeros_like(is_zero)
        delays = _subtract_timestamps(times, self.parse_timestamps(self._arrival_column))
        return find_placeholder_events(is_zero, delays, times.is_clock_time and not times.date_column)

    def has_clock_times(self, column: str) -> bool:
        """Return whether at least half of the non-zero values in `column` include a time of day."""
        if is_numeric_column(self._table, column):
            return False
        texts = self._table.get_text_column(column)
        is_value = texts.str.contains("[1-9]")
        has_time = texts.str.contains(":", regex=False)
        if not has_time.any() and (texts.str.contains(" ", regex=False) & is_value).any():
            fields = self.split_timestamps(column)
            has_time = pd.Series(fields.has_date & (fields.minute > 0), index=texts.index)
        return bool(has_time[is_value].mean() >= 0.5 if is_value.any() else has_time.any())

    def split_timestamps(self, column: str) -> TimestampFields:
        """Split the cells of `column` into their fields. The result is cached."""
        if column not in self._fields_by_column:
            self._fields_by_column[column] = split_timestamps(self._table.get_text_column(column))
        return self._fields_by_column[column]

    def _get_pm_threshold(self) -> float:
        threshold = find_pm_threshold(self.split_timestamps(self._arrival_column).minute)
        if threshold is None:
            raise InputError(
                f"time_format='12h' requires times from 1:00 to 12:59 in column {self._arrival_column!r}, "
                "with an hour or more between closing and opening on a 12-hour clock. Add am or pm to them."
            )
        return threshold

    def _apply_strptime_format(self, column: str) -> TimestampFields | None:
        """Parse `column` with `time_format`. Return None if that is unset, or fits only the arrivals."""
        if self._strptime_format is None:
            return None
        texts = restore_zeros(self._table.get_text_column(column), self._strptime_format)
        fields = parse_with_format(texts, self._strptime_format)
        if np.isnan(fields.minute).all() and self._date_column:
            texts = restore_zeros(texts, self._strptime_format.split()[-1])
            dated_texts = self._table.get_text_column(self._date_column) + " " + texts
            fields = parse_with_format(dated_texts, self._strptime_format)
            if column != self._arrival_column:  # The date is that of the arrival; midnight may have passed.
                fields = fields._replace(date_text=np.full_like(fields.date_text, ""))
        if not np.isnan(fields.minute).all():
            return fields
        if column == self._arrival_column:
            self._table.raise_on_invalid_rows(
                np.isnan(fields.minute), column, f"must match time_format={self._time_format!r}"
            )
        return None

    def _parse_numeric_timestamps(self, column: str, date_column: str | None) -> ParsedTimestamps:
        numbers = parse_number_column(self._table, column, self._decimal)
        time_format = (
            self._time_format if self._time_format in NUMERIC_FORMATS else self._infer_format(column)
        )
        if time_format == UNIX_FORMAT:
            return _convert_excel_serials(numbers / (MINUTES_PER_DAY * 60) + UNIX_EPOCH_SERIAL, column)
        if time_format == EXCEL_FORMAT:
            timestamps = _convert_excel_serials(numbers, column)
            if (numbers >= 2).any():  # A time after midnight may be stored as 1 plus a fraction.
                return timestamps
            minute = (timestamps.day - EXCEL_EPOCH_ORDINAL) * MINUTES_PER_DAY + timestamps.minute
            day = self.parse_date_column(date_column)
            return replace(timestamps, day=day, minute=minute, date_column=date_column)
        is_hours = time_format == HOURS_FORMAT
        minute = round_times(numbers * 60) if is_hours else self._convert_to_minutes(numbers, column)
        if column == self._arrival_column and np.isnan(minute).all():
            hint = "Set time_format to its strptime format, such as '%H.%M.%S'."
            self._table.raise_on_invalid_rows(np.isnan(minute), column, f"must be {NUMBER_DESCRIPTION}", hint)
        day = self.parse_date_column(date_column)
        return ParsedTimestamps(
            day, minute, np.zeros_like(minute), NUMBER_DESCRIPTION, date_column, is_clock_time=is_hours
        )

    def _infer_format(self, column: str) -> str:
        """Return the format of the numeric `column`, or raise `InputError` if it is ambiguous."""
        if not self.has_clock_times(self._arrival_column):  # Numeric times share the format of the arrivals.
            column = self._arrival_column
        numbers = parse_number_column(self._table, column, self._decimal)
        is_in_days = self._units_per_minute == UNITS_PER_MINUTE["d"]
        if are_excel_serials(numbers):
            return EXCEL_FORMAT
        interpretation = find_interpretation(numbers, self._table, column, self._units_per_minute)
        if interpretation and is_in_days and EXCEL_FORMAT in interpretation.option:
            return EXCEL_FORMAT
        if interpretation:
            self._raise_ambiguity(column, numbers > 0, *interpretation)
        return NUMBER_FORMAT

    def _raise_ambiguity(self, column: str, is_ambiguous: BoolArray, description: str, option: str) -> None:
        self._table.raise_on_invalid_rows(
            is_ambiguous,
            column,
            f"must have a stated format, because it may be {description}",
            hint=f"Set {option} if it is, or time_format='number' for numbers in unit={self._unit!r}.",
        )

    def _convert_to_minutes(self, numbers: FloatArray, column: str) -> MinutesArray:
        """Convert `numbers` from `unit`, and parse the cells of `column` that state their own unit."""
        minutes = numbers / self._units_per_minute
        is_unparsed = np.isnan(numbers)
        if is_unparsed.any():
            texts = self._table.get_text_column(column)[is_unparsed]
            minutes[is_unparsed], scales = parse_quantities(texts, self._decimal)
            if scales and self._units_per_minute not in scales:
                hint = f"Set unit to the unit of the bare numbers; it is {self._unit!r}."
                self._table.raise_on_invalid_rows(
                    numbers > 0, column, "must have a unit like the others", hint
                )
        return np.where(np.abs(minutes) < MAX_TIME_MINUTES, minutes, nan)

    def parse_date_column(self, column: str | None) -> DayArray:
        """Parse the dates in `column`, ignoring any time of day. If it is None, all rows are on day 0."""
        if column is None:
            return np.zeros(self._table.row_count)
        codes, texts = self._table.get_text_column(column).factorize()
        date_texts = [split_date_and_time(text)[0] or text for text in map(str, texts)]
        return self._parse_dates(np.array(date_texts, dtype=object)[codes], column)

    def _parse_dates(self, date_texts: NDArray[np.object_], column: str) -> DayArray:
        codes, distinct_texts = pd.factorize(date_texts)
        is_excel = self._time_format == EXCEL_FORMAT
        days, *alternatives = parse_date_candidates(distinct_texts.tolist(), self._dayfirst, is_excel)
        for alternative_days in alternatives:
            is_ambiguous = np.nan_to_num(days) != np.nan_to_num(alternative_days)
            self._table.raise_on_invalid_rows(
                is_ambiguous[codes],
                column,
                "must have an unambiguous order of day, month and year",
                hint="Set dayfirst to true or false, or time_format to a format such as '%y%m%d %H:%M'.",
            )
        return days[codes]


def _subtract_timestamps(end: ParsedTimestamps, start: ParsedTimestamps) -> MinutesArray:
    """Compute the minutes from `start` to `end`. Clock times may cross midnight."""
    minutes = (end.minute - end.utc_offset) - (start.minute - start.utc_offset)
    if start.date_column and end.date_column:
        minutes += (end.day - start.day) * MINUTES_PER_DAY
    elif end.is_clock_time:
        minutes[minutes < -MINUTES_PER_DAY / 2] += MINUTES_PER_DAY
    return round_times(minutes)


def format_time_of_day(minutes: float) -> str:
    """Format minutes since midnight as hh:mm, or as hh:mm:ss if the seconds are not zero."""
    whole_minutes, seconds = divmod(round(minutes * 60, 3), 60)
    text = f"{whole_minutes // 60:02.0f}:{whole_minutes % 60:02.0f}"
    return f"{text}:{seconds:02g}" if seconds else text


def _convert_excel_serials(serials: FloatArray, column: str) -> ParsedTimestamps:
    """Convert fractional days since Excel's epoch to timestamps, rounded to 0.1 seconds."""
    serials = np.where((serials >= 0) & (serials < date.max.toordinal()), serials, nan)
    seconds = np.round(serials * MINUTES_PER_DAY * 60, 1)
    serial_day, minute = np.divmod(seconds / 60, MINUTES_PER_DAY)
    day = EXCEL_EPOCH_ORDINAL + serial_day
    return ParsedTimestamps(day, minute, np.zeros_like(minute), TIMESTAMP_DESCRIPTION, column)
