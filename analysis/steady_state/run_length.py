"""The two ways to lengthen a model's runs: a later `until`, or a greater value of one parameter."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from math import ceil, inf

import numpy as np

from ...sim.environment import Environment
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from ...sim.global_random import seed_global_generators
from ...sim.model import Model
from ...sim.study.batch import RunSettings, wrap_run_errors
from ...sim.study.scenarios import build_scenarios
from ...sim.validation import is_finite_number, is_integer
from .series import extract_series

PILOT_EVENT_COUNT = 5000


@dataclass(frozen=True)
class RunLength:
    """A model, and the length of its runs as a multiple, `scale`, of the initial length."""

    model: Model
    parameter: str | None
    max_until: float | None
    observation_start: float = 0
    pilot_duration: float = inf
    """The time that `PILOT_EVENT_COUNT` events took, if there is no `parameter`."""

    def build_model(self, scale: float) -> Model:
        return self.model if self.parameter is None else _scale_parameter(self.model, self.parameter, scale)

    def get_until(self, scale: float) -> float | None:
        until = min(self.observation_start + scale * self.pilot_duration, self.max_until or inf)
        return until if until < inf else None


def determine_run_length(model: Model, parameter: str | None, until: float | None, seed: int) -> RunLength:
    """Validate the length parameter or, without one, measure the time scale of `model` in a pilot run."""
    parameter = model.length_parameter if parameter is None else parameter
    if parameter is None:
        return RunLength(model, None, until, *_run_pilot(model, seed))
    if parameter not in list(type(model).model_fields):
        raise InputError(f"length_parameter: {format_unknown_name('parameter', parameter, vars(model))}")
    if not _is_scalable(getattr(model, parameter)):
        raise InputError(
            "length_parameter must name a parameter that is a number greater than 0, "
            f"got {parameter}={truncate_repr(getattr(model, parameter))}"
        )
    return RunLength(model, parameter, until)


def find_length_parameters(model: Model, column: str | None, seed: int, end_time: float) -> list[str]:
    """Find the parameters that, when doubled, add observations without changing the first half of a run."""

    def extends_run(candidate: Model) -> bool:
        variants = model, candidate
        heads = [extract_series(variant.run(seed, until=end_time / 2), column) for variant in variants]
        if not np.array_equal(heads[0].values, heads[1].values):
            return False
        wholes = [extract_series(variant.run(seed, until=2 * end_time), column) for variant in variants]
        return wholes[1].observation_count > wholes[0].observation_count

    names = []
    for name in type(model).model_fields:
        with suppress(Exception):  # A value that the model rejects is no candidate.
            if _is_scalable(getattr(model, name)) and extends_run(_scale_parameter(model, name, 2)):
                names.append(name)
    return names


def _is_scalable(value: object) -> bool:
    return isinstance(value, int | float) and is_finite_number(value) and value > 0


def _scale_parameter(model: Model, name: str, scale: float) -> Model:
    value = getattr(model, name)
    return model.replace(**{name: ceil(value * scale) if is_integer(value) else value * scale})


def _run_pilot(model: Model, seed: int) -> tuple[float, float]:
    """Return the start of the observation window, and the time that the first events take."""
    [scenario] = build_scenarios(model, None)
    env = Environment()
    with wrap_run_errors(scenario, 0, RunSettings(seed)), seed_global_generators(seed, 0):
        run = model.start(env, seed)
        try:
            has_ended = env.process_events(PILOT_EVENT_COUNT)
            while env.now == 0 and not has_ended:
                has_ended = env.process_events(PILOT_EVENT_COUNT)
        finally:
            run.finalize()
    return run.clock.observation_start, env.now or 1
