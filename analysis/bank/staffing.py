"""The window schedule with the fewest teller-hours that meets a service level in every period."""

from __future__ import annotations

from dataclasses import replace
from math import floor
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...models.bank import Bank
from ...models.bank.customers import MINUTES_PER_HOUR, get_class_shares, get_mean_busyness
from ...models.bank.model import MAX_WINDOW_COUNT
from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.schedule import Schedule
from ...sim.study.progress import ProgressBar
from ...sim.validation import validate_finite_number, validate_integer
from ..intervals import DEFAULT_CONFIDENCE, MeanEstimate, validate_confidence
from ..queueing import compute_erlang_c
from ..summary_table import build_summary_table
from .group_totals import format_period_labels, resolve_period_length
from .load_errors import compute_response_widths, sample_load_errors
from .period_controls import PeriodControls
from .roster import RosterSolver
from .safety_staffing import add_safety_windows, compute_load_margins, include_load_errors
from .service_levels import DaySimulator, PeriodSample, WindowCounts
from .shifts import ShiftSource, parse_shifts
from .staffing_result import StaffingResult
from .staffing_search import StaffingLocalSearch
from .theory import compute_mean_service_time

if TYPE_CHECKING:
    from distributed import Client

MAX_PERIOD_COUNT = 100


def staff(
    bank: Bank,
    share: float = 0.8,
    seed: int = 0,
    jobs: int = 1,
    *,
    every: float | None = None,
    max_windows: int | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    shrinkage: float = 0,
    shifts: ShiftSource | None = None,
    client: Client | None = None,
    progress: bool = True,
) -> StaffingResult:
    """Search for the window schedule with the fewest teller-hours that meets a service level in every period.

    Parameters
    ----------
    bank
        The bank to staff, without a `log`. Its `windows` are replaced.
    share
        Target proportion of each period's arrivals whose service starts within the bank's `target_wait`,
        in (0, 1).
    seed
        Seed of the simulated days.
    jobs
        Number of worker processes.
    every
        Period length in minutes. Defaults to that of the bank's schedules, or to 60.
    max_windows
        Upper bound on the open windows in any period.
    confidence
        For a bank with `uncertainty`, as `fit` returns: the probability with which the true system meets
        `share` in every period. For known parameters, pass `bank.replace(uncertainty=None)`.
    shrinkage
        The proportion of paid time that is unavailable for service, in [0, 1): breaks, training, absence.
        `n` people provide `floor(n * (1 - shrinkage))` windows.
    shifts
        The allowed shifts: a list of `Shift`, tuples `(start, length)` or `(start, length, cost)`, dicts or
        text such as `"09:00-13:00"`; or a DataFrame or a file with those columns. The result is then the
        cheapest set of shifts that covers the required windows, simulated with the windows that it provides.
    client
        Dask client that executes the runs.
    progress
        Whether to show a progress bar during a long search.

    Returns
    -------
    StaffingResult
        The schedule and its service level in each period.

    Raises
    ------
    InputError
        If an argument is invalid, `every` gives more than 100 periods, `shifts` leave a period
        uncovered, or `room` or `max_windows` makes the target infeasible.

    Notes
    -----
    A local search starts from the Erlang C staffing of each period and evaluates all schedules on the same
    simulated days. A period is feasible only if the lower confidence bound of its service level reaches
    `share`. The result is then validated on independent days. It is a local optimum: no neighbouring
    schedule is both cheaper and feasible.

    Each service level is estimated with control variates from the samples that take effect in its period or
    the one before, weighted by the workload. The interval allows for skewness and rare events.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> bank = Bank(rate=tw.Schedule([6, 24], every=30), close=60, service=tw.Exponential(4), line="shared")
    >>> tw.staff(bank, share=0.7).windows
    Schedule([1, 2], every=30)
    """
    if not isinstance(bank, Bank) or bank.log is not None:
        raise InputError(
            f"bank must be a Bank without a log, such as fit(log).bank, got {truncate_repr(bank)}"
        )
    if not 0 < validate_finite_number("share", share) < 1:
        raise InputError(f"share must be in (0, 1), such as 0.8, got {share}")
    validate_confidence(confidence)
    every = resolve_period_length(bank, every)
    period_labels = format_period_labels(bank, every)
    if len(period_labels) > MAX_PERIOD_COUNT:
        raise InputError(
            f"every must give at most {MAX_PERIOD_COUNT} periods, got {every} ({len(period_labels)} periods)"
        )
    erlang_c_plan = compute_erlang_c_staffing(bank, share, every)
    if max_windows is None:
        # A generous bound, so that the search terminates if the target is infeasible.
        max_windows = min(bank.room or MAX_WINDOW_COUNT, 20 * max(erlang_c_plan) + 20, MAX_WINDOW_COUNT)
    else:
        max_windows = validate_integer("max_windows", max_windows, minimum=1)
    allowed_shifts = None if shifts is None else parse_shifts(shifts)
    solver = RosterSolver(bank, every, shrinkage, allowed_shifts, max_windows)

    with ProgressBar(enabled=progress) as progress_bar:
        controls = PeriodControls.from_bank(bank, every, validate_integer("seed", seed))
        simulator = DaySimulator(bank, controls, seed, jobs, client, progress_bar)
        search = StaffingLocalSearch(simulator, share, max_windows)
        plan = tuple(min(window_count, max_windows) for window_count in erlang_c_plan)
        plan = search.make_feasible(plan)
        plan = search.minimize_windows(plan)
        plan = search.make_feasible(plan)  # A move is tested only on the periods next to it.
        plan, samples = search.validate_plan(plan)

        known_plan, load_errors = plan, None
        if bank.uncertainty is not None and bank.rate is not None:
            load_errors = sample_load_errors(bank.uncertainty, plan, every, share, seed)
            response_widths = compute_response_widths(bank.uncertainty, plan)
            margins = compute_load_margins(_estimate_service_levels(samples), share, response_widths)
            plan = add_safety_windows(plan, margins, load_errors, confidence, max_windows)

        if allowed_shifts:
            simulator = replace(simulator, get_windows=lambda counts: solver.solve_roster(counts).windows)
            search = StaffingLocalSearch(simulator, share, max_windows)
        if plan != known_plan or solver.solve_roster(plan).windows != Schedule(plan, every):
            plan, samples = search.validate_plan(plan)
        estimates = _estimate_service_levels(samples)
        if load_errors is not None:
            estimates = include_load_errors(estimates, simulator, plan, load_errors)

    table = _build_service_level_table(estimates, samples, period_labels)
    roster = solver.solve_roster(plan)
    known_hours = roster.hours if load_errors is None else solver.solve_roster(known_plan).hours
    counts = roster.period_minimums.set_axis(table.index)
    if allowed_shifts:
        counts.insert(0, "required", plan)
    elif shrinkage == 0:
        counts = counts.drop(columns="people")
    for index, name in enumerate(counts.columns):
        table.insert(index, name, counts[name])
    return StaffingResult(
        bank.replace(windows=roster.windows),
        roster.windows,
        roster.hours,
        share,
        table,
        uncertainty_hours=max(roster.hours - known_hours, 0),
        required=Schedule(plan, every),
        people=roster.people,
        shrinkage=shrinkage,
        paid_hours=roster.paid_hours,
        shifts=roster.shifts,
        cost=roster.cost,
    )


def _estimate_service_levels(samples: list[PeriodSample]) -> list[MeanEstimate]:
    return [sample.estimate_service_level(DEFAULT_CONFIDENCE) for sample in samples]


def compute_erlang_c_staffing(bank: Bank, share: float, every: float) -> WindowCounts:
    """Staff each period independently by Erlang C, which ignores queues that carry over between periods."""
    mean_service_time = compute_mean_service_time(bank, get_class_shares(bank)) or bank.service.mean
    period_bounds = every * np.arange(len(format_period_labels(bank, every)) + 1)
    hourly_rate = Schedule.from_constant(MINUTES_PER_HOUR / bank.gap.mean if bank.rate is None else bank.rate)
    mean_hourly_rates = np.diff(hourly_rate.integrate(period_bounds)) / every
    arrival_rates = mean_hourly_rates / MINUTES_PER_HOUR * get_mean_busyness(bank)
    factors = np.diff(Schedule.from_constant(bank.service_factor).integrate(period_bounds)) / every
    service_times = mean_service_time * factors
    peak_load = (arrival_rates * service_times).max()
    if not peak_load < MAX_WINDOW_COUNT:
        raise InputError(
            f"bank must have an offered load below {MAX_WINDOW_COUNT:,} windows, got {peak_load:,.0f}"
        )
    plan = [
        _find_min_window_count(rate, service_time, bank.target_wait, share)
        for rate, service_time in zip(arrival_rates, service_times)
    ]
    plan[-1] = max(plan[-1], 1)  # The last period lasts until all customers are served.
    return tuple(plan)


def _find_min_window_count(
    arrival_rate: float, mean_service_time: float, target_wait: float, share: float
) -> int:
    offered_load = arrival_rate * mean_service_time
    if offered_load == 0:
        return 1 if arrival_rate > 0 else 0
    window_count = floor(offered_load) + 1
    while compute_erlang_c(arrival_rate, mean_service_time, window_count, target_wait).service_level < share:
        window_count += 1
    return window_count


def _build_service_level_table(
    estimates: list[MeanEstimate], samples: list[PeriodSample], period_labels: list[str]
) -> pd.DataFrame:
    mean, low, high, reason = (np.array(column)[:, None] for column in zip(*estimates))
    periods = pd.DataFrame({"period": period_labels})
    reason = np.where(np.isnan(mean), "no arrivals", reason)
    day_counts = [[sample.day_count] for sample in samples]
    table = build_summary_table(
        periods, ["service_level"], mean=mean, low=low, high=high, n=day_counts, reason=reason
    )
    return table.droplevel("metric")
