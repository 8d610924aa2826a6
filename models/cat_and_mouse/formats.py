"""Board formats: plain rows, contest files, USACO's Tamworth Two, Moving AI maps, and matrices."""

import re
from collections.abc import Iterable
from itertools import batched, groupby
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from .obstacle_grid import MAX_SIDE_LENGTH

type Cell = tuple[int, int]

ROWS_PER_CONTEST_BOARD = 10
MAP_HEADER_LINE_COUNT = 4
MAP_HEADER_PATTERN = re.compile(
    r"type\s+\w+\s+(height|width)\s+(\d{1,9})\s+(?!\1)(?:height|width)\s+(\d{1,9})\s+map", re.IGNORECASE
)


class ParsedBoard(NamedTuple):
    """The arguments of `Board`."""

    blocked: NDArray[np.bool]
    cat: Cell | None
    mouse: Cell | None


class SourceRow(NamedTuple):
    """The text of a line or of a board row, with the 1-based location of its first character."""

    line: int
    column: int
    text: str

    @property
    def symbols(self) -> str:
        """One upper-case character per cell."""
        return "".join(self.text.split()).upper()

    def format_location(self, symbol_index: int) -> str:
        """Format the location of a symbol, or of the row's end if `symbol_index` is past it."""
        columns = [self.column + index for index, symbol in enumerate(self.text) if not symbol.isspace()]
        column = columns[symbol_index] if symbol_index < len(columns) else columns[-1] + 1
        return f"line {self.line}, column {column}"


def parse_boards(text: str) -> list[ParsedBoard]:
    """Detect the format of `text` and parse every board in it."""
    numbered_lines = enumerate(text.splitlines(), start=1)
    lines = [SourceRow(line_number, 1, line) for line_number, line in numbered_lines if line.strip()]
    if not lines:
        raise InputError("contains no board")
    if lines[0].symbols.startswith("TYPE"):
        return [_parse_moving_ai_map(lines)]
    if re.fullmatch(r"[0-9]{1,9}", lines[0].symbols):
        return [_parse_board(rows) for rows in _split_contest_boards(lines[0], _split_rows(lines[1:]))]
    return [_parse_board(_split_rows(group)) for group in _group_lines_by_board(lines)]


def format_board(blocked: NDArray[np.bool], cat: Cell | None, mouse: Cell | None) -> str:
    """Format a board as plain rows or, if it has no animals, as a Moving AI map."""
    if cat is None or mouse is None:
        symbols = np.where(blocked, b"@", b".")
        header = ["type octile", f"height {len(blocked)}", f"width {blocked.shape[1]}", "map"]
    else:
        symbols = np.where(blocked, b"*", b".")
        symbols[cat], symbols[mouse] = b"C", b"M"
        header = []
    return "\n".join([*header, *(row.tobytes().decode() for row in symbols)])


def parse_obstacle_matrix(matrix: ArrayLike) -> NDArray[np.bool]:
    """Validate a matrix of 0 and 1, and convert it to a boolean array."""
    if isinstance(matrix, str):
        raise InputError(
            f"matrix must be an array of 0 and 1, got the string {truncate_repr(matrix)}. "
            "Use Board.parse(text)."
        )
    try:
        values = np.array(matrix)
    except ValueError:
        lengths = [np.size(row) for row in cast(Iterable[ArrayLike], matrix)]
        row = next((index for index, length in enumerate(lengths) if length != lengths[0]), 0)
        raise InputError(
            f"matrix rows must have equal lengths, got {lengths[0]} in row 0 and {lengths[row]} in row {row}"
        ) from None
    if values.ndim != 2 or not values.size:
        raise InputError(f"matrix must be two-dimensional and non-empty, got {truncate_repr(matrix)}")
    if max(values.shape) > MAX_SIDE_LENGTH:
        height, width = values.shape
        raise InputError(f"board must have at most {MAX_SIDE_LENGTH} cells per side, got {height}x{width}")
    invalid_cells = np.argwhere((values != 0) & (values != 1))
    if len(invalid_cells):
        row, column = invalid_cells[0]
        value = truncate_repr(values.item(row, column))
        raise InputError(f"matrix must contain only 0 and 1, got {value} at row {row}, column {column}")
    return np.ascontiguousarray(values == 1)


def _split_rows(lines: list[SourceRow]) -> list[SourceRow]:
    """Split lines into board rows at each "/"."""
    return [
        SourceRow(line.line, match.start() + 1, match[0])
        for line in lines
        for match in re.finditer(r"[^/]+", line.text)
        if match[0].strip()
    ]


def _group_lines_by_board(lines: list[SourceRow]) -> list[list[SourceRow]]:
    """Group by line or else by paragraph, if every group then has a 'C'. Otherwise return one group."""
    if all("/" in line.text and "C" in line.symbols for line in lines):
        return [[line] for line in lines]
    # Within a paragraph, the line number and the list index increase together.
    groups = groupby(enumerate(lines), key=lambda item: item[1].line - item[0])
    paragraphs = [[line for _, line in group] for _, group in groups]
    if all(any("C" in line.symbols for line in paragraph) for paragraph in paragraphs):
        return paragraphs
    return [lines]


def _split_contest_boards(header: SourceRow, rows: list[SourceRow]) -> list[list[SourceRow]]:
    board_count = int(header.symbols)
    expected_row_count = board_count * ROWS_PER_CONTEST_BOARD
    if len(rows) != expected_row_count:
        raise InputError(
            f"line {header.line}: a board count of {board_count} requires {expected_row_count} rows "
            f"({ROWS_PER_CONTEST_BOARD} per board), got {len(rows)}"
        )
    return [list(batch) for batch in batched(rows, ROWS_PER_CONTEST_BOARD, strict=True)]


def _parse_board(rows: list[SourceRow]) -> ParsedBoard:
    symbols = _parse_symbols(rows, ".*#CMF", "'.', '*', '#', 'C' or 'M'")
    is_tamworth = b"F" in symbols  # the farmer (F) chases the cows (C)
    if is_tamworth and b"M" in symbols:
        row, column = np.argwhere(symbols == b"F")[0]
        raise InputError(
            f"{rows[row].format_location(column)}: 'F' is valid only in the Tamworth Two format, "
            "which has no 'M', got both"
        )
    cat_symbol, mouse_symbol = ("F", "C") if is_tamworth else ("C", "M")
    return ParsedBoard(
        blocked=np.isin(symbols, [b"*", b"#"]),
        cat=_find_unique_symbol(rows, symbols, cat_symbol, "cat"),
        mouse=_find_unique_symbol(rows, symbols, mouse_symbol, "mouse"),
    )


def _parse_moving_ai_map(lines: list[SourceRow]) -> ParsedBoard:
    header_text = " ".join(line.text.strip() for line in lines[:MAP_HEADER_LINE_COUNT])
    header = MAP_HEADER_PATTERN.fullmatch(header_text)
    if header is None:
        raise InputError(
            f"line {lines[0].line}: a map must begin with the four lines type, height, width and map, "
            f"got {truncate_repr(header_text)}"
        )
    height, width = int(header[2]), int(header[3])
    if header[1].lower() != "height":
        height, width = width, height
    symbols = _parse_symbols(
        lines[MAP_HEADER_LINE_COUNT:], ".GS@OTW", "'.', 'G', 'S' (open) or '@', 'O', 'T', 'W' (blocked)"
    )
    if symbols.shape != (height, width):
        raise InputError(
            f"line {lines[1].line}: the map must be {height}x{width} as in its header, "
            f"got {len(symbols)}x{symbols.shape[1]}"
        )
    return ParsedBoard(blocked=~np.isin(symbols, [b".", b"G", b"S"]), cat=None, mouse=None)


def _parse_symbols(rows: list[SourceRow], valid_symbols: str, description: str) -> NDArray[np.bytes_]:
    """Convert rows to a matrix of symbols. `description` lists the valid ones in an error message."""
    if not rows:
        raise InputError("contains no board rows")
    row_symbols = [row.symbols for row in rows]
    width = len(row_symbols[0])
    for row, symbols in zip(rows, row_symbols):
        if invalid_match := re.search(f"[^{valid_symbols}]", symbols):
            location = row.format_location(invalid_match.start())
            raise InputError(f"{location}: unknown character {invalid_match[0]!r}, expected {description}")
        if len(symbols) != width:
            location = row.format_location(min(len(symbols), width))
            raise InputError(f"{location}: row must have {width} cells like the first, got {len(symbols)}")
    return np.frombuffer("".join(row_symbols).encode(), "S1").reshape(len(rows), -1)


def _find_unique_symbol(rows: list[SourceRow], symbols: NDArray[np.bytes_], symbol: str, animal: str) -> Cell:
    cells = np.argwhere(symbols == symbol.encode())[:2].tolist()
    requirement = f"board must have exactly one {animal} ({symbol!r})"
    if not cells:
        raise InputError(f"{rows[0].format_location(0)}: {requirement}, got none")
    if len(cells) > 1:
        first_location, second_location = (rows[row].format_location(column) for row, column in cells)
        raise InputError(f"{second_location}: {requirement}, got another at {first_location}")
    row, column = cells[0]
    return row, column
