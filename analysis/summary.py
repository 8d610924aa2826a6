"""Means and paired differences over replications, with confidence intervals."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..sim.arrays import BoolArray, FloatArray
from ..sim.errors import InputError
from ..sim.formatting import format_unknown_name, truncate_repr
from .baseline import pair_with_baseline
from .exact_scenarios import find_exact_scenarios
from .intervals import (
    DEFAULT_CONFIDENCE,
    Interval,
    compute_mean_intervals,
    compute_paired_proportion_interval,
    compute_wilson_interval,
    validate_confidence,
)
from .runs_frame import (
    convert_to_float_array,
    factorize_scenarios,
    format_first_key,
    get_metric_names,
    get_value_range,
    is_boolean_metric,
    normalize_runs_frame,
    resolve_metric,
    set_baseline,
)
from .samples import count_values, merge_rounding_errors
from .summary_table import build_summary_table, get_summary_units


def summarize(
    runs: pd.DataFrame, metric: str | None = None, *, confidence: float = DEFAULT_CONFIDENCE
) -> pd.DataFrame:
    """Compute the mean and confidence interval of each metric in each scenario.

    Parameters
    ----------
    runs
        The DataFrame that `sweep` returns, or a flat table with the parameter columns before `rep`.
    metric
        Name of one metric. Defaults to all numeric and boolean metrics.
    confidence
        Two-sided confidence level, in (0, 1).

    Returns
    -------
    pandas.DataFrame
        Indexed by the swept parameters and `metric`, with columns `mean`, `low`, `high` and `n`. If any
        run has no value, a column `missing` counts those runs. If any row has NaN bounds or omits runs from
        its mean, a column `reason` says so. `attrs["confidence"]` is the confidence level.

    Raises
    ------
    InputError
        If `runs` is empty, has no `rep` or contains the same runs twice, `metric` is unknown, or
        `confidence` is not in (0, 1).

    Notes
    -----
    A boolean metric gets the Wilson score interval, and any other metric Student's t interval, extended
    for skewness and rare events and limited to the metric's range (see `Model.metric_ranges`). A scenario
    that drew no random number is exact: its bounds equal its mean. The intervals are not adjusted for
    multiple comparisons.

    Examples
    --------
    >>> import pandas as pd
    >>> import tickwise as tw
    >>> runs = pd.DataFrame({"rep": [0, 1, 2], "wait": [4.0, 5.0, 6.0]})
    >>> tw.summarize(runs).round(2)
            mean   low  high  n
    metric
    wait     5.0  2.52  7.48  3
    """
    runs = _select_metric_columns(runs, metric)
    scenario_indices, scenarios = factorize_scenarios(runs)
    is_exact = find_exact_scenarios(runs)
    columns = _estimate_means(runs, convert_to_float_array(runs), scenario_indices, is_exact, confidence)
    return build_summary_table(
        scenarios, list(runs.columns), **columns, confidence=confidence, units=get_summary_units(runs)
    )


def compare(
    runs: pd.DataFrame,
    /,
    metric: str | None = None,
    *,
    confidence: float = DEFAULT_CONFIDENCE,
    simultaneous: bool = False,
    **baseline: object,
) -> pd.DataFrame:
    """Compute each scenario's mean difference from a baseline, paired by replication.

    Parameters
    ----------
    runs
        The DataFrame that `sweep` returns.
    metric
        Name of one metric. Defaults to all numeric and boolean metrics.
    confidence
        Two-sided confidence level, in (0, 1).
    simultaneous
        Whether all intervals of the table hold together at `confidence`, by Bonferroni's correction.
        By default each holds on its own.
    **baseline
        Baseline values of one or more swept parameters. Each scenario is compared with the one that has
        these values and is otherwise equal.

    Returns
    -------
    pandas.DataFrame
        Scenario minus baseline, in the format of `summarize`, without rows for the baseline. A scenario
        that has no counterpart gets NaN and a `reason`.

    Raises
    ------
    InputError
        If `baseline` is empty or pairs no two scenarios, or if a scenario has a duplicate `rep`.

    Notes
    -----
    A boolean metric gets Bonett and Price's adjusted Wald interval, and any other metric the interval of
    `summarize` for the paired differences.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> runs = tw.sweep(Bank(), {"windows": [4, 5]}, reps=10)
    >>> differences = tw.compare(runs, "wait", windows=4)
    >>> bool(differences.loc[(5, "wait"), "high"] < 0)
    True
    """
    runs = _select_metric_columns(runs, metric)
    validate_confidence(confidence)
    if not isinstance(simultaneous, bool | np.bool):
        raise InputError(f"simultaneous must be True or False, got {truncate_repr(simultaneous)}")
    scenario_indices, scenarios = factorize_scenarios(runs)
    pairing = pair_with_baseline(scenarios, baseline)
    if not runs.index.is_unique:
        duplicate = format_first_key(runs.index[runs.index.duplicated()])
        raise InputError(f"runs must have one row per scenario and rep, got {duplicate} more than once")

    # Below, a scenario's index is its position among the reported scenarios.
    positions = pd.Index(pairing.scenario_indices).get_indexer(pd.Index(scenario_indices))
    is_reported = positions >= 0
    positions = positions[is_reported]
    reps = runs.index.get_level_values("rep")
    baseline_rows = pd.MultiIndex.from_arrays([scenario_indices, reps]).get_indexer(
        pd.MultiIndex.from_arrays([pairing.baseline_indices[positions], reps[is_reported]])
    )
    values = convert_to_float_array(runs)
    baseline_values = np.where(baseline_rows[:, None] >= 0, values[baseline_rows], np.nan)

    is_paired = pairing.baseline_indices >= 0
    interval_count = int(is_paired.sum()) * len(runs.columns) if simultaneous else 1
    interval_confidence = 1 - (1 - confidence) / interval_count  # Bonferroni's correction
    is_exact = find_exact_scenarios(runs)
    is_exact = is_exact[pairing.scenario_indices] & is_exact[pairing.baseline_indices]
    columns = _estimate_means(
        runs, values[is_reported], positions, is_exact, interval_confidence, baseline_values
    )
    columns["reason"] = np.where(is_paired[:, None], columns["reason"], pairing.reasons[:, None])

    summary = build_summary_table(
        scenarios.iloc[pairing.scenario_indices],
        list(runs.columns),
        **columns,
        confidence=confidence,
        simultaneous=bool(simultaneous),
        units=get_summary_units(runs),
    )
    set_baseline(summary, pairing.label)
    return summary


def select_metric_summary(table: pd.DataFrame, metric: str | None) -> pd.DataFrame:
    """Return the summary of one metric (by default the first), from runs or from a summary."""
    is_summary = isinstance(table, pd.DataFrame) and "metric" in table.index.names
    if not is_summary:
        return summarize(table, resolve_metric(normalize_runs_frame(table), metric))
    metrics = table.index.get_level_values("metric")
    if metric is not None and metric not in metrics:
        raise InputError(format_unknown_name("metric", metric, metrics.unique()))
    return table[metrics == (metric or metrics[0])]


def _select_metric_columns(runs: pd.DataFrame, metric: str | None) -> pd.DataFrame:
    runs = normalize_runs_frame(runs)
    metric_names = get_metric_names(runs) if metric is None else [resolve_metric(runs, metric)]
    return runs[metric_names]


def _estimate_means(
    runs: pd.DataFrame,
    values: FloatArray,
    scenario_indices: NDArray[np.intp],
    is_exact: BoolArray,
    confidence: float,
    baseline_values: FloatArray | None = None,
) -> dict[str, Any]:
    """Estimate the means of `values`, less `baseline_values`, as (scenario, metric) arrays by column name."""
    minimum, maximum = np.transpose([get_value_range(runs, name) for name in runs.columns])
    if baseline_values is not None:
        minimum, maximum = minimum - maximum, maximum - minimum
    is_boolean = np.array([is_boolean_metric(runs[name]) for name in runs.columns])
    run_counts = np.bincount(scenario_indices)
    first_positions = np.cumsum(run_counts) - run_counts
    sorted_rows = np.argsort(scenario_indices, kind="stable")

    # Scenarios with equal run counts form one (run, scenario, metric) array.
    blocks = []
    for run_count in np.unique(run_counts):
        is_in_block = run_counts == run_count
        rows = sorted_rows[first_positions[is_in_block] + np.arange(run_count)[:, None]]
        samples = values[rows]
        if baseline_values is not None:
            with np.errstate(invalid="ignore"):
                samples = merge_rounding_errors(samples - baseline_values[rows], np.abs(samples))
        mean, low, high, reason = compute_mean_intervals(
            samples, confidence, (minimum, maximum), is_exact[is_in_block, None]
        )
        sample_size = count_values(samples)
        is_proportion = is_boolean & (sample_size > 0) & (low != high)
        proportion_interval = _compute_proportion_interval(samples, confidence, baseline_values is not None)
        low, high = np.where(is_proportion, proportion_interval, (low, high))
        blocks.append(
            (mean, low, high, sample_size, run_count - sample_size, np.where(is_proportion, "", reason))
        )

    scenario_order = np.argsort(np.argsort(run_counts, kind="stable"))
    names = ("mean", "low", "high", "n", "missing", "reason")
    return {name: np.concatenate(parts)[scenario_order] for name, parts in zip(names, zip(*blocks))}


def _compute_proportion_interval(samples: FloatArray, confidence: float, is_paired: bool) -> Interval:
    """Compute the interval of booleans or, if `is_paired`, of differences of booleans."""
    true_count, sample_size = (samples == 1).sum(axis=0), count_values(samples)
    if is_paired:
        return compute_paired_proportion_interval(
            true_count, (samples == -1).sum(axis=0), sample_size, confidence
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        return compute_wilson_interval(true_count / sample_size, sample_size, confidence)
