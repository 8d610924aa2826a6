"""The plot of a mean in each period."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...sim import look
from ...sim.errors import InputError
from ..intervals import DEFAULT_CONFIDENCE
from ..runs_frame import format_axis_label, get_units
from ..tables.profiles import ProfileDescription, get_profile_description, summarize_by_time
from .axes import format_caption, get_available_size, wrap_text
from .caveats import explain_caveats, mark_caveats
from .history_axes import append_unit, set_time_of_day_ticks
from .series import SeriesGroups

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BAND_OPACITY = 0.2
MAX_MARKED_PERIOD_COUNT = 48
CAVEAT_MARKER_SIZE = 8


def plot_by_time(
    rows: pd.DataFrame,
    column: str | None = None,
    every: float | None = None,
    *,
    time: str | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    ax: Axes | None = None,
) -> Axes:
    """Plot the pooled mean in each period, with its confidence interval, as one series per scenario.

    Parameters
    ----------
    rows
        The DataFrame that `collect_table` returns, or the one that `summarize_by_time` returns.
    column, every, time, confidence
        As in `summarize_by_time`, if `rows` is not its result.
    ax
        Axes to draw on. By default a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        As `summarize_by_time` does, or if `rows` is its result and another argument contradicts it.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> rows = tw.collect_table(Bank(), "customers", {"windows": [5, 6]}, reps=20)
    >>> ax = tw.plot_by_time(rows, "wait", every=60)
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('arrival (min)', 'wait (min)')
    """
    profile, description = _resolve_profile(rows, column, every, time, confidence)
    keys = profile.index.to_frame(index=False)
    *parameter_names, period_name = keys.columns
    starts = keys[period_name].to_numpy(float)
    centres = starts + description.every / 2

    ax = look.get_or_create_axes(ax)
    width, _ = get_available_size(ax)
    series = SeriesGroups(keys, [name for name in parameter_names if keys[name].nunique(dropna=False) > 1])
    for series_index, positions in enumerate(series.row_indices):
        positions = positions[starts[positions].argsort()]
        periods = profile.iloc[positions]
        style = series.get_style(series_index)
        if len(positions) > MAX_MARKED_PERIOD_COUNT:
            style["marker"] = None
        label = series.labels[series_index] or None
        ax.plot(centres[positions], periods["mean"], markersize=4, label=label, **style)
        # A bound applies to its whole period, so the band has steps.
        edges = np.column_stack([starts[positions], starts[positions] + description.every]).ravel()
        low, high = (periods[name].to_numpy(float).repeat(2) for name in ("low", "high"))
        ax.fill_between(edges, low, high, color=style["color"], alpha=BAND_OPACITY, linewidth=0)
    series.add_key(ax)
    # A period without values is a gap in its line.
    has_mean = profile["mean"].notna().to_numpy()
    mark_caveats(ax, profile[has_mean], centres[has_mean], size=CAVEAT_MARKER_SIZE)
    explain_caveats(ax, profile[has_mean], width=width)

    end_time = starts.max() + description.every
    ax.set_xlim(starts.min(), end_time)
    units = get_units(profile)
    x_label = format_axis_label(description.time, units)
    if description.time_of_day_origin is not None:
        x_label = set_time_of_day_ticks(ax, description.time_of_day_origin, end_time)
    y_label = append_unit(description.label.replace("_", " "), units.get(description.column, ""))
    caption = format_caption((profile[has_mean] if has_mean.any() else profile)[["low", "high", "n"]])
    caption += f"; periods of {description.every:g} {units.get(description.time, '')}"
    return look.chart(ax, x_label, y_label, wrap_text(caption, width))


def _resolve_profile(
    rows: pd.DataFrame, column: str | None, every: float | None, time: str | None, confidence: float
) -> tuple[pd.DataFrame, ProfileDescription]:
    """Return `rows` if it is a result of `summarize_by_time`, and otherwise that result."""
    description = get_profile_description(rows)
    if description is None:
        if column is None or every is None:
            raise InputError(
                "column and every are required unless rows is a result of summarize_by_time(), "
                f"got column={column!r}, every={every!r}"
            )
        profile = summarize_by_time(rows, column, every, time=time, confidence=confidence)
        return profile, ProfileDescription(**profile.attrs["profile"])
    if rows.empty:
        raise InputError("rows must contain at least one period, got none")
    arguments = {
        "column": (column, description.column, description.label),
        "every": (every, description.every),
        "time": (time, description.time),
        "confidence": (confidence, rows.attrs["confidence"], DEFAULT_CONFIDENCE),
    }
    for name, (value, *expected_values) in arguments.items():
        if value not in (None, *expected_values):
            raise InputError(
                f"{name} must be {expected_values[0]!r}, as in the summary in rows, got {value!r}"
            )
    return rows, description
