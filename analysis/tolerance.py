"""The precision that a sequential study must reach, and the sample size that reaches it."""

from contextlib import suppress
from math import ceil, inf
from typing import NamedTuple

from ..sim.errors import InputError
from ..sim.validation import validate_finite_number

SAMPLE_SIZE_SAFETY_FACTOR = 1.03
MIN_GROWTH_FACTOR = 1.1
MAX_GROWTH_FACTOR = 4


class Tolerance(NamedTuple):
    """The maximum distance from a mean to either bound of its interval. One of the two parts is 0."""

    absolute: float
    relative: float

    def get_half_width(self, mean: float) -> float:
        return self.absolute + self.relative * abs(mean)


def parse_tolerance(within: float | str) -> Tolerance:
    """Parse a number in the metric's unit, or a percentage of the mean such as `"2%"`."""
    is_relative = isinstance(within, str) and within.strip().endswith("%")
    value = within
    if isinstance(within, str):
        with suppress(ValueError):  # Validation reports the unparsed string.
            value = float(within.strip().removesuffix("%"))
    tolerance = validate_finite_number("within", value)
    if tolerance <= 0:
        raise InputError(f"within must be greater than 0, got {within!r}")
    return Tolerance(0, tolerance / 100) if is_relative else Tolerance(tolerance, 0)


def predict_sample_size(sample_size: int, half_width: float, target_half_width: float) -> int:
    """Predict the next sample size, as the half-width is proportional to 1/sqrt(n)."""
    is_predictable = target_half_width > 0 and half_width < inf
    required_growth = (half_width / target_half_width) ** 2 if is_predictable else inf
    growth = max(SAMPLE_SIZE_SAFETY_FACTOR * required_growth, MIN_GROWTH_FACTOR)
    return ceil(sample_size * min(growth, MAX_GROWTH_FACTOR))
