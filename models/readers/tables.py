"""Tables from CSV files, Excel workbooks and DataFrames, with case-insensitive column lookup."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from ...sim.arrays import BoolArray
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from .headers import find_csv_table, find_header
from .text import (
    CSV_DELIMITERS,
    MEGABYTE,
    FilePath,
    NumberedRow,
    decode_text,
    prefix_input_errors,
    read_bounded_bytes,
    read_csv_rows,
)
from .workbooks import compact_workbook

type SheetValues = Sequence[Sequence[object]]

ALL_SHEETS = "all"
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_HEADER_SEARCH_ROWS = 50
MAX_LISTED_COLUMN_COUNT = 40
MAX_LISTED_NAME_LENGTH = 40
WORKBOOK_MAGIC_BYTES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # ZIP (.xlsx, .ods) and OLE2 (.xls)


@dataclass(frozen=True)
class InputTable:
    """A table whose column names match regardless of case, and of spaces, hyphens or underscores.

    The index of `frame` is each row's location in the source. `delimiter` is None unless the source is CSV.
    `sheet_names` is each row's sheet if several sheets were concatenated, else None.
    """

    file_name: str
    frame: pd.DataFrame
    delimiter: str | None = None
    sheet_names: pd.Index | None = None

    @property
    def row_count(self) -> int:
        """The number of data rows."""
        return len(self.frame)

    def get_column(self, name: str) -> pd.Series:
        """Return the column `name`, or raise `InputError` if it is missing or duplicated."""
        normalized_name = _normalize_column_name(name)
        indices = [
            index
            for index, column_name in enumerate(self.frame.columns)
            if _normalize_column_name(column_name) == normalized_name
        ]
        if not indices:
            raise InputError(format_unknown_name("column", name, self.frame.columns))
        if len(indices) > 1:
            raise InputError(f"column names must be unique, got {len(indices)} columns named {name!r}")
        return self.frame.iloc[:, indices[0]]

    def get_text_column(self, name: str) -> pd.Series:
        """Return the column `name` as stripped, NFKC-normalized strings, with "" for a missing value."""
        column = self.get_column(name)
        if column.dtype != "str":
            column = column.astype(object).map(_format_cell, na_action="ignore").astype("str")
        column = column.fillna("")
        if not column.str.isascii().all():
            column = column.str.normalize("NFKC")
        return column.str.strip()

    def resolve_optional_column(self, name: str | None, default: str) -> str | None:
        """Return `name` if it is set, else `default` if the table has that column, else None."""
        if name:
            return name
        return default if _has_columns([default], self.frame.columns) else None

    def raise_on_invalid_rows(
        self, is_invalid: BoolArray, column: str | None, constraint: str, hint: str = ""
    ) -> None:
        """Raise `InputError` for the first row in `is_invalid`, unless there is none or `column` is None.

        The message has the format "row 5, column 'wait': <constraint>, got '-4'. <hint>".
        """
        if column is None or not is_invalid.any():
            return
        row_index = int(is_invalid.argmax())
        cell = self.get_text_column(column).iloc[row_index]
        received = truncate_repr(cell) if cell else "an empty cell"
        message = f"row {self.frame.index[row_index]}, column {column!r}: {constraint}, got {received}"
        invalid_count = int(is_invalid.sum())
        if invalid_count > 1:
            message += f" (first of {invalid_count:,} such rows)"
        if hint:
            message += f". {hint}"
        raise InputError(message)


@contextmanager
def open_table(
    source: FilePath | pd.DataFrame, required_columns: Sequence[str], sheet: str | None
) -> Iterator[InputTable]:
    """Yield the table in `source` whose header contains `required_columns`.

    An `InputError` raised inside the `with` block is prefixed with the path of `source`.
    """
    location = "the frame" if isinstance(source, pd.DataFrame) else source
    with prefix_input_errors(location):
        if isinstance(source, pd.DataFrame):
            table = InputTable("", source.dropna(how="all"))
        else:
            table = _read_table_file(source, required_columns, sheet)
        if table.row_count == 0:
            raise InputError("has no rows")
        yield table


def _read_table_file(path: FilePath, required_columns: Sequence[str], sheet: str | None) -> InputTable:
    data = read_bounded_bytes(path, MAX_FILE_BYTES)
    file_name = Path(path).name
    if data.startswith(WORKBOOK_MAGIC_BYTES):
        return _read_workbook_table(data, required_columns, sheet, file_name)
    return _read_csv_table(decode_text(data), required_columns, file_name)


def _read_csv_table(text: str, required_columns: Sequence[str], file_name: str) -> InputTable:
    is_header = partial(_has_columns, required_columns)
    table = find_csv_table(text, is_header, MAX_HEADER_SEARCH_ROWS, delimiters=(*CSV_DELIMITERS, " "))
    if table is None:
        # Splitting at spaces is omitted here: it would make a title the widest row.
        row_iterators = (read_csv_rows(text, delimiter) for delimiter in CSV_DELIMITERS)
        raise InputError(_format_missing_header(row_iterators, required_columns))
    return InputTable(file_name, _build_frame(table.header, table.rows), table.delimiter)


def _read_workbook_table(
    data: bytes, required_columns: Sequence[str], sheet: str | None, file_name: str
) -> InputTable:
    is_header = partial(_has_columns, required_columns)
    values_by_sheet = _load_sheets(data, sheet)
    frames_by_sheet = {}
    for sheet_name, values in values_by_sheet.items():
        rows = _iterate_workbook_rows(values)
        header = find_header(rows, is_header, MAX_HEADER_SEARCH_ROWS)
        if header is not None:
            frames_by_sheet[sheet_name] = _build_frame(header, rows)
    if not frames_by_sheet:
        row_iterators = map(_iterate_workbook_rows, values_by_sheet.values())
        raise InputError(_format_missing_header(row_iterators, required_columns))
    row_counts = [len(frame) for frame in frames_by_sheet.values()]
    sheet_names = pd.Index(list(frames_by_sheet)).repeat(row_counts) if len(row_counts) > 1 else None
    return InputTable(file_name, _concatenate_sheets(frames_by_sheet, sheet), sheet_names=sheet_names)


def _has_columns(column_names: Sequence[str], header: Iterable[object]) -> bool:
    return _normalize_names(column_names) <= _normalize_names(header)


def _format_missing_header(
    row_iterators: Iterable[Iterator[NumberedRow]], required_columns: Sequence[str]
) -> str:
    """Name the first required column that is missing from the row most similar to a header."""
    candidates = [cells for rows in row_iterators for _, cells in islice(rows, MAX_HEADER_SEARCH_ROWS)]
    if not candidates:
        return "is empty"
    required_names = _normalize_names(required_columns)

    def score_candidate(cells: list[str]) -> tuple[int, int]:
        match_count = len(required_names & _normalize_names(cells))
        non_empty_count = sum(map(bool, cells))
        return match_count, non_empty_count

    header = max(candidates, key=score_candidate)
    missing_column = next(name for name in required_columns if not _has_columns([name], header))
    listed_names = (cell[:MAX_LISTED_NAME_LENGTH] for cell in header[:MAX_LISTED_COLUMN_COUNT] if cell)
    return format_unknown_name("column", missing_column, listed_names)


def _load_sheets(data: bytes, sheet: str | None) -> dict[str, SheetValues]:
    """Load the cell values of the sheet named `sheet`, or of every sheet if it is None or "all"."""
    from python_calamine import CalamineError, load_workbook

    try:
        workbook = load_workbook(io.BytesIO(compact_workbook(data)))
        names = workbook.sheet_names
        if sheet not in (None, ALL_SHEETS):
            names = [name for name in names if _normalize_column_name(name) == _normalize_column_name(sheet)]
        if sheet and not names:
            raise InputError(format_unknown_name("sheet", sheet, workbook.sheet_names))
        return {name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except CalamineError as error:
        raise InputError(f"cannot be read as a workbook: {error}") from None


def _concatenate_sheets(frames_by_sheet: dict[str, pd.DataFrame], sheet: str | None) -> pd.DataFrame:
    """Concatenate several sheets only if `sheet` is "all", because one may be a copy of another."""
    first_frame, *other_frames = frames_by_sheet.values()
    if not other_frames:
        return first_frame
    sheet_names = ", ".join(frames_by_sheet)
    if sheet != ALL_SHEETS:
        raise InputError(
            f"the sheets {sheet_names} all have the required columns. "
            f"Set sheet to one of them, or to {ALL_SHEETS!r} to concatenate them."
        )
    if any(list(frame.columns) != list(first_frame.columns) for frame in other_frames):
        raise InputError(
            f"sheet={ALL_SHEETS!r} requires identical headers, but those of {sheet_names} differ"
        )
    return pd.concat(
        frame.set_axis([f"{row_number} of {sheet_name}" for row_number in frame.index])
        for sheet_name, frame in frames_by_sheet.items()
    )


def _iterate_workbook_rows(sheet_values: SheetValues) -> Iterator[NumberedRow]:
    for row_number, values in enumerate(sheet_values, start=1):
        if values.count("") == len(values):
            continue
        cells = [_format_cell(value) for value in values]
        if any(cells):
            yield row_number, cells


def _build_frame(header: list[str], rows: Iterable[NumberedRow]) -> pd.DataFrame:
    """Build a frame of strings indexed by line number, padding short rows with empty cells."""
    column_count = max(index for index, name in enumerate(header) if name) + 1
    padding = [""] * column_count
    line_numbers = []
    row_major_cells = []
    for line_number, row in rows:
        if row == header:  # Concatenated files repeat the header.
            continue
        if len(row) > len(header) and any(row[column_count:]):
            raise InputError(
                f"row {line_number} has {len(row)} cells, but the header has {column_count}. "
                "Check for an unquoted decimal comma."
            )
        if len(row) > column_count and not any(row[:column_count]):  # A note to the right of the table.
            continue
        line_numbers.append(line_number)
        row_major_cells += row if len(row) == column_count else (row + padding)[:column_count]
    columns = {
        index: pd.array(row_major_cells[index::column_count], dtype="str") for index in range(column_count)
    }
    return pd.DataFrame(columns, index=line_numbers).set_axis(header[:column_count], axis="columns")


def _format_cell(value: object) -> str:
    """Format a workbook or DataFrame value as it would appear in a CSV file."""
    if isinstance(value, timedelta):
        sign = "-" if value < timedelta(0) else ""
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).strip()


def _normalize_column_name(name: object) -> str:
    return re.sub(r"[\s_-]+", " ", normalize("NFKC", str(name))).strip().casefold()


def _normalize_names(names: Iterable[object]) -> set[str]:
    return set(map(_normalize_column_name, names))
