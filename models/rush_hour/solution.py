"""Solutions, and the checker that replays them."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple, Self

from ...sim.atomic_write import write_atomically
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from ...sim.validation import is_integer, validate_list
from ..readers.file_value import FileBackedValue
from ..readers.text import FilePath
from .board_state import describe_occupant
from .car import RED_CAR_ID, Car, Cell
from .formats.amsterdam import SOLUTION_COLUMNS, parse_solution_rows
from .moves import MoveMetric, is_slide_metric, split_into_unit_steps
from .puzzle import Puzzle, PuzzleLike

MAX_QUOTED_ID_LENGTH = 20

type SolutionLike = Solution | FilePath | Sequence[tuple[str, int]]
"""A solution, its text, its path or its moves."""


class Move(NamedTuple):
    """One move of one car.

    Attributes
    ----------
    car
        Id of the car.
    distance
        Signed number of cells: right and down are positive.

    Examples
    --------
    >>> from tickwise.models.rush_hour import plan
    >>> plan("XX.A ...A .... ....", count="slides").solution.moves[-1]
    Move(car='X', distance=2)
    """

    car: str
    distance: int


class IllegalMoveError(InputError):
    """A move has distance 0, names an unknown car, or collides with a car, a wall or the edge.

    Attributes
    ----------
    number
        Position of the move in its solution, counted from 1.

    Examples
    --------
    >>> from tickwise.models.rush_hour import IllegalMoveError, check
    >>> try:
    ...     check("XX.A ...A .... ....", [("X", 1), ("X", 1)])
    ... except IllegalMoveError as error:
    ...     print(error.number)
    2
    """

    number: int


@dataclass(frozen=True, repr=False)
class Solution(FileBackedValue):
    """An immutable sequence of moves. `str(solution)` is CSV text with the header `car,move`.

    Attributes
    ----------
    moves
        The moves in order. `len()` and iteration apply to them.
    name
        Label in results and error messages. It is ignored in comparisons.
    lines
        Line number of each move, if the solution was parsed from text. It is ignored in comparisons.

    Examples
    --------
    >>> from tickwise.models.rush_hour import Solution
    >>> solution = Solution.of([("A", 1), ("A", 1), ("X", 2)])
    >>> len(solution), solution.steps, solution.slides
    (3, 4, 2)
    """

    suffixes = (".csv", ".txt")

    moves: tuple[Move, ...]
    name: str = field(default="", compare=False)
    lines: tuple[int, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "moves", tuple(validate_list("moves", self.moves)))

    @classmethod
    def parse_all(cls, text: str) -> list[Self]:
        """Parse CSV text into a list of one solution.

        Parameters
        ----------
        text
            A table with the columns `car` and `move`.

        Raises
        ------
        InputError
            If the header is missing or a row is malformed.
        """
        rows = list(parse_solution_rows(text))
        moves = tuple(Move(car_id, distance) for _, car_id, distance in rows)
        line_numbers = tuple(line_number for line_number, _, _ in rows)
        return [cls(moves, lines=line_numbers)]

    @classmethod
    def of(cls, value: Any) -> Self:
        """Convert a parameter value to a solution.

        Parameters
        ----------
        value
            A solution, which is returned unchanged, or its text, its path, or a tuple or list of
            (id, signed distance) pairs.

        Raises
        ------
        InputError
            If `value` has another type or is malformed.
        """
        if isinstance(value, tuple | list):
            return cls(tuple(map(_validate_move, value)))
        return super().of(value)

    @property
    def steps(self) -> int:
        """The total distance of the moves, in cells."""
        return sum(abs(move.distance) for move in self.moves)

    @property
    def slides(self) -> int:
        """The number of moves, where consecutive moves of one car in one direction count as one."""
        return len(self.convert_to_metric("slides"))

    def convert_to_metric(self, count: MoveMetric) -> Solution:
        """Return the equivalent solution with one `Move` per step or per slide.

        Parameters
        ----------
        count
            Move metric: "steps" or "slides".
        """
        if not is_slide_metric(count):
            return Solution(tuple(Move(*step) for step in split_into_unit_steps(self.moves)))
        groups = groupby(self.moves, key=lambda move: (move.car, move.distance > 0))
        slides = (Move(car_id, sum(move.distance for move in group)) for (car_id, _), group in groups)
        return Solution(tuple(slides))

    def save(self, path: FilePath) -> None:
        """Write a CSV file that `Solution.read` reads back.

        Parameters
        ----------
        path
            The output file. An existing file is overwritten.
        """
        write_atomically(path, str(self).encode())

    def __len__(self) -> int:
        return len(self.moves)

    def __iter__(self) -> Iterator[Move]:
        return iter(self.moves)

    def __str__(self) -> str:
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows([SOLUTION_COLUMNS, *self.moves])
        return buffer.getvalue()

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<Solution{name}: {self.steps} steps, {self.slides} slides>"


def check(puzzle: PuzzleLike, solution: SolutionLike) -> Solution:
    """Replay a solution, and verify that it is legal and ends with the red car at the exit.

    Parameters
    ----------
    puzzle
        A `Puzzle`, its text, its path or a tuple of cars.
    solution
        A `Solution`, its CSV text, its path or a list of (id, signed distance) pairs.

    Returns
    -------
    Solution
        The verified solution. Its optimality is not checked.

    Raises
    ------
    IllegalMoveError
        At the first illegal move.
    InputError
        If an argument is malformed, or the red car does not end at the exit.

    Examples
    --------
    >>> from tickwise.models.rush_hour import check
    >>> check("XX.A ...A .... ....", [("A", 2), ("X", 2)])
    <Solution: 4 steps, 2 slides>
    """
    state = Puzzle.of(puzzle).board_state
    solution = Solution.of(solution)
    cars_by_id = {car.id: car for car in state.cars}
    occupancy = state.build_occupancy_map()
    for index, (car_id, distance) in enumerate(solution):
        if car_id not in cars_by_id:
            reason = format_unknown_name("car", car_id[:MAX_QUOTED_ID_LENGTH], cars_by_id)
            raise _create_illegal_move_error(solution, index, reason)
        car = cars_by_id[car_id]
        if move_error := _find_move_error(car, distance, occupancy, state.size):
            raise _create_illegal_move_error(solution, index, move_error)
        for cell in car.cells:
            del occupancy[cell]
        cars_by_id[car_id] = car.translate_by(distance)
        occupancy.update(dict.fromkeys(cars_by_id[car_id].cells, car_id))
    exit_distance = state._replace(cars=tuple(cars_by_id.values())).exit_distance
    if exit_distance:
        raise InputError(
            f"{_format_prefix(solution)}every move is legal, but {RED_CAR_ID} must end at the exit, "
            f"got a remaining distance of {exit_distance}"
        )
    return solution


def _format_prefix(solution: Solution) -> str:
    return f"{solution.name}: " if solution.name else ""


def _create_illegal_move_error(solution: Solution, index: int, reason: str) -> IllegalMoveError:
    location = f"move {index + 1}"
    if solution.lines:
        location += f" (line {solution.lines[index]})"
    error = IllegalMoveError(f"{_format_prefix(solution)}{location} is illegal: {reason}")
    error.number = index + 1
    return error


def _find_move_error(car: Car, distance: int, occupancy: dict[Cell, str], size: int) -> str | None:
    """Return the reason why the move is illegal, or None if it is legal."""
    if distance == 0:
        return f"car {car.id} must move at least one cell, got distance 0"
    sign = 1 if distance > 0 else -1
    leading_index = -1 if distance > 0 else 0
    for step_count in range(1, abs(distance) + 1):
        cell = car.translate_by(sign * step_count).cells[leading_index]
        if cell in occupancy or min(cell) < 0 or max(cell) >= size:
            obstacle = describe_occupant(occupancy[cell]) if cell in occupancy else "the edge of the board"
            direction = car.get_direction_name(distance)
            return f"car {car.id} cannot go {abs(distance)} {direction}, as it hits {obstacle}"
    return None


def _validate_move(value: object) -> Move:
    if isinstance(value, tuple | list) and len(value) == 2:
        car_id, distance = value
        if isinstance(car_id, str) and is_integer(distance):
            return Move(car_id, int(distance))
    raise InputError(f"a move must be (id, signed distance), such as ('A', -2), got {truncate_repr(value)}")
