"""The two move metrics: a step moves a car by one cell, a slide by any distance."""

from collections.abc import Iterable
from typing import Literal

from ...sim.errors import InputError
from ...sim.formatting import truncate_repr

type MoveMetric = Literal["steps", "slides"]


def is_slide_metric(count: str) -> bool:
    """Validate the metric name `count`, and return whether it is "slides"."""
    if count not in ("steps", "slides"):
        raise InputError(f"count must be 'steps' or 'slides', got {truncate_repr(count)}")
    return count == "slides"


def split_into_unit_steps[T](moves: Iterable[tuple[T, int]]) -> list[tuple[T, int]]:
    """Split each (car, signed distance) move into moves of one cell."""
    return [(car, 1 if distance > 0 else -1) for car, distance in moves for _ in range(abs(distance))]
