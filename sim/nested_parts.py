"""The parts of a nested parameter value, and how to build a copy with other parts.

The parts of an object are the arguments of its constructor, so that building a copy validates it again.
"""

import dataclasses
import inspect
from collections.abc import Callable, Hashable, Mapping, MutableMapping
from copy import copy
from enum import Enum
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from pydantic import BaseModel, ConfigDict, PydanticUserError, TypeAdapter

from .distributions import Categorical, Empirical, TruncatedNormal
from .distributions.base import Distribution, ScipyDistribution, ScipyRandomVariable
from .distributions.scipy_interop import is_random_variable
from .notation import SerializableValue
from .schedule import Schedule

type PartValues = dict[Any, Any]


class Parts(NamedTuple):
    """A value, taken apart."""

    kind: object
    """What identifies the value besides its parts: usually its type."""
    values: PartValues
    rebuild: Callable[[PartValues], Any]
    """Takes the parts that change, and returns the new value."""

    def get_keys_by_name(self) -> dict[str, Hashable]:
        """Return the key of each part by its names. An item of a list also goes by its unique `name`."""
        keys = {key.name if isinstance(key, Enum) else str(key): key for key in self.values}
        if self.kind in (list, tuple):
            names = [_get_item_name(item) for item in self.values.values()]
            keys |= {name: index for index, name in enumerate(names) if name and names.count(name) == 1}
        return keys


def split_value(value: Any) -> Parts:
    """Take `value` apart. A number, a string or an object of an unknown kind has no parts."""
    cls = type(value)
    if isinstance(value, ScipyDistribution | ScipyRandomVariable):
        parts = split_value(value.frozen if isinstance(value, ScipyDistribution) else value.variable)
        return parts._replace(rebuild=lambda changes: Distribution.of(parts.rebuild(changes)))
    if hasattr(value, "dist") and hasattr(value, "kwds"):
        return _split_frozen_distribution(value)
    arguments = _get_constructor_arguments(value)
    if arguments is not None:
        return Parts(cls, arguments, lambda changes: cls(**arguments | changes))
    if isinstance(value, BaseModel):
        return Parts(cls, dict(value), partial(_rebuild_pydantic_model, value))
    if _is_dataclass_with_parts(value):
        fields = {item.name: getattr(value, item.name) for item in dataclasses.fields(value) if item.init}
        return Parts(cls, fields, lambda changes: dataclasses.replace(value, **_convert_fields(cls, changes)))
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        fields = value._asdict()
        return Parts(cls, fields, lambda changes: cls(**fields | _convert_fields(cls, changes)))
    if isinstance(value, partial):
        return Parts((value.func, value.args), value.keywords, lambda changes: partial(value, **changes))
    if isinstance(value, Mapping):
        return Parts(cls, dict(value), partial(_rebuild_mapping, value))
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0):
        items = dict(enumerate(value))
        create = np.array if isinstance(value, np.ndarray) else cls
        return Parts(cls, items, lambda changes: create(list((items | changes).values())))
    return Parts(cls, {}, lambda _: value)


def convert_to_annotation(annotation: Any, value: Any) -> Any:
    """Validate `value` as pydantic validates a field, or return it if pydantic cannot use `annotation`."""
    try:
        return _create_adapter(annotation).validate_python((value,))[0]
    except PydanticUserError, TypeError:  # an unresolved or unhashable annotation
        return value


@lru_cache
def _create_adapter(annotation: Any) -> TypeAdapter[Any]:
    # pydantic refuses `config` for a bare dataclass or model.
    return TypeAdapter(tuple[annotation], config=ConfigDict(arbitrary_types_allowed=True))


def _convert_fields(cls: type, changes: PartValues) -> PartValues:
    """Validate `changes` against the annotations of a class that does not check them itself."""
    try:
        annotations = get_type_hints(cls, include_extras=True)
    except NameError:
        return changes
    # None is a common value of a field that is not annotated as optional, and pydantic converts True to 1.
    return changes | {
        name: convert_to_annotation(annotations.get(name, Any), value)
        for name, value in changes.items()
        if not isinstance(value, bool | np.bool | None)
    }


def _get_constructor_arguments(value: Any) -> PartValues | None:
    """Return the arguments of a class whose attributes differ from them."""
    match value:
        case Schedule(every=None):
            return {"values": dict(zip(value.start_times, value.values)), "cycle_length": value.cycle_length}
        case Schedule():
            return {"values": value.values, "every": value.every, "cyclic": value.cyclic}
        case TruncatedNormal():
            return {"mean": value.normal_mean, "sd": value.normal_sd, "low": value.low, "high": value.high}
        case Categorical():
            return {"weights": dict(zip(value.labels, value.weights))}
        case Empirical():
            return {"values": dict(zip(value.values, value.weights)) if value.weights else value.values}
        case SimpleNamespace():
            return dict(vars(value))
    if is_random_variable(value):
        parameters = inspect.signature(type(value).__init__).parameters.values()
        names = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
        return {name: getattr(value, name) for name in names if hasattr(value, name)}
    return None


def _is_dataclass_with_parts(value: Any) -> bool:
    """Exclude values such as a maze or a log, whose fields are an internal representation."""
    is_opaque = isinstance(value, type | SerializableValue) and not isinstance(value, Distribution)
    return dataclasses.is_dataclass(value) and not is_opaque


def _split_frozen_distribution(frozen: Any) -> Parts:
    family = frozen.dist
    shape_names = (family.shapes or "").replace(",", " ").split()
    defaults = {"loc": 0, "scale": 1} if hasattr(family, "pdf") else {"loc": 0}
    explicit_values = dict(zip([*shape_names, *defaults], frozen.args)) | frozen.kwds

    def rebuild_distribution(changes: PartValues) -> Any:
        keywords = explicit_values | changes
        shapes = [keywords.pop(name) for name in shape_names]
        return ScipyDistribution(family(*shapes, **keywords)).frozen  # scipy itself accepts invalid values

    return Parts(family.name, dict.fromkeys(shape_names) | defaults | explicit_values, rebuild_distribution)


def _rebuild_pydantic_model(model: Any, changes: PartValues) -> Any:
    if hasattr(model, "merge_params"):  # `Parameters`, whose module imports this one
        return model.replace(**changes)
    explicit_values = {name: value for name, value in model if name in model.model_fields_set}
    return type(model).model_validate(explicit_values | changes, by_name=True)


def _rebuild_mapping(mapping: Any, changes: PartValues) -> Any:
    if not isinstance(mapping, MutableMapping):
        return type(mapping)(dict(mapping) | changes)
    result = copy(mapping)
    for key, value in changes.items():  # `Counter.update` would add
        result[key] = value
    return result


def _get_item_name(item: Any) -> str | None:
    name = item.get("name") if isinstance(item, Mapping) else getattr(item, "name", None)
    return name if isinstance(name, str) else None
