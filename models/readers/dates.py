"""Parsing, formatting and selection of days.

A day is a float: a proleptic Gregorian ordinal, a day number in a log without dates, or NaN if unparsable.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from math import nan

import numpy as np
from dateutil import parser as dateutil_parser

from ...sim.arrays import BoolArray, FloatArray
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name

type DayArray = FloatArray
type StringOrStrings = str | Sequence[str] | None

MINUTES_PER_DAY = 24 * 60
SEPARATORS_TO_SPACES = str.maketrans("-/.,", "    ")
FIELD_ORDERS_BY_DAYFIRST = {True: ("dmy",), False: ("ymd", "mdy"), None: ("ymd", "dmy", "mdy")}
WEEKDAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WEEKDAY_RANGE_ALIASES = {"weekdays": "mon-fri", "weekend": "sat-sun", "weekends": "sat-sun"}
VALID_YEARS = range(1900, 2200)
MAX_LISTED_DAY_COUNT = 14
MIN_DATE_ORDINAL = 10_000
"""Smaller values are day numbers, not dates."""
EXCEL_EPOCH_ORDINAL = date(1899, 12, 30).toordinal()
EXCEL_SERIAL_RANGE = range(41_300, 50_100)
"""Excel's serial numbers for 2013 to 2037. None of them is also a valid YYMMDD date."""
PLAUSIBLE_EXCEL_SERIALS = range(32_874, 55_153)
"""Excel's serial numbers for 1990 to 2050."""
EXCEL_FORMAT = "excel"


def parse_date_candidates(texts: list[str], dayfirst: bool | None, is_excel: bool = False) -> list[DayArray]:
    """Parse `texts` in each order of day, month and year, and return the results with the best score.

    The first result is the preferred one. If another differs from it, the dates are ambiguous.
    """
    candidates = [
        np.array([_parse_date_ordinal(text, field_order) for text in texts], dtype=float)
        for field_order in _select_field_orders(texts, dayfirst, is_excel)
    ]
    best_score = min(map(_score_candidate, candidates))
    best_candidates = [days for days in candidates if _score_candidate(days) == best_score]
    has_several_dates = len(set(texts) - {""}) > 1
    is_order_stated = dayfirst is not None and not any(text.isdecimal() for text in texts)
    return best_candidates if has_several_dates and not is_order_stated else best_candidates[:1]


def _select_field_orders(texts: list[str], dayfirst: bool | None, is_excel: bool) -> list[str]:
    """List the field orders to try, in order of preference."""
    field_orders = list(FIELD_ORDERS_BY_DAYFIRST[dayfirst])
    if dayfirst is None and any("." in text for text in texts):  # Dotted dates are not month-first.
        field_orders.remove("mdy")
    if not any(text.isdecimal() for text in texts):  # Year-first is preferred only without separators.
        field_orders.sort(key=lambda field_order: field_order == "ymd")
    elif all(len(text) == 5 for text in texts if text.isdecimal()):
        return [EXCEL_FORMAT] if is_excel else [*field_orders, EXCEL_FORMAT]
    return field_orders


def _score_candidate(days: DayArray) -> tuple[int, bool]:
    """Return the count of unparsable dates, and whether the others are all a year apart. Lower is better."""
    is_unparsable = np.isnan(days)
    day_differences = np.diff(np.unique(days[~is_unparsable]))
    return int(is_unparsable.sum()), bool((day_differences >= 365).all())


def split_date_fields(text: str) -> list[str]:
    """Split a date at its separators, omitting a leading weekday."""
    fields = text.lower().translate(SEPARATORS_TO_SPACES).split()
    return fields[1:] if fields and fields[0].startswith(WEEKDAY_NAMES) else fields


def _parse_date_ordinal(text: str, field_order: str) -> float:
    """Parse one date, or return NaN. An integer of up to four digits is a day number."""
    fields = split_date_fields(text)
    if len(fields) == 1 and fields[0].isdecimal() and text.endswith(fields[0]) and text[0] not in "-.,/":
        digits = fields[0]
        if len(digits) <= 4:
            return int(digits)
        serials = PLAUSIBLE_EXCEL_SERIALS if field_order == EXCEL_FORMAT else EXCEL_SERIAL_RANGE
        if len(digits) == 5 and int(digits) in serials:
            return EXCEL_EPOCH_ORDINAL + int(digits)
    if field_order != EXCEL_FORMAT:
        with suppress(ValueError, OverflowError):
            parsed_date = _parse_date_fields(fields, field_order)
            if parsed_date.year in VALID_YEARS:
                return parsed_date.toordinal()
    return nan


def _parse_date_fields(fields: list[str], field_order: str) -> datetime:
    """Parse a date or raise `ValueError`. A month name or a leading 4-digit year overrides `field_order`."""
    text = " ".join(fields)
    if text.isdecimal():  # Spreadsheets drop the leading zero of 010203.
        return datetime.strptime(text.zfill(6), _build_date_format(field_order, "", len(text) == 8))
    if len(fields) != 3:
        raise ValueError(f"a date must have 3 fields, got {text!r}")
    if not all(field.isdecimal() for field in fields):
        # The default year is not in `VALID_YEARS`, so a date without a year is rejected.
        parsed_date: datetime = dateutil_parser.parse(text, default=datetime.min, ignoretz=True)
        return parsed_date
    # dateutil is unsuitable here: it swaps the fields if the requested order gives no valid date.
    if len(fields[0]) == 4:
        return datetime.strptime(text, "%Y %m %d")
    return datetime.strptime(text, _build_date_format(field_order, " ", len(fields[2]) == 4))


def _build_date_format(field_order: str, separator: str, has_century: bool) -> str:
    date_format = separator.join(f"%{field}" for field in field_order)
    return date_format.replace("%y", "%Y") if has_century else date_format


def format_day(day: float) -> str:
    """Format an ordinal as "2026-03-02 Mon", and a day number as an integer."""
    if not MIN_DATE_ORDINAL <= day <= date.max.toordinal():
        return f"{day:.0f}"
    calendar_date = date.fromordinal(int(day))
    return f"{calendar_date} {WEEKDAY_NAMES[calendar_date.weekday()].title()}"


def match_days(days: DayArray, selectors: StringOrStrings) -> BoolArray:
    """Return the mask of `days` that match a selector, such as "2026-03-02", "mon", "sun-thu" or "weekend".

    Raise `InputError` if a selector matches no day.
    """
    distinct_days = np.unique(days[~np.isnan(days)])
    labels_by_day = {day: format_day(day).lower().split() for day in distinct_days}
    selected_days: set[float] = set()
    for selector in normalize_strings(selectors):
        selected_labels = _expand_weekday_range(selector) or {selector}
        matching_days = [day for day, labels in labels_by_day.items() if selected_labels.intersection(labels)]
        if not matching_days:
            listed_days = map(format_day, distinct_days[:MAX_LISTED_DAY_COUNT])
            raise InputError(f"days: {format_unknown_name('day', selector, listed_days)}")
        selected_days.update(matching_days)
    return np.isin(days, list(selected_days))


def normalize_strings(strings: StringOrStrings) -> list[str]:
    """Convert None, one string or several to a list of stripped lower-case strings."""
    if strings is None:
        return []
    return [str(string).strip().lower() for string in np.atleast_1d(strings)]


def _expand_weekday_range(selector: str) -> set[str]:
    """Return the weekday names in a range such as "sat-mon", or an empty set if `selector` is not one."""
    weekday_range = WEEKDAY_RANGE_ALIASES.get(selector, selector)
    endpoints = [name.strip()[:3] for name in weekday_range.split("-")]
    if not set(endpoints) <= set(WEEKDAY_NAMES):
        return set()
    first_index = WEEKDAY_NAMES.index(endpoints[0])
    last_index = WEEKDAY_NAMES.index(endpoints[-1])
    day_count = (last_index - first_index) % 7 + 1
    return {WEEKDAY_NAMES[(first_index + offset) % 7] for offset in range(day_count)}
