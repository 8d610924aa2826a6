"""The result of `fit`, with its text report and plots."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...models.bank import Bank
from ...sim import look
from ...sim.arrays import FloatArray
from ...sim.distributions import Distribution, Empirical
from ...sim.errors import InputError
from ...sim.schedule import Schedule
from ..plots.axes import set_category_ticks
from .fit_check import DEFAULT_CHECK_REPS, check_fit, plot_fit_check

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HISTOGRAM_BIN_COUNT = 40
HISTOGRAM_MAX_QUANTILE = 0.99
DENSITY_POINT_COUNT = 300


@dataclass(frozen=True)
class BankFitResult:
    """A bank fitted by `fit`, and the statistics from which it was estimated. Times are in minutes.

    Attributes
    ----------
    bank
        The fitted model. Its minute 0 is the start of the first period with an arrival, and its `windows`
        are an initial estimate by Erlang C.
    rates
        Arrivals per hour in each period, averaged over the days.
    days
        Number of arrivals on each day.
    services
        Candidate service time distributions, best first. The columns are `distribution`, `bic` (lower is
        better) and `gap` (the Kolmogorov-Smirnov statistic).
    durations
        Observed service times, divided by the bank's `service_factor`, in ascending order.
    arrivals
        The rows that were used, with the columns `day`, `minute` (since midnight), `abandoned`, `duration`
        and `wait`.
    set_aside
        Rows that were excluded fully or partly. The columns are `row`, `column`, `value`, `problem` and
        `action`.
    notes
        Observed statistics for validating the model, and warnings about probable input errors.

    Examples
    --------
    >>> import tickwise as tw
    >>> result = tw.fit("calls.csv")
    >>> result.services.columns.tolist()
    ['distribution', 'bic', 'gap']
    >>> result.days.tolist()
    [190]
    """

    bank: Bank
    rates: pd.Series
    days: pd.Series
    services: pd.DataFrame
    durations: FloatArray
    arrivals: pd.DataFrame
    set_aside: pd.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        bank, days = self.bank, self.days
        lines = [
            f"{days.sum():,} arrivals on {len(days)} days ({days.min():,} to {days.max():,} a day)",
            f"rate      {bank.rate} an hour, from {self.rates.index[0]}",
            f"busyness  {bank.busyness or 'none: the days vary no more than chance allows'}",
            f"service   {_format_distribution(bank.service, 'as observed')}",
            *([f"          times {bank.service_factor}"] if bank.service_factor != 1 else []),
            f"patience  {_format_distribution(bank.patience, 'Kaplan-Meier') if bank.patience else 'none'}",
            *self.notes,
            *_format_issues(self.set_aside),
        ]
        return "\n".join(lines)

    def check(
        self, windows: int | Schedule | str | None = None, *, reps: int = DEFAULT_CHECK_REPS, seed: int = 0
    ) -> pd.DataFrame:
        """Compare the log's waits and abandonment with those of the fitted bank, by period of arrival.

        Parameters
        ----------
        windows
            The windows that were open in the log, from the bank's minute 0: a number or a schedule. By
            default, they are inferred from the log's concurrent services.
        reps
            Number of days to simulate, at least 20.
        seed
            Seed of the simulated days.

        Returns
        -------
        pandas.DataFrame
            Indexed by `metric` and `period`, where the period "all" is the whole day. `observed` and
            `simulated` are means over the customers of all days, as in `by_period`. `low` and `high` bound
            the 95% prediction interval for a log of this length, and `agrees` is whether it contains
            `observed`. `attrs` has `windows`, as text, and `windows_source`: "given" or "inferred".

        Raises
        ------
        InputError
            If the log has no waiting times, or `windows` or `reps` is invalid.
        """
        return check_fit(self.bank, self.arrivals, windows, reps, seed)

    def plot_check(
        self,
        metric: str = "wait",
        *,
        windows: int | Schedule | str | None = None,
        reps: int = DEFAULT_CHECK_REPS,
        seed: int = 0,
        ax: Axes | None = None,
    ) -> Axes:
        """Plot the observed and the simulated means of `check`, with the prediction intervals.

        Parameters
        ----------
        metric
            "wait" or, if customers abandoned, "abandoned".
        windows, reps, seed
            As in `check`.
        ax
            Axes to draw on. By default, a new figure is created.

        Returns
        -------
        matplotlib.axes.Axes
            The axes of the plot.
        """
        return plot_fit_check(self.check(windows, reps=reps, seed=seed), metric, ax=ax)

    def plot_services(self, *, ax: Axes | None = None) -> Axes:
        """Plot a histogram of the observed service times with the density of each candidate.

        Parameters
        ----------
        ax
            Axes to draw on. By default, a new figure is created.

        Returns
        -------
        matplotlib.axes.Axes
            The axes of the plot.
        """
        if len(self.durations) == 0:
            raise InputError("plot_services requires individual service times, got an interval report")
        ax = look.get_or_create_axes(ax)
        max_minutes = np.quantile(self.durations, HISTOGRAM_MAX_QUANTILE)
        bin_edges = np.linspace(0, max_minutes, HISTOGRAM_BIN_COUNT + 1)
        bin_width = bin_edges[1]
        # density=True would normalize over the plotted range only, and so overstate the density.
        weights = np.full(len(self.durations), 1 / len(self.durations) / bin_width)
        bar_heights, *_ = ax.hist(
            self.durations, list(bin_edges), weights=weights, color=look.LIGHT_GREY, label="observed"
        )

        minutes = np.linspace(bin_width / 4, max_minutes, DENSITY_POINT_COUNT)
        for rank, (name, candidate) in enumerate(self.services["distribution"].items(), start=1):
            style_index = sorted(self.services.index).index(name)  # Independent of the rank.
            ax.plot(
                minutes,
                candidate.convert_to_scipy().pdf(minutes),
                color=look.SERIES_COLOURS[style_index],
                linestyle=look.LINE_STYLES[style_index],
                label=f"{rank}. {name}",
            )
        ax.set_ylim(0, 1.3 * np.max(bar_heights))
        ax.legend(frameon=False)

        is_empirical = isinstance(self.bank.service, Empirical)
        selection = "the observed times, as none fits" if is_empirical else "the first"
        title = f"Ranked by BIC; the bank uses {selection}"
        scaling = "" if self.bank.service_factor == 1 else " over service_factor"
        return look.chart(ax, f"service time{scaling} (min)", "density (per min)", title)

    def plot_rates(self, *, ax: Axes | None = None) -> Axes:
        """Plot the arrival rate of each period as a bar chart.

        Parameters
        ----------
        ax
            Axes to draw on. By default, a new figure is created.

        Returns
        -------
        matplotlib.axes.Axes
            The axes of the plot.
        """
        ax = look.get_or_create_axes(ax)
        ax.bar(range(len(self.rates)), self.rates, color=look.SKY_BLUE)
        set_category_ticks(ax.xaxis, self.rates.index)
        return look.chart(ax, "period (from hh:mm)", "arrivals (per hour)", f"Mean of {len(self.days)} days")


def _format_distribution(distribution: Distribution, empirical_name: str) -> str:
    description = empirical_name if isinstance(distribution, Empirical) else distribution
    return f"{description}, mean {distribution.mean:.2f} min ({distribution.mean * 60:.0f} s)"


def _format_issues(issues: pd.DataFrame) -> Iterator[str]:
    """Yield one line per type of issue, with its row count and first occurrence."""
    for (column, problem, action), rows in issues.groupby(["column", "problem", "action"], sort=False):
        noun = "row" if len(rows) == 1 else "rows"
        first_occurrence = f"row {rows['row'].iloc[0]}, {rows['value'].iloc[0]!r}"
        yield f"{len(rows):,} {noun} {action}: {column} {problem} (first: {first_occurrence})"
