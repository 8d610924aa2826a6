"""The observed rows of one run's table, which a worker extracts, and their concatenation."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ...sim.arrays import BoolArray
from ...sim.monitors import Level, RecordedTable
from ...sim.run import Run
from ...sim.validation import is_list_like
from .rows_frame import LEVEL_DURATION_COLUMN, TIME_COLUMN_NAMES

type Column = Any
"""A list, a NumPy array or a pandas extension array."""


class TableExtract(NamedTuple):
    """The observed rows of a table, by column."""

    columns: dict[str, Column]
    row_count: int
    is_level: bool = False
    time_of_day_origin: float | None = None
    valid_names: list[str] | None = None
    """The names of the run's tables if it lacks the requested one, and otherwise None."""


def extract_table(table: str, execute_run: Callable[[], Run]) -> tuple[Run, TableExtract]:
    """Execute a run, and take the observed rows of `table`. With `table` bound, this is a `RunExtractor`."""
    run = execute_run()
    _ = run.metrics  # `measure` may record or provide the table
    if table not in run:
        return run, TableExtract({}, 0, valid_names=run.tables)
    source = run.get_table_source(table)
    origin = None
    if isinstance(source, Level):
        columns = _clip_level_history(source, run.clock.observation_start, run.end)
    elif isinstance(source, RecordedTable):
        columns = source.get_columns()
    else:
        history = run.get_history()
        origin = history.labels.time_of_day_origin
        columns = _select_observed_rows(_convert_to_arrays(source()), history.observation_start)
    row_count = max(map(len, columns.values()), default=0)
    return run, TableExtract(columns, row_count, isinstance(source, Level), origin)


def concatenate_tables(tables: Sequence[TableExtract]) -> TableExtract:
    """Join `tables`, and remove their columns one by one to limit the memory. A missing column is NaN."""
    columns = {}
    for name in dict.fromkeys([name for table in tables for name in table.columns]):
        parts = [
            table.columns.pop(name) if name in table.columns else [nan] * table.row_count for table in tables
        ]
        # The dtype of an empty part matters only if there is no other.
        columns[name] = _concatenate_parts([part for part in parts if len(part)] or parts[:1])
    return TableExtract(columns, sum(table.row_count for table in tables))


def _clip_level_history(level: Level, start_time: float, end_time: float) -> dict[str, Column]:
    """Return the values that a level had in the window, each with the time for which it lasted."""
    history = level.get_columns()
    times, values = history["time"], history["value"]
    boundaries = np.clip(np.append(times, end_time), start_time, max(start_time, end_time))
    durations = np.diff(boundaries)
    is_observed = (durations > 0) | (times >= start_time)
    columns = {"time": boundaries[:-1], "value": values, LEVEL_DURATION_COLUMN: durations}
    return _select_rows(columns, is_observed)


def _convert_to_arrays(columns: Mapping[str, Any]) -> dict[str, Column]:
    """Convert the columns of a provided table as `pandas.DataFrame` does, which repeats a scalar."""
    arrays = {name: _convert_to_array(values) for name, values in columns.items() if is_list_like(values)}
    row_count = max(map(len, arrays.values()), default=0)
    return {
        name: arrays[name] if name in arrays else _convert_to_array([values] * row_count)
        for name, values in columns.items()
    }


def _convert_to_array(values: Any) -> Column:
    if isinstance(values, np.ndarray | ExtensionArray):
        return values
    series = pd.Series(values)
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def _select_observed_rows(columns: dict[str, Column], start_time: float) -> dict[str, Column]:
    """Drop the warm-up, if the table has the column `is_observed` or exactly one time column."""
    time_names = [name for name in TIME_COLUMN_NAMES if name in columns]
    if "is_observed" in columns:
        return _select_rows(columns, np.asarray(columns["is_observed"], dtype=bool))
    if start_time > 0 and len(time_names) == 1:
        return _select_rows(columns, ~(np.asarray(columns[time_names[0]], dtype=float) < start_time))
    return columns


def _select_rows(columns: dict[str, Column], mask: BoolArray) -> dict[str, Column]:
    return columns if mask.all() else {name: values[mask] for name, values in columns.items()}


def _concatenate_parts(parts: list[Column]) -> Column:
    if len(parts) == 1 and not isinstance(parts[0], list):
        return parts[0]
    dtypes = {getattr(part, "dtype", None) for part in parts}
    if len(dtypes) > 1:
        return _convert_to_array(pd.concat([pd.Series(part, copy=False) for part in parts]).infer_objects())
    if isinstance(parts[0], list):
        return _convert_to_array(list(chain.from_iterable(parts)))
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    return parts[0]._concat_same_type(parts)  # part of pandas' documented interface of extension arrays
