"""A plain function in the form of a model, as the command line requires."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import simpy

from ..errors import InputError
from ..metrics import Metrics
from ..model import Model
from ..run import Run
from .grid import NamedScenario
from .scenarios import ModelOrFunction, ParameterGrid, build_scenarios


class FunctionModel(Model):
    """The base class of adapters whose fields are the parameters of `function`, except the seed."""

    function: ClassVar[Callable[..., Any]]

    def process(self, env: simpy.Environment, run: Run) -> None:
        """Schedule nothing, because the function creates its own environment."""

    def measure(self, run: Run) -> Metrics:
        """Call the function and return its metrics."""
        [scenario] = build_scenarios(type(self).function, [self.get_explicit_params()])
        metrics, *_ = scenario.run_replication(run.seed, run.rep, until=None)
        return metrics


def reject_until_for_function(target: Model | Callable[..., Any], until: float | None) -> None:
    """Raise `InputError` if `until` is given for a plain function or its adapter."""
    is_function = isinstance(target, FunctionModel) or not isinstance(target, Model)
    if is_function and until is not None:
        raise InputError(f"until must be None for a plain function, which runs its own clock, got {until}")


def unwrap_function_model(
    target: ModelOrFunction, grid: ParameterGrid
) -> tuple[ModelOrFunction, ParameterGrid]:
    """Replace an adapter with its function, so that a study is the same as one started from Python."""
    if not isinstance(target, FunctionModel):
        return target, grid
    assert grid is None or isinstance(grid, Mapping)

    def parse_value(name: str, value: Any) -> Any:
        if isinstance(value, NamedScenario):
            return NamedScenario(
                value.name, {key: parse_value(key, item) for key, item in value.changes.items()}
            )
        return getattr(target.replace(**{name: value}), name) if name in type(target).model_fields else value

    parsed_grid = {
        name: [parse_value(name, value) for value in values] for name, values in (grid or {}).items()
    }
    swept_names = [name for name, values in parsed_grid.items() if not isinstance(values[0], NamedScenario)]
    fixed = {name: value for name, value in target.get_explicit_params().items() if name not in swept_names}
    function = type(target).function
    return partial(function, **fixed) if fixed else function, parsed_grid
