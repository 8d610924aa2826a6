"""Classification of a log's rows by their outcome label, for replaying and fitting."""

from typing import NamedTuple

import numpy as np

from ...sim.arrays import BoolArray
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name
from .dates import StringOrStrings, normalize_strings
from .tables import InputTable

SERVED_LABELS = ("served", "answered", "agent", "completed")
ABANDONED_LABELS = ("abandoned", "abandon", "hang", "hangup", "hung up", "reneged", "gave up")
BALKED_LABELS = ("balked", "blocked")
MAX_UNKNOWN_OUTCOME_FRACTION = 0.02
MAX_LISTED_OUTCOME_COUNT = 20


class OutcomeMasks(NamedTuple):
    """The rows with each outcome."""

    is_served: BoolArray
    is_abandoned: BoolArray
    is_balked: BoolArray

    @property
    def is_known(self) -> BoolArray:
        """The rows that have any of the three outcomes."""
        return self.is_served | self.is_abandoned | self.is_balked


def classify_outcomes(
    table: InputTable, column: str | None, served: StringOrStrings, abandoned: StringOrStrings
) -> OutcomeMasks:
    """Classify the rows by their outcome label. Without an outcome column, all are served."""
    if column is None:
        if served or abandoned:
            raise InputError("served and abandoned require an outcome column. Set outcome to its name.")
        all_rows = np.ones(table.row_count, bool)
        return OutcomeMasks(is_served=all_rows, is_abandoned=~all_rows, is_balked=~all_rows)

    labels = table.get_text_column(column).str.lower()
    served_labels, abandoned_labels = normalize_strings(served), normalize_strings(abandoned)
    distinct_labels = labels.unique()
    for parameter_name, specified_labels in [("served", served_labels), ("abandoned", abandoned_labels)]:
        missing_labels = set(specified_labels) - set(distinct_labels)
        if missing_labels:
            listed_labels = distinct_labels[:MAX_LISTED_OUTCOME_COUNT]
            details = format_unknown_name("value", min(missing_labels), listed_labels)
            raise InputError(f"{parameter_name} must occur in column {column!r}: {details}")
    is_served = labels.isin(served_labels or SERVED_LABELS).to_numpy()
    is_abandoned = labels.isin(abandoned_labels or ABANDONED_LABELS).to_numpy()
    outcomes = OutcomeMasks(is_served, is_abandoned & ~is_served, labels.isin(BALKED_LABELS).to_numpy())

    # A frequent label that the defaults lack may mean served or abandoned; dropping it would bias results.
    uses_default_labels = served is None or abandoned is None
    is_unknown = ~outcomes.is_known & (labels != "").to_numpy()
    if uses_default_labels and is_unknown.mean() > MAX_UNKNOWN_OUTCOME_FRACTION:
        hint = "Set served and abandoned to the labels that the log uses."
        table.raise_on_invalid_rows(is_unknown, column, "must be a known outcome", hint)
    if not outcomes.is_served.any():
        raise InputError(f"column {column!r} must have at least one served outcome, got none")
    return outcomes
