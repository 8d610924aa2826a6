"""Plots of a metric against the swept parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from ...sim import look
from ...sim.arrays import FloatArray
from ...sim.errors import InputError
from ..runs_frame import (
    format_axis_label,
    get_baseline,
    get_parameter_names,
    get_units,
    validate_parameter_name,
)
from ..summary import select_metric_summary
from .axes import format_caption, get_available_size, get_error_bar_lengths, set_category_ticks, wrap_text
from .caveats import explain_caveats, find_caveats, mark_caveats
from .factor_panels import plot_factor_panels
from .series import MAX_SERIES_COUNT, SeriesGroups, is_quantitative

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable

# The series at one category are offset horizontally. The distance between two categories is 1.
MAX_SERIES_SPACING = 0.12
MAX_SERIES_GROUP_WIDTH = 0.7
MAX_LEGEND_PARAMETER_COUNT = 4
MIN_CELL_DENSITY = 0.25
"""A heatmap too large to annotate becomes a scatter plot if a smaller fraction of its cells was run."""
CELL_MARKER_OFFSET = 0.33


def plot(
    runs: pd.DataFrame,
    metric: str | None = None,
    x: str | None = None,
    hue: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Plot the mean of a metric, with its confidence interval, against a swept parameter.

    Parameters
    ----------
    runs
        The DataFrame that `sweep`, `summarize` or `compare` returns.
    metric
        Name of the metric. Defaults to the first numeric or boolean metric.
    x
        Parameter on the x axis. Defaults to the first parameter other than `hue` that varies.
    hue
        Parameter with one series per value. Scenarios are never pooled: any other parameter that varies
        also splits the series.
    ax
        Axes to draw on. By default a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on. If there are several panels, this is the first, and its `figure` has all.

    Raises
    ------
    InputError
        If `metric` is unknown, or `x` or `hue` is not a swept parameter.

    Notes
    -----
    A design with too many series for a legend, such as a factorial or a space-filling design of six factors,
    gets one panel for each factor, or only the panel of `x` if that is given. Each panel shows every
    scenario with its interval, coloured by `hue`, and a line through their averages. The panels divide the
    area of `ax`.

    A cross marks a mean without an interval, a ring a mean of only the runs that have a value, and a
    triangle a scenario without a finite mean. A footnote explains each.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> runs = tw.sweep(Bank(), {"windows": [5, 6], "line": ["shortest", "shared"]}, reps=5)
    >>> ax = tw.plot(runs, "wait", x="windows", hue="line")
    >>> ax.get_ylabel(), ax.get_title("left")
    ('wait (min)', 'Mean of 5 runs, with 95% interval')
    """
    summary = select_metric_summary(runs, metric)
    keys = summary.index.to_frame(index=False)
    explicit_names, varying_names = _split_parameters(summary, x, hue)
    factor_names = [x] if x else varying_names or explicit_names or get_parameter_names(summary) or ["metric"]
    x = factor_names[0]
    hue_names = [name for name in (hue, *varying_names) if name is not None and name != x]
    if hue_names != [hue] and _is_legend_unreadable(keys, x, hue_names):
        return plot_factor_panels(summary, factor_names, hue, ax)

    ax = look.get_or_create_axes(ax)
    width, _ = get_available_size(ax)
    series = SeriesGroups(keys, hue_names)
    is_numeric = is_quantitative(keys[x])
    positions = _configure_numeric_axis(ax, keys[x]) if is_numeric else _configure_category_axis(ax, keys[x])
    errors = np.array(get_error_bar_lengths(summary))
    for series_index, rows in enumerate(series.row_indices):
        rows = rows[np.argsort(positions[rows], kind="stable")]
        if not is_numeric:
            positions[rows] += _compute_series_offset(series_index, len(series))
        ax.errorbar(
            positions[rows],
            summary["mean"].iloc[rows],
            yerr=errors[:, rows],
            label=series.labels[series_index] or None,
            markersize=5,
            linestyle="-" if is_numeric else "none",
            capsize=3,
            **series.get_style(series_index),
        )
    series.add_key(ax)
    mark_caveats(ax, summary, positions)
    explain_caveats(ax, summary, width=width)
    if get_baseline(summary) is not None:
        ax.axhline(0, color=look.GREY, linewidth=1)
    units = get_units(summary)
    x_label = "" if x == "metric" else format_axis_label(x, units)
    caption = wrap_text(format_caption(summary), width)
    return look.chart(ax, x_label, format_axis_label(keys["metric"][0], units), caption)


def heatmap(
    runs: pd.DataFrame,
    metric: str | None = None,
    x: str | None = None,
    y: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Plot the mean of a metric over two swept parameters. A combination that was not run stays blank.

    Parameters
    ----------
    runs
        The DataFrame that `sweep`, `summarize` or `compare` returns.
    metric
        Name of the metric. Defaults to the first numeric or boolean metric.
    x, y
        Parameters on the axes. They default to the parameters that vary, in index order.
    ax
        Axes to draw on. By default a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If a name is unknown, or `x`, `y` and the other varying parameters are not exactly two.

    Notes
    -----
    The points of a space-filling design share no rows or columns, so they are drawn as a scatter plot.
    Cells and points get the same markers as in `plot`.

    Examples
    --------
    >>> import tickwise as tw
    >>> runs = tw.sweep(lambda seed, width, height: width * height, {"width": [1, 2, 3], "height": [1, 2]})
    >>> tw.heatmap(runs, x="width", y="height").images[0].get_array().tolist()
    [[1.0, 2.0, 3.0], [2.0, 4.0, 6.0]]
    """
    summary = select_metric_summary(runs, metric)
    keys = summary.index.to_frame(index=False)
    explicit_names, varying_names = _split_parameters(summary, x, y)
    if x is not None and x == y:
        raise InputError(f"x and y must be different parameters, got {x!r} for both")
    if len({*explicit_names, *varying_names}) != 2:
        raise InputError(
            f"heatmap() requires exactly two parameters that vary, got {explicit_names + varying_names}. "
            "Fix the value of any other parameter with runs.xs(), or use plot(), which takes any number."
        )
    x = x or varying_names.pop(0)
    y = y or varying_names.pop(0)
    x_label, y_label, metric_label = (
        look.escape_mathtext(format_axis_label(name, get_units(summary)))
        for name in (x, y, keys["metric"][0])
    )

    ax = look.get_or_create_axes(ax)
    width, _ = get_available_size(ax)
    draw_means = _draw_points if _is_scattered(keys[x], keys[y]) else _draw_cells
    ax.figure.colorbar(draw_means(ax, summary, keys[x], keys[y]), ax=ax, label=metric_label)
    explain_caveats(ax, summary, width=width)
    ax.set(xlabel=x_label, ylabel=y_label)
    return look.heading(ax, wrap_text(format_caption(summary, with_interval=False), width))


def _is_legend_unreadable(keys: pd.DataFrame, x: str, hue_names: list[str]) -> bool:
    """Return whether one series for each combination of `hue_names` would hide the effects of the factors."""
    series_count = len(keys[hue_names].drop_duplicates()) if hue_names else 1
    if len(hue_names) > MAX_LEGEND_PARAMETER_COUNT:
        return series_count > 2
    if series_count == len(keys) and keys[x].nunique() > 1:  # Each series would be a single point.
        return series_count > len(look.SERIES_COLOURS)
    return len(hue_names) > 1 and series_count > MAX_SERIES_COUNT


def _is_scattered(x_values: pd.Series, y_values: pd.Series) -> bool:
    """Return whether the points are numeric, and would leave most cells of a large grid blank."""
    shape = x_values.nunique(), y_values.nunique()
    is_sparse = max(shape) > look.MAX_ANNOTATED_SIDE and len(x_values) < MIN_CELL_DENSITY * np.prod(shape)
    return bool(is_sparse) and is_quantitative(x_values) and is_quantitative(y_values)


def _draw_points(ax: Axes, summary: pd.DataFrame, x_values: pd.Series, y_values: pd.Series) -> ScalarMappable:
    points = ax.scatter(x_values, y_values, 45, summary["mean"], cmap=look.COLOUR_MAP)
    mark_caveats(ax, summary, x_values, y_values)
    return points


def _draw_cells(ax: Axes, summary: pd.DataFrame, x_values: pd.Series, y_values: pd.Series) -> ScalarMappable:
    column_indices, columns = x_values.factorize(sort=is_numeric_dtype(x_values), use_na_sentinel=False)
    row_indices, rows = y_values.factorize(sort=is_numeric_dtype(y_values), use_na_sentinel=False)
    means = np.full((len(rows), len(columns)), np.nan)
    means[row_indices, column_indices] = summary["mean"]
    image = ax.imshow(means, cmap=look.COLOUR_MAP, origin="lower", aspect="auto")
    ax.set_autoscale_on(False)
    set_category_ticks(ax.xaxis, columns, is_sequence=is_numeric_dtype(x_values))
    set_category_ticks(ax.yaxis, rows, is_sequence=is_numeric_dtype(y_values))
    look.annotate_cells(image)
    marker_size = float(np.clip(50 / max(means.shape), 3, 8))
    marker_x = column_indices + CELL_MARKER_OFFSET
    has_caveat = np.any(list(find_caveats(summary).values()), axis=0)
    if has_caveat.any():  # A white background keeps the markers visible on a dark cell.
        ax.scatter(
            marker_x[has_caveat], row_indices[has_caveat], (1.3 * marker_size) ** 2, "white", marker="s"
        )
    mark_caveats(ax, summary, marker_x, row_indices, marker_size)
    return image


def _split_parameters(summary: pd.DataFrame, *names: str | None) -> tuple[list[str], list[str]]:
    """Return the validated `names` that are not None, and the names of the other parameters that vary."""
    explicit_names = [validate_parameter_name(summary, name) for name in names if name is not None]
    varying_names = [
        name
        for name in get_parameter_names(summary)
        if name not in explicit_names and summary.index.get_level_values(name).nunique() > 1
    ]
    return explicit_names, varying_names


def _configure_numeric_axis(ax: Axes, values: pd.Series) -> FloatArray:
    """Set the ticks of the x axis for numeric `values`, and return their positions."""
    if is_integer_dtype(values):
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    return values.to_numpy(float)


def _configure_category_axis(ax: Axes, values: pd.Series) -> FloatArray:
    """Set the ticks of the x axis for categorical `values`, and return their positions."""
    codes, categories = values.factorize(use_na_sentinel=False)
    set_category_ticks(ax.xaxis, categories, is_sequence=False)
    ax.set_xlim(-0.5, len(categories) - 0.5)
    return codes.astype(float)


def _compute_series_offset(series_index: int, series_count: int) -> float:
    spacing = min(MAX_SERIES_SPACING, MAX_SERIES_GROUP_WIDTH / series_count)
    return (series_index - (series_count - 1) / 2) * spacing
