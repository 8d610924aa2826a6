"""The frozen pydantic base class of models, and the formatting of its validation errors."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, Self, TypeAliasType, get_args, get_origin

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from .dotted_names import Resolution, resolve_dotted_names
from .errors import InputError
from .formatting import format_unknown_name, truncate_repr
from .nested_parts import convert_to_annotation
from .notation import parse_call, parse_literal


class Parameters(BaseModel):
    """A frozen value whose fields are its annotated attributes. Every field also accepts text."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_default=True,
        arbitrary_types_allowed=True,
        protected_namespaces=(),
        defer_build=True,
    )

    def __init__(self, /, **params: Any) -> None:
        if "." in "".join(params):
            params = _omit_dotted_names(params) | resolve_dotted_params(type(self), params).params
        try:
            super().__init__(**params)
        except ValidationError as error:
            raise InputError(_format_validation_errors(type(self), error.errors())) from None

    def replace(self, /, **changes: Any) -> Self:
        """Return a validated copy with other parameter values.

        Parameters
        ----------
        **changes
            The new values, by parameter name. A dotted name, such as `"service.mean"`, changes a part of a
            nested value.

        Raises
        ------
        InputError
            If a name is unknown or a value is invalid.

        Examples
        --------
        >>> from tickwise.models import Bank
        >>> Bank(windows=4).replace(line="shared")
        Bank(windows=4, line='shared')
        >>> Bank().replace(**{"service.high": 20})
        Bank(service=Integers(low=1, high=20))
        """
        return type(self)(**self.merge_params(self.get_explicit_params(), changes))

    __replace__ = replace

    @classmethod
    def merge_params(cls, params: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
        """Merge two sets of parameter values. Override this if one parameter supersedes others.

        Parameters
        ----------
        params
            The current values.
        changes
            The values that take precedence.
        """
        return params | changes

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        return self.replace(**update or {})  # pydantic's implementation skips validation

    def get_explicit_params(self) -> dict[str, Any]:
        """Return the parameters that were passed to the constructor, without the defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def __repr__(self) -> str:
        params = self.get_explicit_params()
        arguments = ", ".join(f"{name}={_format_value(value)}" for name, value in params.items())
        return f"{type(self).__name__}({arguments})"

    __str__ = __repr__

    @model_validator(mode="wrap")
    @classmethod
    def _parse_text_input(cls, data: Any, validate: Callable[[Any], Self]) -> Self:
        if isinstance(data, str):
            example = f"{cls.__name__}({next(iter(cls.model_fields), 'name')}=...)"
            name, args, kwargs = parse_call(data, example)
            if args or name != cls.__name__.lower():
                raise InputError(f"expected {example} with keyword arguments only, got {truncate_repr(data)}")
            data = kwargs
        if isinstance(data, dict):
            data = {name: cls._coerce_value(name, value) for name, value in data.items()}
        return validate(data)

    @classmethod
    def _coerce_value(cls, name: str, value: Any) -> Any:
        if name not in cls.model_fields or not isinstance(value, str | bool | np.bool | pd.DataFrame):
            return value
        field_types = set(iterate_annotation_types(cls.model_fields[name].annotation))
        if isinstance(value, pd.DataFrame):
            if field_types & {list, tuple, set, frozenset} and pd.DataFrame not in field_types:
                raise InputError(f"{name} must be a list, got a DataFrame. Pass one of its columns.")
            return value  # pydantic would iterate over the column names
        if not isinstance(value, str):
            if field_types & {int, float} and bool not in field_types:  # pydantic would convert True to 1
                raise InputError(f"{name} must be a number, got {value}")
            return bool(value)
        if type(None) in field_types and value.lower() == "none" and value not in field_types:
            return None
        if field_types & {list, tuple, dict, set} and value.lstrip().startswith(("[", "(", "{")):
            return parse_literal(value)
        return value


def resolve_dotted_params(cls: type[Parameters], params: dict[str, Any]) -> Resolution:
    """Apply the dotted names among the arguments `params` of `cls` to the other arguments or the defaults."""
    plain_params = _omit_dotted_names(params)
    if not cls.__pydantic_fields_complete__:
        cls.model_rebuild()

    def validate_parameter(name: str, value: Any) -> Any:
        # The field is validated alone, because the whole may be valid only after all the changes.
        with suppress(ValidationError):
            annotation = cls.model_fields[name].rebuild_annotation()
            return convert_to_annotation(annotation, cls._coerce_value(name, value))
        return getattr(cls(**plain_params | {name: value}), name)  # a validator of the class may accept it

    def get_parameter(name: str) -> Any:
        field = cls.model_fields.get(name)
        if field is None:
            raise InputError(f"{cls.__name__}: {format_unknown_name('parameter', name, cls.model_fields)}")
        if name in plain_params:
            return validate_parameter(name, plain_params[name])
        if field.is_required() or field.default_factory_takes_validated_data:
            return getattr(cls(**plain_params), name)
        return validate_parameter(name, field.get_default(call_default_factory=True))

    return resolve_dotted_names(params, get_parameter, validate_parameter)


def _omit_dotted_names(params: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if "." not in name}


def iterate_annotation_types(annotation: Any) -> Iterator[Any]:
    """Yield every type and literal value in `annotation`."""
    if isinstance(annotation, TypeAliasType):
        annotation = annotation.__value__
    origin, args = get_origin(annotation), get_args(annotation)
    if not isinstance(annotation, list):  # a list holds the argument types of a Callable
        yield origin or annotation
    for arg in args[:1] if origin is Annotated else args:
        yield from iterate_annotation_types(arg)


def _format_value(value: object) -> str:
    return getattr(value, "__name__", None) or truncate_repr(value)


def _format_validation_errors(cls: type[Parameters], errors: list[ErrorDetails]) -> str:
    errors_by_field: dict[str, list[ErrorDetails]] = defaultdict(list)
    for error in errors:
        if error["type"] != "default_factory_not_called":  # a consequence of another field's error
            field_name = str(error["loc"][0]) if error["loc"] else ""
            errors_by_field[field_name].append(error)
    messages = [_format_field_errors(cls, name, errors) for name, errors in errors_by_field.items()]
    return f"{cls.__name__}: {'; '.join(messages)}"


def _format_field_errors(cls: type[Parameters], name: str, errors: list[ErrorDetails]) -> str:
    if errors[0]["type"] == "extra_forbidden":
        return format_unknown_name("parameter", name, cls.model_fields)
    if errors[0]["type"] == "missing":
        return f"{name} is required"
    messages, constraints = [], []  # a union has one error for each of its types
    for error in errors:
        if error["type"] == "value_error":
            messages.append(error["msg"].removeprefix("Value error, "))
        else:
            constraints.append(error["msg"].replace("Input should", "must"))
    if constraints:
        messages.insert(
            0, f"{' or '.join(dict.fromkeys(constraints))}, got {truncate_repr(errors[0]['input'])}"
        )
    message = "; ".join(dict.fromkeys(messages))
    if not name:
        return message
    return f"{name} {message}" if message.startswith("must") else f"{name}: {message}"
