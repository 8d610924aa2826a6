"""Parameter grids and named scenarios, and their expansion into points."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from math import prod
from typing import Any

import numpy as np

from ..errors import InputError
from ..formatting import truncate_repr
from ..model import Model
from ..validation import is_list_like

type ParameterGrid = Mapping[str, Any] | Iterable[Mapping[str, Any]] | None
type NamedScenarios = Mapping[str, Mapping[str, Any]] | None

MAX_SCENARIO_COUNT = 2_000_000
SCENARIO_LEVEL = "scenario"


@dataclass(frozen=True, slots=True)
class NamedScenario:
    """A value on the grid axis `SCENARIO_LEVEL`. Its type tells that axis from a parameter of that name."""

    name: str
    changes: dict[str, Any]


def combine_scenarios(grid: ParameterGrid, scenarios: NamedScenarios) -> ParameterGrid:
    """Return `grid` with the named `scenarios` as its first axis. A dict of axes remains a dict."""
    if scenarios is None:
        return grid
    named_scenarios = _validate_named_scenarios(scenarios)
    if grid is None or isinstance(grid, Mapping):
        _reject_shared_names(named_scenarios, grid or {})
        return {SCENARIO_LEVEL: named_scenarios, **(grid or {})}
    points = expand_grid(grid)
    _reject_shared_names(named_scenarios, {name for point in points for name in point})
    return [{SCENARIO_LEVEL: scenario, **point} for scenario in named_scenarios for point in points]


def _validate_named_scenarios(scenarios: object) -> list[NamedScenario]:
    if not isinstance(scenarios, Mapping) or not scenarios:
        raise InputError(
            "scenarios must be a non-empty dict such as {'base': {}, 'larger': {'windows': 5}}, "
            f"got {truncate_repr(scenarios)}"
        )
    for name, changes in scenarios.items():
        if not isinstance(name, str) or not name:
            raise InputError(f"a name in scenarios must be a non-empty string, got {truncate_repr(name)}")
        if not isinstance(changes, Mapping) or not all(isinstance(key, str) for key in changes):
            raise InputError(
                f"scenarios[{name!r}] must be a dict of values by parameter name, "
                f"got {truncate_repr(changes)}"
            )
    return [NamedScenario(str(name), dict(changes)) for name, changes in scenarios.items()]


def _reject_shared_names(scenarios: list[NamedScenario], swept_names: Iterable[str]) -> None:
    for name in swept_names:
        if name == SCENARIO_LEVEL:
            raise InputError(
                f"grid must not sweep {name!r} if scenarios is given, whose index level has that name. "
                "Set that parameter in each named scenario."
            )
        for scenario in scenarios:
            if name in scenario.changes:
                raise InputError(
                    f"a parameter must not be in both grid and scenarios, got {name} in {scenario.name!r}"
                )


def get_named_scenario(point: Mapping[str, Any]) -> NamedScenario | None:
    """Return the named scenario of a point, if it has one."""
    value = point.get(SCENARIO_LEVEL)
    return value if isinstance(value, NamedScenario) else None


def flatten_point(point: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the parameter values of a point, with those of its named scenario."""
    named = get_named_scenario(point)
    if named is None:
        return point
    return named.changes | {name: value for name, value in point.items() if name != SCENARIO_LEVEL}


def expand_grid(grid: ParameterGrid) -> Sequence[Mapping[str, Any]]:
    """Return the points of `grid`."""
    if grid is None:
        return [{}]
    if isinstance(grid, Mapping):
        axes = {name: _normalize_axis_values(name, values) for name, values in grid.items()}
        point_count = prod(map(len, axes.values()))
        if point_count > MAX_SCENARIO_COUNT:
            raise InputError(
                f"grid must have at most {MAX_SCENARIO_COUNT:,} points, got {point_count:,} or more"
            )
        return [dict(zip(axes, values)) for values in product(*axes.values())]
    points = list(grid) if isinstance(grid, Iterable) else []
    if not points or not all(isinstance(point, Mapping) for point in points):
        raise InputError(
            f"grid must be a dict such as {{'windows': [4, 5]}} or a list of dicts, got {truncate_repr(grid)}"
        )
    return points


def _normalize_axis_values(name: str, values: Any) -> list[Any]:
    if isinstance(values, Model) or not isinstance(values, Iterable) or not is_list_like(values):
        return [values]
    items = list(islice(values, MAX_SCENARIO_COUNT + 1))  # `values` may be infinite
    if not items:
        raise InputError(f"grid must have at least one value for {name}, got {truncate_repr(values)}")
    return [item.item() if isinstance(item, np.generic) else item for item in items]
