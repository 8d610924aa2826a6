"""The `Board` value: obstacles and start cells."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.validation import is_list_like, validate_integer, validate_list
from ..grid.headings import NORTH
from ..readers.file_value import FileBackedValue
from .formats import Cell, format_board, parse_boards, parse_obstacle_matrix
from .obstacle_grid import ObstacleGrid, compute_obstacle_count
from .rules import TURNS
from .solver import OMNISCIENT_CAT, solve_game, validate_solver_size

MAX_SAMPLING_ATTEMPTS = 1000


@dataclass(frozen=True, init=False, repr=False)
class Board(FileBackedValue):
    """Define an immutable grid of obstacles, with the start cells of the cat and the mouse.

    A cell is a (row, column) pair, counted from the top left. Use `parse` and `read` for text and files.

    Parameters
    ----------
    matrix
        Two-dimensional array of 0 (open) and 1 (obstacle), with at most 2,048 cells per side.
    cat, mouse
        Distinct open start cells. If both are omitted, each run samples them.
    name
        Label in results. It is ignored in comparisons.

    Raises
    ------
    InputError
        If `matrix` is invalid, only one start cell is given, or a start cell is not a distinct open cell.

    Examples
    --------
    >>> from tickwise.models import Board
    >>> board = Board([[0, 0, 1], [0, 0, 0]], cat=(0, 0), mouse=(1, 2))
    >>> print(board.edit(add=[(1, 0)], remove=[(0, 2)], cat=(0, 1)))
    .C.
    *.M
    """

    terrain: ObstacleGrid
    cat: Cell | None
    mouse: Cell | None
    name: str = field(default="", compare=False)

    suffixes: ClassVar[tuple[str, ...]] = (".txt", ".in", ".map", ".board")

    def __init__(
        self,
        matrix: ArrayLike | ObstacleGrid,
        cat: Cell | None = None,
        mouse: Cell | None = None,
        name: str = "",
    ) -> None:
        grid = matrix if isinstance(matrix, ObstacleGrid) else ObstacleGrid(parse_obstacle_matrix(matrix))
        vars(self).update(terrain=grid, name=name)  # the dataclass is frozen
        if (cat is None) != (mouse is None):
            raise InputError(f"cat and mouse must both be cells or both be None, got {cat=}, {mouse=}")
        vars(self).update(
            cat=self._validate_open_cell("cat", cat), mouse=self._validate_open_cell("mouse", mouse)
        )
        if cat is not None and self.cat == self.mouse:
            raise InputError(f"cat and mouse must be different cells, got {self.cat} for both")

    @classmethod
    def random(
        cls, size: int = 10, obstacles: float = 0.2, seed: int | np.random.Generator | None = 0
    ) -> Self:
        """Generate a square board with a path between the animals.

        Parameters
        ----------
        size
            Side length in cells, from 2 to 2,048.
        obstacles
            Proportion of cells that are blocked.
        seed
            Passed to `numpy.random.default_rng`. None gives a different board on each call.

        Raises
        ------
        InputError
            If `size` is out of range, or `obstacles` leaves no two adjacent open cells.
        """
        obstacle_count = compute_obstacle_count(size, obstacles)
        rng = np.random.default_rng(seed)  # unlike `make_generator`, accepts None
        for _ in range(MAX_SAMPLING_ATTEMPTS):
            grid = ObstacleGrid((rng.permutation(size * size) < obstacle_count).reshape(size, size))
            if grid.exits.any():
                cat_index, mouse_index = grid.sample_start_cells(rng)
                return cls(grid, divmod(cat_index, size), divmod(mouse_index, size))
        raise InputError(
            f"obstacles must leave two adjacent open cells, got {obstacles}, "
            f"which left none in {MAX_SAMPLING_ATTEMPTS} attempts"
        )

    @classmethod
    def parse_all(cls, text: str) -> list[Self]:
        """Parse every board in a string.

        Parameters
        ----------
        text
            Plain rows, a contest file, a Tamworth Two board or a Moving AI map.

        Raises
        ------
        InputError
            If `text` is malformed. The message gives the location.
        """
        return [cls(*parsed_board) for parsed_board in parse_boards(text)]

    @property
    def height(self) -> int:
        """The number of rows."""
        return self.terrain.height

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.terrain.width

    @property
    def matrix(self) -> NDArray[np.int64]:
        """A new array with 0 for an open cell and 1 for an obstacle."""
        return self.terrain.blocked.astype(np.int64)

    def edit(
        self,
        add: Iterable[Cell] = (),
        remove: Iterable[Cell] = (),
        cat: Cell | None = None,
        mouse: Cell | None = None,
    ) -> Self:
        """Return an unnamed copy with other obstacles or start cells.

        Parameters
        ----------
        add
            Cells that become obstacles.
        remove
            Cells that become open. Applied after `add`.
        cat, mouse
            New start cells. None keeps the current one.

        Raises
        ------
        InputError
            If a cell is outside the board, or the start cells are not distinct and open afterwards.
        """
        blocked = self.terrain.blocked.copy()
        blocked.flat[[self.get_cell_index(cell) for cell in validate_list("add", add)]] = True
        blocked.flat[[self.get_cell_index(cell) for cell in validate_list("remove", remove)]] = False
        return type(self)(blocked, self.cat if cat is None else cat, self.mouse if mouse is None else mouse)

    def with_random_positions(self, seed: int | np.random.Generator | None = 0) -> Self:
        """Return a copy with the animals on two random cells that are connected by a path.

        Parameters
        ----------
        seed
            Passed to `numpy.random.default_rng`.

        Raises
        ------
        InputError
            If the board has no two adjacent open cells.
        """
        validate_has_adjacent_open_cells(self)
        cat_index, mouse_index = self.terrain.sample_start_cells(np.random.default_rng(seed))
        cat, mouse = divmod(cat_index, self.width), divmod(mouse_index, self.width)
        return type(self)(self.terrain, cat, mouse, self.name)

    def survival(self, sight: int | None = 3, turn: str = "right") -> float:
        """Compute the number of ticks for which the mouse can guarantee to avoid capture.

        Parameters
        ----------
        sight
            Rows and columns that each animal sees. None is the whole board.
        turn
            Direction in which a blocked animal turns: "right" or "left".

        Returns
        -------
        float
            A tick count, or `math.inf` if the mouse is never caught.

        Raises
        ------
        InputError
            If the board has no start cells or is too large for the solver, or an argument is invalid.

        Notes
        -----
        The result is exact, by retrograde analysis. It holds against any cat with the same sight, even one
        that knows the mouse's move, provided that neither animal breaks loops.

        Examples
        --------
        >>> from tickwise.models import Board
        >>> Board.parse("C.M").survival()
        0
        >>> Board.parse("C*M").survival()
        inf
        """
        if self.cat is None or self.mouse is None:
            raise InputError(f"board must have start cells, got {self!r}. Use edit(cat=..., mouse=...).")
        if turn not in TURNS:
            raise InputError(f"turn must be 'right' or 'left' for the exact solver, got {turn!r}")
        if sight is not None:
            sight = validate_integer("sight", sight)
        validate_solver_size(self.height, self.width, sight)
        solution = solve_game(self.terrain, self.terrain.clamp_sight(sight), TURNS[turn], OMNISCIENT_CAT)
        cat_pose = self.get_cell_index(self.cat) << 2 | NORTH
        mouse_pose = self.get_cell_index(self.mouse) << 2 | NORTH
        return solution.get_survival_ticks(cat_pose, mouse_pose)

    def get_cell_index(self, cell: Cell) -> int:
        """Return the flat index of a cell, `row * width + column`.

        Parameters
        ----------
        cell
            A (row, column) pair of integers.

        Raises
        ------
        InputError
            If `cell` is not on the board.
        """
        match tuple(cell) if hasattr(cell, "__len__") and is_list_like(cell) else None:
            case (int() | np.integer() as row, int() | np.integer() as column):
                if 0 <= row < self.height and 0 <= column < self.width:
                    return int(row) * self.width + int(column)
        raise InputError(
            f"cell must be a (row, column) on the {self.height}x{self.width} board, got {truncate_repr(cell)}"
        )

    def _validate_open_cell(self, animal: str, cell: Cell | None) -> Cell | None:
        if cell is None:
            return None
        index = self.get_cell_index(cell)
        if self.terrain.blocked.item(index):
            raise InputError(f"{animal} must be an open cell, got the obstacle at {tuple(cell)}")
        return divmod(index, self.width)

    def __str__(self) -> str:
        return format_board(self.terrain.blocked, self.cat, self.mouse)

    def __repr__(self) -> str:
        name_prefix = f"{self.name} " if self.name else ""
        start_cells = f", cat {self.cat}, mouse {self.mouse}" if self.cat else ""
        return f"<Board {name_prefix}{self.height}x{self.width}{start_cells}>"


def validate_has_adjacent_open_cells(board: Board) -> None:
    """Raise `InputError` if start cells cannot be sampled on `board`."""
    if not board.terrain.exits.any():
        raise InputError(f"board must have two adjacent open cells for the animals, got none in {board!r}")
