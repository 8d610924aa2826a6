"""Conversion of what a model measures to plain Python values."""

from collections.abc import Container, Mapping
from decimal import Decimal
from math import nan
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .errors import InputError
from .formatting import truncate_repr

type Metrics = dict[str, Any]
"""Metric values by name: floats, integers, booleans or strings. NaN is a missing value."""


def normalize_metrics(raw_metrics: object, parameter_names: Container[str]) -> Metrics:
    """Validate the metric names, and convert the values to Python scalars."""
    if type(raw_metrics) is not dict:
        raw_metrics = _convert_pandas_row(raw_metrics)
    if not isinstance(raw_metrics, (dict, Mapping)):
        raise InputError(f"metrics must be a dict such as {{'wait': 3.5}}, got {truncate_repr(raw_metrics)}")
    metrics = {}
    for name, value in raw_metrics.items():
        if name in parameter_names or name in ("seed", "rep") or not isinstance(name, str):
            raise InputError(
                f"a metric name must be a string other than 'seed', 'rep' or a parameter name, got {name!r}"
            )
        metrics[name] = value if type(value) in (float, int, bool) else _convert_to_python_scalar(name, value)
    return metrics


def _convert_pandas_row(raw_metrics: object) -> object:
    if isinstance(raw_metrics, pd.DataFrame):
        if len(raw_metrics) != 1:
            raise InputError(f"a DataFrame of metrics must have one row, got {len(raw_metrics):,}")
        raw_metrics = raw_metrics.astype(object).iloc[0]  # keeps the type of each column
    if not isinstance(raw_metrics, pd.Series):
        return raw_metrics
    if raw_metrics.index.has_duplicates:
        duplicates = raw_metrics.index[raw_metrics.index.duplicated()]
        raise InputError(f"metric names must be unique, got {duplicates[0]!r} more than once")
    return dict(raw_metrics.items())


def _convert_to_python_scalar(name: str, value: object) -> object:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if value is None or value is pd.NA:
        return nan
    if isinstance(value, int | str):
        return value
    if isinstance(value, Real | Decimal):
        return float(value)
    raise InputError(f"metric {name!r} must be a number, a boolean or a string, got {truncate_repr(value)}")
