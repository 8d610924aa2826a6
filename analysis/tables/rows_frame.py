"""Accessors for the rows DataFrame that `collect_table` returns.

The index holds the swept parameters and `rep`. What a statistic needs of each row is in its columns, so that
it survives filtering and a CSV file. `attrs["table"]` holds the rest, a `TableDescription` as a dict.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...sim.arrays import BoolArray, FloatArray, IntArray
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from ...sim.metric_ranges import NON_NEGATIVE, UNIT_INTERVAL
from ..intervals import UNBOUNDED
from ..runs_frame import (
    convert_to_float_array,
    factorize_scenarios,
    get_metric_names,
    get_parameter_names,
    get_units,
    is_boolean_metric,
    set_units,
)

LEVEL_DURATION_COLUMN = "level_duration"
TIME_COLUMN_NAMES = ("time", "request_time", "arrival_time", "arrival", "tick")
"""The names of the columns that hold the time at which a row begins."""
CENSORING_REASON = "too many values censored by the end of the run"
OPTIONAL_RESULT_COLUMNS = ("missing", "missing_rows", "censored_rows", "reason")


@dataclass(frozen=True)
class TableDescription:
    """What the rows do not show. The defaults apply to rows that were read from a CSV file."""

    name: str = ""
    rep_count: int = 0
    is_level: bool = False
    is_exact: bool = False
    """Whether no scenario draws a random number."""
    time_of_day_origin: float | None = None
    empty_scenarios: list[dict[str, Any]] = field(default_factory=list)
    """The index labels of each scenario in which no run had a row."""


class ScenarioRows(NamedTuple):
    """The positions of one scenario's rows, and for each row its run, numbered from 0."""

    positions: IntArray
    run_indices: IntArray
    run_count: int
    """Includes the runs that have no rows."""


def get_description(frame: pd.DataFrame) -> TableDescription:
    """Return the description of the table that `frame` holds or summarises."""
    return TableDescription(**frame.attrs.get("table", {}))


def set_description(frame: pd.DataFrame, description: TableDescription) -> None:
    """Attach `description` to `frame`, in a form that Parquet can store."""
    frame.attrs["table"] = asdict(description)


def normalize_rows_frame(rows: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Index `rows` as `collect_table` does. In a flat table, the columns before `rep` are the parameters."""
    if isinstance(rows, pd.Series):
        rows = rows.to_frame()
    if not isinstance(rows, pd.DataFrame):
        raise InputError(f"rows must be a DataFrame returned by collect_table(), got {truncate_repr(rows)}")
    if "rep" in rows.index.names:
        return rows
    if "rep" not in rows.columns:
        raise InputError(
            f"rows must have a 'rep' index level or column, got columns {truncate_repr(list(rows.columns))}. "
            "The rows of one run are correlated, so an interval requires those of collect_table()."
        )
    # pandas reads an index that was saved without a name as the column "Unnamed: 0".
    names = [name for name in rows.columns if not str(name).startswith("Unnamed: ")]
    return rows[names].set_index(names[: names.index("rep") + 1], append=any(rows.index.names))


def find_columns(rows: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Find the columns `names`. One that is named like an index level has the prefix of its table."""
    suffixes = tuple(f".{name}" for name in names if name in rows.index.names)
    return [column for column in rows.columns if column in names or str(column).endswith(suffixes)]


def resolve_column(rows: pd.DataFrame, name: str, parameter: str = "column") -> str:
    """Return the numeric or boolean column `name`. A level's name stands for its column `value`."""
    if not isinstance(name, str):
        raise InputError(f"{parameter} must be the name of a column, got {truncate_repr(name)}")
    description = get_description(rows)
    aliases = [name, name.removeprefix(f"{description.name}.")]
    if description.is_level and name == description.name:
        aliases.append("value")
    matches = [column for alias in aliases for column in find_columns(rows, [alias])]
    numeric_names = get_metric_names(rows) if len(rows) else list(rows.columns)
    if not matches or matches[0] not in numeric_names:
        raise InputError(f"{parameter}: {format_unknown_name('numeric column', name, numeric_names)}")
    return matches[0]


def resolve_time_column(rows: pd.DataFrame, time: str | None) -> str:
    """Validate `time`, which defaults to the only column with one of the `TIME_COLUMN_NAMES`."""
    if time is not None:
        return resolve_column(rows, time, "time")
    candidates = find_columns(rows, TIME_COLUMN_NAMES)
    if len(candidates) > 1:
        raise InputError(f"time must select one of the columns {', '.join(candidates)}, got None")
    if not candidates:
        raise InputError(
            f"time must name the column of each row's time, got None; numeric columns: "
            f"{', '.join(map(str, get_metric_names(rows))) or 'none'}. "
            "If the table has no such column, add one: run.record(table, time=run.now, ...)."
        )
    return resolve_column(rows, candidates[0], "time")


def get_finite_values(rows: pd.DataFrame, column: str) -> FloatArray:
    """Return a column as floats, with NaN for missing values."""
    values = convert_to_float_array(rows[column])
    if np.isinf(values).any():
        raise InputError(f"column {column!r} must be finite, got {values[np.isinf(values)][0]}")
    return values


def get_column_range(column: pd.Series) -> tuple[float, float]:
    """Return the range of a column. One without a negative value, such as a duration, is non-negative."""
    if is_boolean_metric(column):
        return UNIT_INTERVAL
    return UNBOUNDED if (column < 0).any() else NON_NEGATIVE


def get_level_durations(rows: pd.DataFrame) -> FloatArray | None:
    """Return the time for which each value of a level lasted, or None for any other table."""
    names = find_columns(rows, [LEVEL_DURATION_COLUMN])
    if not names and get_description(rows).is_level:
        raise InputError(
            f"the rows of a level must keep the column {LEVEL_DURATION_COLUMN!r}, "
            f"got columns {truncate_repr(list(rows.columns))}"
        )
    return get_finite_values(rows, names[0]) if names else None


def find_censored_rows(rows: pd.DataFrame, column: str) -> BoolArray:
    """Find the rows whose run ended before `column` had its value. They hold a lower bound, or NaN."""
    is_waiting = np.zeros(len(rows), bool)
    is_unfinished = np.zeros(len(rows), bool)
    for name in find_columns(rows, ["outcome"]):
        is_waiting |= rows[name].isin(["waiting"]).to_numpy()
        is_unfinished |= rows[name].isin(["waiting", "in service"]).to_numpy()
    for name in find_columns(rows, ["exit_time"]):
        is_unfinished |= rows[name].isna().to_numpy()
    if column in find_columns(rows, ["wait"]):
        return is_waiting
    if column in find_columns(rows, ["time_in_system"]):
        return is_unfinished
    return is_unfinished & rows[column].isna().to_numpy()


def split_scenarios(rows: pd.DataFrame) -> tuple[pd.DataFrame, Iterator[ScenarioRows]]:
    """Return the parameters of each scenario, and an iterator over their rows. Empty scenarios come last."""
    description = get_description(rows)
    scenario_indices, scenarios = factorize_scenarios(rows)
    parameter_names = get_parameter_names(rows)
    empty_scenarios = [labels for labels in description.empty_scenarios if list(labels) == parameter_names]
    if parameter_names and empty_scenarios:
        scenarios = pd.concat([scenarios, pd.DataFrame(empty_scenarios)]).drop_duplicates(ignore_index=True)
    reps = rows.index.get_level_values("rep").to_numpy()
    order = np.argsort(scenario_indices, kind="stable")
    row_counts = np.bincount(scenario_indices, minlength=len(scenarios))

    def iterate_scenarios() -> Iterator[ScenarioRows]:
        for positions in np.split(order, row_counts.cumsum())[:-1]:
            run_indices, distinct_reps = pd.factorize(reps[positions], use_na_sentinel=False)
            yield ScenarioRows(positions, run_indices, max(len(distinct_reps), description.rep_count))

    return scenarios, iterate_scenarios()


def describe_result(result: pd.DataFrame, rows: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """Drop the optional columns of `result` that hold nothing, and attach the units of `rows`."""
    unused_names = [
        name for name in OPTIONAL_RESULT_COLUMNS if name in result and not result[name].astype(bool).any()
    ]
    result = result.drop(columns=unused_names)
    set_units(result, get_units(rows))
    result.attrs["confidence"] = float(confidence)
    return result
