"""The three maze file formats: drawn (ASCII art), num (mms's six integers per cell) and binary."""

import re
from collections.abc import Callable, Iterator
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ..grid.headings import EAST, HEADING_NAMES, NORTH
from .lattice import (
    HALF_STEPS,
    OPEN,
    UNKNOWN,
    WALL,
    WALL_SLICES,
    Cell,
    Lattice,
    create_lattice,
    get_centre_cells,
    validate_maze_size,
)

type NumberedLine = tuple[int, str]
"""A line number and the stripped text of that line."""
type CellWalls = NDArray[np.uint8]
"""Indexed [x, y, heading]: 1 for a wall, 0 for an opening."""

MAX_CELL_WIDTH = 8
MAX_LINE_COUNT = 300_000
_TOP_BORDER_PATTERN = re.compile(r"(?=[+o]|.*-)([^\s|-])(?:(?:-+|\s+|\s*\.\s*)\1)++")
_NUM_LINE_PATTERN = re.compile(r"[\s,;|\"]*+" + r"([0-9]{1,9})[\s,;|\"]++" * 5 + r"([0-9]{1,9})[\s,;|\"]*+")
_VERTICAL_WALL_SYMBOLS = {" ": OPEN, ".": UNKNOWN, "|": WALL}
_BORDER_WALL_SYMBOLS = {".": WALL, "|": WALL}
"""A border wall is present even if it is drawn as unknown."""
_CELL_MARKERS = {"", "S", "G", "SG", "GS"}


class ParsedMaze(NamedTuple):
    """The content of a maze file. If `goals` is None, the goals are the central cells."""

    lattice: Lattice
    start: Cell = (0, 0)
    goals: frozenset[Cell] | None = None


def parse_maze_text(text: str) -> list[ParsedMaze]:
    """Parse all drawings in `text`, or one maze in the num format. Titles and notes are skipped."""
    lines = _split_numbered_lines(text)
    for index, (_, line) in enumerate(lines):
        if _NUM_LINE_PATTERN.fullmatch(line):
            return [_parse_num(lines[index:])]
        if _TOP_BORDER_PATTERN.fullmatch(line) or _is_row_of_cells(line):
            return [_parse_drawing(drawing) for drawing in _split_drawings(lines[index:])]
    raise InputError(
        "found no maze: expected a drawing that begins like +---+---+, lines of six integers "
        "(x, y, north, east, south, west), or a binary file of one byte per cell, each below 16"
    )


def _split_numbered_lines(text: str) -> list[NumberedLine]:
    """Return the non-blank lines of `text`."""
    lines = re.split(r"\r\n?|\n", text.replace("\N{NO-BREAK SPACE}", " "), maxsplit=MAX_LINE_COUNT + 1)
    if len(lines) > MAX_LINE_COUNT + 1:
        raise InputError(f"text must have at most {MAX_LINE_COUNT:,} lines, got more")
    return [(line_number, line.strip()) for line_number, line in enumerate(lines, start=1) if line.strip()]


def _is_row_of_cells(line: str) -> bool:
    return line.startswith("|") and line.endswith("|")


def _has_side_border(line: str) -> bool:
    return line.startswith("|") or line.endswith("|")


def _split_drawings(lines: list[NumberedLine]) -> Iterator[list[NumberedLine]]:
    """Yield the lines of each drawing: a top border, then pairs of a row of cells and a row of posts."""
    start = 0
    while start < len(lines):
        line_number, line = lines[start]
        end = start + 1
        if _TOP_BORDER_PATTERN.fullmatch(line):
            while end < len(lines) and _has_side_border(lines[end][1]):
                end += 2
            if end > len(lines) or end == start + 1:
                last_line_number, _ = lines[min(end, len(lines)) - 1]
                missing_row = "posts" if end > len(lines) else "cells"
                raise InputError(
                    f"line {last_line_number}: the drawing is truncated; expected a row of {missing_row} next"
                )
            yield lines[start:end]
        elif _is_row_of_cells(line):
            raise InputError(f"line {line_number}: a row of cells must follow a border like +---+---+")
        start = end


def _parse_drawing(lines: list[NumberedLine]) -> ParsedMaze:
    top_line_number, top_border = lines[0]
    cell_width = top_border.index(top_border[0], 1)
    if cell_width > MAX_CELL_WIDTH or len(top_border) % cell_width != 1:
        raise InputError(
            f"line {top_line_number}: posts must be evenly spaced, 2 to {MAX_CELL_WIDTH} columns apart, "
            f"got {truncate_repr(top_border)}"
        )
    width, height = len(top_border) // cell_width, len(lines) // 2
    lattice = create_lattice(width, height, OPEN)
    inner_symbols = _build_horizontal_wall_symbols(cell_width)
    border_symbols = {symbol: WALL for symbol, state in inner_symbols.items() if state != OPEN}
    cells_by_marker: dict[str, list[Cell]] = {"S": [], "G": []}
    for row, (line_number, line) in zip(range(2 * height, -1, -1), lines):
        if len(line) != len(top_border):
            raise InputError(
                f"line {line_number}: expected {len(top_border)} characters like the top border, "
                f"got {len(line)}"
            )
        spans = [line[column + 1 : column + cell_width] for column in range(0, len(line) - 1, cell_width)]
        if row % 2 == 0:
            symbols = inner_symbols if 0 < row < 2 * height else border_symbols
            lattice[1::2, row] = _parse_edges(spans, symbols, line_number, 2, cell_width)
            continue
        vertical_edges = list(line[::cell_width])
        lattice[::2, row] = _parse_edges(vertical_edges, _VERTICAL_WALL_SYMBOLS, line_number, 1, cell_width)
        border_edges = [line[0], line[-1]]
        lattice[[0, -1], row] = _parse_edges(
            border_edges, _BORDER_WALL_SYMBOLS, line_number, 1, len(line) - 1
        )
        for x, marker in _parse_cell_markers(spans, line_number, cell_width):
            cells_by_marker[marker].append((x, row // 2))
        if len(cells_by_marker["S"]) > 1:
            raise InputError(f"line {line_number}: a maze must have at most one start, got a second S")
    start = cells_by_marker["S"][0] if cells_by_marker["S"] else (0, 0)
    return ParsedMaze(lattice, start, frozenset(cells_by_marker["G"]) or None)


def _build_horizontal_wall_symbols(cell_width: int) -> dict[str, int]:
    """Map each valid text between two posts to its edge state. The dot may be in any column."""
    span_width = cell_width - 1
    unknown_symbols = {".".rjust(column).ljust(span_width): UNKNOWN for column in range(1, cell_width)}
    return {" " * span_width: OPEN, "-" * span_width: WALL} | unknown_symbols


def _parse_edges(
    symbols: list[str], states_by_symbol: dict[str, int], line_number: int, first_column: int, spacing: int
) -> list[int]:
    try:
        return [states_by_symbol[symbol] for symbol in symbols]
    except KeyError as error:
        invalid_symbol = error.args[0]
        column = first_column + spacing * symbols.index(invalid_symbol)
        expected = "a wall, a gap or a dot" if OPEN in states_by_symbol.values() else "a border wall"
        raise InputError(
            f"line {line_number}, column {column}: expected {expected}, got {invalid_symbol!r}"
        ) from None


def _parse_cell_markers(
    cell_texts: list[str], line_number: int, cell_width: int
) -> Iterator[tuple[int, str]]:
    """Yield (x, marker) for each S and G in a row of cells."""
    for x, text in enumerate(cell_texts):
        markers = text.replace(" ", "").upper()
        if markers not in _CELL_MARKERS:
            column = 2 + cell_width * x
            raise InputError(
                f"line {line_number}, column {column}: a cell marker must be S or G, got {text!r}"
            )
        for marker in markers:
            yield x, marker


def _parse_num(lines: list[NumberedLine]) -> ParsedMaze:
    walls_by_cell: dict[Cell, list[int]] = {}
    line_numbers: dict[Cell, int] = {}
    for line_number, line in lines:
        if match := _NUM_LINE_PATTERN.fullmatch(line):
            x, y, *walls = map(int, match.groups())
            cell = x, y
            if max(walls) > 1:
                raise InputError(f"line {line_number}: a wall flag must be 0 or 1, got {max(walls)}")
            if cell in line_numbers:
                raise InputError(
                    f"line {line_number}: cell {cell} is already defined on line {line_numbers[cell]}"
                )
            walls_by_cell[cell] = walls
            line_numbers[cell] = line_number
        elif line[0] in "-0123456789":
            raise InputError(
                f"line {line_number}: expected x, y, north, east, south, west, got {truncate_repr(line)}"
            )
    width, height = (max(coordinates) + 1 for coordinates in zip(*walls_by_cell))
    validate_maze_size(width, height)
    try:
        cell_walls = np.array([[walls_by_cell[x, y] for y in range(height)] for x in range(width)], np.uint8)
    except KeyError as error:
        raise InputError(f"no line defines cell {error.args[0]} of this {width}x{height} maze") from None
    return _merge_cell_walls(cell_walls, lambda cell: f"line {line_numbers[cell]}")


def is_binary(data: bytes) -> bool:
    """Return whether `data` is in the binary format: no printable byte, and not only whitespace."""
    return bool(data.strip()) and not re.search(rb"[\x20-\xff]", data)


def parse_binary(data: bytes) -> ParsedMaze:
    """Parse a square maze with one byte per cell, column by column. Bit `heading` is set for a wall."""
    size = isqrt(len(data))
    if size * size != len(data):
        raise InputError(f"a binary maze must be square, such as 256 bytes for 16x16, got {len(data)} bytes")
    validate_maze_size(size, size)
    wall_masks = np.frombuffer(data, np.uint8)
    if wall_masks.max() > 15:
        raise InputError(
            f"byte {wall_masks.argmax()}: a wall mask must be at most 15, got {wall_masks.max()}"
        )
    cell_walls = np.unpackbits(wall_masks.reshape(size, size, 1), axis=2, count=4, bitorder="little")
    return _merge_cell_walls(cell_walls, lambda cell: f"byte {cell[0] * size + cell[1]}")


def _merge_cell_walls(cell_walls: CellWalls, format_location: Callable[[Cell], str]) -> ParsedMaze:
    """Convert per-cell walls to a lattice, checking that neighbours agree and the border is closed."""
    width, height, _ = cell_walls.shape
    lattice = create_lattice(width, height, OPEN)
    for heading in (NORTH, EAST):
        lattice[WALL_SLICES[heading]] |= WALL * cell_walls[..., heading]
    for heading, (dx, dy) in enumerate(HALF_STEPS[::2]):
        conflicts = np.argwhere(lattice[WALL_SLICES[heading]] != WALL * cell_walls[..., heading])
        if not len(conflicts):
            continue
        x, y = conflicts[0].tolist()
        article = "a" if cell_walls[x, y, heading] else "no"
        description = f"{format_location((x, y))}: cell {x, y} has {article} {HEADING_NAMES[heading]} wall"
        neighbour = x + dx, y + dy
        if 0 <= neighbour[0] < width and 0 <= neighbour[1] < height:
            raise InputError(f"{description}, but cell {neighbour} ({format_location(neighbour)}) disagrees")
        raise InputError(f"{description}, but the border must be closed")
    return ParsedMaze(lattice)


def format_drawing(maze: ParsedMaze) -> str:
    """Format `maze` in the drawn format, which can represent every maze."""
    horizontal_symbols = {OPEN: "   ", UNKNOWN: " . ", WALL: "---"}
    vertical_symbols = {state: symbol for symbol, state in _VERTICAL_WALL_SYMBOLS.items()}
    markers = dict.fromkeys(maze.goals or (), " G ")
    markers[maze.start] = "S G" if maze.start in markers else " S "
    lines = []
    for row, states in enumerate(maze.lattice.T.tolist()):
        if row % 2:
            y = row // 2
            cells = (
                vertical_symbols[state] + markers.get((x, y), "   ") for x, state in enumerate(states[::2])
            )
            lines.append("".join(cells).rstrip())
        else:
            lines.append("+" + "".join(f"{horizontal_symbols[state]}+" for state in states[1::2]))
    return "\n".join(reversed(lines))


def format_num(maze: ParsedMaze) -> str:
    """Format `maze` in the num format of mms."""
    cell_walls = _extract_cell_walls(maze, "num").tolist()
    rows = ([x, y, *walls] for x, column in enumerate(cell_walls) for y, walls in enumerate(column))
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def encode_binary(maze: ParsedMaze) -> bytes:
    """Encode `maze` in the binary format."""
    cell_walls = _extract_cell_walls(maze, "binary")
    width, height, _ = cell_walls.shape
    if width != height:
        raise InputError(f"form='binary' requires a square maze, got {width}x{height}. Use 'drawn' or 'num'.")
    return np.packbits(cell_walls, axis=2, bitorder="little").tobytes()


def _extract_cell_walls(maze: ParsedMaze, file_format: str) -> CellWalls:
    """Convert `maze` to per-cell walls, or raise `InputError` if that would lose information."""
    edge_states = np.stack([maze.lattice[wall_slice] for wall_slice in WALL_SLICES], axis=2)
    width, height, _ = edge_states.shape
    unsupported_features = []
    if UNKNOWN in edge_states:
        unsupported_features.append("unknown walls")
    if maze.start != (0, 0):
        unsupported_features.append("a start other than (0, 0)")
    if maze.goals != get_centre_cells(width, height):
        unsupported_features.append("goals other than the centre")
    if unsupported_features:
        raise InputError(
            f"form={file_format!r} cannot store {' or '.join(unsupported_features)}. Use 'drawn'."
        )
    return np.array(edge_states == WALL, np.uint8)
