"""The CSV formats of the University of Amsterdam's course, for boards and for solutions."""

import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from ....sim.errors import InputError
from ....sim.formatting import truncate_repr
from ...readers.file_value import MAX_FILE_BYTES
from ...readers.headers import find_csv_table
from ...readers.text import CSV_DELIMITERS, NumberedRow, decode_text, read_bounded_bytes
from ..board_state import MAX_SIZE, BoardState, make_board_state, validate_size
from ..car import RED_CAR_ID, Car

BOARD_COLUMNS = ("car", "orientation", "col", "row", "length")
SOLUTION_COLUMNS = ("car", "move")
COLUMN_ALIASES = {"column": "col", "id": "car"}
ORIENTATION_ALIASES = {"horizontal": "H", "vertical": "V"}
MAX_HEADER_SEARCH_ROWS = 20
MAX_ROW_COUNT = 1_000_000
DETECTION_CHARACTER_COUNT = 10_000
ZERO_BASED_FORMAT_DESCRIPTION = "the older format (zero-based, with a vertical car given by its bottom cell)"


def parse_size_from_file_name(file_name: str) -> int | None:
    """Return the board size in `file_name`, or None if it has none.

    >>> parse_size_from_file_name("Rushhour12x12_7.csv")
    12
    """
    match = re.search(r"(?<!\d)(\d{1,3}) ?[xX\N{MULTIPLICATION SIGN}] ?\1(?!\d)", file_name)
    return int(match[1]) if match else None


def is_amsterdam_csv(text: str) -> bool:
    """Return whether the start of `text` has a CSV header with the column `car` or `orientation`."""
    delimiter = rf"[{CSV_DELIMITERS}]"
    pattern = rf"(?im)(^|{delimiter})[ \"]{{0,40}}(car[ \"]*{delimiter}|orientation[ \"]*({delimiter}|\r?$))"
    return re.search(pattern, text[:DETECTION_CHARACTER_COUNT]) is not None


def is_solution_file(path: Path) -> bool:
    """Return whether the file at `path` has the header of a solution."""
    try:
        _read_rows(decode_text(read_bounded_bytes(path, MAX_FILE_BYTES)), SOLUTION_COLUMNS)
    except InputError:
        return False
    return True


def parse_amsterdam_board(text: str, size: int | None, origin: int | None) -> BoardState:
    """Parse a board. `origin` is 1 for the current format, 0 for the older one, or None if unknown."""
    rows = list(islice(_read_rows(text, BOARD_COLUMNS), MAX_SIZE**2))
    if size is None:
        raise InputError(
            "size is required, because an Amsterdam CSV does not contain the board size. "
            "Pass `size`, or put it in the file name, as in board9x9.csv."
        )
    if origin not in (None, 0, 1):
        raise InputError(f"origin must be 0 or 1, got {truncate_repr(origin)}")
    size = validate_size(size)
    raw_cars = [_parse_car(line_number, *cells) for line_number, cells in rows]
    if origin is None:
        return _build_state_with_default_origin(raw_cars, size)
    return _build_state(raw_cars, size, origin)


def parse_solution_rows(text: str) -> Iterator[tuple[int, str, int]]:
    """Yield the (line number, car id, signed distance) of each move in a solution."""
    for line_number, (car_id, distance) in _read_rows(text, SOLUTION_COLUMNS):
        yield line_number, car_id, _parse_integer(line_number, "move", distance)


def _read_rows(text: str, columns: Sequence[str]) -> Iterator[NumberedRow]:
    """Validate the header now, and return a lazy iterator over the cells of `columns` in each row."""
    line_count = max(text.count("\n"), text.count("\r"))
    if line_count > MAX_ROW_COUNT + MAX_HEADER_SEARCH_ROWS:
        raise InputError(f"a CSV file must have at most {MAX_ROW_COUNT:,} rows, got {line_count:,} lines")

    def is_header(cells: list[str]) -> bool:
        return set(columns) <= set(_normalize_header(cells))

    table = find_csv_table(text, is_header, MAX_HEADER_SEARCH_ROWS)
    if table is None:
        raise InputError(
            f"found no header with the columns {','.join(columns)} in the first {MAX_HEADER_SEARCH_ROWS} rows"
        )
    header = _normalize_header(table.header)
    for column in columns:
        if header.count(column) > 1:
            raise InputError(
                f"the header must have the column {column!r} once, got it {header.count(column)} times"
            )
    return _select_columns(table.rows, header, columns)


def _normalize_header(cells: list[str]) -> list[str]:
    return [COLUMN_ALIASES.get(name, name) for name in map(str.lower, cells)]


def _select_columns(
    rows: Iterator[NumberedRow], header: list[str], columns: Sequence[str]
) -> Iterator[NumberedRow]:
    width = len(header)
    index_by_column = {column: header.index(column) for column in columns}
    for line_number, cells in rows:
        if any(cells[width:]):
            raise InputError(
                f"line {line_number}: must have at most {width} cells like the header, got {len(cells)}"
            )
        for column, index in index_by_column.items():
            if index >= len(cells) or not cells[index]:
                raise InputError(f"line {line_number}: the value of column {column!r} is missing")
        yield line_number, [cells[index] for index in index_by_column.values()]


def _parse_integer(line_number: int, column: str, cell: str) -> int:
    """Parse an integer, which a spreadsheet may have exported as "2.0" or "2,00"."""
    match = re.fullmatch(r"([-+]?\d{1,9})([.,]0{1,2})?", cell.replace("\N{MINUS SIGN}", "-"))
    if not match:
        raise InputError(f"line {line_number}: {column} must be an integer, got {truncate_repr(cell)}")
    return int(match[1])


def _parse_car(line_number: int, car_id: str, orientation: str, column: str, row: str, length: str) -> Car:
    """Parse a car, and leave its coordinates as they are in the file."""
    return Car(
        id=RED_CAR_ID if car_id.upper() == RED_CAR_ID else car_id,
        row=_parse_integer(line_number, "row", row),
        column=_parse_integer(line_number, "col", column),
        length=_parse_integer(line_number, "length", length),
        orientation=ORIENTATION_ALIASES.get(orientation.lower(), orientation.upper()),
    )


def _build_state(raw_cars: list[Car], size: int, origin: int) -> BoardState:
    return make_board_state([_convert_to_zero_based(car, origin) for car in raw_cars], size)


def _build_state_with_default_origin(raw_cars: list[Car], size: int) -> BoardState:
    """Assume origin 1, and raise or warn if the cars are also valid with origin 0."""
    if not _is_valid_with_origin(raw_cars, size, origin=0):
        return _build_state(raw_cars, size, origin=1)
    try:
        state = _build_state(raw_cars, size, origin=1)
    except InputError as error:
        raise InputError(
            f"{error}. The file is valid in {ZERO_BASED_FORMAT_DESCRIPTION}. "
            "To read it in that format, pass origin=0."
        ) from None
    message = (
        f"origin is ambiguous: the file is valid in both the one-based format and "
        f"{ZERO_BASED_FORMAT_DESCRIPTION}. Pass origin=1 or origin=0."
    )
    standard_row = (size - 1) // 2
    if state.cars[0].row != standard_row:
        raise InputError(message)
    warnings.warn(f"counting from 1, which puts {RED_CAR_ID} in the standard row; {message}", stacklevel=3)
    return state


def _convert_to_zero_based(car: Car, origin: int) -> Car:
    """Convert a file's coordinates to the zero-based top or left cell."""
    if origin == 1:
        return car._replace(row=car.row - 1, column=car.column - 1)
    return car.translate_by(1 - car.length) if car.orientation == "V" else car


def _is_valid_with_origin(raw_cars: list[Car], size: int, origin: int) -> bool:
    try:
        _build_state(raw_cars, size, origin)
    except InputError:
        return False
    return True
