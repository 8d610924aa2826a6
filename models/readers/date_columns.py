"""Detection of placeholder dates, and of date columns that `date` does not name."""

import re
from datetime import date

import numpy as np

from ...sim.arrays import BoolArray
from .ambiguity import MIN_EVIDENCE_COUNT
from .dates import MIN_DATE_ORDINAL, DayArray, parse_date_candidates
from .tables import InputTable
from .timestamps import split_date_and_time

MAX_EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
"""The latest date that software writes for a timestamp of 0."""
MIN_OUTLIER_DISTANCE_DAYS = 300
MAX_OUTLIER_FRACTION = 0.02
MAX_SAMPLE_SIZE = 50
MIN_DATE_FRACTION = 0.8
DATE_NAME_PATTERN = re.compile(r"(?i)(?<![a-z])(day|date|datum)(?![a-z])")


def find_epoch_dates(days: DayArray) -> BoolArray:
    """Return the mask of dates such as 1900-01-01 and 1970-01-01, in a log with much later dates."""
    has_later_dates = (days > MAX_EPOCH_ORDINAL + MIN_OUTLIER_DISTANCE_DAYS).any()
    return (days >= MIN_DATE_ORDINAL) & (days <= MAX_EPOCH_ORDINAL) & has_later_dates


def find_outlier_dates(days: DayArray) -> BoolArray:
    """Return the mask of the few dates that are about a year or more from all others."""
    values, counts = np.unique(days[days >= MIN_DATE_ORDINAL], return_counts=True)
    if counts.sum() < MIN_EVIDENCE_COUNT:
        return np.zeros(len(days), bool)
    clusters = np.cumsum(np.diff(values, prepend=values[0]) > MIN_OUTLIER_DISTANCE_DAYS)
    max_outlier_count = max(1, MAX_OUTLIER_FRACTION * counts.sum())
    is_outlier = np.bincount(clusters, weights=counts)[clusters] <= max_outlier_count
    return np.isin(days, values[is_outlier])


def find_date_column(table: InputTable) -> str | None:
    """Return the first column with several distinct dates. Integers count only under a name such as "day"."""
    for name, cells in table.frame.items():
        distinct_cells = cells.dropna().drop_duplicates()
        sample = distinct_cells.iloc[:: len(distinct_cells) // MAX_SAMPLE_SIZE + 1]
        texts = [split_date_and_time(text)[0] or text for cell in sample if (text := str(cell).strip())]
        if not DATE_NAME_PATTERN.search(str(name)):  # Identifiers resemble day numbers, serials and YYMMDD.
            texts = ["" if text.isdecimal() and len(text) != 8 else text for text in texts]
        days = parse_date_candidates(texts, dayfirst=None)[0]
        days = days[~np.isnan(days)]
        if len(np.unique(days)) > 1 and len(days) >= MIN_DATE_FRACTION * len(texts):
            return str(name)
    return None
