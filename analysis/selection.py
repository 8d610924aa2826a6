"""Selection of the scenario with the best mean."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, inf
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from ..sim.arrays import FloatArray
from ..sim.errors import InputError
from ..sim.study.grid import NamedScenarios, ParameterGrid, combine_scenarios
from ..sim.study.progress import ProgressBar
from ..sim.study.scenarios import ModelOrFunction
from ..sim.study.study import Study
from ..sim.validation import validate_integer, validate_positive_number
from .control_variates.study import ControlledStudy
from .exact_scenarios import find_exact_scenarios
from .intervals import DEFAULT_CONFIDENCE, validate_confidence
from .kim_nelson import find_survivors
from .precision import DEFAULT_MAX_REPS, PrecisionResult, StageEvaluator
from .runs_frame import get_value_range, is_boolean_metric, resolve_metric
from .sequential import INITIAL_RUN_COUNT
from .tolerance import Tolerance

if TYPE_CHECKING:
    from distributed import Client

MIN_MAX_REPS = 30
CONSTANT_LEADER_RUN_COUNT = 1000
"""The size of the first stage if the best scenario so far has had the same value in every run."""
STAGE_GROWTH_FACTOR = 1.25
MAX_SCENARIO_COUNT = 2000


@dataclass(frozen=True)
class SelectionResult:
    """The result of `best`: the selected scenario and the statistics of all scenarios.

    Attributes
    ----------
    params
        Values of the swept parameters in the selected scenario.
    metric
        Name of the metric by which the scenarios were ranked.
    goal
        `"min"` or `"max"`.
    within
        The indifference zone, in the metric's unit.
    confidence
        Probability that the selected scenario is the best, or less than `within` from it.
    reached
        Whether the procedure finished before `max_reps`. If not, `params` is the remaining scenario with
        the best sample mean, and `confidence` does not apply.
    table
        Each scenario's mean and interval, from the runs that it received before it was eliminated.
    runs
        All runs, in the format of `sweep`.
    scenario_name
        `params` as text, such as `"windows=6"`.

    Examples
    --------
    >>> import tickwise as tw
    >>> result = tw.best(lambda seed, x: (x - 2) ** 2, {"x": [1, 2, 3]}, within=0.5)
    >>> result.params, result.reached
    ({'x': 2}, True)
    >>> result.table["mean"].tolist()
    [1.0, 0.0, 1.0]
    """

    params: dict[str, Any]
    metric: str
    goal: str
    within: float
    confidence: float
    reached: bool
    table: pd.DataFrame = field(compare=False)
    runs: pd.DataFrame = field(compare=False)
    scenario_name: str

    def __repr__(self) -> str:
        extreme = "lowest" if self.goal == "min" else "highest"
        statement = f"{self.scenario_name} has the {extreme} {self.metric}"
        if self.reached:
            statement += f", or is within {self.within:g} of it, with probability {self.confidence:g}"
        else:
            statement += " so far, but the selection was undecided at max_reps"
        return f"{statement} ({len(self.runs):,} runs)\n{self.table}"


def best(
    model: ModelOrFunction,
    grid: ParameterGrid = None,
    metric: str | None = None,
    *,
    within: float,
    goal: Literal["min", "max"] = "min",
    scenarios: NamedScenarios = None,
    confidence: float = DEFAULT_CONFIDENCE,
    seed: int = 0,
    jobs: int = 1,
    max_reps: int = DEFAULT_MAX_REPS,
    until: float | None = None,
    client: Client | None = None,
    progress: bool = True,
) -> SelectionResult:
    """Select the scenario with the lowest or highest mean of a metric.

    Parameters
    ----------
    model
        A model, or a function that takes `seed` and the swept parameters and returns metrics.
    grid
        The 2 to 2,000 scenarios, as in `sweep`: a dict of value lists, or a list of parameter dicts.
    metric
        Name of the metric. Defaults to the first numeric or boolean metric.
    within
        The indifference zone: the smallest difference that matters, in the metric's unit.
    goal
        `"min"` if a lower mean is better, `"max"` if a higher one is.
    scenarios
        Named scenarios, as in `sweep`, instead of `grid` or crossed with it.
    confidence
        Probability that the selected scenario is the best, or less than `within` from it.
    seed
        Seed from which all random streams are derived.
    jobs
        Number of worker processes, or -1 for one per core. The result does not depend on it.
    max_reps
        Maximum number of replications per scenario, at least 30.
    until
        Simulation time at which each run stops. By default a run ends when no event is left.
    client
        Dask client that executes the runs.
    progress
        Whether to show a progress bar during long studies.

    Returns
    -------
    SelectionResult
        The selected scenario, the statistics of all scenarios, and the runs.

    Raises
    ------
    InputError
        If an argument is invalid, or if the metric is missing or infinite in any run.
    RunError
        If a replication raises an exception.

    Warns
    -----
    UserWarning
        If more than one scenario remains at `max_reps`.

    Notes
    -----
    This is the sequential procedure KN++ (Kim and Nelson, 2006) with common random numbers. A first stage
    of 200 runs fits the control variates. The variance of each paired difference includes an allowance for
    skewness and rare large values. An eliminated scenario receives no further runs.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> tw.best(Bank(), {"windows": [4, 6]}, "wait", within=1).params
    {'windows': 6}
    """
    if goal not in ("min", "max"):
        raise InputError(f"goal must be 'min' or 'max', got {goal!r}")
    validate_positive_number("within", within)
    validate_confidence(confidence)
    validate_integer("max_reps", max_reps, minimum=MIN_MAX_REPS)
    study = Study(model, combine_scenarios(grid, scenarios), seed=seed, until=until, jobs=jobs, client=client)
    scenario_count = len(study.scenarios)
    if not 2 <= scenario_count <= MAX_SCENARIO_COUNT:
        raise InputError(f"grid must contain 2 to {MAX_SCENARIO_COUNT:,} scenarios, got {scenario_count:,}")

    with study, ProgressBar(enabled=progress) as progress_bar:
        controlled = ControlledStudy(study, progress_bar)
        metric = resolve_metric(controlled.runs, metric)
        controlled.metrics = [metric]
        sign = 1 if goal == "min" else -1
        _run_first_stage(controlled, sign, max_reps)
        ranked_indices = _eliminate_scenarios(controlled, sign, within, confidence, max_reps)

    selected = study.scenarios[ranked_indices[0]]
    result = SelectionResult(
        params=selected.params,
        metric=metric,
        goal=goal,
        within=within,
        confidence=confidence,
        reached=len(ranked_indices) == 1,
        table=_build_table(study, controlled, confidence),
        runs=controlled.runs,
        scenario_name=selected.name,
    )
    if not result.reached:
        warnings.warn(
            f"the selection was undecided at max_reps={max_reps}; {selected.name} has the best sample mean. "
            "Increase max_reps or within.",
            stacklevel=2,
        )
    return result


def _run_first_stage(study: ControlledStudy, sign: int, max_reps: int) -> None:
    """Run enough replications to reveal a rare loss. Then fix the regressions: KN needs independent runs."""
    all_indices = range(len(study.samples))
    study.extend_samples(dict.fromkeys(all_indices, 2))
    is_exact = find_exact_scenarios(study.runs)
    _get_values(study, all_indices, uses_controls=False)  # rejects a missing value early
    if not is_exact.all():
        study.extend_samples(dict.fromkeys(all_indices, min(INITIAL_RUN_COUNT, max_reps)))
        values = _get_values(study, all_indices, uses_controls=False)
        leader = (sign * values.mean(axis=1)).argmin()
        minimum, maximum = get_value_range(study.runs, study.metrics[0])
        if np.ptp(values[leader]) == 0 and not is_exact[leader] and maximum - minimum == inf:
            study.extend_samples(dict.fromkeys(all_indices, min(CONSTANT_LEADER_RUN_COUNT, max_reps)))
    for sample in study.samples:
        sample.finalize_fit()


def _eliminate_scenarios(
    study: ControlledStudy, sign: int, within: float, confidence: float, max_reps: int
) -> list[int]:
    """Add stages until one scenario is left, or up to `max_reps`. Return the survivors, best first."""
    indices = np.arange(len(study.samples))
    error_rate = (1 - confidence) / (len(indices) - 1)
    uses_controls = _do_controls_reduce_effort(study, sign, within)
    # Two proportions can differ even if all pairs so far are equal.
    is_proportion = (
        is_boolean_metric(study.runs[study.metrics[0]]) and not find_exact_scenarios(study.runs).all()
    )
    while True:
        costs = sign * _get_values(study, indices.tolist(), uses_controls)
        survives = find_survivors(costs, within, error_rate, min_event_size=float(is_proportion))
        indices, rep_count = indices[survives], costs.shape[1]
        if len(indices) == 1 or rep_count >= max_reps:
            return list(map(int, indices[costs[survives].sum(axis=1).argsort(kind="stable")]))
        stage_end = min(ceil(rep_count * STAGE_GROWTH_FACTOR), max_reps)
        study.extend_samples(dict.fromkeys(indices.tolist(), stage_end))


def _do_controls_reduce_effort(study: ControlledStudy, sign: int, within: float) -> bool:
    """Return whether control variates make the leader easier to tell from its rivals."""
    all_indices = range(len(study.samples))
    plain_costs, controlled_costs = (sign * _get_values(study, all_indices, flag) for flag in (False, True))
    leader = controlled_costs.mean(axis=1).argmin()
    gaps = np.maximum((controlled_costs - controlled_costs[leader]).mean(axis=1), within)

    def compute_effort(costs: FloatArray) -> float:
        """The runs that eliminate a rival are proportional to its variance, divided by its gap."""
        return float(((costs - costs[leader]).var(axis=1) / gaps).sum())

    return compute_effort(controlled_costs) < compute_effort(plain_costs)


def _get_values(study: ControlledStudy, scenario_indices: Sequence[int], uses_controls: bool) -> FloatArray:
    """Return the metric, with a row for each scenario and a column for each rep."""
    samples = [study.samples[index] for index in scenario_indices]
    values = np.array([sample.values[:, 0] for sample in samples])
    if np.isnan(values).any():
        metric, index = study.metrics[0], study.runs.index
        row = int(study.runs[metric].isna().to_numpy().argmax())
        run_label = ", ".join(f"{name}={value}" for name, value in zip(index.names, index[row]))
        raise InputError(f"metric {metric!r} must be finite in every run, got nan for {run_label}")
    return values - [sample.corrections[:, 0] for sample in samples] if uses_controls else values


def _build_table(study: Study, controlled: ControlledStudy, confidence: float) -> pd.DataFrame:
    evaluator = StageEvaluator(controlled, [Tolerance(inf, 0)], confidence)
    results_by_scenario = {}
    for index in range(len(study.scenarios)):
        [result] = evaluator.evaluate_scenario(index, baseline_index=None)
        results_by_scenario[index] = [result._replace(next_run_count=result.run_count)]  # it has no target
    precision_result = PrecisionResult(list(controlled.metrics), results_by_scenario, controlled.runs)
    return precision_result.build_table(study, confidence).droplevel("metric")
