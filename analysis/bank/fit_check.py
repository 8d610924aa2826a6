"""Comparison of a log's waits and abandonment with those of the bank that was fitted to it."""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...models.bank import Bank
from ...sim import look
from ...sim.arrays import FloatArray
from ...sim.errors import InputError
from ...sim.schedule import Schedule
from ...sim.study.sweep import sweep
from ..intervals import DEFAULT_CONFIDENCE
from ..plots.axes import set_category_ticks
from ..runs_frame import convert_to_float_array, format_axis_label
from .group_totals import GroupTotalsBank, format_period_labels, resolve_period_length, split_totals
from .service_fitting import compute_period_indices
from .window_inference import infer_window_counts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_CHECK_REPS = 200
MIN_CHECK_REPS = 20
RESAMPLE_COUNT = 2000
WHOLE_DAY_LABEL = "all"
DENOMINATOR_COLUMNS = {"wait": "entered", "abandoned": "customers"}
"""The total by which `by_period` divides each metric."""


def check_fit(
    bank: Bank, arrivals: pd.DataFrame, windows: int | Schedule | str | None, reps: int, seed: int
) -> pd.DataFrame:
    """Build the table that `BankFitResult.check` describes."""
    if not arrivals["wait"].notna().any():
        raise InputError("check requires a log with waiting times, got none. Set wait, or start and end.")
    if not isinstance(reps, int | np.integer) or reps < MIN_CHECK_REPS:
        raise InputError(f"reps must be an integer of at least {MIN_CHECK_REPS}, got {reps!r}")
    every = resolve_period_length(bank, None)
    labels = format_period_labels(bank, every)
    windows_source = "inferred" if windows is None else "given"
    if windows is None:
        windows = Schedule(infer_window_counts(arrivals, bank.opens, len(labels), every), every)
    bank = bank.replace(windows=windows)

    runs = sweep(GroupTotalsBank(**bank.get_explicit_params(), every=every), reps=reps, seed=seed)
    daily_totals = {
        name: np.column_stack([totals, totals.sum(axis=1)])
        for name, totals in split_totals(convert_to_float_array(runs)).items()
    }
    period_indices = compute_period_indices(arrivals["minute"].to_numpy(), bank.opens, len(labels), every)
    observed_groups = [arrivals[period_indices == index] for index in range(len(labels))] + [arrivals]
    metrics = ["wait", "abandoned"] if arrivals["abandoned"].any() else ["wait"]
    rng = np.random.default_rng(seed)
    rows = []
    for metric in metrics:
        totals, counts = daily_totals[metric], daily_totals[DENOMINATOR_COLUMNS[metric]]
        for index, group in enumerate(observed_groups):
            day_count = group.dropna(subset=metric)["day"].nunique()
            prediction = _predict_ratio(totals[:, index], counts[:, index], day_count, rng)
            rows.append((group[metric].mean(), *prediction))

    row_index = pd.MultiIndex.from_product([metrics, [*labels, WHOLE_DAY_LABEL]], names=["metric", "period"])
    table = pd.DataFrame(rows, row_index, ["observed", "simulated", "low", "high"])
    is_inside = table["observed"].between(table["low"], table["high"])
    table["agrees"] = is_inside.astype("boolean").mask(table["low"].isna())
    table.attrs.update(windows=str(bank.windows), windows_source=windows_source)
    return table


def format_observed_means(arrivals: pd.DataFrame) -> str:
    """Format the mean wait as `by_period` and as `summarize` average it, and the abandoned proportion."""
    daily_means = arrivals.groupby("day")["wait"].mean()
    return (
        f"observed  mean wait {arrivals['wait'].mean():.2f} min over all customers, "
        f"{daily_means.mean():.2f} min as a mean of daily means; {arrivals['abandoned'].mean():.1%} gave up"
    )


def format_check_heading(table: pd.DataFrame) -> str:
    """Format the windows of a result of `check_fit`, and its number of disagreements."""
    verdicts = table["agrees"].dropna()
    return (
        f"Check with the {table.attrs['windows_source']} windows {table.attrs['windows']}: {verdicts.sum()} "
        f"of {len(verdicts)} observed means are in their {DEFAULT_CONFIDENCE:.0%} prediction intervals"
    )


def plot_fit_check(table: pd.DataFrame, metric: str, *, ax: Axes | None = None) -> Axes:
    """Plot one metric of a result of `check_fit`."""
    metrics = table.index.unique("metric").tolist()
    if metric not in metrics:
        raise InputError(f"metric must be one of {metrics}, got {metric!r}")
    rows = pd.DataFrame(table.xs(metric)).drop(WHOLE_DAY_LABEL)
    ax = look.get_or_create_axes(ax)
    positions = np.arange(len(rows))
    interval_label = f"{DEFAULT_CONFIDENCE:.0%} prediction\ninterval"
    heights = rows["high"] - rows["low"]
    ax.bar(positions, heights, 0.6, rows["low"], color=look.SKY_BLUE, alpha=0.4, label=interval_label)
    ax.hlines(rows["simulated"], positions - 0.3, positions + 0.3, color=look.BLUE, label="simulated")
    is_outside = ~rows["agrees"].fillna(True).to_numpy(bool)
    for row_mask, marker, colour, label in [
        (~is_outside, "o", look.TEXT_COLOUR, "observed"),
        (is_outside, "X", look.RED, "observed, outside"),
    ]:
        if row_mask.any():
            values = rows["observed"][row_mask]
            ax.plot(positions[row_mask], values, marker, color=colour, label=label, clip_on=False)
    ax.use_sticky_edges = False
    ax.set_ylim(bottom=0)
    set_category_ticks(ax.xaxis, rows.index)
    look.legend(ax)
    title = f"The log against the fitted bank, with the {table.attrs['windows_source']} windows"
    return look.chart(ax, "period of arrival (from hh:mm)", format_axis_label(metric, Bank.units), title)


def _predict_ratio(
    totals: FloatArray, counts: FloatArray, day_count: int, rng: np.random.Generator
) -> tuple[float, float, float]:
    """Return the pooled ratio of simulated days, and a bootstrap interval for that of `day_count` others."""
    totals, counts = totals[counts > 0], counts[counts > 0]
    if len(counts) == 0:
        return nan, nan, nan
    ratio = totals.sum() / counts.sum()
    if day_count == 0:
        return ratio, nan, nan
    # A resample of this size has the variance of the log's mean plus that of the simulated mean.
    resample_size = max(1, round(1 / (1 / day_count + 1 / len(counts))))
    indices = rng.integers(len(counts), size=(RESAMPLE_COUNT, resample_size))
    ratios = totals[indices].sum(axis=1) / counts[indices].sum(axis=1)
    low, high = np.quantile(ratios, [(1 - DEFAULT_CONFIDENCE) / 2, (1 + DEFAULT_CONFIDENCE) / 2])
    return ratio, low, high
