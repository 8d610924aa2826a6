"""The public puzzle class: cars and walls on a square board."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...sim.streams import make_generator
from ..readers.file_value import FileBackedValue
from ..readers.text import FilePath, decode_text
from .board_state import DEFAULT_SIZE, EMPTY_SYMBOL, BoardState, make_board_state
from .car import Car, CarTuple, Cell
from .formats.amsterdam import is_solution_file, parse_size_from_file_name
from .formats.detect import parse_puzzles
from .generator import generate_board_state
from .moves import MoveMetric

type PuzzleLike = Puzzle | FilePath | Sequence[CarTuple]
"""A puzzle, its text, its path or its cars."""


@dataclass(frozen=True, init=False, repr=False)
class Puzzle(FileBackedValue):
    """An immutable, validated Rush Hour board. `str(puzzle)` is grid text that `parse` reads back.

    Parameters
    ----------
    cars
        `Car` objects or (id, row, column, length, "H" or "V") tuples. One must be the horizontal red car
        "X". The attribute `cars` has the red car first, then the others sorted by id.
    size
        Side length of the board, from 3 to 16.
    walls
        Zero-based (row, column) of each cell that no car can enter.
    name
        Label in results and plots. It is ignored in comparisons.

    Raises
    ------
    InputError
        If a car or wall is malformed or outside the board, a car overlaps a car or a wall, an id is
        repeated, or the red car is missing or vertical.

    Examples
    --------
    >>> from tickwise.models import Puzzle
    >>> print(Puzzle([("X", 1, 0, 2, "H"), ("A", 0, 2, 2, "V")], size=4, walls=[(2, 0), (3, 1)]))
    ..A.
    XXA.
    #...
    .#..
    >>> Puzzle.parse("XX.A ...A .... ....")
    <Puzzle: 4x4, 2 cars>
    """

    suffixes = (".txt", ".csv")
    reader_option_names = ("size", "origin")

    cars: tuple[Car, ...]
    size: int
    walls: frozenset[Cell]

    def __init__(
        self, cars: Iterable[CarTuple], size: int = DEFAULT_SIZE, walls: Iterable[Cell] = (), name: str = ""
    ) -> None:
        self._set_fields(make_board_state(cars, size, walls), name)

    @classmethod
    def parse_all(cls, text: str, size: int | None = None, origin: int | None = None) -> list[Self]:
        """Parse every puzzle in a string. The format is detected from the content.

        Parameters
        ----------
        text
            Grid text, Fogleman lines, a Princeton file or an Amsterdam CSV.
        size
            Side length of the board. Required for an Amsterdam CSV, and ignored for the other formats.
        origin
            Coordinate origin of an Amsterdam CSV: 1, or 0 for the older format.

        Raises
        ------
        InputError
            If `text` is malformed or describes an invalid puzzle.
        """
        return [cls._create_from_state(state, name) for state, name in parse_puzzles(text, size, origin)]

    @classmethod
    def parse_file_bytes(cls, data: bytes, path: Path, **options: Any) -> list[Self]:
        """Parse every puzzle in a file's content.

        Parameters
        ----------
        data
            The content of the file.
        path
            The path of the file. A name such as "Rushhour9x9_4.csv" gives the default `size`.
        **options
            `size` and `origin`, passed to `parse_all`.
        """
        if options.get("size") is None:
            options["size"] = parse_size_from_file_name(path.name)
        return cls.parse_all(decode_text(data), **options)

    @classmethod
    def of(cls, value: Any, size: int | None = None, origin: int | None = None) -> Self:
        """Convert a parameter value to a puzzle.

        Parameters
        ----------
        value
            A puzzle, which is returned unchanged, or its text, its path, or a tuple or list of cars.
        size
            Side length of the board, for an Amsterdam CSV or for cars. For cars the default is 6.
        origin
            Coordinate origin of an Amsterdam CSV: 1, or 0 for the older format.

        Raises
        ------
        InputError
            If `value` has another type or is not exactly one valid puzzle.
        """
        if isinstance(value, tuple | list):
            return cls(value, size or DEFAULT_SIZE)
        if cls._is_path(value):
            return cls.read(value, size=size, origin=origin)
        if isinstance(value, str):
            return cls.parse(value, size=size, origin=origin)
        return super().of(value)

    @classmethod
    def generate(
        cls,
        difficulty: int | None = None,
        count: MoveMetric = "steps",
        size: int = DEFAULT_SIZE,
        seed: int | np.random.Generator = 0,
    ) -> Puzzle:
        """Generate a random solvable puzzle without walls, by hill climbing.

        Parameters
        ----------
        difficulty
            Exact length of the optimal solution. By default the generator aims at 8 to 24 steps.
        count
            Move metric of `difficulty`: "steps" or "slides".
        size
            Side length of the board, from 3 to 16.
        seed
            Seed or NumPy generator. The same seed gives the same puzzle.

        Raises
        ------
        InputError
            If an argument is invalid, or `difficulty` exceeds 93 on a board of up to 6x6.
        TickwiseError
            If no puzzle of that difficulty is found within 60 million expanded states.
        """
        return Puzzle._create_from_state(generate_board_state(difficulty, count, size, make_generator(seed)))

    @property
    def board_state(self) -> BoardState:
        """The cars, size and walls, as the solver takes them."""
        return BoardState(self.cars, self.size, self.walls)

    @property
    def is_solved(self) -> bool:
        """Whether the red car touches the right edge."""
        return self.board_state.exit_distance == 0

    def __str__(self) -> str:
        occupancy = self.board_state.build_occupancy_map()
        cell_width = max(len(car.id) for car in self.cars)
        separator = " " if cell_width > 1 else ""
        lines = []
        for row in range(self.size):
            symbols = (occupancy.get((row, column), EMPTY_SYMBOL) for column in range(self.size))
            lines.append(separator.join(symbol.ljust(cell_width) for symbol in symbols).rstrip())
        return "\n".join(lines)

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        noun = "cars" if len(self.cars) > 1 else "car"
        return f"<Puzzle{name}: {self.size}x{self.size}, {len(self.cars)} {noun}>"

    @classmethod
    def _create_from_state(cls, state: BoardState, name: str = "") -> Self:
        """Create a puzzle without validating `state` a second time."""
        puzzle = cls.__new__(cls)
        puzzle._set_fields(state, name)
        return puzzle

    def _set_fields(self, state: BoardState, name: str) -> None:
        # The dataclass is frozen, so attribute assignment would raise.
        vars(self).update(cars=state.cars, size=state.size, walls=state.walls, name=name)

    @classmethod
    def _is_supported_file(cls, file: Path, directory: Path) -> bool:
        # Solution files are often in the same directory as their boards.
        return super()._is_supported_file(file, directory) and not is_solution_file(file)
