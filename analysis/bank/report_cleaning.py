"""Cleaning of an interval report: one row per interval, with its arrival count and mean service time."""

import numpy as np
import pandas as pd

from ...models.readers.arrival_logs import LogFormat, LogReader
from ...models.readers.interval_reports import compute_grid_step, split_range_labels
from ...models.readers.numbers import infer_decimal_separator, parse_number_column
from ...models.readers.tables import InputTable
from ...models.readers.time_columns import MINUTES_PER_DAY, MinutesArray
from ...sim.arrays import FloatArray
from ...sim.errors import InputError
from .log_cleaning import CleanedLog, CleaningOptions, RowFilter, clean_arrivals, clean_service_times

MAX_TOTAL_COUNT = 50_000_000
NO_ARRIVAL_CELLS = ("", "-", "\N{EN DASH}", "\N{EM DASH}")
TOTAL_LABEL_PATTERN = r"(?:(?:grand|sub|day|daily)[ -]?)?(?:totals?|sum|summary|average)\b"


def clean_report(
    table: InputTable, log_format: LogFormat, count: str, options: CleaningOptions
) -> CleanedLog:
    """Parse a report whose column `count` has the number of arrivals in each interval."""
    row_filter = RowFilter(table)
    for column in filter(None, [log_format.arrival, table.resolve_optional_column(log_format.date, "date")]):
        is_total = table.get_text_column(column).str.match(TOTAL_LABEL_PATTERN, case=False).to_numpy()
        row_filter.drop_rows(is_total, column, "marks a total")

    start_table, end_table = split_range_labels(table, log_format.arrival) or (table, None)
    reader = LogReader(start_table, log_format)
    timestamps = reader.parse_arrivals()
    day, minute, calendar = clean_arrivals(timestamps, log_format.arrival, options, row_filter)
    is_kept = row_filter.keep_mask
    counts = _parse_counts(reader, count, row_filter)
    interval_starts = day * MINUTES_PER_DAY + minute
    _drop_interval_totals(table, interval_starts, counts, row_filter)

    if end_table is None:
        # Rows outside the selected days and hours also show the length.
        interval_minutes = compute_grid_step(minute[~np.isnan(minute + day)])
    else:
        end_minutes = LogReader(end_table, log_format).time_parser.split_timestamps(log_format.arrival).minute
        interval_minutes = _compute_label_length(end_minutes - minute, row_filter, table, log_format.arrival)
    if interval_minutes < 1:
        raise InputError(
            f"count requires the starts of intervals of at least 1 minute in column {log_format.arrival!r}, "
            f"got a length of {interval_minutes:g}. Labels such as 09:00-09:30 state the length."
        )
    if timestamps.date_column is None:
        is_repeated = is_kept & pd.Series(np.where(is_kept, interval_starts, -1)).duplicated()
        hint = "If the rows are of several days, set date to the column of their dates."
        table.raise_on_invalid_rows(np.asarray(is_repeated), log_format.arrival, "must not repeat", hint)

    durations = clean_service_times(reader, timestamps, counts > 0, row_filter)
    rows = pd.DataFrame({"day": day, "minute": minute, "count": counts, "duration": durations})
    rows = rows.assign(abandoned=False, wait=np.nan)[is_kept]
    return CleanedLog(rows, row_filter.build_issue_table(), calendar, interval_minutes)


def _drop_interval_totals(
    table: InputTable, interval_starts: MinutesArray, counts: FloatArray, row_filter: RowFilter
) -> None:
    """Drop the rows with a total label in any column, unless their interval has no other row."""
    for name, column in table.frame.items():
        if column.dtype.kind != "O":
            continue
        labels = column.astype("str").str.strip()
        has_label = labels.str.contains(rf"\b{TOTAL_LABEL_PATTERN}", case=False).to_numpy()
        if not has_label.any():
            continue
        is_exact = labels.str.fullmatch(rf"\W*{TOTAL_LABEL_PATTERN}\W*", case=False).to_numpy()
        is_detail = row_filter.keep_mask & ~has_label
        is_partial = row_filter.keep_mask & has_label & ~is_exact
        is_partial &= np.isin(interval_starts, interval_starts[is_detail])
        # "Sales Total" is a subtotal, but "Total Care" may be a queue: only the counts distinguish them.
        detail_count = counts[is_detail & np.isin(interval_starts, interval_starts[is_partial])].sum()
        is_total = is_exact | (is_partial & (counts[is_partial].sum() == detail_count))
        has_other_rows = np.isin(interval_starts, interval_starts[row_filter.keep_mask & ~is_total])
        row_filter.drop_rows(is_total & has_other_rows, str(name), "marks a total")


def _parse_counts(reader: LogReader, column: str, row_filter: RowFilter) -> FloatArray:
    """Parse the counts. An empty cell or a dash is 0."""
    table = reader.table
    decimal = reader.log_format.decimal or infer_decimal_separator(table, [column])
    is_blank = table.get_text_column(column).isin(NO_ARRIVAL_CELLS).to_numpy()
    counts = np.where(is_blank | ~row_filter.keep_mask, 0, parse_number_column(table, column, decimal))
    is_valid = (counts >= 0) & (counts == counts.round())
    table.raise_on_invalid_rows(~is_valid, column, "must be a non-negative integer")
    if not 0 < counts.sum() <= MAX_TOTAL_COUNT:
        raise InputError(f"column {column!r} must sum to 1 to {MAX_TOTAL_COUNT:,}, got {counts.sum():,.0f}")
    return counts


def _compute_label_length(
    differences: MinutesArray, row_filter: RowFilter, table: InputTable, column: str
) -> float:
    """Return the common length of range labels, which may be inclusive, as in 09:00-09:29."""
    lengths = np.ceil(np.round(differences % MINUTES_PER_DAY, 6))
    lengths += lengths % 5 == 4
    common_length = float(np.nanmedian(lengths[row_filter.keep_mask]))
    is_different = row_filter.keep_mask & (lengths != common_length)
    table.raise_on_invalid_rows(
        is_different, column, f"must be {common_length:g} minutes long like the others"
    )
    return common_length
