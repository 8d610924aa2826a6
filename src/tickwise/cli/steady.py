"""The command `steady`, which applies to any model."""

from typing import Annotated

from cyclopts import Parameter

from ..analysis.intervals import DEFAULT_CONFIDENCE
from ..analysis.steady_state import steady_state
from ..analysis.steady_state.estimation import DEFAULT_MAX_ROWS
from ..sim.model import Model
from ..sim.study.scenarios import build_scenarios
from .cluster import connect_to_cluster
from .model_command import ModelSelection
from .options import ConfidenceOption, JobsOption, SchedulerOption, SeedOption, UntilOption
from .output import print_scenario_result


def estimate_steady_state(
    selection: ModelSelection,
    *,
    column: Annotated[str | None, Parameter(help="A column of the run's tables, or a level.")] = None,
    within: Annotated[
        str | None,
        Parameter(help="Lengthen the run until the half-width is 0.2 in the column's unit, or 2%."),
    ] = None,
    length_parameter: Annotated[
        str | None, Parameter(help="With --within, the parameter to increase if the model has a fixed end.")
    ] = None,
    max_rows: Annotated[int, Parameter(help="With --within, the limit on a run's rows.")] = DEFAULT_MAX_ROWS,
    confidence: ConfidenceOption = DEFAULT_CONFIDENCE,
    seed: SeedOption = 0,
    until: UntilOption = None,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
) -> None:
    """Estimate the warm-up period and the steady-state mean, from one run or to a target precision."""
    with connect_to_cluster(scheduler) as client:
        for scenario in build_scenarios(selection.model, selection.grid):
            assert isinstance(scenario.target, Model)
            result = steady_state(
                scenario.target,
                column,
                within=within,
                seed=seed,
                until=until,
                confidence=confidence,
                length_parameter=length_parameter and length_parameter.replace("-", "_"),
                max_rows=max_rows,
                jobs=jobs,
                client=client,
            )
            print_scenario_result(scenario.name, result)
