"""Expansion of a parameter grid into validated, uniquely labelled scenarios."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from ..distributions.scipy_interop import register_scipy_reducer
from ..errors import InputError
from ..formatting import IndexLabel, make_index_label, truncate_repr
from ..global_random import derive_global_seed
from ..metric_ranges import MetricRanges, parse_metric_ranges
from ..metrics import Metrics
from ..model import RESERVED_PARAMETER_NAMES, Model, contains_user_code
from ..run import Run
from ..streams import derive_function_seed
from .functions import (
    SeedParameter,
    call_function,
)
from .grid import (
    SCENARIO_LEVEL,
    NamedScenario,
    NamedScenarios,
    ParameterGrid,
    combine_scenarios,
    expand_grid,
    flatten_point,
    get_named_scenario,
)
from .labels import UniqueLabelGenerator
from .point_validation import FunctionPointValidator, ModelPointValidator, PointValidator

__all__ = [
    "ModelOrFunction",
    "NamedScenarios",
    "ParameterGrid",
    "RunExtractor",
    "Scenario",
    "ScenarioLabels",
    "build_scenarios",
    "combine_scenarios",
]

type ModelOrFunction = Model | type[Model] | Callable[..., Any]
type ScenarioLabels = tuple[IndexLabel, ...]
type RunExtractor = Callable[[Callable[[], Run]], tuple[Run, Any]]
"""Receives a function that executes a run. Returns that run, and data to keep beside its metrics."""

_PARTS_WITH_PARENT_UNIT = ("mean", "sd", "low", "mode", "high", "value")


@dataclass(frozen=True, slots=True)
class Scenario:
    """One point of a parameter grid. A model already holds its `params`; a function is called with them."""

    target: Model | Callable[..., Any]
    params: dict[str, Any]
    index_values: dict[str, Any]
    """The validated value on each index level: that of a parameter or of its part, or a `NamedScenario`."""
    labels: ScenarioLabels
    seed_parameter: SeedParameter | None = None
    defaults: dict[str, Any] = field(default_factory=dict)
    """The default arguments of a function, so that each run can get a copy of the mutable ones."""
    extractor: RunExtractor | None = None

    @property
    def index_names(self) -> tuple[str, ...]:
        """The names of the index levels, in the order of `labels`."""
        return tuple(self.index_values)

    @property
    def is_repeatable(self) -> bool:
        """False if the model or function declares that a seed does not determine its results."""
        subject = self.target.func if isinstance(self.target, partial) else self.target
        return bool(getattr(subject, "is_repeatable", True))

    @property
    def has_user_code(self) -> bool:
        """Whether a run executes any code that is not Tickwise's."""
        return not isinstance(self.target, Model) or contains_user_code(self.target)

    @property
    def name(self) -> str:
        """The swept values as text, such as `windows=4, line=shared`."""
        return ", ".join(f"{name}={label}" for name, label in zip(self.index_names, self.labels))

    @property
    def units(self) -> dict[str, str]:
        """The units of a model's metrics and parameters, and of swept parts such as `service.mean`."""
        units = dict(self.target.units) if isinstance(self.target, Model) else {}
        for name in self.index_values:
            parent_name, _, part_name = name.rpartition(".")
            if parent_name in units and part_name in _PARTS_WITH_PARENT_UNIT:
                units.setdefault(name, units[parent_name])
        return units

    @property
    def metric_ranges(self) -> MetricRanges:
        """The ranges that the model or function declares for its metrics."""
        return parse_metric_ranges(getattr(getattr(self.target, "func", self.target), "metric_ranges", {}))

    def run_replication(self, seed: int, rep: int, until: float | None) -> tuple[Metrics, Run | None, Any]:
        """Run one replication. Return its metrics and, for a model, the run and what `extractor` takes."""
        if not isinstance(self.target, Model):
            metrics = call_function(self.target, self.seed_parameter, self.defaults, self.params, seed, rep)
            return metrics, None, None
        if self.extractor is None:
            run, extract = self.target.run(seed, rep, until), None
        else:
            run, extract = self.extractor(partial(self.target.run, seed, rep, until))
        if not run.metrics and extract is None and type(self.target).measure is Model.measure:
            raise InputError(f"{type(self.target).__name__} must define measure(self, run), or have monitors")
        return run.metrics, run, extract

    def format_replay_call(self, seed: int, rep: int, until: float | None) -> str:
        """Format the Python call that repeats one replication."""
        if isinstance(self.target, Model):
            until_argument = f", until={until}" if until else ""
            return f"{self.target!r}.run(seed={seed}, rep={rep}{until_argument})"
        arguments = [f"{name}={truncate_repr(value)}" for name, value in self.params.items()]
        if self.seed_parameter is not None:
            keyword = "" if self.seed_parameter.is_positional else f"{self.seed_parameter.name}="
            arguments.insert(0, f"{keyword}{derive_function_seed(seed, rep)}")
        return (
            f"{make_index_label(self.target)}({', '.join(arguments)})  "
            f"# random and numpy.random were seeded with {derive_global_seed(seed, rep)}"
        )


def build_scenarios(target: ModelOrFunction, grid: ParameterGrid) -> list[Scenario]:
    """Build a scenario for every point of `grid`, validating all of them before any runs."""
    register_scipy_reducer()  # scenarios are pickled for workers, and may hold or reach scipy objects
    points = expand_grid(grid)
    names = tuple(dict.fromkeys(chain.from_iterable(points)))
    parameter_names = list(dict.fromkeys(chain.from_iterable(map(flatten_point, points))))
    validator = _create_validator(target, parameter_names)
    label_generator = UniqueLabelGenerator()
    scenarios = [_build_scenario(point, names, validator, label_generator) for point in points]
    labels, count = Counter(scenario.labels for scenario in scenarios).most_common(1)[0]
    if count > 1:
        raise InputError(f"grid must have unique points, got {dict(zip(names, labels))} {count} times")
    return scenarios


def _create_validator(target: ModelOrFunction, names: list[str]) -> PointValidator:
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"a parameter name must be a string, got {truncate_repr(name)}")
        if name in RESERVED_PARAMETER_NAMES:
            raise InputError(f"parameter name {name!r} is reserved; pass seed= and reps= to the study")
    if isinstance(target, Model) or (isinstance(target, type) and issubclass(target, Model)):
        return ModelPointValidator(target)
    if callable(target):
        return FunctionPointValidator(target, names)
    raise InputError(f"model must be a Model or a function f(seed, **params), got {truncate_repr(target)}")


def _build_scenario(
    point: Mapping[str, Any],
    names: tuple[str, ...],
    validator: PointValidator,
    label_generator: UniqueLabelGenerator,
) -> Scenario:
    named = get_named_scenario(point)
    if named is None:
        target, params, values = validator.validate_point(point, names)
    else:
        parameter_names = [*named.changes, *(name for name in names if name != SCENARIO_LEVEL)]
        try:
            target, params, values = validator.validate_point(flatten_point(point), parameter_names)
        except InputError as error:
            raise InputError(f"scenario {named.name!r}: {error}") from None
        validated_changes = {name: values[name] for name in named.changes}
        values = values | {SCENARIO_LEVEL: NamedScenario(named.name, validated_changes)}
    index_values = {name: values[name] for name in names} if named else values
    labels = [label_generator.get_label(name, value, point.get(name)) for name, value in index_values.items()]
    return Scenario(target, params, index_values, tuple(labels), validator.seed_parameter, validator.defaults)
