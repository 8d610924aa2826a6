"""Splitting of timestamps into a date, a time of day and a UTC offset.

The date stays text, because the order of its fields is inferred from the whole column.
"""

import re
from datetime import datetime, time, timedelta, timezone
from functools import lru_cache
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from dateutil import parser as dateutil_parser
from numpy.typing import NDArray

from ...sim.arrays import BoolArray, FloatArray
from ...sim.errors import InputError
from .dates import MINUTES_PER_DAY, split_date_fields

MINUTE = timedelta(minutes=1)
DEFAULT_DATETIME = datetime(1900, 1, 1)
"""The value of the fields that a text omits, as in `strptime`."""
MAX_HOUR_DIGIT_COUNT = 4
MAX_INTERVAL_MINUTES = 120


class TimestampFields(NamedTuple):
    """A text column split into each cell's unparsed date ("" if none), time of day and UTC offset."""

    date_text: NDArray[np.object_]
    minute: FloatArray
    utc_offset: FloatArray

    @property
    def has_date(self) -> BoolArray:
        """The mask of cells that include a date."""
        return np.not_equal(self.date_text, "")

    @property
    def is_dated(self) -> bool:
        """Whether most cells include a date. Empty cells and a bare 0:00 do not count."""
        return bool(self.has_date.sum() > (self.undated_minute > 0).sum())

    @property
    def undated_minute(self) -> FloatArray:
        """`minute`, with NaN for the cells that include a date."""
        return np.where(self.has_date, nan, self.minute)


def split_timestamps(texts: pd.Series) -> TimestampFields:
    """Split `texts` into their fields, parsing each distinct value once. `minute` is NaN if unparsable."""
    codes, distinct_texts = texts.factorize()
    date_texts, clock_texts = zip(*map(split_date_and_time, distinct_texts.tolist()))
    clock_codes, distinct_clock_texts = pd.factorize(np.array(clock_texts, dtype=object))
    minutes, utc_offsets = np.array(list(map(_parse_clock_time, distinct_clock_texts)), dtype=float).T
    if not any(date_texts) and _are_intervals(minutes, utc_offsets):
        utc_offsets = np.zeros_like(minutes)
    row_codes = clock_codes[codes]
    return TimestampFields(
        np.array(date_texts, dtype=object)[codes], minutes[row_codes], utc_offsets[row_codes]
    )


def _are_intervals(minutes: FloatArray, utc_offsets: FloatArray) -> bool:
    """Return whether the apparent UTC offsets are the ends of intervals, as in 09:00-09:30."""
    lengths = (-utc_offsets - minutes)[~np.isnan(minutes)] % MINUTES_PER_DAY
    return len(np.unique(utc_offsets)) > 1 and bool(((lengths > 0) & (lengths <= MAX_INTERVAL_MINUTES)).all())


def parse_with_format(texts: pd.Series, time_format: str) -> TimestampFields:
    """Parse `texts` with the `strptime` format `time_format`. Dates are returned as ISO text."""
    # pandas rejects mixed UTC offsets unless it converts them, so local time needs a second pass.
    local_format = time_format.replace("%z", "").strip()
    has_offset = "%z" in time_format
    try:
        utc_times = pd.to_datetime(texts, format=time_format, errors="coerce", utc=True).dt.tz_localize(None)
        times = utc_times
        if has_offset:
            times = pd.to_datetime(texts, format=local_format, errors="coerce", exact=False)
    except (ValueError, re.error) as error:
        raise InputError(
            f"time_format must be a valid strptime format, got {time_format!r}: {error}"
        ) from None
    midnights = times.dt.normalize().where(utc_times.notna())
    date_texts = midnights.where(midnights != DEFAULT_DATETIME).dt.strftime("%Y-%m-%d").fillna("")
    return TimestampFields(
        date_texts.to_numpy(dtype=object),
        np.asarray((times - midnights) / MINUTE, dtype=float),
        np.asarray(((times - utc_times) / MINUTE).fillna(0), dtype=float),
    )


def restore_zeros(texts: pd.Series, time_format: str) -> pd.Series:
    """Restore the zeros that a spreadsheet drops from a clock time stored as a number: 9.1 is 9.10."""
    if time_format in ("%H%M", "%H%M%S"):
        return texts.mask(texts.str.isdecimal(), texts.str.zfill(len(time_format)))
    if time_format in ("%H.%M", "%H,%M"):
        separator = time_format[2]
        parts = texts.str.partition(separator)
        return texts.mask(parts[0].str.isdecimal(), parts[0] + separator + parts[2].str.ljust(2, "0"))
    return texts


def split_date_and_time(text: str) -> tuple[str, str]:
    """Split `text` before the hour. After a date, 9.04 is a clock time, and no time is midnight.

    >>> split_date_and_time("2 Mar 2026, 9:04 pm"), split_date_and_time("18-06-2026 9.04")
    (('2 Mar 2026', '9:04 pm'), ('18-06-2026', '9:04'))
    """
    head, colon, _ = text.partition(":")
    if colon:
        prefix = head.rstrip("0123456789")
        if not prefix or prefix.endswith((" ", "T")):
            return prefix[:-1].rstrip(", "), text[len(prefix) :]
        return "", ""
    if len(split_date_fields(text)) == 3:  # Spreadsheets omit the time at midnight.
        return text, "0:00"
    words = text.split()
    for index in range(1, len(words)):
        date_text = " ".join(words[:index])
        if "." in words[index] and len(split_date_fields(date_text)) == 3:
            return date_text.rstrip(","), " ".join([words[index].replace(".", ":", 2), *words[index + 1 :]])
    return "", ""


def _parse_clock_time(text: str) -> tuple[float, float]:
    """Return the minutes since midnight (NaN if unparsable) and the UTC offset. The hour may exceed 23."""
    suffix = text.lstrip("0123456789:.,")
    hour_text, _, remainder = text.removesuffix(suffix).partition(":")
    # `fromisoformat` would read the fraction in 9:04.5 as seconds.
    if len(hour_text) > MAX_HOUR_DIGIT_COUNT or remainder[2:3] not in ("", ":"):
        return nan, 0
    try:
        clock = time.fromisoformat(f"00:{remainder}")
        hour, utc_offset = _apply_suffix(int(hour_text), suffix) if suffix else (int(hour_text), 0)
    except ValueError, OverflowError:
        return nan, 0
    return (hour * 3600 + clock.minute * 60 + (clock.second + clock.microsecond / 1e6)) / 60, utc_offset


@lru_cache(maxsize=1024)
def _apply_suffix(hour: int, suffix: str) -> tuple[int, float]:
    """Return the 24-hour value of `hour` and the UTC offset, given a suffix such as "pm" or "+01:00"."""
    suffix = suffix.upper().replace("GMT", "").replace("UTC", "")  # dateutil negates the offset in GMT+1.
    suffix = suffix.replace(".", "").replace("-24:", "-00:")  # An interval may end at 24:00.
    parsed = dateutil_parser.parse(f"{hour}:00 {suffix}", default=DEFAULT_DATETIME, tzinfos=_get_time_zone)
    if parsed.replace(hour=0, tzinfo=None) != DEFAULT_DATETIME:
        raise ValueError(f"suffix must be am, pm or a UTC offset, got {suffix!r}")
    return parsed.hour, (parsed.utcoffset() or timedelta(0)) / MINUTE


def _get_time_zone(name: str | None, offset_seconds: int | None) -> timezone:
    """Reject abbreviations such as CST, which do not determine an offset."""
    if name and offset_seconds is None:
        raise ValueError(f"time zone must be a UTC offset, got {name!r}")
    return timezone(timedelta(seconds=offset_seconds or 0))
