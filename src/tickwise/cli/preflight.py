"""Checks that reject bad options before a study, at the cost of at most one run."""

from contextlib import suppress
from typing import Any

import pandas as pd

from ..analysis.summary import compare
from ..sim.errors import InputError, RunError
from ..sim.formatting import format_unknown_name
from ..sim.model import Model
from ..sim.run import Run
from ..sim.study.batch import RunSettings, wrap_run_errors
from ..sim.study.function_model import reject_until_for_function, unwrap_function_model
from ..sim.study.scenarios import build_scenarios
from ..sim.validation import validate_integer, validate_until
from .model_command import ModelSelection
from .output_files import has_existing_outputs, reject_replaced_inputs


def run_replication(model: Model, seed: int, rep: int, until: float | None) -> Run:
    """Run one replication, and raise a failure as the RunError that a sweep would raise."""
    settings = RunSettings(validate_integer("seed", seed), validate_until(until))
    validate_integer("rep", rep)
    reject_until_for_function(model, until)
    [scenario] = build_scenarios(model, None)
    with wrap_run_errors(scenario, rep, settings):
        run = model.run(seed, rep, until)
        _ = run.metrics  # Metrics are lazy, and an error in `measure` must be wrapped too.
    return run


def validate_with_trial_run(model: Model, metric: str | None, seed: int, until: float | None) -> None:
    """Run one replication in this process, to reject an unknown `metric` or an output that it reads."""
    if metric is None and not has_existing_outputs():
        return
    with suppress(RunError):  # the study reports it, with the scenario's name
        metrics = run_replication(model, seed, 0, until).metrics
        if metric is not None and metric not in metrics:
            raise InputError(format_unknown_name("metric", metric, metrics))
    reject_replaced_inputs()


def parse_baseline(text: str | None, selection: ModelSelection) -> dict[str, Any]:
    """Parse the NAME=VALUE of --compare, and check it against the swept values."""
    if text is None:
        return {}
    option_name, _, value = text.partition("=")
    name = option_name.replace("-", "_")
    if name not in selection.grid:
        reason = format_unknown_name("swept parameter", name, selection.grid)
        raise InputError(f"--compare must be NAME=VALUE, got {text!r}: {reason}")
    scenarios = build_scenarios(*unwrap_function_model(selection.model, selection.grid))
    axis = scenarios[0].index_names.index(name)
    labels = dict.fromkeys(scenario.labels[axis] for scenario in scenarios)
    index = pd.MultiIndex.from_tuples([(label, 0) for label in labels], names=[name, "rep"])
    baseline: dict[str, Any] = {name: value}
    compare(pd.DataFrame({"placeholder": 0.0}, index=index), **baseline)
    return baseline
