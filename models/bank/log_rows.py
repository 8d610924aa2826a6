"""Selection and validation of the rows of a log for replay."""

import warnings

import numpy as np

from ...sim.arrays import BoolArray
from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.time_rounding import round_times
from ..readers.arrival_logs import LogReader
from ..readers.dates import StringOrStrings, match_days
from ..readers.interval_reports import reject_interval_totals
from ..readers.outcomes import OutcomeMasks
from ..readers.tables import InputTable
from ..readers.time_columns import MinutesArray


def read_valid_times(
    reader: LogReader, days: StringOrStrings, outcomes: OutcomeMasks, count: int | None
) -> tuple[MinutesArray, MinutesArray, BoolArray]:
    """Return all arrival and service times and the mask of rows on `days`. Only those rows must be valid."""
    table, log_format = reader.table, reader.log_format
    if count not in (None, 1):
        raise InputError(f"count must be 1 or None, got {count!r}. Only fit reads a report of totals.")
    timestamps = reader.parse_arrivals()
    if count is None:
        used_columns = filter(None, [*log_format.required_columns, timestamps.date_column])
        reject_interval_totals(table, timestamps, used_columns)
    is_selected = np.ones(table.row_count, bool) if days is None else match_days(timestamps.day, days)
    arrivals = round_times(timestamps.compute_elapsed_minutes(is_selected))
    durations = np.where(outcomes.is_served, reader.parse_service_times(timestamps), 0)

    if log_format.end:
        format_constraint = (
            f"must be a time, not a placeholder for never, as must column {log_format.start!r}"
        )
        sign_constraint = f"must not be earlier than column {log_format.start!r}"
    else:
        format_constraint = "must be a duration"
        sign_constraint = "must be non-negative"
    checks = [
        (np.isnan(timestamps.day), timestamps.date_column, "must be a date"),
        (np.isnan(arrivals), log_format.arrival, f"must be {timestamps.format_description}"),
        (arrivals < 0, log_format.arrival, "must be non-negative"),
        (np.isnan(durations), log_format.service_column, format_constraint),
        (durations < 0, log_format.service_column, sign_constraint),
    ]
    for is_invalid, column, constraint in checks:
        table.raise_on_invalid_rows(is_invalid & is_selected & outcomes.is_known, column, constraint)
    return arrivals, durations, is_selected


def exclude_unknown_outcomes(
    table: InputTable, column: str | None, outcomes: OutcomeMasks, is_selected: BoolArray
) -> BoolArray:
    """Return the mask of the selected rows with a known outcome, and warn about the other selected rows."""
    is_excluded = is_selected & ~outcomes.is_known
    if column is None or not is_excluded.any():
        return is_selected
    if is_excluded.sum() == is_selected.sum():
        table.raise_on_invalid_rows(is_excluded, column, "must be a known outcome")
    labels = table.get_text_column(column)[is_excluded].unique().tolist()
    warnings.warn(
        f"column {column!r} is neither served nor abandoned in {is_excluded.sum():,} of the rows, which are "
        f"excluded: got {truncate_repr(labels)}. Add a label to served or abandoned to keep its rows.",
        stacklevel=3,
    )
    return is_selected & ~is_excluded
