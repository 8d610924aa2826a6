"""Accessors for the runs DataFrame that `sweep` returns, and for the summaries derived from it.

The index holds the swept parameters and `rep` (in a summary, `metric`). The columns hold the metrics.
Units, metric ranges, the confidence level and the baseline of a comparison are stored in `DataFrame.attrs`.
"""

from collections.abc import Mapping
from math import inf

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_numeric_dtype

from ..sim.arrays import FloatArray
from ..sim.errors import InputError
from ..sim.formatting import format_unknown_name, truncate_repr
from .samples import resolve_value_range


def normalize_runs_frame(runs: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Index `runs` as `sweep` does. In a flat table, the columns before `rep` are the parameters."""
    if not isinstance(runs, pd.DataFrame | pd.Series):
        raise InputError(f"runs must be a DataFrame returned by sweep(), got {truncate_repr(runs)}")
    if isinstance(runs, pd.Series):
        runs = runs.to_frame()
    if runs.empty:
        raise InputError(f"runs must contain at least one run and one metric, got shape {runs.shape}")
    if "rep" in runs.columns:
        columns = list(runs.columns)
        index_columns = columns[: columns.index("rep") + 1]
        has_named_index = any(name is not None for name in runs.index.names)
        runs = runs.set_index(index_columns, append=has_named_index)
    if "rep" not in runs.index.names:
        # The rows of one run's table are correlated, so an interval over them would be too narrow.
        raise InputError(
            f"runs must have a 'rep' index level or column, got columns {truncate_repr(list(runs.columns))}. "
            "Intervals require independent runs, as returned by sweep()."
        )
    if not runs.index.is_unique:
        _reject_duplicate_runs(runs)
    return runs


def _reject_duplicate_runs(runs: pd.DataFrame) -> None:
    """Raise `InputError` if a scenario has the same runs twice.

    Sweeps with different seeds repeat `rep` too, and some of their rows can be equal by chance. The evidence
    of a copy is therefore that every repeated `rep` of the scenario has two equal rows.
    """
    repeated_runs = runs[runs.index.duplicated(keep=False)]
    scenario_indices, _ = factorize_scenarios(repeated_runs)
    reps = repeated_runs.index.get_level_values("rep").to_numpy()
    values = pd.DataFrame(convert_to_float_array(repeated_runs[get_metric_names(runs)]))
    is_copy = values.assign(scenario=scenario_indices, rep=reps).duplicated()
    has_copies = is_copy.groupby([scenario_indices, reps]).any().groupby(level=0).all().to_numpy()
    if has_copies.any():
        duplicate = format_first_key(repeated_runs.index[has_copies[scenario_indices]])
        raise InputError(
            f"runs must contain each replication once, got {duplicate} more than once with equal metrics. "
            "A sweep with the same seed repeats its runs: increase reps instead."
        )


def format_first_key(index: pd.Index) -> str:
    """Format the first element of `index`, such as `windows=4, rep=0`."""
    return ", ".join(f"{name}={values.iloc[0]}" for name, values in index[:1].to_frame().items())


def get_parameter_names(runs: pd.DataFrame) -> list[str]:
    """Return the names of the swept parameters."""
    return [str(name) for name in runs.index.names if name not in ("rep", "metric", None)]


def validate_parameter_name(runs: pd.DataFrame, name: str) -> str:
    """Return `name`, or raise `InputError` if it is not a swept parameter."""
    parameter_names = get_parameter_names(runs)
    if name not in parameter_names:
        raise InputError(format_unknown_name("swept parameter", name, parameter_names))
    return name


def is_boolean_metric(column: pd.Series) -> bool:
    """Return whether all non-missing values of `column` are booleans."""
    return infer_dtype(column, skipna=True) == "boolean"


def get_metric_names(runs: pd.DataFrame) -> list[str]:
    """Return the names of the numeric and boolean metrics."""
    return [name for name in runs.columns if is_numeric_dtype(runs[name]) or is_boolean_metric(runs[name])]


def resolve_metric(runs: pd.DataFrame, metric: str | None) -> str:
    """Validate `metric`, which defaults to the first numeric or boolean metric."""
    metric_names = get_metric_names(runs)
    if metric is None and metric_names:
        return metric_names[0]
    if metric is None:
        raise InputError(
            "runs must have a numeric or boolean metric, got none. A model must define measure(self, run), "
            "or have monitors."
        )
    if metric not in metric_names:
        raise InputError(format_unknown_name("numeric metric", metric, metric_names))
    return metric


def get_units(frame: pd.DataFrame) -> dict[str, str]:
    """Return the unit of each metric or parameter that has one."""
    return dict(frame.attrs.get("units", {}))


def set_units(frame: pd.DataFrame, units: Mapping[str, str]) -> None:
    """Attach the units of metrics and parameters to `frame`."""
    frame.attrs["units"] = dict(units)


def get_value_range(runs: pd.DataFrame, metric: str) -> tuple[float, float]:
    """Return the least and the greatest possible value of `metric`, which are infinite where unknown.

    A declared range is ignored if any run lies outside it.
    """
    if is_boolean_metric(runs[metric]):
        return 0, 1
    minimum, maximum = runs.attrs.get("metric_ranges", {}).get(metric, (None, None))
    declared_range = -inf if minimum is None else minimum, inf if maximum is None else maximum
    values = convert_to_float_array(runs[metric])
    minimum, maximum = resolve_value_range(declared_range, np.fmin.reduce(values), np.fmax.reduce(values))
    return float(minimum), float(maximum)


def get_baseline(summary: pd.DataFrame) -> str | None:
    """Return the baseline of a `compare` table, such as "line=shortest", or None for any other table."""
    baseline: str | None = summary.attrs.get("baseline")
    return baseline


def set_baseline(summary: pd.DataFrame, baseline: str) -> None:
    """Mark `summary` as a table of differences from `baseline`."""
    summary.attrs["baseline"] = baseline


def convert_to_float_array(metrics: pd.DataFrame | pd.Series) -> FloatArray:
    """Convert `metrics` to floats, with NaN for missing values."""
    return metrics.to_numpy(dtype=float, na_value=np.nan)


def factorize_scenarios(runs: pd.DataFrame) -> tuple[NDArray[np.intp], pd.DataFrame]:
    """Return each run's scenario index, and the scenarios' parameters in order of appearance."""
    parameter_names = get_parameter_names(runs)
    if not parameter_names:
        return np.zeros(len(runs), np.intp), pd.DataFrame(index=[0])
    group_ids = runs.groupby(level=parameter_names, sort=False, dropna=False).ngroup().to_numpy()
    scenario_indices, _ = pd.factorize(group_ids)
    _, first_rows = np.unique(scenario_indices, return_index=True)
    return scenario_indices, runs.index[first_rows].to_frame(index=False)[parameter_names]


def build_ordered_index(keys: pd.DataFrame) -> pd.Index:
    """Build an index from the columns of `keys` that pandas treats as sorted, in any order of the values."""
    if keys.shape[1] == 1:
        index: pd.Index = pd.Index(keys.iloc[:, 0])
        return index
    codes, levels = zip(*(keys[name].factorize() for name in keys))
    return pd.MultiIndex(levels, codes, names=list(keys))


def format_axis_label(name: str, units: Mapping[str, str]) -> str:
    """Format a metric or parameter name as an axis label, with its unit if `units` has one."""
    label = name.replace("_", " ")
    return f"{label} ({units[name]})" if name in units else label
