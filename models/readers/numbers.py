"""Parsing of numeric columns with locale-dependent decimal and thousands separators."""

import re
from collections.abc import Sequence
from math import nan

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ...sim.arrays import FloatArray
from .tables import InputTable

DECIMAL_SEPARATORS = (".", ",")
OPPOSITE_SEPARATOR = {".": ",", ",": "."}
THOUSANDS_SEPARATOR_PATTERN = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
"""The thousands separators that cannot be mistaken for a decimal separator."""
AMBIGUOUS_NUMBER_PATTERN = r"[1-9]\d{0,2}([.,]\d{3})+"
"""Numbers such as 1,234 and 1.234, whose separator can be of either type."""


def is_numeric_column(table: InputTable, column: str) -> bool:
    """Return whether `column` has a numeric dtype other than bool."""
    values = table.get_column(column)
    return is_numeric_dtype(values) and not is_bool_dtype(values)


def parse_number_column(table: InputTable, column: str, decimal: str) -> FloatArray:
    """Parse `column` with the decimal separator `decimal`. An unparsable cell becomes NaN."""
    if is_numeric_column(table, column):
        return table.get_column(column).to_numpy(dtype=float, na_value=nan)
    texts = table.get_text_column(column).str.replace("\N{MINUS SIGN}", "-")
    texts = _remove_thousands_separators(texts, decimal)
    is_number = texts.str.fullmatch(rf"[+-]?([0-9]+[{decimal}]?[0-9]*|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?")
    return texts.where(is_number).str.replace(",", ".").to_numpy(dtype=float, na_value=nan)


def _remove_thousands_separators(texts: pd.Series, decimal: str) -> pd.Series:
    separator = f"({THOUSANDS_SEPARATOR_PATTERN}|{re.escape(OPPOSITE_SEPARATOR[decimal])})"
    is_grouped = texts.str.fullmatch(rf"[+-]?\d{{1,3}}({separator}\d{{3}})+([{decimal}]\d*)?")
    return texts.mask(is_grouped, texts[is_grouped].str.replace(separator, "", regex=True))


def infer_decimal_separator(table: InputTable, columns: Sequence[str]) -> str:
    """Return the decimal separator that is most frequent among the unambiguous numbers in `columns`.

    If there are none, return "," for a semicolon-delimited table and "." for any other, or raise
    `InputError` if the ambiguous numbers suggest thousands separators.
    """
    counts = dict.fromkeys(DECIMAL_SEPARATORS, 0)
    text_columns = [column for column in columns if not is_numeric_column(table, column)]
    for column in dict.fromkeys(text_columns):
        texts = table.get_text_column(column)
        is_unambiguous = ~texts.str.fullmatch(AMBIGUOUS_NUMBER_PATTERN)
        for separator in DECIMAL_SEPARATORS:
            has_fraction = texts.str.fullmatch(rf"[^:/]*[{separator}]\d+")
            counts[separator] += int((has_fraction & is_unambiguous).sum())
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)

    default_separator = "," if table.delimiter == ";" else "."
    for column in text_columns:
        _validate_default_separator(table, column, default_separator)
    return default_separator


def _validate_default_separator(table: InputTable, column: str, default_separator: str) -> None:
    texts = table.get_text_column(column)
    is_ambiguous = texts.str.fullmatch(AMBIGUOUS_NUMBER_PATTERN)
    has_opposite_separator = texts.str.contains(OPPOSITE_SEPARATOR[default_separator], regex=False)
    # In a column that contains 300, the cell 1.250 is as likely to mean 1250 as 1.25.
    has_three_digit_integers = bool(texts.str.fullmatch(r"\d{3}").any())
    is_invalid = is_ambiguous & (has_opposite_separator | has_three_digit_integers)
    table.raise_on_invalid_rows(
        is_invalid.to_numpy(),
        column,
        "must have an unambiguous decimal or thousands separator",
        hint="Set decimal='.' or decimal=','.",
    )
