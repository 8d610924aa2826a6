"""The result of `staff`, with its text and its figures."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...models.bank import Bank
from ...sim import look
from ...sim.schedule import Schedule
from ..plots.axes import format_interval_name, get_error_bar_lengths, set_category_ticks
from ..plots.caveats import explain_caveats, mark_caveats
from ..plots.history_axes import set_time_of_day_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class StaffingResult:
    """The schedule that `staff` found, and its service levels on days that the search did not use.

    Attributes
    ----------
    bank
        The bank with the planned `windows`.
    windows
        The number of open windows in each period. With shifts, it is what they provide, and it can change
        inside a period.
    hours
        Teller-hours at open windows, up to `close`.
    share
        The target service level.
    service_level
        One row per period: `windows`, the pooled service level `mean`, its 95% confidence interval `low` to
        `high`, and the number of days `n`. If a period has no estimate, a column `reason` says why. The
        interval includes the bank's `uncertainty`, if it has one. Shrinkage or shifts add the column
        `people`, and shifts add `required`. `windows` and `people` are the minimum in the period.
    uncertainty_hours
        The part of `hours` that is due to the bank's `uncertainty`, and that a longer log would reduce.
    required
        The number of windows that each period requires. Without shifts, it equals `windows`.
    people
        The number of people scheduled, including those whom `shrinkage` makes unavailable.
    shrinkage
        The proportion of paid time that is unavailable.
    paid_hours
        The hours of all people scheduled. A shift counts in full, even outside the opening hours.
    shifts
        One row per allowed shift: `start`, `length` in minutes, `cost` per person, the `count` of people,
        `paid_hours` and `total_cost`. None without shifts.
    cost
        The total cost of the shifts. Without shifts, it equals `paid_hours`.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> plan = tw.staff(Bank(gap=10, service=15, close=60, line="shared"))
    >>> plan.hours, plan.service_level["mean"].tolist()
    (2.0, [1.0])
    """

    bank: Bank
    windows: Schedule
    hours: float
    share: float
    service_level: pd.DataFrame
    uncertainty_hours: float = 0
    _: KW_ONLY
    required: Schedule
    people: Schedule
    shrinkage: float
    paid_hours: float
    shifts: pd.DataFrame | None
    cost: float

    def __repr__(self) -> str:
        target = f"{self.share * 100:g}% of each period's arrivals within {self.bank.target_wait:g} min"
        table = self.service_level.round(3).rename(columns={"mean": "in time", "n": "days"})
        lines = [f"{round(self.hours, 2):g} teller-hours serve {target}. On fresh days:", str(table)]
        if self.bank.uncertainty is not None:
            day_count = self.bank.uncertainty.day_count
            lines.append(
                f"{round(self.uncertainty_hours, 2):g} of the teller-hours allow for the sampling error of "
                f"a log of {day_count:,} {'day' if day_count == 1 else 'days'}, which the intervals include."
            )
        if self.shrinkage > 0:
            lines.append(
                f"With {self.shrinkage * 100:g}% shrinkage, {round(self.paid_hours, 2):g} hours are paid."
            )
        if self.shifts is not None:
            used_shifts = self.shifts[self.shifts["count"] > 0].drop(columns=["start", "length"])
            lines += [
                f"{used_shifts['count'].sum():,} shifts of {round(self.paid_hours, 2):g} hours in total cost "
                f"{round(self.cost, 2):,.12g}:",
                used_shifts.round(2).to_string(),
            ]
        return "\n".join(lines)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Plot the number of open windows in each period.

        With shrinkage or shifts, plot the required and the provided windows, and the people scheduled.

        Parameters
        ----------
        ax
            The axes to draw on. By default, a new figure is created.

        Returns
        -------
        matplotlib.axes.Axes
            The axes of the plot.
        """
        table = self.service_level
        ax = look.get_or_create_axes(ax)
        if self.shrinkage > 0 or self.shifts is not None:
            return self._plot_roster(ax)
        bars = ax.bar(range(len(table)), table["windows"], color=look.SKY_BLUE)
        ax.bar_label(bars)
        ax.locator_params(axis="y", integer=True)
        ax.margins(y=0.12)
        set_category_ticks(ax.xaxis, table.index)
        return look.chart(
            ax, "period (from hh:mm)", "open windows", f"The plan: {round(self.hours, 2):g} teller-hours"
        )

    def plot_service_level(self, *, ax: Axes | None = None) -> Axes:
        """Plot each period's service level with its confidence interval, and the target.

        Parameters
        ----------
        ax
            The axes to draw on. By default, a new figure is created.

        Returns
        -------
        matplotlib.axes.Axes
            The axes of the plot.
        """
        table = self.service_level
        ax = look.get_or_create_axes(ax)
        errors = get_error_bar_lengths(table)
        ax.errorbar(
            range(len(table)), table["mean"], errors, fmt="o", color=look.BLUE, capsize=3, label="fresh days"
        )
        ax.axhline(self.share, color=look.RED, linestyle="--", label="target")
        ax.set_xlim(-0.6, len(table) - 0.4)
        set_category_ticks(ax.xaxis, table.index)
        look.legend(ax)
        mark_caveats(ax, table, range(len(table)))
        explain_caveats(ax, table)
        title = f"Served within {self.bank.target_wait:g} min, with {format_interval_name(table)}"
        return look.chart(ax, "period of arrival (from hh:mm)", "share of arrivals", title)

    def _plot_roster(self, ax: Axes) -> Axes:
        def draw_steps(schedule: Schedule, label: str, **style: Any) -> None:
            edges = np.append(schedule.start_times, self.bank.close)
            ax.stairs(schedule.values, edges, label=label, **style)

        if self.people != self.windows:
            draw_steps(self.people, "people scheduled", color=look.LIGHT_GREY, fill=True)
        draw_steps(self.windows, "windows provided", color=look.SKY_BLUE, fill=True)
        draw_steps(self.required, "windows required", color=look.TEXT_COLOUR, linewidth=2, baseline=None)
        ax.locator_params(axis="y", integer=True)
        ax.margins(x=0, y=0.12)
        look.legend(ax)
        time_label = set_time_of_day_ticks(ax, self.bank.opens, self.bank.close)
        title = f"The plan: {round(self.hours, 2):g} teller-hours, {round(self.paid_hours, 2):g} paid hours"
        return look.chart(ax, time_label, "windows or people", title)
