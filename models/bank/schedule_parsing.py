"""Parsing of the parameters of `Bank` that accept a number or a schedule."""

from collections.abc import Mapping

from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.notation import parse_literal
from ...sim.schedule import Schedule
from ...sim.validation import validate_finite_number


def _parse_number_or_schedule(value: object) -> float | Schedule:
    """Convert `value` to a number or a schedule."""
    if isinstance(value, str):
        is_call = value.strip()[:1].isalpha()
        value = Schedule.of(value) if is_call else parse_literal(value)
    if isinstance(value, Mapping):
        value = Schedule(value)
    if isinstance(value, list | tuple):
        raise InputError(
            f"must be a number or a Schedule, got {truncate_repr(value)}. "
            f"Use Schedule({truncate_repr(list(value))}, every=60)."
        )
    return value if isinstance(value, Schedule) else validate_finite_number("value", value)


def parse_positive_number_or_schedule(value: object) -> float | Schedule:
    """Convert `value` to a positive number or a schedule of such numbers."""
    parsed_value = _parse_number_or_schedule(value)
    if min(Schedule.from_constant(parsed_value).values) <= 0:
        raise InputError(f"must be positive, got {parsed_value}")
    return parsed_value


def parse_non_negative_number_or_schedule(value: object) -> float | Schedule:
    """Convert `value` to a non-negative number or a schedule of such numbers."""
    parsed_value = _parse_number_or_schedule(value)
    if min(Schedule.from_constant(parsed_value).values) < 0:
        raise InputError(f"must be non-negative, got {parsed_value}")
    return parsed_value
