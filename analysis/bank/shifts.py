"""The shifts that a staffing plan may use, parsed from Python values, text or a table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import time
from math import isnan
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ...models.bank.customers import MINUTES_PER_HOUR
from ...models.readers.numbers import infer_decimal_separator, parse_number_column
from ...models.readers.tables import open_table
from ...models.readers.text import FilePath, prefix_input_errors
from ...models.readers.time_columns import MINUTES_PER_DAY, format_time_of_day
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from ...sim.time_rounding import round_time
from ...sim.validation import (
    is_finite_number,
    validate_finite_number,
    validate_list,
    validate_positive_number,
)

type ShiftLike = Shift | str | Sequence[Any] | Mapping[str, Any]
type ShiftSource = Iterable[ShiftLike] | FilePath | pd.DataFrame

FIELD_NAMES = ("start", "length", "end", "cost")
CLOCK_TIME_PATTERN = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
SHIFT_TEXT_PATTERN = re.compile(r"(\d+:[\d:]+)\s*-\s*(\d+:[\d:]+)(?:\s*=\s*(\d+(?:\.\d+)?))?")
SHIFT_TEXT_EXAMPLE = "'09:00-13:00' or, with a cost, '09:00-13:00=80'"


@dataclass(frozen=True, init=False)
class Shift:
    """A shift to which `staff` may assign any number of people.

    Parameters
    ----------
    start
        The time of day: text such as `"09:00"`, or minutes since midnight (540), like the bank's `opens`.
    length
        The paid length in minutes. A shift may extend beyond the opening hours, and past midnight.
    cost
        The cost of one person on this shift. By default, its length in hours.

    Raises
    ------
    InputError
        If `start` is not a time of day, or `length` or `cost` is not a positive number.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Shift("09:00", 240)
    Shift(start=540, length=240, cost=4)
    >>> print(tw.Shift(1320, 480, cost=200))
    22:00-06:00
    """

    start: float
    length: float
    cost: float

    def __init__(self, start: float | str | time, length: float, cost: float | None = None) -> None:
        start = _parse_time_of_day("start", start)
        if isinstance(length, str):  # "13:00" could be a length or an end
            raise InputError(
                f"length must be a number of minutes, got {truncate_repr(length)}. "
                "For an end time, use the field end, or text such as '09:00-13:00'."
            )
        length = validate_positive_number("length", length)
        cost = validate_positive_number("cost", length / MINUTES_PER_HOUR if cost is None else cost)
        vars(self).update(start=start, length=length, cost=cost)

    def __str__(self) -> str:
        end = self.start + self.length
        if max(self.start, self.length) < MINUTES_PER_DAY < end:
            end -= MINUTES_PER_DAY
        return f"{format_time_of_day(self.start)}-{format_time_of_day(end)}"


def parse_shifts(source: ShiftSource) -> tuple[Shift, ...]:
    """Convert a list, comma-separated text, a DataFrame or the path of a table to at least one shift."""
    if isinstance(source, str) and SHIFT_TEXT_PATTERN.match(source.strip()):
        source = source.split(",")
    if isinstance(source, str) and not Path(source).expanduser().exists():
        raise InputError(
            f"shifts must be an existing file, or text such as {SHIFT_TEXT_EXAMPLE}, got {source!r}"
        )
    if isinstance(source, str | PathLike | pd.DataFrame):
        return _read_shift_table(source)
    shifts = []
    for index, value in enumerate(validate_list("shifts", source)):
        with prefix_input_errors(f"shifts[{index}]"):
            shifts.append(_parse_shift(value))
    if not shifts:
        raise InputError("shifts must contain at least one shift, got an empty list")
    return tuple(shifts)


def _parse_shift(value: object) -> Shift:
    if isinstance(value, Shift):
        return value
    if isinstance(value, Mapping):
        return _build_shift(value)
    if isinstance(value, tuple | list) and len(value) in (2, 3):
        return Shift(*value)
    if isinstance(value, str) and (match := SHIFT_TEXT_PATTERN.fullmatch(value.strip())):
        start, end, cost = match.groups()
        return _build_shift({"start": start, "end": end, "cost": cost and float(cost)})
    raise InputError(
        "must be a Shift, a tuple (start, length) or (start, length, cost), a dict, "
        f"or text such as {SHIFT_TEXT_EXAMPLE}, got {truncate_repr(value)}"
    )


def _build_shift(fields: Mapping[str, Any]) -> Shift:
    unknown_names = [name for name in fields if name not in FIELD_NAMES]
    if unknown_names:
        raise InputError(format_unknown_name("field", unknown_names[0], FIELD_NAMES))
    start, length, end, cost = map(fields.get, FIELD_NAMES)
    if start is None or (length is None and end is None):
        raise InputError(f"must have start, and length or end, got {truncate_repr(fields)}")
    if end is None:
        return Shift(start, fields["length"], cost)
    duration = _parse_time_of_day("end", end) - _parse_time_of_day("start", start)
    if duration < 0:  # ends on the next day
        duration %= MINUTES_PER_DAY
    if duration == 0:
        raise InputError(f"end must differ from start, got start={start!r} and end={end!r}")
    duration = round_time(duration)
    if length is not None and length != duration:
        raise InputError(f"length must equal end - start ({duration:g} minutes), got {length!r}")
    return Shift(start, duration, cost)


def _parse_time_of_day(name: str, value: object) -> float:
    """Convert a clock time or a number to minutes since midnight."""
    if isinstance(value, str | time) and (match := CLOCK_TIME_PATTERN.fullmatch(str(value).strip())):
        hours, minutes, seconds = map(float, match.groups("0"))
        value = hours * MINUTES_PER_HOUR + minutes + seconds / 60
    if not is_finite_number(value) or validate_finite_number(name, value) < 0:
        raise InputError(
            f"{name} must be a time of day such as '09:00', or a non-negative number of minutes since "
            f"midnight, got {truncate_repr(value)}"
        )
    return validate_finite_number(name, value)


def _read_shift_table(source: FilePath | pd.DataFrame) -> tuple[Shift, ...]:
    with open_table(source, ["start"], sheet=None) as table:
        names = ["start", *(name for name in FIELD_NAMES[1:] if table.resolve_optional_column(None, name))]
        decimal = infer_decimal_separator(table, names)
        columns = {}
        for name in names:
            texts = table.get_text_column(name)
            if name in ("start", "end"):
                is_ambiguous = texts.str.fullmatch(r"0\d+|\d\d?[.,]\d\d").to_numpy()  # 0900 or 9.30
                table.raise_on_invalid_rows(is_ambiguous, name, "must have the format hh:mm")
            numbers = parse_number_column(table, name, decimal).tolist()
            columns[name] = [
                (text or None) if isnan(number) else number for text, number in zip(texts, numbers)
            ]
        shifts = []
        for row_label, values in zip(table.frame.index, zip(*columns.values())):
            with prefix_input_errors(f"row {row_label}"):
                shifts.append(_build_shift(dict(zip(names, values))))
        return tuple(shifts)
