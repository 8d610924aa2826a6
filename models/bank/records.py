"""Per-customer records of one run, and the `customers` table."""

from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...sim.arrays import BoolArray, FloatArray, IntArray
from .customers import CustomerSample
from .parameters import BankParameters

# Sentinel values in the `window` column.
NO_WINDOW = -1
BALKED = -2
ABANDONED_IN_LOG = -3
"""Such a customer does not enter: the log has no service time, and its wait belongs to other staffing."""

OUTCOMES = ("served", "abandoned", "balked", "waiting", "in service")
"""The last two occur only in a run that is stopped before the last departure."""


class CustomerColumns(NamedTuple):
    """One element per arrival. A time is NaN if its event has not occurred."""

    arrival: FloatArray
    window: IntArray
    """The index of the serving window, `NO_WINDOW`, `BALKED` or `ABANDONED_IN_LOG`."""
    start: FloatArray
    """The start of service."""
    end: FloatArray
    """The end of service, or the time of abandonment."""

    @property
    def has_entered(self) -> BoolArray:
        """The mask of the customers who have joined a queue."""
        return self.window >= NO_WINDOW

    def compute_waits(self) -> FloatArray:
        """Compute the time until service or abandonment; NaN if a customer never entered or still waits."""
        return np.fmin(self.start, self.end) - self.arrival


class CustomerRecords:
    """The state of a bank's run: preallocated columns with one element per customer.

    The columns are memoryviews, because assigning one element is faster than in a NumPy array.
    """

    def __init__(self, bank: BankParameters, customers: CustomerSample) -> None:
        self.bank = bank
        self.customers = customers
        self.arrival_count = 0
        customer_count = len(customers.arrival)
        # The stubs declare the elements of `ndarray.data` as int, whatever the dtype.
        self.start: Any = np.full(customer_count, nan).data
        self.end: Any = np.full(customer_count, nan).data
        window = np.full(customer_count, NO_WINDOW)
        if customers.logged_outcome is not None:
            window[customers.logged_outcome == "abandoned"] = ABANDONED_IN_LOG
            window[customers.logged_outcome == "balked"] = BALKED
        self.window = window.data
        self.initial_queue_index = np.zeros(customer_count, np.int32).data
        self.queue_switches: list[tuple[float, int, int]] = []  # time, customer index, new queue index

    def get_columns(self) -> CustomerColumns:
        """Return array views of the columns, for the customers who have arrived so far."""
        arrived = slice(self.arrival_count)
        return CustomerColumns(
            self.customers.arrival[arrived],
            np.asarray(self.window)[arrived],
            np.asarray(self.start)[arrived],
            np.asarray(self.end)[arrived],
        )

    def build_table(self) -> dict[str, Any]:
        """Build the columns of the `customers` table."""
        columns = self.get_columns()
        arrival, window, start, end = columns
        has_left = ~np.isnan(end)
        has_window = window >= 0
        # In the order of OUTCOMES: the first true condition applies, and "in service" is the default.
        conditions = [
            has_left & has_window,
            has_left | (window == ABANDONED_IN_LOG),
            window == BALKED,
            ~has_window,
        ]
        outcome_index = np.select(conditions, range(len(conditions)), default=len(conditions))
        table = {
            "arrival": arrival,
            "window": window if has_window.all() else pd.arrays.IntegerArray(window.copy(), ~has_window),
            "start": start,
            "end": end,
            "wait": columns.compute_waits(),
            "time_in_bank": end - arrival,
            "outcome": pd.array(OUTCOMES, dtype="str").take(outcome_index),
        }
        if self.bank.classes:
            class_names = pd.array([customer_class.name for customer_class in self.bank.classes], dtype="str")
            table["class"] = class_names.take(self.customers.class_index[: self.arrival_count])
        return table
