"""Markers and notes for the rows of a summary that are not an ordinary mean with an interval."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...sim import look
from ...sim.arrays import BoolArray
from .axes import get_available_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NO_INTERVAL, PARTIAL_MEAN, NO_MEAN = "no interval", "partial mean", "no mean"
MARKER_STYLES: dict[str, dict[str, Any]] = {
    NO_INTERVAL: {"marker": "x", "color": look.TEXT_COLOUR},
    PARTIAL_MEAN: {"marker": "o", "facecolor": "none", "edgecolor": look.TEXT_COLOUR},
    NO_MEAN: {"marker": "v", "facecolor": "white", "edgecolor": look.TEXT_COLOUR},
}
MARKER_SIZE = 11
MAX_REASON_COUNT = 2


def find_caveats(summary: pd.DataFrame) -> dict[str, BoolArray]:
    """Return a mask of the rows of `summary` for each caveat."""
    has_mean, has_low, has_high = np.isfinite(summary[["mean", "low", "high"]].to_numpy(float)).T
    # The caption of a plot of single runs already says why there is no interval.
    is_interval_expected = summary["n"].max() > 1
    has_missing_values = summary["missing"].to_numpy(float) > 0 if "missing" in summary else False
    return {
        NO_INTERVAL: has_mean & ~(has_low & has_high) & is_interval_expected,
        PARTIAL_MEAN: has_mean & has_missing_values,
        NO_MEAN: ~has_mean,
    }


def mark_caveats(
    ax: Axes, summary: pd.DataFrame, x: ArrayLike, y: ArrayLike | None = None, size: float = MARKER_SIZE
) -> None:
    """Mark the rows of `summary` that have a caveat, at `x` and `y`. By default `y` is the mean."""
    x = np.asarray(x, float)
    for caveat, mask in find_caveats(summary).items():
        if not mask.any():
            continue
        style = MARKER_STYLES[caveat] | {"linewidth": min(1, size / 8), "zorder": 3}
        heights = np.asarray(summary["mean"] if y is None else y, float)
        if caveat == NO_MEAN and y is None:
            # On the x axis itself, the marker cannot be read as a value.
            heights = np.zeros(len(x))
            style |= {"transform": ax.get_xaxis_transform(), "clip_on": False}
            ax.update_datalim(np.column_stack([x, heights]), updatey=False)
            ax.autoscale_view(scaley=False)
        ax.scatter(x[mask], heights[mask], size**2, gid=caveat, **style)


def explain_caveats(
    ax: Axes, summary: pd.DataFrame, other_notes: Sequence[str] = (), width: float | None = None
) -> None:
    """Explain the markers of `mark_caveats` below `ax`, after `other_notes`, in lines of `width` points."""
    from .footnote import add_footnote  # Deferred: it imports matplotlib.

    masks = find_caveats(summary)
    notes = list(other_notes)
    if masks[NO_INTERVAL].any():
        notes.append(f"✕ No interval{_format_reasons(summary[masks[NO_INTERVAL]])}")
    if masks[PARTIAL_MEAN].any():
        rows = summary[masks[PARTIAL_MEAN]]
        worst_row = rows.iloc[np.argmin(rows["n"] / (rows["n"] + rows["missing"]))]
        counts = f"{worst_row['n']:,.0f} of {worst_row['n'] + worst_row['missing']:,.0f}"
        qualifier = "as few as " if len(rows) > 1 else ""
        notes.append(f"◯ Mean of only the runs that have a value ({qualifier}{counts})")
    if masks[NO_MEAN].any():
        notes.append(f"▽ No finite mean{_format_reasons(summary[masks[NO_MEAN]])}")
    if notes:
        add_footnote(ax, notes, width or get_available_size(ax)[0])


def _format_reasons(rows: pd.DataFrame) -> str:
    """Format the most frequent entries of the column `reason`, as the end of a sentence."""
    reasons = [reason for reason in rows["reason"].value_counts().index if reason] if "reason" in rows else []
    if len(reasons) > MAX_REASON_COUNT:
        reasons[MAX_REASON_COUNT:] = [f"{len(reasons) - MAX_REASON_COUNT} more in the column 'reason'"]
    return ": " + "; ".join(reasons) if reasons else ""
