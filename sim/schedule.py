"""Piecewise-constant functions of time."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, cycle, pairwise
from math import inf
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .arrays import FloatArray
from .errors import InputError
from .formatting import truncate_repr
from .notation import SerializableValue, evaluate_call
from .time_rounding import round_time
from .validation import validate_finite_number, validate_finite_numbers, validate_positive_number

DEFAULT_PERIOD_LENGTH = 60
_EXAMPLE = "schedule([3, 4, 5], every=60)"


@dataclass(frozen=True, init=False)
class Schedule(SerializableValue):
    """A piecewise-constant value, such as a number of servers or an arrival rate.

    A parameter of this type also accepts text such as `"schedule([3, 4], every=60)"`.

    Parameters
    ----------
    values
        A list with the value of each equal period from time 0, or a dict from each period's start time to its
        value, which includes time 0. Unless the schedule repeats, the last value holds indefinitely.
    every
        The length of a period of a list; 60 by default.
    cyclic
        Whether a list repeats after its last period.
    cycle_length
        The time after which a dict repeats.

    Attributes
    ----------
    start_times
        The start time of each period, within the first cycle.

    Examples
    --------
    >>> import tickwise as tw
    >>> server_count = tw.Schedule([3, 4, 0, 5], every=60)
    >>> server_count.at(60), server_count.at(1000)
    (4, 5)
    >>> shifts = tw.Schedule({0: 2, 450: 5}, cycle_length=1440)
    >>> shifts.at(500), shifts.at(1500)
    (5, 2)
    """

    values: tuple[float, ...]
    start_times: tuple[float, ...]
    every: float | None
    cycle_length: float | None

    def __init__(
        self,
        values: Sequence[float] | Mapping[float, float],
        every: float | None = None,
        cyclic: bool = False,
        *,
        cycle_length: float | None = None,
    ) -> None:
        if not isinstance(cyclic, bool | np.bool):
            raise InputError(f"Schedule: cyclic must be True or False, got {truncate_repr(cyclic)}")
        if isinstance(values, Mapping):
            fields = _parse_unequal_periods(values, every, cyclic, cycle_length)
        else:
            fields = _parse_equal_periods(values, every, cyclic, cycle_length)
        vars(self).update(fields)

    @property
    def cyclic(self) -> bool:
        """Whether the schedule repeats."""
        return self.cycle_length is not None

    @property
    def duration(self) -> float:
        """The length of a cycle or of the listed periods; for a dict without a cycle, its last start."""
        if self.every is not None:
            return len(self.values) * self.every
        return self.cycle_length or self.start_times[-1]

    @property
    def final_values(self) -> tuple[float, ...]:
        """The values that recur indefinitely: all those of a cycle, or else the last."""
        return self.values if self.cyclic else self.values[-1:]

    @classmethod
    def of(cls, value: object) -> Self:
        """Convert `value` to a schedule.

        Parameters
        ----------
        value
            A schedule, its text notation, or a dict from start time to value.
        """
        if isinstance(value, cls):
            return value
        if isinstance(value, Mapping):
            return cls(value)
        error = InputError(f"expected a schedule such as {_EXAMPLE}, got {truncate_repr(value)}")
        if not isinstance(value, str):
            raise error

        def get_constructor(name: str) -> type[Self]:
            if name != "schedule":
                raise error
            return cls

        return evaluate_call(value, _EXAMPLE, get_constructor)

    @classmethod
    def from_constant(cls, value: float | Schedule) -> Schedule:
        """Convert a number to a schedule with one period.

        Parameters
        ----------
        value
            A number, or a schedule, which is returned unchanged.
        """
        return value if isinstance(value, Schedule) else _build_constant_schedule(value)

    def at(self, time: float) -> float:
        """Return the value at a time.

        Parameters
        ----------
        time
            The time. At the boundary between two periods, the later period applies.
        """
        if self.cycle_length is not None and time > 0:
            time -= int(round_time(time / self.cycle_length)) * self.cycle_length
        tolerance = 1e-9 * (self.every or 1)  # 0.3 - 0.1 must reach the period that starts at 0.2
        return self.values[max(0, bisect_right(self.start_times, time + tolerance) - 1)]

    def iterate_changes(self) -> Iterator[tuple[float, float]]:
        """Yield the time and the new value of every change. A cyclic schedule has infinitely many."""
        if len(set(self.values)) > 1:
            periods = zip(self.iterate_periods(), cycle(self.values))
            for (_, previous_value), ((start_time, *_), value) in pairwise(periods):
                if value != previous_value:
                    yield validate_finite_number("time", round_time(start_time)), value  # an int if whole

    def iterate_periods(self) -> Iterator[tuple[float, float, float, float]]:
        """Yield the start time and the value of each period, and the integrals up to its start and end."""
        integrals = self._cumulative_integrals.tolist()
        for cycle_index in count() if self.cyclic else [0]:
            time_offset = cycle_index * (self.cycle_length or 0)
            integral_offset = cycle_index * integrals[-1] if cycle_index else 0
            for start_time, value, (start, end) in zip(self.start_times, self.values, pairwise(integrals)):
                yield (
                    float(time_offset + start_time),
                    float(value),
                    integral_offset + start,
                    integral_offset + end,
                )

    def list_periods(self, until: float) -> tuple[FloatArray, FloatArray]:
        """Return the start times and the values of the periods, over enough cycles to reach a time.

        Parameters
        ----------
        until
            The time to reach.
        """
        cycle_count = 1 if self.cycle_length is None else int(until // self.cycle_length) + 1
        cycle_starts = np.arange(cycle_count, dtype=float) * (self.cycle_length or 0)
        start_times = np.add.outer(cycle_starts, self.start_times).ravel()
        return start_times, np.tile(np.array(self.values, dtype=float), cycle_count)

    def integrate(self, until: ArrayLike) -> FloatArray:
        """Integrate the value over time, from 0.

        Parameters
        ----------
        until
            The upper limit, or an array of upper limits.
        """
        times = np.asarray(until, dtype=float)
        cycle_integrals: Any = 0
        if self.cycle_length is not None:
            cycle_counts, times = np.divmod(times, self.cycle_length)
            cycle_integrals = cycle_counts * self._cumulative_integrals[-1]
        indices = np.searchsorted(self.start_times, times, side="right") - 1
        period_integrals = np.take(self.values, indices) * (times - np.take(self.start_times, indices))
        integrals: FloatArray = cycle_integrals + self._cumulative_integrals[indices] + period_integrals
        return integrals

    @cached_property
    def _cumulative_integrals(self) -> FloatArray:
        """The integral up to the start of each period, and up to the end of the last."""
        values = np.array(self.values, dtype=float)
        if self.every is not None:
            end_integrals = np.cumsum(values) * self.every
        else:
            end_integrals = np.cumsum(values * np.diff([*self.start_times, self.duration]))
        if not self.cyclic and values[-1] != 0:
            end_integrals[-1] = inf * values[-1]
        return np.concatenate([[0], end_integrals])

    def __str__(self) -> str:
        if self.every is not None:
            cyclic_argument = ", cyclic=True" if self.cyclic else ""
            return f"schedule({list(self.values)}, every={self.every}{cyclic_argument})"
        cycle_argument = f", cycle_length={self.cycle_length}" if self.cyclic else ""
        return f"schedule({dict(zip(self.start_times, self.values))}{cycle_argument})"

    def __repr__(self) -> str:
        return f"S{str(self)[1:]}"


@lru_cache(typed=True)  # called in every run
def _build_constant_schedule(value: float) -> Schedule:
    return Schedule([value])


def _parse_equal_periods(
    raw_values: Sequence[float], every: float | None, cyclic: bool, cycle_length: float | None
) -> dict[str, Any]:
    if isinstance(raw_values, set | frozenset):
        raise InputError(f"Schedule: values must be ordered, got the set {truncate_repr(raw_values)}")
    if cycle_length is not None:
        raise InputError(
            f"Schedule: cycle_length requires a dict of start times, got a list and "
            f"cycle_length={cycle_length}. Use cyclic=True to repeat a list."
        )
    values = validate_finite_numbers("Schedule: values", raw_values)
    every = validate_positive_number("Schedule: every", DEFAULT_PERIOD_LENGTH if every is None else every)
    return {
        "values": values,
        "start_times": tuple(index * every for index in range(len(values))),
        "every": every,
        "cycle_length": len(values) * every if cyclic else None,
    }


def _parse_unequal_periods(
    raw_values: Mapping[float, float], every: float | None, cyclic: bool, cycle_length: float | None
) -> dict[str, Any]:
    if every is not None:
        raise InputError(f"Schedule: every must be omitted with a dict of start times, got every={every}")
    if cyclic and cycle_length is None:
        raise InputError(
            "Schedule: a dict of start times requires cycle_length to repeat, got only cyclic=True"
        )
    periods = sorted(
        (
            validate_finite_number("Schedule: a start time", time),
            validate_finite_number("Schedule: a value", value),
        )
        for time, value in raw_values.items()
    )
    if not periods or periods[0][0] != 0:
        raise InputError(f"Schedule: the first start time must be 0, got {truncate_repr(raw_values)}")
    start_times, values = zip(*periods)
    if cycle_length is not None:
        cycle_length = validate_finite_number("Schedule: cycle_length", cycle_length)
        if cycle_length <= start_times[-1]:
            raise InputError(
                f"Schedule: cycle_length must be greater than the last start time ({start_times[-1]}), "
                f"got {cycle_length}"
            )
    return {"values": values, "start_times": start_times, "every": None, "cycle_length": cycle_length}
