"""Validation of the points of a grid, against a model or against the signature of a function."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ..dotted_names import get_named_value, get_root_name, resolve_dotted_names
from ..errors import InputError
from ..formatting import format_unknown_name, make_index_label, truncate_repr
from ..model import Model
from ..parameters import resolve_dotted_params
from .functions import SeedParameter, accepts_keyword, find_seed_parameter, get_default_arguments

type PointValidator = ModelPointValidator | FunctionPointValidator


class ValidatedPoint(NamedTuple):
    target: Model | Callable[..., Any]
    params: dict[str, Any]
    """The keyword arguments of `Model.replace`, or of the function."""
    values: dict[str, Any]
    """The validated value of each name of the point, which may be dotted."""


class ModelPointValidator:
    """Creates the model of each point."""

    seed_parameter: SeedParameter | None = None

    def __init__(self, base: Model | type[Model]) -> None:
        self.defaults: dict[str, Any] = {}
        self._base = base
        self._create_model = base.replace if isinstance(base, Model) else base

    def validate_point(self, changes: Mapping[str, Any], names: Iterable[str]) -> ValidatedPoint:
        """Apply `changes`, and look up the values of `names`."""
        model = self._create_model(**changes)
        known_values = vars(model) | (model.model_extra or {})
        if not known_values.keys() >= changes.keys():
            explicit_params = self._base.get_explicit_params() if isinstance(self._base, Model) else {}
            params = model.merge_params(explicit_params, dict(changes))
            resolution = resolve_dotted_params(type(model), params)
            known_values |= _select_changed(resolution.assigned_values, changes)
        values = {name: get_named_value(known_values, name) for name in names}
        return ValidatedPoint(model, values, values)


class FunctionPointValidator:
    """Binds each point to the parameters of a function."""

    def __init__(self, function: Callable[..., Any], names: list[str]) -> None:
        self._function = function
        self._signature = signature = inspect.signature(function)
        root_names = list(map(get_root_name, names))
        self.seed_parameter = find_seed_parameter(function, signature, root_names)
        seed_name = self.seed_parameter and self.seed_parameter.name
        unknown_names = [name for name in root_names if not accepts_keyword(signature, name)]
        if unknown_names:
            valid_names = [name for name in signature.parameters if name != seed_name]
            message = format_unknown_name("parameter", unknown_names[0], valid_names)
            raise InputError(f"{make_index_label(function)}: {message}")
        # A decorator's wrapper may accept fewer parameters than the function that it wraps.
        outer_signature = inspect.signature(function, follow_wrapped=not inspect.isfunction(function))
        self.defaults = {
            name: value
            for name, value in get_default_arguments(signature).items()
            if name != seed_name and accepts_keyword(outer_signature, name)
        }
        # Any other dotted name is a keyword for `**kwargs`.
        parent_names = {*signature.parameters, *self.defaults, *names}
        self._part_names = {name for name in names if "." in name and get_root_name(name) in parent_names}

    def validate_point(self, changes: Mapping[str, Any], names: Iterable[str]) -> ValidatedPoint:
        """Apply `changes`, and look up the values of `names`."""
        arguments = {name: value for name, value in changes.items() if name not in self._part_names}
        self._bind_arguments(arguments)
        known_values = self.defaults | arguments

        def get_parameter(name: str) -> Any:
            if name not in known_values:
                raise InputError(f"every point must have a value for {name!r}, got {truncate_repr(changes)}")
            return known_values[name]

        if not self._part_names:
            values = {name: get_parameter(name) for name in names}
            return ValidatedPoint(self._function, values, values)
        part_changes = {name: value for name, value in changes.items() if name in self._part_names}
        resolution = resolve_dotted_names(part_changes, get_parameter)
        known_values |= resolution.params | _select_changed(resolution.assigned_values, changes)
        params = {name: get_parameter(name) for name in names if name not in self._part_names}
        values = {name: get_named_value(known_values, name) for name in names}
        return ValidatedPoint(self._function, params | resolution.params, values)

    def _bind_arguments(self, arguments: dict[str, Any]) -> None:
        try:
            if self.seed_parameter is None:
                self._signature.bind(**arguments)
            elif self.seed_parameter.is_positional:
                self._signature.bind(0, **arguments)
            else:
                self._signature.bind(**arguments, **{self.seed_parameter.name: 0})
        except TypeError as error:
            hint = "" if self.seed_parameter else ". If that parameter should receive the seed, name it seed."
            raise InputError(
                f"{make_index_label(self._function)} cannot be called as f(seed, **params): {error}{hint}"
            ) from None


def _select_changed(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in changes}
