"""Time units, and parsing of numbers that state their own unit, such as "61 s" and "1m 30s"."""

import re
from math import nan

import numpy as np
import pandas as pd

from ...sim.arrays import FloatArray
from .dates import MINUTES_PER_DAY
from .numbers import AMBIGUOUS_NUMBER_PATTERN, OPPOSITE_SEPARATOR

TWO_FIELD_UNITS_PER_MINUTE = {"mm:ss": 60, "h:mm": 1}
"""The values of `unit` that read a duration such as 3:17, with the scale of its last field."""
UNITS_PER_MINUTE = {
    **dict.fromkeys(TWO_FIELD_UNITS_PER_MINUTE, 1.0),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 60.0),
    **dict.fromkeys(["min", "m", "mins", "minute", "minutes"], 1.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 1 / 60),
    **dict.fromkeys(["d", "day", "days"], 1 / MINUTES_PER_DAY),
    "ms": 60_000.0,
}
QUANTITY_PATTERN = re.compile(r"([0-9]+(?:[.,][0-9]+)?) ?([a-z]+)\.?,? ?")


def parse_quantities(texts: pd.Series, decimal: str) -> tuple[FloatArray, set[float]]:
    """Return the minutes in `texts` (NaN if unparsable), and the units per minute of the units that occur."""
    codes, distinct_texts = texts.str.lower().str.removeprefix("pt").factorize()  # ISO 8601 has PT1M30S.
    minutes = np.full(len(distinct_texts), nan)
    scales: set[float] = set()
    for index, text in enumerate(distinct_texts.tolist()):
        terms = QUANTITY_PATTERN.findall(text)
        if (
            not terms
            or QUANTITY_PATTERN.sub("", text)
            or any(unit not in UNITS_PER_MINUTE for _, unit in terms)
        ):
            continue
        minutes[index] = sum(
            _parse_number(number, decimal) / UNITS_PER_MINUTE[unit] for number, unit in terms
        )
        scales.update(UNITS_PER_MINUTE[unit] for _, unit in terms)
    return minutes[codes], scales


def _parse_number(text: str, decimal: str) -> float:
    if re.fullmatch(AMBIGUOUS_NUMBER_PATTERN, text):
        text = text.replace(OPPOSITE_SEPARATOR[decimal], "")
    return float(text.replace(",", "."))
