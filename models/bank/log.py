"""A recorded sequence of customers that a bank can replay."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from ...sim.notation import SerializableValue, parse_call
from ...sim.validation import is_list_like
from ..readers.arrival_logs import LogFormat, LogReader
from ..readers.dates import StringOrStrings
from ..readers.outcomes import classify_outcomes
from ..readers.tables import open_table
from ..readers.text import FilePath
from ..readers.time_columns import MinutesArray
from .customers import CustomerClass
from .log_rows import exclude_unknown_outcomes, read_valid_times


@dataclass(frozen=True, eq=False)
class Log(SerializableValue):
    """Recorded customers in order of arrival, for replay with `Bank(log=...)`.

    Use `Log.read` to create one from a file or a DataFrame.

    Parameters
    ----------
    arrival
        Arrival times in minutes, in ascending order.
    duration
        Service times in minutes.
    kind
        Customer class names, or None if the log has none.
    name
        Label, such as the file name. It does not affect equality.
    outcome
        "served", "abandoned" or "balked" for each customer, or None if all were served. A replay keeps the
        outcome of an unserved customer, who joins no queue.

    Examples
    --------
    >>> from tickwise.models import Bank, Log
    >>> log = Log.read("calls.csv")
    >>> log
    <Log calls.csv: 190 customers>
    >>> Bank(log=log, line="shared", windows=7).run().metrics["customers"]
    190
    """

    arrival: MinutesArray
    duration: MinutesArray
    kind: NDArray[np.str_] | None = None
    name: str = ""
    outcome: NDArray[np.str_] | None = None

    def __post_init__(self) -> None:
        columns = {
            "arrival": self.arrival,
            "duration": self.duration,
            "kind": self.kind,
            "outcome": self.outcome,
        }
        for name, column in columns.items():
            if column is not None and not is_list_like(column):
                raise InputError(f"Log: {name} must be an array, got {truncate_repr(column)}. Use Log.read.")

    @classmethod
    def read(
        cls,
        path: FilePath | pd.DataFrame,
        arrival: str = "arrival",
        duration: str = "duration",
        unit: str = "min",
        *,
        start: str | None = None,
        end: str | None = None,
        date: str | None = None,
        days: StringOrStrings = None,
        kind: str | None = None,
        count: Literal[1] | None = None,
        outcome: str | Literal[False] | None = None,
        served: StringOrStrings = None,
        abandoned: StringOrStrings = None,
        sheet: str | None = None,
        decimal: str | None = None,
        dayfirst: bool | None = None,
        time_format: str | None = None,
        gaps: bool = False,
    ) -> Self:
        """Read a log from a CSV, TSV or Excel file, or from a DataFrame.

        Parameters
        ----------
        path
            File or DataFrame with one row per customer. Column names are case-insensitive.
        arrival
            Column of arrival times: numbers, clock times or timestamps.
        duration
            Column of service times: numbers or h:mm:ss.
        unit
            Unit of all numeric times: "s", "min", "h", "d" or "ms".
            "mm:ss" or "h:mm" reads durations with two fields, such as 3:17.
        start, end
            Columns of the times at which service started and ended. Set both to replace `duration`.
        date
            Column of dates, for arrivals without one. Defaults to the column "date", if it exists.
        days
            Days to keep, such as "2026-03-02", "mon", "sun-thu" or "weekend", or a list of these.
        kind
            Column of customer class names. Defaults to the column "class", if it exists.
        count
            1 states that each row is one customer, in a log that resembles a report of totals per interval.
            A report cannot be replayed; pass it to `fit`.
        outcome
            Column of outcome labels. Defaults to the column "outcome", if it exists. Without one, or if
            False, all customers count as served.
        served, abandoned
            Label or labels in `outcome`, with the same defaults as in `fit`. Only served customers need a
            service time. Rows with an unknown label are excluded with a warning or, if frequent, rejected.
        sheet
            Name of the workbook sheet, or "all" to concatenate the sheets. Required if several match.
        decimal
            Decimal separator, "." or ",". Required if the numbers are ambiguous.
        dayfirst
            Whether 01/02 is 1 February. Required if the dates are ambiguous.
        time_format
            Format of the arrival, start and end times: a `strptime` format such as "%H.%M" or "%H%M", "excel"
            for serial dates and day fractions, "unix", or "number" (in `unit`). Required if ambiguous.
            "hours" reads hours of the day, and "12h" reads 12-hour times without am or pm.
        gaps
            Whether `arrival` contains the time since the previous arrival.

        Returns
        -------
        Log
            The customers, sorted stably by arrival. Clock times count from midnight of the first day kept.

        Raises
        ------
        InputError
            If the file is unreadable, a column is missing, or a cell is invalid or ambiguous. Invalid rows
            are never skipped: the message gives the row and column of the first one.

        Examples
        --------
        >>> import pandas as pd
        >>> from tickwise.models import Log
        >>> frame = pd.DataFrame({"in": ["9:05", "9:00"], "talk": [90, 30]})
        >>> Log.read(frame, arrival="in", duration="talk", unit="s").serialize()
        {'arrival': [540.0, 545.0], 'duration': [0.5, 1.5]}
        """
        log_format = LogFormat(
            arrival=arrival,
            duration=duration,
            unit=unit,
            start=start,
            end=end,
            date=date,
            decimal=decimal,
            dayfirst=dayfirst,
            time_format=time_format,
            gaps=gaps,
        )
        with open_table(path, log_format.required_columns, sheet) as table:
            outcome_column = None if outcome is False else table.resolve_optional_column(outcome, "outcome")
            outcomes = classify_outcomes(table, outcome_column, served, abandoned)
            arrivals, durations, is_selected = read_valid_times(
                LogReader(table, log_format), days, outcomes, count
            )
            is_selected = exclude_unknown_outcomes(table, outcome_column, outcomes, is_selected)
            selected_rows = np.flatnonzero(is_selected)
            sorted_rows = selected_rows[np.argsort(arrivals[selected_rows], kind="stable")]
            class_column = table.resolve_optional_column(kind, default="class")
            class_names = None
            if class_column is not None:
                class_names = table.get_text_column(class_column).to_numpy(dtype=str)[sorted_rows]
        labels = None
        if not outcomes.is_served[sorted_rows].all():
            labels = np.select(list(outcomes), ["served", "abandoned", "balked"], default="")[sorted_rows]
        return cls(arrivals[sorted_rows], durations[sorted_rows], class_names, table.file_name, labels)

    @classmethod
    def of(cls, value: object, **defaults: Any) -> Self:
        """Convert a value of the `log` parameter to a `Log`.

        Parameters
        ----------
        value
            A `Log`, a path, a DataFrame, a mapping of columns, or the arguments of `Log.read` as text,
            such as `"log('calls.tsv', duration='talk', unit='s')"`.
        **defaults
            Options of `Log.read`, for those that `value` does not set.

        Returns
        -------
        Log
            `value` itself if it is a `Log`, else the log read from it.

        Raises
        ------
        InputError
            If `value` has another type or cannot be read.
        """
        if isinstance(value, cls):
            return value
        if isinstance(value, str) and value.lower().startswith("log(") and value.endswith(")"):
            _, args, options = parse_call(value, example="log('calls.csv', duration='talk', unit='s')")
            try:
                return cls.read(*args, **defaults | options)
            except TypeError as error:
                raise InputError(str(error)) from None
        if isinstance(value, Mapping):
            # The numbers that `serialize` writes are minutes, even if they resemble clock times or dates.
            frame = pd.DataFrame(value)
            is_numeric = "arrival" in frame and pd.api.types.is_numeric_dtype(frame["arrival"])
            return cls.read(frame, time_format="number" if is_numeric else None, **defaults)
        if isinstance(value, str | PathLike | pd.DataFrame):
            return cls.read(value, **defaults)
        raise InputError(f"must be a Log, a path or a DataFrame, got {truncate_repr(value)}")

    def get_class_indices(self, classes: Sequence[CustomerClass]) -> NDArray[np.intp] | None:
        """Look up the index of each customer's class in `classes`.

        Parameters
        ----------
        classes
            The bank's customer classes.

        Returns
        -------
        numpy.ndarray or None
            One index per customer, or None if the log has no class names or `classes` is empty.

        Raises
        ------
        InputError
            If the log has a class name that is not in `classes`.
        """
        if self.kind is None or not classes:
            return None
        class_names = [customer_class.name for customer_class in classes]
        indices = pd.Index(class_names).get_indexer(pd.Index(self.kind))
        unknown_names = self.kind[indices < 0]
        if len(unknown_names) > 0:
            details = format_unknown_name("class", str(unknown_names[0]), class_names)
            raise InputError(f"classes must include every class in the log: {details}")
        return indices

    def serialize(self) -> dict[str, list[Any]]:
        """Return the columns "arrival", "duration" and, if present, "class" and "outcome" as lists."""
        columns = {
            "arrival": self.arrival,
            "duration": self.duration,
            "class": self.kind,
            "outcome": self.outcome,
        }
        return {name: column.tolist() for name, column in columns.items() if column is not None}

    def __len__(self) -> int:
        return len(self.arrival)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Log) and self.serialize() == other.serialize()

    def __hash__(self) -> int:
        return hash(self.arrival.tobytes())

    def __repr__(self) -> str:
        counts = Counter(() if self.outcome is None else self.outcome[self.outcome != "served"])
        unserved_text = "".join(f", {count:,} {label}" for label, count in sorted(counts.items()))
        return f"<Log {self.name or 'of a frame'}: {len(self):,} customers{unserved_text}>"
