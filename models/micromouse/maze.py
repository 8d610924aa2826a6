"""The immutable maze: its walls, start and goals."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from ...sim.atomic_write import write_atomically
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from ...sim.streams import make_generator
from ...sim.validation import is_integer, is_list_like, validate_integer
from ..grid.headings import HEADING_NAMES
from ..readers.file_value import FileBackedValue
from ..readers.text import FilePath, prefix_input_errors
from . import formats
from .generator import generate_contest_lattice
from .lattice import (
    CELL_CENTRE_SLICE,
    OPEN,
    UNKNOWN,
    WALL,
    WALL_SLICES,
    Cell,
    Lattice,
    compute_exit_masks,
    create_lattice,
    get_centre_cells,
)

type MazeFormat = Literal["drawn", "num", "binary"]

_EDGE_STATES = {True: WALL, False: OPEN, None: UNKNOWN}
_FORMATS_BY_SUFFIX: dict[str, MazeFormat] = {".num": "num", ".maz": "binary"}


@dataclass(frozen=True, repr=False)
class Maze(FileBackedValue):
    """Represent a rectangular maze in which each wall is present, absent or unknown.

    Cells are (x, y), with (0, 0) in the south-west. A maze is immutable. Create one with `Maze.read`,
    `Maze.parse`, `Maze.generate` or `Maze.empty`.

    Attributes
    ----------
    width, height
        Size in cells, at most 256.
    lattice_bytes
        The state of every point of the half-cell lattice. Use `wall` to read it.
    start
        Start cell.
    goals
        Goal cells, at least one.
    name
        A label for tables and plots. It does not affect equality.

    Examples
    --------
    >>> from tickwise.models import Maze
    >>> maze = Maze.empty(3, 1).with_wall((0, 0), "east", None)
    >>> print(maze)
    +---+---+---+
    | S . G     |
    +---+---+---+
    >>> maze.wall((0, 0), "north"), maze.wall((1, 0), "west"), maze.wall((1, 0), "east")
    (True, None, False)
    """

    suffixes = (".txt", ".maze", ".map", ".num", ".maz")

    width: int
    height: int
    lattice_bytes: bytes
    start: Cell
    goals: frozenset[Cell]
    name: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        self._validate_lattice()
        object.__setattr__(self, "start", self._validate_cell(self.start, "start"))
        object.__setattr__(self, "goals", self.validate_cells(self.goals, "goals"))

    @classmethod
    def from_lattice(
        cls, lattice: Lattice, start: Cell = (0, 0), goals: Iterable[Cell] | None = None
    ) -> Self:
        """Create a maze from a half-cell lattice.

        Parameters
        ----------
        lattice
            A `uint8` array of shape (2 * width + 1, 2 * height + 1), like the `lattice` property.
        start
            Start cell.
        goals
            Goal cells. Defaults to the central 1, 2 or 4 cells.
        """
        width, height = lattice.shape[0] // 2, lattice.shape[1] // 2
        goals = get_centre_cells(width, height) if goals is None else goals
        return cls(width, height, lattice.tobytes(), start, goals)  # type: ignore[arg-type]

    @classmethod
    def empty(cls, width: int, height: int | None = None) -> Self:
        """Create a maze without inner walls, with the start at (0, 0) and the goal in the centre.

        Parameters
        ----------
        width, height
            Size in cells, from 1 to 256. `height` defaults to `width`.
        """
        width, height = _validate_size(width, height, min_side_length=1)
        return cls.from_lattice(create_lattice(width, height, OPEN))

    @classmethod
    def generate(
        cls, width: int = 16, height: int | None = None, seed: int | np.random.Generator = 0
    ) -> Self:
        """Generate a contest-like maze with loops, a walled start, and a detached goal with one entrance.

        Parameters
        ----------
        width, height
            Size in cells, from 3 to 256. `height` defaults to `width`.
        seed
            A seed or a NumPy generator.
        """
        rng = make_generator(seed)
        width, height = _validate_size(width, height, min_side_length=3)
        return cls.from_lattice(generate_contest_lattice(width, height, rng))

    @classmethod
    def parse_all(cls, text: str) -> list[Self]:
        """Parse every maze in a string.

        Parameters
        ----------
        text
            One or more drawings, or one maze in the num format.

        Raises
        ------
        InputError
            If `text` is malformed. The message gives the location.
        """
        return [cls.from_lattice(*parsed_maze) for parsed_maze in formats.parse_maze_text(text)]

    @classmethod
    def parse_file_bytes(cls, data: bytes, path: Path, **options: Any) -> list[Self]:
        """Parse every maze in the content of a text or binary file.

        Parameters
        ----------
        data
            The content of the file, from which the format is detected.
        path
            The path of the file.
        **options
            Passed to `parse_all`.
        """
        if formats.is_binary(data):
            return [cls.from_lattice(*formats.parse_binary(data))]
        return super().parse_file_bytes(data, path, **options)

    def write(self, path: FilePath, form: MazeFormat | None = None) -> None:
        """Write the maze to a file.

        Parameters
        ----------
        path
            Output file.
        form
            File format. Defaults to `"num"` for `.num`, `"binary"` for `.maz`, and `"drawn"` otherwise.

        Raises
        ------
        InputError
            If the format cannot represent the maze; see `to_bytes`.
        """
        path = Path(path).expanduser()
        with prefix_input_errors(path):
            data = self.to_bytes(form or _FORMATS_BY_SUFFIX.get(path.suffix.lower(), "drawn"))
        write_atomically(path, data)

    def to_bytes(self, form: MazeFormat = "drawn") -> bytes:
        """Encode the maze as the content of a file.

        Parameters
        ----------
        form
            File format: `"drawn"`, `"num"` or `"binary"`.

        Raises
        ------
        InputError
            If the format cannot represent the maze. Only `"drawn"` stores unknown walls, the start and the
            goals, and `"binary"` requires a square maze.
        """
        match form:
            case "drawn":
                return f"{self}\n".encode()
            case "num":
                return formats.format_num(self._to_parsed_maze()).encode()
            case "binary":
                return formats.encode_binary(self._to_parsed_maze())
        raise InputError(format_unknown_name("form", form, ["drawn", "num", "binary"]))

    def wall(self, cell: Cell, heading: int | str) -> bool | None:
        """Return True if a wall is present, False if it is absent, or None if it is unknown.

        Parameters
        ----------
        cell
            Cell (x, y).
        heading
            Side of the cell: a name such as `"north"`, or 0 to 3 clockwise from north.
        """
        edge_states = self.lattice[WALL_SLICES[parse_heading(heading)]]
        state = edge_states[self._validate_cell(cell, "cell")]
        return None if state == UNKNOWN else bool(state == WALL)

    def with_wall(self, cell: Cell, heading: int | str, present: bool | None = True) -> Self:
        """Return a copy in which one wall is changed.

        Parameters
        ----------
        cell
            Cell (x, y).
        heading
            Side of the cell: a name such as `"north"`, or 0 to 3 clockwise from north.
        present
            True for a wall, False for none, or None for unknown. Must be True on the border.
        """
        if present not in _EDGE_STATES:
            raise InputError(f"present must be True, False or None, got {truncate_repr(present)}")
        heading = parse_heading(heading)
        cell = self._validate_cell(cell, "cell")
        if not present and create_lattice(self.width, self.height, OPEN)[WALL_SLICES[heading]][cell] == WALL:
            raise InputError(
                f"present must be True for the {HEADING_NAMES[heading]} wall of {cell}, "
                f"which is part of the border, got {present}"
            )
        lattice = self.copy_lattice()
        lattice[WALL_SLICES[heading]][cell] = _EDGE_STATES[present]
        return replace(self, lattice_bytes=lattice.tobytes())

    def with_marks(self, start: Cell | None = None, goals: Iterable[Cell] | None = None) -> Self:
        """Return a copy with a different start, different goals, or both.

        Parameters
        ----------
        start
            New start cell, or None to keep it.
        goals
            New goal cells, or None to keep them.
        """
        goals = self.goals if goals is None else self.validate_cells(goals, "goals")
        return replace(self, start=self.start if start is None else start, goals=goals)

    def validate_cells(self, cells: Iterable[Cell], name: str) -> frozenset[Cell]:
        """Return `cells` as a set, or raise `InputError` unless they are one or more cells of this maze.

        Parameters
        ----------
        cells
            Cells (x, y).
        name
            Parameter name for the error message.
        """
        if is_list_like(cells):
            valid_cells = frozenset(self._validate_cell(cell, f"each item of {name}") for cell in cells)
            if valid_cells:
                return valid_cells
        raise InputError(
            f"{name} must be a list of one or more cells, such as [(7, 7)], got {truncate_repr(cells)}"
        )

    @property
    def lattice_row_count(self) -> int:
        """The number of rows of the half-cell lattice."""
        return 2 * self.height + 1

    @property
    def lattice(self) -> Lattice:
        """The half-cell lattice, as a read-only array indexed [X, Y]."""
        return np.frombuffer(self.lattice_bytes, np.uint8).reshape(-1, self.lattice_row_count)

    def copy_lattice(self) -> Lattice:
        """Return a writable copy of the lattice. Numba would compile a kernel again for a read-only array."""
        return self.lattice.copy()

    @cached_property
    def exit_masks(self) -> bytes:
        """By lattice index, one bit for each heading of a cell centre that is known to be open."""
        return compute_exit_masks(self.copy_lattice(), UNKNOWN).tobytes()

    def _validate_lattice(self) -> None:
        """Check the size, border and posts, on which the kernels rely instead of bounds checks."""
        width = validate_integer("width", self.width, 1)
        height = validate_integer("height", self.height, 1)
        empty_lattice = create_lattice(width, height, OPEN)
        if (
            not isinstance(self.lattice_bytes, bytes)
            or len(self.lattice_bytes) != empty_lattice.size
            or ((self.lattice < empty_lattice) | (self.lattice > WALL)).any()
            or self.lattice[CELL_CENTRE_SLICE].any()
        ):
            raise InputError(
                f"lattice_bytes must encode a {width}x{height} maze with a closed border, "
                f"got {truncate_repr(self.lattice_bytes)}. Use Maze.parse, Maze.read or Maze.empty."
            )

    def _validate_cell(self, cell: object, name: str) -> Cell:
        match tuple(cell) if is_list_like(cell) else None:
            case (Integral() as x, Integral() as y) if 0 <= int(x) < self.width and 0 <= int(y) < self.height:
                return int(x), int(y)
        raise InputError(
            f"{name} must be a cell (x, y) of this {self.width}x{self.height} maze, got {truncate_repr(cell)}"
        )

    @classmethod
    def _is_path(cls, value: object) -> bool:
        """Also treat a single word as a path: it cannot be a maze, so it is a mistyped directory."""
        return super()._is_path(value) or (isinstance(value, str) and len(value.split()) == 1)

    def _to_parsed_maze(self) -> formats.ParsedMaze:
        return formats.ParsedMaze(self.lattice, self.start, self.goals)

    def __str__(self) -> str:
        return formats.format_drawing(self._to_parsed_maze())

    def __repr__(self) -> str:
        name_prefix = f"{self.name}, " if self.name else ""
        return f"<Maze {name_prefix}{self.width}x{self.height}>"


def parse_heading(heading: object) -> int:
    """Convert a name such as "north", or an integer from 0 to 3, to a heading."""
    if isinstance(heading, str) and heading.lower() in HEADING_NAMES:
        return HEADING_NAMES.index(heading.lower())
    if is_integer(heading) and 0 <= heading < len(HEADING_NAMES):
        return int(heading)
    raise InputError(f"heading must be {', '.join(HEADING_NAMES)} or 0 to 3, got {truncate_repr(heading)}")


def _validate_size(width: int, height: int | None, min_side_length: int) -> tuple[int, int]:
    width = validate_integer("width", width, min_side_length)
    if height is None:
        return width, width
    return width, validate_integer("height", height, min_side_length)
