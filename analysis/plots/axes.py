"""Captions, tick labels and error bars."""

from __future__ import annotations

from collections.abc import Iterable
from math import ceil
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..intervals import DEFAULT_CONFIDENCE
from ..runs_frame import get_baseline
from .labels import MAX_LABEL_LENGTH, MIN_LABEL_LENGTH, format_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

MAX_TICK_COUNT = 24
POINTS_PER_INCH = 72
CHARACTER_WIDTH = 0.55
"""The mean width of a character, in units of the font size."""
TITLE_FONT_SIZE = 11
MAX_LINE_COUNT = 5
TEXT_WIDTH_FRACTION = 0.88
# Limits on tick labels, in points of the available size.
WIDTH_PER_UNROTATED_CHARACTER = 8.4
HEIGHT_PER_ROTATED_CHARACTER = 9
WIDTH_PER_VERTICAL_LABEL = 10


def format_caption(summary: pd.DataFrame, with_interval: bool = True) -> str:
    """Describe the sample sizes, intervals, baseline and missing values of `summary`, for a plot title."""
    run_counts = summary["n"][summary["n"] > 0] if summary["n"].any() else summary["n"]
    min_run_count, max_run_count = run_counts.min(), run_counts.max()
    if max_run_count == 1:
        caption = "One run each"
    elif min_run_count == max_run_count:
        caption = f"Mean of {min_run_count:,} runs"
    else:
        caption = f"Mean of {min_run_count:,} to {max_run_count:,} runs"
    if with_interval and (max_run_count != 1 or (summary["high"] > summary["low"]).any()):
        caption += f", with {format_interval_name(summary)}"
    baseline = get_baseline(summary)
    if baseline:
        caption = f"Minus {baseline}: {caption.lower()}"
    missing_count = int(summary["missing"].sum()) if "missing" in summary else 0
    if missing_count:
        caption += f"; {missing_count:,} {'value' if missing_count == 1 else 'values'} missing"
    return caption


def format_interval_name(table: pd.DataFrame) -> str:
    """Name the intervals of `table` with their confidence level, such as "95% interval"."""
    level = f"{100 * table.attrs.get('confidence', DEFAULT_CONFIDENCE):.10g}%"
    return f"simultaneous {level} intervals" if table.attrs.get("simultaneous") else f"{level} interval"


def get_error_bar_lengths(summary: pd.DataFrame) -> list[pd.Series]:
    """Return the distances from each mean to its lower and upper bound, for matplotlib's `yerr`."""
    # Matplotlib rejects a negative length, which rounding or an adjusted interval can produce.
    lengths = [summary["mean"] - summary["low"], summary["high"] - summary["mean"]]
    return [length.where(np.isfinite(length)).clip(lower=0) for length in lengths]


def get_available_size(ax: Axes) -> tuple[float, float]:
    """Return the width and height, in points, of the part of the figure for `ax` and its labels."""
    width, height = np.multiply(ax.figure.bbox.size, POINTS_PER_INCH / ax.figure.dpi)
    subplot = ax.get_subplotspec()
    if subplot is None:
        return width * ax.get_position().width, height * ax.get_position().height
    while subplot is not None:
        row_count, column_count = subplot.get_gridspec().get_geometry()
        width *= len(subplot.colspan) / column_count
        height *= len(subplot.rowspan) / row_count
        # Matplotlib has no public accessor for the parent of a nested grid.
        subplot = getattr(subplot.get_gridspec(), "_subplot_spec", None)
    return width, height


def has_layout_engine(ax: Axes) -> bool:
    """Return whether the figure of `ax` makes space for labels automatically."""
    figure = ax.get_figure(root=True)
    return figure is not None and figure.get_layout_engine() is not None


def wrap_text(text: str, width: float, font_size: float = TITLE_FONT_SIZE) -> str:
    """Wrap `text` to fit a part of the figure that is `width` points wide."""
    line_length = max(MIN_LABEL_LENGTH, int(TEXT_WIDTH_FRACTION * width / (CHARACTER_WIDTH * font_size)))
    return fill(text, line_length, max_lines=MAX_LINE_COUNT, placeholder="…")


def set_category_ticks(axis: Axis, categories: Iterable[object], is_sequence: bool = True) -> None:
    """Label the positions 0, 1, ... of `axis` with `categories`.

    A sequence is subsampled to `MAX_TICK_COUNT` labels. An omitted name cannot be inferred from its
    neighbours, so other categories get as many labels as fit.
    """
    width, height = get_available_size(axis.axes)
    is_horizontal = axis is axis.axes.xaxis
    max_length = int(np.clip(height / HEIGHT_PER_ROTATED_CHARACTER, MIN_LABEL_LENGTH, MAX_LABEL_LENGTH))
    labels = format_labels(categories, max_length)
    max_count = max(1, int((width if is_horizontal else height) / WIDTH_PER_VERTICAL_LABEL))
    stride = ceil(len(labels) / (min(max_count, MAX_TICK_COUNT) if is_sequence else max_count))
    ticks, labels = np.arange(len(labels))[::stride], labels[::stride]
    is_crowded = len(labels) > max_count / 2
    is_too_wide = len(labels) * max(map(len, labels)) * WIDTH_PER_UNROTATED_CHARACTER > width
    if is_horizontal and is_too_wide and is_crowded:
        axis.set_ticks(ticks, labels, rotation=90, size=7)
    elif is_horizontal and is_too_wide:
        axis.set_ticks(ticks, labels, rotation=40, ha="right", size=8)
    elif not is_horizontal and is_crowded:
        axis.set_ticks(ticks, labels, size=7)
    else:
        axis.set_ticks(ticks, labels)
