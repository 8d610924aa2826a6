"""Summaries with known contents, for the tests of plots."""

import pandas as pd


def build_summary(points, means, **columns):
    """Build a table like that of `summarize`, with intervals from 1 below each mean to 2 above it."""
    index = pd.MultiIndex.from_frame(pd.DataFrame(points).assign(metric="cost"))
    summary = pd.DataFrame({"mean": list(means)}, index=index, dtype=float)
    return summary.assign(**{"low": summary["mean"] - 1, "high": summary["mean"] + 2, "n": 30} | columns)


def build_factorial(**levels):
    """Build a table with one row for each combination of `levels`."""
    return pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(index=False)
