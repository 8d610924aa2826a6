"""Recognition of interval reports, which have one row per interval with its number of arrivals."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...sim.errors import InputError
from .tables import InputTable
from .time_columns import MINUTES_PER_DAY, MinutesArray, ParsedTimestamps

_CLOCK_TIME = r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
_RANGE_SEPARATOR = "(?:[-\N{EN DASH}\N{EM DASH}]|to)"
RANGE_LABEL_PATTERN = (
    rf"(?i)^(?P<label>(?:.*[ T])?{_CLOCK_TIME}) *{_RANGE_SEPARATOR} *(?P<end>{_CLOCK_TIME})$"
)
COUNT_NAME_PATTERN = re.compile(
    r"calls|offered|(?<![a-z])count(?![a-z])|volume|arrivals|customers|contacts|visitors|answered|handled|^n$",
    re.IGNORECASE,
)
MIN_INTERVAL_MINUTES = 5
MIN_REGULAR_FRACTION = 0.6
MIN_DISTINCT_TIME_COUNT = 3
MAX_CODE_VALUE = 9
"""A column of integers up to this value may hold codes, such as window numbers, rather than counts."""
COUNT_HINT = "Set count (--count) to the column of arrivals per interval, for fit."


def split_range_labels(table: InputTable, column: str) -> tuple[InputTable, InputTable] | None:
    """Return copies of `table` with the starts and with the ends of labels such as "09:00-09:30".

    Return None if `column` has no such labels.
    """
    texts = table.get_text_column(column)
    if texts.head(100).str.match(RANGE_LABEL_PATTERN).sum() == 0:
        return None
    parts = texts.str.extract(RANGE_LABEL_PATTERN)
    # A timestamp with a negative UTC offset, 09:00:00-05:00, has the same form but a constant second part.
    if parts["end"].nunique() <= 2 < parts["label"].nunique() or parts["end"].notna().mean() < 0.5:
        return None
    name = table.get_column(column).name

    def replace_column(values: pd.Series) -> InputTable:
        frame = table.frame.copy()
        frame[name] = values.to_numpy()
        return replace(table, frame=frame)

    return replace_column(parts["label"].fillna(texts)), replace_column(parts["end"].fillna(""))


def compute_grid_step(minutes: MinutesArray) -> float:
    """Compute the greatest common divisor of the differences of `minutes`, in whole seconds, or 0."""
    seconds = np.round(np.unique(minutes) * 60).astype(np.int64)
    return float(np.gcd.reduce(np.diff(seconds))) / 60


def reject_range_labels(table: InputTable, column: str) -> None:
    """Raise `InputError` if `column` has labels such as "09:00-09:30"."""
    if split_range_labels(table, column) is not None:
        raise InputError(f"column {column!r} must hold arrival times, got intervals. {COUNT_HINT}")


def reject_interval_totals(
    table: InputTable, timestamps: ParsedTimestamps, used_columns: Iterable[str]
) -> None:
    """Raise `InputError` if the rows are at regular intervals and an unused column has counts."""
    times = timestamps.day * MINUTES_PER_DAY + timestamps.minute
    is_valid = ~np.isnan(times)
    distinct_times = np.unique(times[is_valid])
    step = compute_grid_step(distinct_times)
    if len(distinct_times) < MIN_DISTINCT_TIME_COUNT or step < MIN_INTERVAL_MINUTES:
        return
    if np.isclose(np.diff(distinct_times), step).mean() < MIN_REGULAR_FRACTION:
        return

    has_unique_times = len(distinct_times) == is_valid.sum()
    used_names = {table.get_column(column).name for column in used_columns}
    for name, cells in table.frame.items():
        numbers = pd.to_numeric(cells[is_valid].astype("str"), errors="coerce").dropna()
        if name in used_names or len(numbers) < is_valid.sum() / 2 or (numbers % 1 != 0).any():
            continue
        is_identifier = numbers.is_monotonic_increasing or numbers.max() <= MAX_CODE_VALUE
        has_count_name = COUNT_NAME_PATTERN.search(str(name)) is not None and numbers.max() > 1
        if has_count_name or (has_unique_times and not is_identifier):
            raise InputError(
                f"must have one row per customer, got a row every {step:g} minutes and a column {name!r} of "
                f"counts. {COUNT_HINT} If each row is one customer, set count to 1."
            )
