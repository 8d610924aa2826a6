"""The people who provide a required number of windows, given shrinkage and the allowed shifts.

The opening hours are split into segments at every bound of a period or a shift, so nothing is rounded:

    periods     |-----------|-----------|-----------|
    shifts   |==================|
                          |=============================|
    segments    |---------|-|---|-------|-----------|
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...models.bank import Bank
from ...models.bank.customers import MINUTES_PER_HOUR
from ...models.readers.time_columns import MINUTES_PER_DAY, format_time_of_day
from ...sim.arrays import BoolArray, FloatArray, IntArray
from ...sim.errors import InputError, TickwiseError
from ...sim.formatting import truncate_repr
from ...sim.schedule import Schedule
from ...sim.validation import validate_finite_number
from .group_totals import format_period_labels
from .service_levels import WindowCounts
from .shifts import Shift

ROUNDING_DECIMALS = 9
"""Removes floating-point error: 21 / (1 - 0.3) is 30 people, not 31."""


@dataclass(frozen=True)
class Roster:
    """The people scheduled and the windows that they provide. The fields are those of `StaffingResult`."""

    windows: Schedule
    people: Schedule
    hours: float
    paid_hours: float
    cost: float
    shifts: pd.DataFrame | None
    period_minimums: pd.DataFrame
    """The minimum of `windows` and of `people` in each period."""


class RosterSolver:
    """Converts the required windows of each period to the cheapest roster that provides them.

    The constructor raises `InputError` if `shifts` cannot cover the opening hours.
    """

    def __init__(
        self, bank: Bank, every: float, shrinkage: float, shifts: Sequence[Shift] | None, max_windows: int
    ) -> None:
        if not 0 <= validate_finite_number("shrinkage", shrinkage) < 1:
            raise InputError(f"shrinkage must be in [0, 1), such as 0.3, got {shrinkage}")
        self._bank = bank
        self._every = every
        self._availability = 1 - shrinkage
        self._shifts = shifts
        self._max_windows = max_windows
        self._rosters: dict[WindowCounts, Roster] = {}

        self._period_labels = format_period_labels(bank, every)
        period_starts = _round_values(every * np.arange(len(self._period_labels)))
        self._segment_starts, self._coverage = _compute_coverage(bank, period_starts, shifts or ())
        self._segment_periods = period_starts.searchsorted(self._segment_starts, side="right") - 1
        if shifts:
            self._validate_coverage(shifts)

    def solve_roster(self, plan: WindowCounts) -> Roster:
        """Return the cheapest roster that provides `plan` at every instant that a shift covers."""
        if plan not in self._rosters:
            self._rosters[plan] = self._build_roster(plan)
        return self._rosters[plan]

    def _build_roster(self, plan: WindowCounts) -> Roster:
        required_windows = np.take(plan, self._segment_periods)
        people = np.ceil(_round_values(required_windows / self._availability)).astype(np.int64)
        if self._shifts:
            shift_counts = solve_cover(self._coverage, people, [shift.cost for shift in self._shifts])
            people = self._coverage @ shift_counts
            shift_table = _build_shift_table(self._shifts, shift_counts)
            paid_hours, cost = shift_table[["paid_hours", "total_cost"]].sum().tolist()
        else:
            shift_table = None
            paid_hours = cost = self._compute_hours(people)
        windows = np.minimum(_round_values(people * self._availability).astype(np.int64), self._max_windows)
        segments = pd.DataFrame({"windows": windows, "people": people})
        return Roster(
            windows=self._build_schedule(windows),
            people=self._build_schedule(people),
            hours=self._compute_hours(windows),
            paid_hours=paid_hours,
            cost=cost,
            shifts=shift_table,
            period_minimums=segments.groupby(self._segment_periods).min(),
        )

    def _compute_hours(self, counts: IntArray) -> float:
        return float(self._build_schedule(counts).integrate(self._bank.close)) / MINUTES_PER_HOUR

    def _build_schedule(self, counts: IntArray) -> Schedule:
        """Build a schedule of equal periods, unless the segments' `counts` change inside a period."""
        is_period_start = np.diff(self._segment_periods, prepend=-1) > 0
        is_change = np.diff(counts, prepend=-1) != 0
        if is_period_start[is_change].all():
            return Schedule(counts[is_period_start].tolist(), self._every)
        return Schedule(dict(zip(self._segment_starts[is_change].tolist(), counts[is_change].tolist())))

    def _validate_coverage(self, shifts: Sequence[Shift]) -> None:
        """Require a shift wherever customers can arrive, and at `close`, to serve those who remain."""
        bank = self._bank
        bounds = np.append(self._segment_starts, bank.close)
        is_required = (
            np.diff(Schedule.from_constant(1 if bank.rate is None else bank.rate).integrate(bounds)) > 0
        )
        is_required[-1] = True
        is_uncovered = is_required & ~self._coverage.any(axis=1)
        if not is_uncovered.any():
            return
        gaps = bounds[np.flatnonzero(np.diff(is_uncovered, prepend=False, append=False))].reshape(-1, 2)
        gap_labels = ", ".join(map(self._format_range, gaps))
        periods = np.unique(self._segment_periods[is_uncovered])
        period_labels = ", ".join(self._period_labels[period] for period in periods)
        raise InputError(
            f"shifts must cover the opening hours {self._format_range(bounds[[0, -1]])}, but no shift covers "
            f"{gap_labels} (the {'period' if len(periods) == 1 else 'periods'} from {period_labels}), "
            f"got {truncate_repr(list(map(str, shifts)))}. "
            f"A shift's start is a time of day, and the bank has opens={bank.opens:g} minutes since midnight."
        )

    def _format_range(self, times: FloatArray) -> str:
        return "-".join(map(format_time_of_day, self._bank.opens + times))


def solve_cover(coverage: BoolArray, demands: IntArray, costs: Sequence[float]) -> IntArray:
    """Minimize `costs @ counts` over integers, so that `coverage @ counts >= demands` in non-empty rows."""
    from scipy.optimize import LinearConstraint, milp

    is_covered = coverage.any(axis=1)
    solution = milp(
        np.divide(costs, min(costs)),  # The solver's tolerances are absolute.
        constraints=LinearConstraint(coverage[is_covered], lb=demands[is_covered]),
        integrality=np.ones(len(costs), dtype=int),
        options={"mip_rel_gap": 0},
    )
    if not solution.success:
        raise TickwiseError(
            f"milp failed for shifts with costs from {min(costs):g} to {max(costs):g}: {solution.message}"
        )
    return np.asarray(np.rint(solution.x), dtype=np.int64)


def _compute_coverage(
    bank: Bank, period_starts: FloatArray, shifts: Sequence[Shift]
) -> tuple[FloatArray, BoolArray]:
    """Return the start of each segment, and whether each shift (column) covers each segment (row)."""
    starts = np.array([shift.start for shift in shifts], dtype=float) - bank.opens
    lengths = np.array([shift.length for shift in shifts], dtype=float)
    if bank.close <= MINUTES_PER_DAY:
        # Shifts recur daily, so the previous day's night shift covers the morning.
        starts = starts % MINUTES_PER_DAY - np.array([[0], [MINUTES_PER_DAY]])
    starts, ends = _round_values(np.atleast_2d(starts)), _round_values(np.atleast_2d(starts + lengths))
    bounds = np.append(starts, ends)
    segment_starts = np.union1d(period_starts, bounds[(bounds > 0) & (bounds < _round_values(bank.close))])
    times = segment_starts[:, None, None]
    return segment_starts, np.asarray(((starts <= times) & (times < ends)).any(axis=1))


def _round_values(values: ArrayLike) -> FloatArray:
    return np.asarray(values, dtype=float).round(ROUNDING_DECIMALS)


def _build_shift_table(shifts: Sequence[Shift], counts: IntArray) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "start": [format_time_of_day(shift.start) for shift in shifts],
            "length": [shift.length for shift in shifts],
            "cost": [shift.cost for shift in shifts],
            "count": counts,
        },
        index=pd.Index(map(str, shifts), name="shift"),
    )
    return table.assign(
        paid_hours=counts * table["length"] / MINUTES_PER_HOUR,
        total_cost=counts * table["cost"].astype(float),
    )
