"""A bank's metrics by arrival period and by customer class, pooled over days."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from ...models.bank import Bank
from ...models.bank.records import CustomerRecords
from ...sim import look
from ...sim.arrays import FloatArray
from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.run import Run
from ...sim.study.sweep import sweep
from ..exact_scenarios import find_exact_scenarios
from ..plots.axes import format_interval_name, get_error_bar_lengths, set_category_ticks
from ..plots.caveats import explain_caveats, mark_caveats
from ..runs_frame import convert_to_float_array, format_axis_label
from ..summary import select_metric_summary
from .group_totals import (
    GroupTotalsBank,
    build_pooled_table,
    compute_group_totals,
    format_period_labels,
    resolve_period_length,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type BankOrRuns = Bank | Run | Iterable[Run]


def by_period(
    days: BankOrRuns, every: float | None = None, *, reps: int = 200, seed: int = 0, jobs: int = 1
) -> pd.DataFrame:
    """Compute a bank's metrics for the customers who arrive in each period.

    Parameters
    ----------
    days
        A `Bank` to simulate, or one or more runs of the same `Bank`.
    every
        Period length in minutes. Defaults to that of the bank's schedules, or to 60.
    reps
        Number of days to simulate if `days` is a `Bank`.
    seed
        Seed of the simulated days.
    jobs
        Number of worker processes.

    Returns
    -------
    pandas.DataFrame
        Indexed by `period` and `metric`, with the columns `mean`, `low` and `high` (the 95% confidence
        interval) and `n` (the number of days). If any row has NaN bounds, a column `reason` says why.

    Raises
    ------
    InputError
        If `days` is neither a `Bank` nor distinct runs of one `Bank`, or `every` gives more than 2,000
        periods.

    Notes
    -----
    The arrivals of all days are pooled, so a day with more arrivals has more weight. Each mean is a ratio of
    totals, and its interval comes from the delta method over days, with the allowances for skewness and rare
    events of `summarize`.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> table = tw.by_period(Bank(gap=5, close=120, opens=540), reps=10)
    >>> table.xs("customers", level="metric")["mean"].to_dict()
    {'09:00': 12.0, '10:00': 13.0}
    """
    bank, runs = _resolve_bank_and_runs(days)
    every = resolve_period_length(bank, every)
    daily_totals, is_exact = _collect_daily_totals(bank, runs, every, reps=reps, seed=seed, jobs=jobs)
    return build_pooled_table(daily_totals, format_period_labels(bank, every), "period", is_exact)


def by_class(days: BankOrRuns, *, reps: int = 200, seed: int = 0, jobs: int = 1) -> pd.DataFrame:
    """Compute a bank's metrics for each customer class, pooled over days as in `by_period`.

    Parameters
    ----------
    days
        A `Bank` with `classes` to simulate, or one or more runs of the same `Bank`.
    reps
        Number of days to simulate if `days` is a `Bank`.
    seed
        Seed of the simulated days.
    jobs
        Number of worker processes.

    Returns
    -------
    pandas.DataFrame
        Indexed by `class` and `metric`, with the columns `mean`, `low` and `high` (the 95% confidence
        interval) and `n` (the number of days). If any row has NaN bounds, a column `reason` says why.

    Raises
    ------
    InputError
        If `days` is neither a `Bank` nor distinct runs of one `Bank`, or the bank has no `classes`.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> classes = [{"name": "business", "share": 0.2}, {"name": "private", "share": 0.8, "priority": 1}]
    >>> table = tw.by_class(Bank(classes=classes), reps=10)
    >>> table.xs("wait", level="metric")["mean"].idxmin()
    'business'
    """
    bank, runs = _resolve_bank_and_runs(days)
    if not bank.classes:
        raise InputError("by_class() requires a bank with classes, got classes=()")
    daily_totals, is_exact = _collect_daily_totals(bank, runs, every=None, reps=reps, seed=seed, jobs=jobs)
    class_names = [customer_class.name for customer_class in bank.classes]
    return build_pooled_table(daily_totals, class_names, "class", is_exact)


def plot_breakdown(table: pd.DataFrame, metric: str = "wait", *, ax: Axes | None = None) -> Axes:
    """Plot one metric by period or by class, as bars with confidence intervals.

    Parameters
    ----------
    table
        The result of `by_period` or `by_class`.
    metric
        The metric to plot.
    ax
        The axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `table` is not a result of `by_period` or `by_class`, or does not contain `metric`.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> ax = tw.plot_breakdown(tw.by_period(Bank(close=180), reps=10), "service_level")
    >>> len(ax.patches)
    3
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"table must be a result of by_period or by_class, got {truncate_repr(table)}")
    if table.index.names[0] not in ("period", "class"):
        raise InputError(
            "table must be a result of by_period or by_class, "
            f"got a DataFrame with the index levels {list(table.index.names)}"
        )
    rows = select_metric_summary(table, metric).droplevel("metric")
    ax = look.get_or_create_axes(ax)
    ax.bar(
        range(len(rows)),
        rows["mean"],
        yerr=get_error_bar_lengths(rows),
        color=look.SKY_BLUE,
        capsize=3,
        ecolor=look.TEXT_COLOUR,
    )
    set_category_ticks(ax.xaxis, rows.index, is_sequence=rows.index.name == "period")
    mark_caveats(ax, rows, range(len(rows)))
    explain_caveats(ax, rows)
    day_count = rows["n"].max()
    title = (
        f"Pooled over {day_count:,} days, with {format_interval_name(table)}" if day_count > 1 else "One day"
    )
    x_label = "period of arrival (from hh:mm)" if rows.index.name == "period" else "class"
    y_label = format_axis_label(metric, {**Bank.units, "customers": "a day"})
    return look.chart(ax, x_label, y_label, title)


def _resolve_bank_and_runs(days: BankOrRuns) -> tuple[Bank, list[Run] | None]:
    """Return the bank of `days`, and its runs unless they have yet to be simulated."""
    if isinstance(days, Bank):
        return days, None
    is_collection = isinstance(days, Iterable) and not isinstance(days, pd.DataFrame)
    runs = list(cast("Iterable[Run]", days if is_collection else [days]))
    if not runs:
        raise InputError(f"days must be a Bank or contain at least one run, got {truncate_repr(days)}")
    first_bank, *other_banks = [_get_customer_records(run).bank for run in runs]
    for bank in other_banks:
        if bank != first_bank:
            raise InputError(
                f"days must be runs of one Bank, got {truncate_repr(first_bank)} and {truncate_repr(bank)}"
            )
    [((seed, rep), copy_count)] = Counter(run.streams.key for run in runs).most_common(1)
    if copy_count > 1:
        raise InputError(
            f"days must contain each replication once, got seed={seed}, rep={rep} {copy_count} times. "
            "Give each run its own rep."
        )
    return cast("Bank", first_bank), runs


def _collect_daily_totals(
    bank: Bank, runs: list[Run] | None, every: float | None, *, reps: int, seed: int, jobs: int
) -> tuple[FloatArray, bool]:
    """Return the group totals of `runs`, or else of `reps` simulated days, and whether they are exact."""
    if runs is not None:
        is_exact = not any(run.streams.has_used_seed() for run in runs)
        return np.array([compute_group_totals(bank, run, every) for run in runs]), is_exact
    totals_bank = GroupTotalsBank(**bank.get_explicit_params(), every=every)
    totals = sweep(totals_bank, reps=reps, seed=seed, jobs=jobs)
    return convert_to_float_array(totals), bool(find_exact_scenarios(totals)[0])


def _get_customer_records(run: object) -> CustomerRecords:
    state = getattr(run, "state", None)
    if not isinstance(state, CustomerRecords):
        raise InputError(
            "each element of days must be a simulated day at the bank, such as Bank().run(), "
            f"got {truncate_repr(run)}"
        )
    return state
