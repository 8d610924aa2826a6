"""Sequential estimation of the means, or the differences from a baseline, of a whole sweep."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from ..sim.errors import InputError
from ..sim.formatting import format_unknown_name, truncate_repr
from ..sim.study.grid import NamedScenarios, ParameterGrid, combine_scenarios
from ..sim.study.scenarios import ModelOrFunction
from ..sim.study.study import Study
from ..sim.validation import validate_integer
from .baseline import pair_with_baseline
from .intervals import DEFAULT_CONFIDENCE, validate_confidence
from .precision import DEFAULT_MAX_REPS, PrecisionResult, build_scenario_keys, run_to_precision
from .runs_frame import set_baseline
from .tolerance import Tolerance, parse_tolerance

if TYPE_CHECKING:
    from distributed import Client

MAX_SCENARIO_COUNT = 10_000

type Metrics = str | Sequence[str] | None
type Tolerances = float | str | Mapping[str, float | str]


def estimate_grid(
    model: ModelOrFunction,
    grid: ParameterGrid = None,
    metric: Metrics = None,
    *,
    within: Tolerances,
    baseline: Mapping[str, object] | None = None,
    simultaneous: bool = False,
    scenarios: NamedScenarios = None,
    seed: int = 0,
    jobs: int = 1,
    max_reps: int = DEFAULT_MAX_REPS,
    confidence: float = DEFAULT_CONFIDENCE,
    until: float | None = None,
    client: Client | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run each scenario of a sweep until its means are known to the requested precision.

    Parameters
    ----------
    model
        A model, or a function that takes `seed` and the swept parameters and returns metrics.
    grid
        Up to 10,000 scenarios, as in `sweep`: a dict of value lists, or a list of parameter dicts.
    metric
        Name of a metric, or a list of names. Defaults to the keys of `within` if that is a dict, and
        otherwise to the first numeric or boolean metric.
    within
        Maximum distance from a mean to either bound of its interval, or a dict with one for each metric. A
        number is in the metric's unit. A string such as `"2%"` is relative to the scenario's mean or, with
        `baseline`, to the baseline's mean.
    baseline
        Values of swept parameters, such as `{"windows": 4}`. The estimates are then paired differences from
        that baseline, as in `compare`.
    simultaneous
        Whether all intervals of the table hold together with probability `confidence`.
    scenarios
        Named scenarios, as in `sweep`, instead of `grid` or crossed with it.
    seed
        Seed from which all random streams are derived.
    jobs
        Number of worker processes, or -1 for one per core. The result does not depend on it.
    max_reps
        Maximum number of replications per scenario, at least 2.
    confidence
        Two-sided confidence level, in (0, 1).
    until
        Simulation time at which each run stops. By default a run ends when no event is left.
    client
        Dask client that executes the runs.
    progress
        Whether to show a progress bar during long studies.

    Returns
    -------
    pandas.DataFrame
        The table of `summarize` or, with `baseline`, of `compare`. The column `reason` names each row that
        stopped at `max_reps`.

    Raises
    ------
    InputError
        If an argument is invalid, or if a metric is infinite in any run or missing in all runs.
    RunError
        If a replication raises an exception.

    Warns
    -----
    UserWarning
        If a scenario reaches `max_reps` before the requested precision.

    Notes
    -----
    Each scenario follows the procedure of `estimate`, with its control variates.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> table = tw.estimate_grid(Bank(), {"windows": [4, 6]}, "time_in_bank", within=0.5)
    >>> table["mean"].round().tolist()
    [87.0, 20.0]
    """
    study = Study(model, combine_scenarios(grid, scenarios), seed=seed, until=until, jobs=jobs, client=client)
    table, _ = estimate_study(
        study,
        metric,
        within=within,
        baseline=baseline,
        simultaneous=simultaneous,
        max_reps=max_reps,
        confidence=confidence,
        progress=progress,
    )
    return table


def estimate_study(
    study: Study,
    metric: Metrics,
    *,
    within: Tolerances,
    baseline: Mapping[str, object] | None,
    simultaneous: bool,
    max_reps: int,
    confidence: float = DEFAULT_CONFIDENCE,
    progress: bool = True,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of `estimate_grid`, and the runs."""
    tolerances = _parse_tolerances(metric, within)
    validate_integer("max_reps", max_reps, minimum=2)
    validate_confidence(confidence)
    if len(study.scenarios) > MAX_SCENARIO_COUNT:
        raise InputError(
            f"grid must contain at most {MAX_SCENARIO_COUNT:,} scenarios, got {len(study.scenarios):,}"
        )
    baseline_by_scenario, baseline_label = _pair_scenarios(study, baseline)
    interval_count = len(baseline_by_scenario) * len(tolerances) if simultaneous else 1
    result = run_to_precision(
        study,
        tolerances,
        baseline_by_scenario=baseline_by_scenario,
        confidence=1 - (1 - confidence) / interval_count,  # Bonferroni's correction
        max_reps=max_reps,
        progress=progress,
    )
    table = result.build_table(study, confidence, simultaneous=bool(simultaneous))
    if baseline_label:
        set_baseline(table, baseline_label)
    _warn_of_imprecise_scenarios(study, result, max_reps)
    return table, result.runs


def _parse_tolerances(metric: Metrics, within: Tolerances) -> dict[str | None, Tolerance]:
    metrics: list[str | None]
    if metric is None:
        metrics = list(within) if isinstance(within, Mapping) else [None]
    else:
        metrics = list(metric) if isinstance(metric, list | tuple) else [str(metric)]
    if not metrics or not all(name is None or isinstance(name, str) for name in metrics):
        raise InputError(f"metric must be a name or a non-empty list of names, got {truncate_repr(metrics)}")
    if not isinstance(within, Mapping):
        return dict.fromkeys(metrics, parse_tolerance(within))
    unknown_names = [name for name in within if name not in metrics]
    if unknown_names:
        raise InputError(f"within: {format_unknown_name('metric', unknown_names[0], metrics)}")
    if len(within) < len(set(metrics)):
        raise InputError(f"within must have a value for each of {metrics}, got {truncate_repr(within)}")
    return {name: parse_tolerance(within[str(name)]) for name in metrics}


def _pair_scenarios(
    study: Study, baseline: Mapping[str, object] | None
) -> tuple[Mapping[int, int | None], str]:
    """Return the baseline of each reported scenario, by index, and the baseline's label."""
    if baseline is None:
        return dict.fromkeys(range(len(study.scenarios))), ""
    if not isinstance(baseline, Mapping) or not baseline:
        raise InputError(f"baseline must be a dict such as {{'windows': 4}}, got {truncate_repr(baseline)}")
    pairing = pair_with_baseline(build_scenario_keys(study), baseline)
    for index, reason in zip(pairing.scenario_indices, pairing.reasons):
        if reason:
            raise InputError(
                f"baseline {pairing.label} must pair every scenario, got {reason} for "
                f"{study.scenarios[index].name}"
            )
    return dict(zip(pairing.scenario_indices.tolist(), pairing.baseline_indices.tolist())), pairing.label


def _warn_of_imprecise_scenarios(study: Study, result: PrecisionResult, max_reps: int) -> None:
    unfinished = [
        (study.scenarios[index].name, metric, metric_result)
        for index, results in result.results_by_scenario.items()
        for metric, metric_result in zip(result.metrics, results)
        if not metric_result.is_reached
    ]
    if unfinished:
        scenario_name, metric, metric_result = unfinished[0]
        warnings.warn(
            f"{len(unfinished):,} of the table's rows stopped at max_reps. For {metric}"
            f"{scenario_name and f' with {scenario_name}'}: {metric_result.format_advice(max_reps)}",
            stacklevel=4,
        )
