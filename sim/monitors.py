"""The data that a run records: tables and time-weighted levels."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from math import nan
from typing import Any

import numpy as np

from .arrays import FloatArray
from .run_clock import RunClock


class ColumnarTable:
    """A table that grows by rows and is stored by columns. A cell that a row omits is NaN."""

    def __init__(self, column_names: Iterable[str] = ()) -> None:
        self._columns: dict[str, list[Any]] = {name: [] for name in column_names}
        self._row_count = 0

    def append_row(self, row: dict[str, Any]) -> None:
        if row.keys() != self._columns.keys():
            self._columns |= {name: [nan] * self._row_count for name in row if name not in self._columns}
            row = dict.fromkeys(self._columns, nan) | row
        for name, value in row.items():
            self._columns[name].append(value)
        self._row_count += 1

    def get_columns(self) -> dict[str, list[Any]]:
        return self._columns


class RecordedTable(ColumnarTable):
    """The rows of `Run.record`. Those from before the observation window are left out."""

    def __init__(self, clock: RunClock, column_names: Iterable[str] = ()) -> None:
        super().__init__(column_names)
        self._clock = clock
        self._times = array("d")

    def record_row(self, row: dict[str, Any]) -> None:
        self.append_row(row)
        self._times.append(self._clock.record_timestamp())

    def get_columns(self) -> dict[str, list[Any]]:
        first_index = bisect_left(self._times, self._clock.observation_start)
        return {name: values[first_index:] for name, values in self._columns.items()}


class Level:
    """A time-weighted monitor of a piecewise-constant quantity, such as a stock. `Run.level` creates it.

    Parameters
    ----------
    initial
        The value at time 0.
    clock
        The clock of the run.

    Examples
    --------
    >>> import tickwise as tw
    >>> class Shop(tw.Model):
    ...     def process(self, env, run):
    ...         stock = run.level("stock", initial=10)
    ...         yield env.timeout(1)
    ...         stock.add(-4)
    ...         yield env.timeout(3)
    ...     def measure(self, run):
    ...         return {"stock": run.level("stock").mean()}
    >>> Shop().run().metrics
    {'stock': 7.0}
    """

    def __init__(self, initial: float, clock: RunClock) -> None:
        self._clock = clock
        self.creation_time = clock.now
        self._times = array("d", [0])
        self._values = array("d", [initial])

    @property
    def value(self) -> float:
        """The current value."""
        return self._values[-1]

    def set(self, value: float) -> None:
        """Set the value from the current time on.

        Parameters
        ----------
        value
            The new value.
        """
        self._values.append(value)
        self._times.append(self._clock.record_timestamp())

    def add(self, change: float) -> None:
        """Change the value from the current time on.

        Parameters
        ----------
        change
            The increment, which may be negative.
        """
        self.set(self._values[-1] + change)

    def mean(self, since: float | None = None, until: float | None = None) -> float:
        """Compute the time-weighted mean over an interval. It is NaN if the interval is empty.

        Parameters
        ----------
        since
            The start of the interval; by default, the start of the observation window.
        until
            The end of the interval; by default, the end of the run.
        """
        values, durations = self._get_values_and_durations(since, until)
        return float(values @ durations / durations.sum()) if durations.any() else nan

    def max(self, since: float | None = None, until: float | None = None) -> float:
        """Find the maximum value that lasted a positive time in an interval. It is NaN if that is empty.

        Parameters
        ----------
        since
            The start of the interval; by default, the start of the observation window.
        until
            The end of the interval; by default, the end of the run.
        """
        values, durations = self._get_values_and_durations(since, until)
        return float(values[durations > 0].max()) if durations.any() else nan

    def get_columns(self) -> dict[str, FloatArray]:
        """Return the history, as the columns `time` and `value`."""
        return {"time": np.array(self._times), "value": np.array(self._values)}

    def _get_values_and_durations(
        self, since: float | None, until: float | None
    ) -> tuple[FloatArray, FloatArray]:
        since = self._clock.observation_start if since is None else since
        until = self._clock.end if until is None else until
        return np.array(self._values), np.diff(np.clip([*self._times, until], since, until))
