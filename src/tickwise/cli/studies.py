"""The commands `estimate` and `best`, which apply to any model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

import pandas as pd
from cyclopts import Parameter

from ..analysis.estimation import estimate
from ..analysis.intervals import DEFAULT_CONFIDENCE
from ..analysis.precision import DEFAULT_MAX_REPS
from ..analysis.selection import best
from ..sim.study.scenarios import Scenario, build_scenarios
from .cluster import connect_to_cluster
from .model_command import ModelSelection
from .options import (
    ConfidenceOption,
    JobsOption,
    MaxRepsOption,
    MetricOption,
    OutOption,
    SchedulerOption,
    SeedOption,
    UntilOption,
)
from .output import print_sanitized, print_scenario_result
from .output_files import write_runs
from .preflight import validate_with_trial_run


@dataclass(frozen=True, kw_only=True)
class SequentialStudyOptions:
    """The options of every study that adds replications until it meets a stopping rule."""

    metric: MetricOption = None
    confidence: ConfidenceOption = DEFAULT_CONFIDENCE
    max_reps: MaxRepsOption = DEFAULT_MAX_REPS
    seed: SeedOption = 0
    until: UntilOption = None
    jobs: JobsOption = 1
    scheduler: SchedulerOption = None


def estimate_mean(
    selection: ModelSelection,
    *,
    within: Annotated[str, Parameter(help="The target half-width: 0.2 in the metric's unit, or 2%.")],
    options: SequentialStudyOptions,
) -> None:
    """Run until the mean of a metric has a target precision."""
    finished: list[tuple[Scenario, pd.DataFrame]] = []
    with _open_study(options) as study_arguments:
        for scenario in build_scenarios(selection.model, selection.grid):
            try:
                result = estimate(scenario.target, within=within, **study_arguments)
                finished.append((scenario, result.runs))
                print_scenario_result(scenario.name, result)
            except BaseException as error:
                if isinstance(getattr(error, "runs", None), pd.DataFrame):
                    finished.append((scenario, error.runs))  # type: ignore[attr-defined]
                error.runs = _concatenate_runs(finished)  # type: ignore[attr-defined]
                raise
    write_runs(_concatenate_runs(finished))


def select_best_scenario(
    selection: ModelSelection,
    *,
    within: Annotated[float, Parameter(help="The smallest difference in the metric that matters.")],
    goal: Annotated[Literal["min", "max"], Parameter(help="Minimise or maximise the metric.")] = "min",
    options: SequentialStudyOptions,
    out: OutOption = None,
) -> None:
    """Select the best of several scenarios."""
    with _open_study(options) as study_arguments:
        validate_with_trial_run(selection.model, options.metric, options.seed, options.until)
        result = best(selection.model, selection.grid, within=within, goal=goal, **study_arguments)
        write_runs(result.runs, out)
    print_sanitized(result)


@contextmanager
def _open_study(options: SequentialStudyOptions) -> Iterator[dict[str, Any]]:
    """Yield `options` as the keyword arguments of a study, with a Dask client instead of `scheduler`."""
    study_arguments = asdict(options)
    address = study_arguments.pop("scheduler")
    with connect_to_cluster(address) as client:
        yield study_arguments | {"client": client}


def _concatenate_runs(finished: list[tuple[Scenario, pd.DataFrame]]) -> pd.DataFrame:
    """Join the runs of separate studies, with each scenario's swept values before `rep`."""
    if not finished:
        return pd.DataFrame()
    first_scenario, first_runs = finished[0]
    if not first_scenario.index_names:
        return first_runs
    runs_by_labels = {scenario.labels: runs for scenario, runs in finished}
    return pd.concat(runs_by_labels, names=list(first_scenario.index_names))
