"""A main effects plot: one panel for each factor of a design, with every scenario in each panel."""

from __future__ import annotations

from math import ceil, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...sim import look
from ...sim.arrays import FloatArray, IntArray
from ..runs_frame import format_axis_label, get_baseline, get_units
from .axes import (
    format_caption,
    get_available_size,
    get_error_bar_lengths,
    has_layout_engine,
    set_category_ticks,
    wrap_text,
)
from .caveats import explain_caveats, mark_caveats
from .series import SeriesGroups, is_quantitative

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL_INCHES = (3.0, 2.6)
MIN_PANEL_POINTS = (95, 90)
MAX_LEVEL_COUNT = 8
"""A numeric factor with more distinct values than this, or with no repeated value, is continuous."""
MAX_BIN_COUNT = 8
MIN_BIN_SIZE = 8
GOLDEN_RATIO = (1 + sqrt(5)) / 2
LEVEL_WIDTH = 0.5
"""The scenarios at one level are spread over this width. The distance between two levels is 1."""
LABEL_FONT_SIZE = 10
MAX_TITLE_PANEL_COUNT = 1.8
"""Constrained layout widens the margin of a panel if the centre of its title lies outside it."""


def plot_factor_panels(
    summary: pd.DataFrame, factor_names: list[str], hue: str | None, ax: Axes | None
) -> Axes:
    """Plot the means in `summary` against each factor, in the area of `ax`. Return the first panel."""
    row_count, column_count = _compute_grid_shape(len(factor_names))
    grid_size = column_count * PANEL_INCHES[0], row_count * PANEL_INCHES[1]
    ax = look.get_or_create_axes(ax, tuple(np.maximum(look.FIGURE_SIZE, grid_size)))
    width, _ = get_available_size(ax)
    panel_rows = _split_axes(ax, len(factor_names))
    panels = [panel for row in panel_rows for panel in row]
    keys = summary.index.to_frame(index=False)
    series = SeriesGroups(keys, [hue] if hue else [])
    units = get_units(summary)

    for panel, name in zip(panels, factor_names):
        _draw_panel(panel, summary, keys[name], series)
        x_label = wrap_text(format_axis_label(name, units), get_available_size(panel)[0], LABEL_FONT_SIZE)
        look.chart(panel, x_label, "")
    for first_panel, *other_panels in panel_rows:
        y_label = format_axis_label(keys["metric"][0], units)
        y_label = wrap_text(y_label, get_available_size(first_panel)[1], LABEL_FONT_SIZE)
        first_panel.set_ylabel(look.escape_mathtext(y_label))
        for panel in other_panels:
            panel.tick_params(labelleft=False)
    series.add_key(panel_rows[0][-1])
    notes = [f"Points: the {len(summary):,} scenarios. Line: their average at each value or range of values."]
    if len(panels) < len(factor_names):
        notes.append(f"No space for {', '.join(factor_names[len(panels) :])}: select one with x.")
    explain_caveats(panel_rows[-1][0], summary, notes, width)
    title_width = min(width, MAX_TITLE_PANEL_COUNT * get_available_size(ax)[0])
    return look.heading(ax, wrap_text(format_caption(summary), title_width))


def _compute_grid_shape(panel_count: int) -> tuple[int, int]:
    row_count = 1 if panel_count <= 3 else ceil(panel_count / ceil(sqrt(panel_count)))
    return row_count, ceil(panel_count / row_count)


def _split_axes(ax: Axes, panel_count: int) -> list[list[Axes]]:
    """Divide the area of `ax` into rows of at most `panel_count` panels. `ax` becomes the first."""
    subplot = ax.get_subplotspec()
    max_column_count, max_row_count = np.maximum(1, np.divide(get_available_size(ax), MIN_PANEL_POINTS))
    column_count = min(_compute_grid_shape(panel_count)[1], int(max_column_count))
    row_count = min(ceil(panel_count / column_count), int(max_row_count))
    panel_count = min(panel_count, row_count * column_count)
    if subplot is None or panel_count == 1:
        return [[ax]]
    grid = subplot.subgridspec(row_count, column_count, hspace=None if has_layout_engine(ax) else 0.5)
    ax.set_subplotspec(grid[0])
    panels = [ax, *(ax.figure.add_subplot(grid[index], sharey=ax) for index in range(1, panel_count))]
    return [panels[start : start + column_count] for start in range(0, panel_count, column_count)]


def _draw_panel(ax: Axes, summary: pd.DataFrame, values: pd.Series, series: SeriesGroups) -> None:
    if is_quantitative(values) and (values.is_unique or values.nunique() > MAX_LEVEL_COUNT):
        centres = positions = values.to_numpy(float)
        bin_count = int(np.clip(len(values) // MIN_BIN_SIZE, 2, MAX_BIN_COUNT))
        bin_indices = np.asarray(pd.qcut(values, bin_count, labels=False, duplicates="drop"))
    else:
        bin_indices, levels = values.factorize(sort=values.dtype.kind in "iuf", use_na_sentinel=False)
        centres = bin_indices.astype(float)
        positions = centres + _compute_level_offsets(bin_indices)
        set_category_ticks(ax.xaxis, levels, is_sequence=False)
        ax.set_xlim(-0.5, len(levels) - 0.5)

    marker_size = float(np.clip(30 / sqrt(len(summary)), 1.5, 4))
    means = summary["mean"].to_numpy(float)
    errors = np.array(get_error_bar_lengths(summary))
    has_colour_scale = series.colour_scale is not None
    for series_index, rows in enumerate(series.row_indices):
        style = series.get_style(series_index)
        ax.errorbar(
            positions[rows],
            means[rows],
            errors[:, rows],
            linestyle="none",
            markersize=marker_size,
            markeredgewidth=0,
            elinewidth=marker_size / 5,
            alpha=0.9 if has_colour_scale else 0.55,
            **style,
        )
        if len(series) > 1 and not has_colour_scale:
            style["label"] = series.labels[series_index]
            _draw_averages(ax, centres[rows], means[rows], bin_indices[rows], style)
    if len(series) == 1 or has_colour_scale:
        label = None if has_colour_scale else series.labels[0] or None
        _draw_averages(ax, centres, means, bin_indices, {"color": look.RED, "marker": "o", "label": label})
    mark_caveats(ax, summary, positions, size=1.8 * marker_size)
    if get_baseline(summary) is not None:
        ax.axhline(0, color=look.GREY, linewidth=1)


def _compute_level_offsets(level_indices: IntArray) -> FloatArray:
    """Spread the rows of each level by a low-discrepancy sequence: their own order would suggest a trend."""
    ranks = pd.Series(level_indices).groupby(level_indices).cumcount().to_numpy(float)
    return np.asarray(LEVEL_WIDTH * ((0.5 + GOLDEN_RATIO * ranks) % 1 - 0.5), float)


def _draw_averages(
    ax: Axes, positions: FloatArray, means: FloatArray, bin_indices: IntArray, style: dict[str, Any]
) -> None:
    is_finite = np.isfinite(means)
    points = pd.DataFrame({"x": positions, "y": means})[is_finite].groupby(bin_indices[is_finite]).mean()
    ax.plot(points["x"], points["y"], linewidth=2, markersize=6, markeredgecolor="white", zorder=4, **style)
