"""Princeton's jams.txt format.

Jam-1       name (optional)
6           board size
0 2 h 2     one line per car: zero-based column and row, orientation, length; the first car is red
3 0 v 3
.           terminator
"""

import re
from itertools import pairwise

from ....sim.errors import InputError
from ....sim.formatting import truncate_repr
from ...readers.text import prefix_input_errors
from ..board_state import make_board_state
from ..car import Car, generate_car_ids
from .records import Line, ParsedPuzzle

DETECTION_LINE_COUNT = 10
TERMINATOR = "."
SIZE_PATTERN = re.compile(r"\d{1,9}")
CAR_PATTERN = re.compile(r"(-?\d{1,9})\s+(-?\d{1,9})\s+([hv])\s+(\d{1,9})", re.IGNORECASE)


def is_princeton_file(lines: list[Line]) -> bool:
    """Return whether a size line is followed by a car line near the start of `lines`."""
    return any(
        line.text.isdecimal() and CAR_PATTERN.fullmatch(next_line.text)
        for line, next_line in pairwise(lines[:DETECTION_LINE_COUNT])
    )


def parse_princeton_file(lines: list[Line]) -> list[ParsedPuzzle]:
    """Parse every puzzle in `lines`."""
    puzzles = []
    puzzle_lines: list[Line] = []
    for line in lines:
        if line.text != TERMINATOR:
            puzzle_lines.append(line)
        elif puzzle_lines:
            puzzles.append(_parse_puzzle(puzzle_lines))
            puzzle_lines = []
    if puzzle_lines:
        raise InputError(
            f"line {puzzle_lines[0].number}: the puzzle that starts here must end with the line "
            f"{TERMINATOR!r}, got the end of the file"
        )
    return puzzles


def _parse_puzzle(lines: list[Line]) -> ParsedPuzzle:
    location = f"line {lines[0].number}"
    first_car_index = next((index for index, line in enumerate(lines) if CAR_PATTERN.fullmatch(line.text)), 0)
    header_lines, car_lines = lines[:first_car_index], lines[first_car_index:]
    if not header_lines or not SIZE_PATTERN.fullmatch(header_lines[-1].text):
        raise InputError(f"{location}: expected a name, the board size, and then one line per car")
    size = int(header_lines[-1].text)
    name = header_lines[-2].text if len(header_lines) > 1 else ""
    cars = [_parse_car(line, car_id) for line, car_id in zip(car_lines, generate_car_ids())]
    with prefix_input_errors(location):
        return ParsedPuzzle(make_board_state(cars, size), name)


def _parse_car(line: Line, car_id: str) -> Car:
    match = CAR_PATTERN.fullmatch(line.text)
    if not match:
        raise InputError(
            f"line {line.number}: expected a car such as '1 2 h 2', got {truncate_repr(line.text)}"
        )
    column, row, orientation, length = match.groups()
    return Car(car_id, int(row), int(column), int(length), orientation.upper())
