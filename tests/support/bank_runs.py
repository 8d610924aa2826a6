"""Helpers for the tests of the bank model."""

import pandas as pd

import tickwise as tw
from tickwise.models import Bank

TIE_RULES = ["arrivals_first", "departures_first"]
PRIORITY_CLASSES = [
    {"name": "express", "share": 0.3, "service": tw.Integers(0, 3), "priority": -1},
    {"name": "standard", "share": 0.7},
]


def replay_customers(rows, *, until=None, **params):
    """Run a bank on a log of (arrival, duration) rows."""
    return Bank(log=pd.DataFrame(rows, columns=["arrival", "duration"]), **params).run(until=until)


def count_active_intervals(times, starts, ends):
    """Count, for each of `times`, the half-open intervals [start, end) that contain it."""
    return ((starts.to_numpy() <= times[:, None]) & (times[:, None] < ends.to_numpy())).sum(axis=1)
