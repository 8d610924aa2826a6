"""Kaplan-Meier estimation of a right-censored time to an event."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..sim.arrays import FloatArray
from ..sim.errors import InputError
from .intervals import DEFAULT_CONFIDENCE, compute_wilson_interval
from .runs_frame import (
    build_ordered_index,
    convert_to_float_array,
    factorize_scenarios,
    get_metric_names,
    is_boolean_metric,
    normalize_runs_frame,
    resolve_metric,
)


class RiskTable(NamedTuple):
    """The counts and the Kaplan-Meier estimate at each distinct time, from time 0."""

    times: FloatArray
    event_counts: FloatArray
    at_risk: FloatArray
    survival: FloatArray


def survival(
    runs: pd.DataFrame,
    time: str | None = None,
    event: str | None = None,
    *,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """Compute each scenario's Kaplan-Meier curve: the proportion of runs without the event after each time.

    Parameters
    ----------
    runs
        The DataFrame that `sweep` returns.
    time
        Name of the metric with the time of the event or of censoring. Defaults to the first numeric
        metric that is not boolean.
    event
        Name of the boolean metric that is true if the event occurred, and false if the run was censored
        at `time`. Defaults to the first boolean metric.
    confidence
        Two-sided confidence level of the pointwise intervals, in (0, 1).

    Returns
    -------
    pandas.DataFrame
        Indexed by the swept parameters and the time, with columns `survival`, `low`, `high`, `at_risk`
        and `events`.

    Raises
    ------
    InputError
        If `time` is not numeric, `event` is not boolean, or either is missing in any run.

    Notes
    -----
    The interval is Wilson's, at the effective sample size that gives Greenwood's variance.

    Examples
    --------
    The second run is censored at time 2:

    >>> import pandas as pd
    >>> import tickwise as tw
    >>> runs = pd.DataFrame({"rep": range(4), "age": [1, 2, 3, 4], "failed": [True, False, True, True]})
    >>> tw.survival(runs, time="age", event="failed")["survival"].to_dict()
    {0.0: 1.0, 1.0: 0.75, 2.0: 0.75, 3.0: 0.375, 4.0: 0.0}
    """
    runs = normalize_runs_frame(runs)
    time, event = resolve_survival_columns(runs, time, event)
    times = convert_to_float_array(runs[time])
    event_indicators = convert_to_float_array(runs[event])
    missing_count = np.isnan(times + event_indicators).sum()
    if missing_count:
        raise InputError(
            f"metrics {time!r} and {event!r} must have a value in every run, got {missing_count:,} runs "
            "without. A censored run must report its censoring time."
        )

    scenario_indices, scenarios = factorize_scenarios(runs)
    rows_by_scenario = pd.Series(scenario_indices).groupby(scenario_indices).indices
    curves = [
        _compute_kaplan_meier(times[rows], event_indicators[rows], confidence)
        for rows in rows_by_scenario.values()
    ]
    table = pd.concat(curves, ignore_index=True)
    row_scenario_indices = np.repeat(np.arange(len(curves)), [len(curve) for curve in curves])
    keys = scenarios.iloc[row_scenario_indices].reset_index(drop=True)
    keys[time] = table.pop("time")
    return table.set_index(build_ordered_index(keys))


def resolve_survival_columns(runs: pd.DataFrame, time: str | None, event: str | None) -> tuple[str, str]:
    """Validate the names of the `time` and `event` metrics, and fill in their defaults."""
    metric_names = get_metric_names(runs)
    boolean_metrics = [name for name in metric_names if is_boolean_metric(runs[name])]
    numeric_metrics = [name for name in metric_names if name not in boolean_metrics]
    if not time and not numeric_metrics:
        raise InputError(
            f"time must name a numeric metric, but runs has only the metrics {list(runs.columns)}"
        )
    if not event and boolean_metrics:
        event = boolean_metrics[0]
    if event is None or event not in boolean_metrics:
        raise InputError(f"event must name one of the boolean metrics {boolean_metrics}, got {event!r}")
    return resolve_metric(runs, time or numeric_metrics[0]), event


def compute_risk_table(times: FloatArray, event_indicators: FloatArray, weights: FloatArray) -> RiskTable:
    """Compute the Kaplan-Meier curve of observations that each count `weights` times."""
    curve_times = np.union1d(times, [min(0, times.min())])
    time_indices = curve_times.searchsorted(times)
    event_counts = np.bincount(time_indices, event_indicators * weights, len(curve_times)).astype(float)
    at_risk = np.bincount(time_indices, weights, len(curve_times))[::-1].cumsum()[::-1]
    return RiskTable(curve_times, event_counts, at_risk, np.cumprod(1 - event_counts / at_risk))


def _compute_kaplan_meier(times: FloatArray, event_indicators: FloatArray, confidence: float) -> pd.DataFrame:
    weights = np.ones(len(times))
    curve_times, event_counts, at_risk, proportions = compute_risk_table(times, event_indicators, weights)

    # The effective sample size is the number of uncensored runs that would give Greenwood's variance.
    with np.errstate(divide="ignore", invalid="ignore"):
        greenwood_sums = np.cumsum(event_counts / (at_risk * (at_risk - event_counts)))
        effective_sizes = (1 - proportions) / (proportions * greenwood_sums)
    # It is undefined where the curve is 1 or 0.
    effective_sizes = np.where(proportions == 1, at_risk, effective_sizes)
    filled_sizes = pd.Series(effective_sizes).ffill().fillna(len(times)).to_numpy()

    low, high = compute_wilson_interval(proportions, filled_sizes, confidence)
    curve = pd.DataFrame({"time": curve_times, "survival": proportions, "low": low, "high": high})
    return curve.assign(at_risk=at_risk.astype(int), events=event_counts.astype(int))
