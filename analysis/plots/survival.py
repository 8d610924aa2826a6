"""Plot of Kaplan-Meier curves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...sim import look
from ..runs_frame import (
    convert_to_float_array,
    format_axis_label,
    get_parameter_names,
    get_units,
    normalize_runs_frame,
)
from ..survival import resolve_survival_columns, survival
from .labels import format_series_labels
from .legends import add_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_survival(
    runs: pd.DataFrame, time: str | None = None, event: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot each scenario's Kaplan-Meier curve with its 95% confidence band.

    Parameters
    ----------
    runs
        The DataFrame that `sweep` returns.
    time
        Name of the metric with the time of the event or of censoring, as in `survival`.
    event
        Name of the boolean metric that is true if the event occurred, as in `survival`.
    ax
        Axes to draw on. By default a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If `time` is not numeric, `event` is not boolean, or either is missing in any run.

    Examples
    --------
    >>> import pandas as pd
    >>> import tickwise as tw
    >>> runs = pd.DataFrame({"rep": range(4), "age": [1, 2, 3, 4], "failed": [True, False, True, True]})
    >>> tw.plot_survival(runs).get_ylabel()
    'not yet failed (share of runs)'
    """
    runs = normalize_runs_frame(runs)
    time, event = resolve_survival_columns(runs, time, event)
    table = survival(runs, time, event)
    table = table[np.isfinite(table.index.get_level_values(time).to_numpy(float))]
    max_finite_time = table.index.get_level_values(time).max()
    has_infinite_times = np.isinf(convert_to_float_array(runs[time])).any()
    parameter_names = get_parameter_names(runs)
    curves = list(table.groupby(parameter_names, sort=False)) if parameter_names else [((), table)]
    labels = format_series_labels([parameter_values for parameter_values, _ in curves])

    ax = look.get_or_create_axes(ax)
    for series_index, (_, curve) in enumerate(curves):
        times = list(curve.index.get_level_values(time))
        has_survivors = curve["at_risk"].iloc[-1] > curve["events"].iloc[-1]
        end_time = max_finite_time if has_infinite_times and has_survivors else times[-1]
        _draw_curve(ax, [*times, end_time], curve, series_index, labels[series_index])
    if parameter_names:
        add_legend(ax, labels, parameter_names)
    ax.set_ylim(0, 1.02)
    x_label = format_axis_label(time, get_units(runs))
    y_label = f"not yet {format_axis_label(event, {})} (share of runs)"
    return look.chart(ax, x_label, y_label, "Survival, with 95% band")


def _draw_curve(ax: Axes, times: list[float], curve: pd.DataFrame, series_index: int, label: str) -> None:
    """Draw a step curve and its band. `times` has one extra entry, to which the last step extends."""
    steps = pd.concat([curve, curve.tail(1)])
    colour = look.SERIES_COLOURS[series_index % len(look.SERIES_COLOURS)]
    line_style = look.LINE_STYLES[series_index % len(look.LINE_STYLES)]
    ax.step(times, steps["survival"].tolist(), where="post", color=colour, linestyle=line_style, label=label)
    ax.fill_between(times, steps["low"], steps["high"], step="post", color=colour, alpha=0.15, linewidth=0)
