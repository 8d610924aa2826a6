"""The table format that `summarize`, `compare` and the other estimates by scenario share."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .intervals import DEFAULT_CONFIDENCE
from .runs_frame import build_ordered_index, get_units, is_boolean_metric, set_units


def build_summary_table(
    scenarios: pd.DataFrame,
    metric_names: Sequence[str],
    *,
    mean: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    n: ArrayLike,
    missing: ArrayLike = 0,
    reason: ArrayLike = "",
    confidence: float = DEFAULT_CONFIDENCE,
    simultaneous: bool = False,
    units: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Build the table of `summarize` from arrays that broadcast to the shape (scenario, metric).

    `scenarios` has one row per scenario and one column per swept parameter. The columns `missing` and
    `reason` are included only if a row needs them. A mean that omits runs says so in `reason`.
    """
    shape = len(scenarios), len(metric_names)
    arrays = {"mean": mean, "low": low, "high": high, "n": n, "missing": missing, "reason": reason}
    columns = {name: np.broadcast_to(array, shape).ravel() for name, array in arrays.items()}
    reasons = columns["reason"] = columns["reason"].astype(object)
    for row in np.flatnonzero((columns["missing"] > 0) & (columns["n"] > 0)):
        missing_count = columns["missing"][row]
        omission = f"mean omits {missing_count:,} of {missing_count + columns['n'][row]:,} runs"
        reasons[row] = f"{omission}; {reasons[row]}" if reasons[row] else omission
    for name in ("missing", "reason"):
        if not columns[name].any():
            del columns[name]

    index = build_ordered_index(scenarios.merge(pd.DataFrame({"metric": metric_names}), how="cross"))
    summary = pd.DataFrame(columns, index=index)
    set_units(summary, units or {})
    summary.attrs |= {"confidence": float(confidence), "simultaneous": simultaneous}
    return summary


def get_summary_units(runs: pd.DataFrame) -> dict[str, str]:
    """Return the units of the means of `runs`. The mean of a boolean is a share."""
    boolean_metrics = [name for name in runs.columns if is_boolean_metric(runs[name])]
    return dict.fromkeys(boolean_metrics, "share of runs") | get_units(runs)
