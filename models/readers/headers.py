"""Search for the header row of a table, which may follow title rows, and for the CSV delimiter."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from .text import CSV_DELIMITERS, NumberedRow, read_csv_rows

type HeaderPredicate = Callable[[list[str]], bool]


class CsvTable(NamedTuple):
    """The delimiter and header cells of CSV text, and a lazy iterator over the rows below the header."""

    delimiter: str
    header: list[str]
    rows: Iterator[NumberedRow]


def find_csv_table(
    text: str, is_header: HeaderPredicate, max_search_rows: int, delimiters: Iterable[str] = CSV_DELIMITERS
) -> CsvTable | None:
    r"""Split `text` by the first of `delimiters` that gives a header within `max_search_rows` non-empty rows.

    Return None if no delimiter gives a row that satisfies `is_header`.

    >>> table = find_csv_table("Title\ncar;move\nA;2\n", lambda cells: "car" in cells, max_search_rows=20)
    >>> table.delimiter, table.header, list(table.rows)
    (';', ['car', 'move'], [(3, ['A', '2'])])
    """
    for delimiter in delimiters:
        rows = read_csv_rows(text, delimiter)
        header = find_header(rows, is_header, max_search_rows)
        if header is not None:
            return CsvTable(delimiter, header, rows)
    return None


def find_header(
    rows: Iterator[NumberedRow], is_header: HeaderPredicate, max_search_rows: int
) -> list[str] | None:
    """Advance `rows` past the header and return its cells, or None if not within `max_search_rows` rows."""
    for _, cells in islice(rows, max_search_rows):
        if is_header(cells):
            return cells
    return None
