"""Validation of arguments that are distributions of durations."""

from .distributions import Distribution
from .errors import InputError


def parse_duration(name: str, value: object, must_be_positive: bool = False) -> Distribution:
    """Convert `value` to a distribution that is never negative and, if `must_be_positive`, not always 0."""
    try:
        distribution = Distribution.of(value)
        minimum, maximum = distribution.support
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not minimum >= 0:
        raise InputError(f"{name} must have non-negative support, got {distribution!r}")
    if must_be_positive and maximum == 0:
        raise InputError(f"{name} must have a positive mean, got {distribution!r}")
    return distribution
