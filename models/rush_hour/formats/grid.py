"""Boards with one symbol per cell: grid text and Fogleman's database lines.

These three inputs have the same cars and walls, and a title line may precede each:

    XX.A        XX.A ...A .... #...        02 AAoBoooBooooxooo 9
    ...A
    ....
    #...
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import isqrt

from ....sim.errors import InputError
from ....sim.formatting import truncate_repr
from ...readers.text import prefix_input_errors
from ..board_state import (
    EMPTY_SYMBOL,
    MAX_SIZE,
    MIN_SIZE,
    WALL_SYMBOL,
    BoardState,
    make_board_state,
    validate_size,
)
from ..car import RED_CAR_ID, Car, Cell
from .records import Line, ParsedPuzzle

FOGLEMAN_EMPTY_SYMBOL = "o"
FOGLEMAN_WALL_SYMBOL = "x"
FOGLEMAN_RED_CAR_ID = "A"
FOGLEMAN_TO_GRID_SYMBOL = {
    FOGLEMAN_EMPTY_SYMBOL: EMPTY_SYMBOL,
    FOGLEMAN_WALL_SYMBOL: WALL_SYMBOL,
    FOGLEMAN_RED_CAR_ID: RED_CAR_ID,
}
FOGLEMAN_FIELD_COUNT = 3
FOGLEMAN_LINE_PATTERN = re.compile(r"(?:\d+\s+)?(\S{16,})(?:\s+\d+)?")
NON_CAR_SYMBOLS = (EMPTY_SYMBOL, WALL_SYMBOL, FOGLEMAN_EMPTY_SYMBOL, FOGLEMAN_WALL_SYMBOL)
AMBIGUOUS_SYMBOLS = "ox_-0"  # car ids here, but empty cells or walls in other formats
WORD_PATTERN = re.compile(r"[^\W\d_]{3,}")
BOARD_FRAGMENT_PATTERN = re.compile(r"\.\.|ooo|XX")
NUMBERED_TITLE_PATTERN = re.compile(r"([A-Z]{3,} ?)?#? ?\d{1,6}[.:]?")  # such as "7", "#7" or "LEVEL 7"

type Symbols = Sequence[str]
"""One symbol per cell, in row-major order."""


def parse_grids(lines: list[Line]) -> list[ParsedPuzzle]:
    """Parse boards of one line each or one line per row. A title line names the board below it."""
    puzzles = []
    index = 0
    name = ""
    while index < len(lines):
        if _is_title_at(lines, index):
            name = lines[index].text
            index += 1
            continue
        state, line_count = _parse_board_at(lines, index)
        puzzles.append(ParsedPuzzle(state, name))
        name = ""
        index += line_count
    return puzzles


def _parse_board_at(lines: list[Line], index: int) -> tuple[BoardState, int]:
    """Return the board that starts at `lines[index]`, and its number of lines."""
    line = lines[index]
    rows = _read_grid_rows(lines, index)
    symbols = [symbol for row in rows for symbol in row] if rows else _parse_single_line_board(line.text)
    if not symbols:
        raise InputError(_format_grid_error(lines, index))
    is_fogleman_line = not rows and FOGLEMAN_LINE_PATTERN.fullmatch(line.text) is not None
    with prefix_input_errors(f"line {line.number}"):
        return _build_board_state(symbols, is_fogleman_line), len(rows) or 1


def _split_symbols(text: str) -> Symbols:
    """Split `text` at whitespace if it has any, otherwise into characters."""
    tokens = text.split()
    return tokens if len(tokens) > 1 else text


def _read_grid_rows(lines: list[Line], index: int) -> list[Symbols]:
    """Return the rows of the square grid that starts at `lines[index]`, or [] if there is none."""
    size = len(_split_symbols(lines[index].text))
    if not MIN_SIZE <= size <= MAX_SIZE:
        return []
    grid_lines = lines[index : index + size]
    rows = [_split_symbols(line.text) for line in grid_lines]
    if len(rows) < size or any(len(row) != size for row in rows):
        return []
    # Sixteen single-line 4x4 boards also form a square, as do three Fogleman lines of three fields.
    single_line_boards = (_parse_single_line_board(line.text) for line in grid_lines)
    is_board_list = any(single_line_boards) if size == FOGLEMAN_FIELD_COUNT else all(single_line_boards)
    return [] if is_board_list else rows


def _parse_single_line_board(text: str) -> Symbols | None:
    """Return the symbols of `text` if it is a complete board, otherwise None."""
    tokens = text.split()
    fogleman_match = FOGLEMAN_LINE_PATTERN.fullmatch(text)
    symbols: Symbols
    if fogleman_match:
        symbols = fogleman_match[1]
    elif len(tokens) >= MIN_SIZE and all(len(token) == len(tokens) for token in tokens):
        symbols = "".join(tokens)
    else:
        symbols = _split_symbols(text)
    cell_count = len(symbols)
    if cell_count < MIN_SIZE**2 or isqrt(cell_count) ** 2 != cell_count:
        return None
    # A line of 9 or 16 symbols can also be one row of a larger board, unless it contains the red car.
    has_red_car = RED_CAR_ID in symbols or (cell_count == MAX_SIZE and FOGLEMAN_RED_CAR_ID in symbols)
    if cell_count <= MAX_SIZE and not has_red_car:
        return None
    if len(tokens) > 1 and _is_prose(text):
        return None
    return symbols


def _is_title_at(lines: list[Line], index: int) -> bool:
    text = lines[index].text
    if index + 1 == len(lines):
        return False
    if not (_is_prose(text) or NUMBERED_TITLE_PATTERN.fullmatch(text)):
        return False
    if _parse_single_line_board(text):
        return False
    # A title such as "Puzzle" can have the same width as the board below it.
    rows = _read_grid_rows(lines, index)
    return not (rows and _is_top_row(rows[0], rows[1]))


def _is_prose(text: str) -> bool:
    """Return whether `text` resembles natural language rather than board symbols."""
    has_word = any(len(set(word)) >= 3 and word[1:].islower() for word in WORD_PATTERN.findall(text))
    return has_word and (" " in text or len(text) < MAX_SIZE) and not BOARD_FRAGMENT_PATTERN.search(text)


def _is_top_row(row: Symbols, next_row: Symbols) -> bool:
    """Return whether each car symbol in `row` is repeated in `row` or directly below it in `next_row`."""
    return all(
        symbol in NON_CAR_SYMBOLS or row.count(symbol) > 1 or symbol == symbol_below
        for symbol, symbol_below in zip(row, next_row)
    )


def _format_grid_error(lines: list[Line], index: int) -> str:
    """Explain why no board starts at `lines[index]`."""
    first_line = lines[index]
    fogleman_match = FOGLEMAN_LINE_PATTERN.fullmatch(first_line.text)
    width = len(fogleman_match[1] if fogleman_match else _split_symbols(first_line.text))
    if not MIN_SIZE <= width <= MAX_SIZE or index + 1 == len(lines):
        return (
            f"line {first_line.number}: expected a square board of {MIN_SIZE}x{MIN_SIZE} to "
            f"{MAX_SIZE}x{MAX_SIZE} cells or its first row, "
            f"got {truncate_repr(first_line.text)} of length {width}"
        )
    for line in lines[index + 1 : index + width]:
        line_width = len(_split_symbols(line.text))
        if line_width != width:
            return (
                f"line {line.number}: must have {width} cells like line {first_line.number}, got {line_width}"
            )
    row_count = len(lines) - index
    return f"line {first_line.number}: a board must be square, got {row_count} rows of {width} cells"


def _build_board_state(symbols: Symbols, is_fogleman_line: bool) -> BoardState:
    size = validate_size(isqrt(len(symbols)))
    # Rows with "." but no "X" are grid text that lacks its red car, so "A" is not red in them.
    has_grid_symbols = RED_CAR_ID in symbols or WALL_SYMBOL in symbols
    if not has_grid_symbols and (is_fogleman_line or FOGLEMAN_EMPTY_SYMBOL in symbols):
        symbols = _convert_fogleman_symbols(symbols)
    cells_by_symbol: dict[str, list[Cell]] = defaultdict(list)
    for cell_index, symbol in enumerate(symbols):
        if symbol != EMPTY_SYMBOL:
            cells_by_symbol[symbol].append(divmod(cell_index, size))
    walls = cells_by_symbol.pop(WALL_SYMBOL, [])
    cars = [_build_car(car_id, cells) for car_id, cells in cells_by_symbol.items()]
    return make_board_state(cars, size, walls)


def _convert_fogleman_symbols(symbols: Symbols) -> Symbols:
    if FOGLEMAN_RED_CAR_ID not in symbols:
        raise InputError(
            f"there is no red car: one car must have the id {RED_CAR_ID!r} (upper case), "
            f"or {FOGLEMAN_RED_CAR_ID!r} in Fogleman's format"
        )
    return [FOGLEMAN_TO_GRID_SYMBOL.get(symbol, symbol) for symbol in symbols]


def _build_car(car_id: str, cells: list[Cell]) -> Car:
    """Build the car that occupies `cells`, which are in row-major order."""
    top_row, left_column = cells[0]
    bottom_row, _ = cells[-1]
    car = Car(car_id, top_row, left_column, len(cells), "H" if top_row == bottom_row else "V")
    if car.cells == cells:
        return car
    if _is_connected(cells):
        message = f"car {car_id} must be straight, got cells in several rows and columns"
    else:
        message = f"car {car_id} must be contiguous, got disconnected cells. Each car needs a unique id"
    if car_id in AMBIGUOUS_SYMBOLS:
        message += f" (in grid text, an empty cell is {EMPTY_SYMBOL!r} and a wall is {WALL_SYMBOL!r})"
    raise InputError(message)


def _is_connected(cells: list[Cell]) -> bool:
    unvisited = set(cells[1:])
    stack = cells[:1]
    while stack:
        row, column = stack.pop()
        adjacent_cells = unvisited & {
            (row - 1, column),
            (row + 1, column),
            (row, column - 1),
            (row, column + 1),
        }
        unvisited -= adjacent_cells
        stack.extend(adjacent_cells)
    return not unvisited
