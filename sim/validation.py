"""Argument checks. Each raises an `InputError` that names the parameter, the constraint and the value."""

from collections.abc import Iterable, Mapping
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from .errors import InputError
from .formatting import truncate_repr

MAX_MAGNITUDE = 1e300
MAX_EXACT_INTEGER = 2**53


def is_integer(value: object) -> TypeGuard[int]:
    """Return whether `value` is an integer and not a boolean."""
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def validate_integer(name: str, value: object, minimum: int = 0) -> int:
    """Return `value` as an int, if it is an integer of at least `minimum`."""
    if not is_integer(value) or value < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}, got {value!r}")
    return int(value)


def is_finite_number(value: Any) -> bool:
    """Return whether `value` is a finite real number and not a boolean."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and abs(value) <= MAX_MAGNITUDE and isfinite(value)


def is_list_like(value: object) -> TypeGuard[Iterable[Any]]:
    """Return whether iteration yields the content of `value`, rather than its keys or characters."""
    return np.iterable(value) and not isinstance(value, str | Mapping | pd.DataFrame)


def validate_list(name: str, values: Any) -> list[Any]:
    """Return the items of `values`, if it is an iterable other than a string, a mapping or a DataFrame."""
    if not is_list_like(values):
        raise InputError(f"{name} must be a list, got {truncate_repr(values)}")
    return list(values)


def validate_number(name: str, value: Any) -> float:
    """Return `value` as a Python number, which may be infinite."""
    if isinstance(value, Real) and abs(value) == inf:
        return float(value)
    if not is_finite_number(value):
        raise InputError(f"{name} must be a number, got {truncate_repr(value)}")
    return validate_finite_number(name, value)


def validate_finite_number(name: str, value: Any) -> float:
    """Return `value` as a finite Python number; an integral value becomes an int, and prints as one."""
    if not is_finite_number(value):
        raise InputError(f"{name} must be a finite number, got {truncate_repr(value)}")
    number = float(value)
    return int(number) if number.is_integer() and abs(number) <= MAX_EXACT_INTEGER else number


def validate_positive_number(name: str, value: object) -> float:
    """Return `value` as a finite Python number, if it is greater than 0."""
    number = validate_finite_number(name, value)
    if number <= 0:
        raise InputError(f"{name} must be greater than 0, got {number}")
    return number


def validate_finite_numbers(name: str, values: Any) -> tuple[float, ...]:
    """Return `values` as a non-empty tuple of finite Python numbers."""
    items = list(values) if is_list_like(values) else []
    if not items:
        raise InputError(f"{name} must be a list of at least one number, got {truncate_repr(values)}")
    return tuple(validate_finite_number(f"{name}[{index}]", item) for index, item in enumerate(items))


def validate_until(until: float | None) -> float | None:
    """Return `until` unchanged, if it is None or a time at which a run can stop."""
    if until is not None:
        validate_positive_number("until", until)
    return until
