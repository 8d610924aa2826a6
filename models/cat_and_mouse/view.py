"""The argument of a user-defined strategy."""

from dataclasses import dataclass, field
from math import inf

import numpy as np

from ...sim.errors import InputError
from ...sim.run import Run
from ..grid.bfs import UNREACHED, compute_bfs_distances, reset_distances
from .board import Board
from .formats import Cell
from .planners import DISTANCES, QUEUE, Workspace


@dataclass(frozen=True)
class View:
    """Describe the current position to a strategy function, which must return one of `options`.

    The model creates a view on each tick in which the animal sees the other. A cell is a (row, column) pair.

    Attributes
    ----------
    cell, heading
        This animal's cell, and its heading: "north", "east", "south" or "west".
    other, other_heading
        The other animal's cell and heading.
    options
        The open neighbours of `cell`, in the order straight, right, left, back.
    board
        The board, with the start cells of this run.
    _run, _workspace
        Internal.

    Examples
    --------
    >>> from tickwise.models import CatAndMouse
    >>> def maximize_distance(view):
    ...     return max(view.options, key=lambda cell: view.distance(cell, view.other))
    >>> CatAndMouse(board="C.M..", mouse=maximize_distance).run().metrics
    {'caught': True, 'ticks': 3}
    """

    cell: Cell
    heading: str
    other: Cell
    other_heading: str
    options: tuple[Cell, ...]
    board: Board
    _run: Run = field(repr=False)
    _workspace: Workspace = field(repr=False)

    @property
    def tick(self) -> int:
        """The tick whose move is being chosen, from 1. Requires a horizon."""
        self._require_horizon("tick")
        return round(self._run.now) + 1

    @property
    def rng(self) -> np.random.Generator:
        """A random generator that is determined by the run's seed. Requires a horizon."""
        self._require_horizon("rng")
        return self._run.rng("strategy")

    def neighbours(self, cell: Cell) -> list[Cell]:
        """List the open cells adjacent to a cell, in the order north, east, south, west.

        Parameters
        ----------
        cell
            Any cell on the board. An obstacle has no neighbours.
        """
        grid = self.board.terrain
        index = self.board.get_cell_index(cell)
        headings = [heading for heading in range(4) if grid.exits.item(index) >> heading & 1]
        return [divmod(index + grid.strides.item(heading), grid.width) for heading in headings]

    def distance(self, one: Cell, other: Cell) -> float:
        """Compute the length of a shortest path between two cells.

        Parameters
        ----------
        one, other
            Any cells on the board.

        Returns
        -------
        float
            The number of steps, or `math.inf` if there is no path.
        """
        grid = self.board.terrain
        queue, distances = self._workspace[QUEUE], self._workspace[DISTANCES]
        queue[0] = self.board.get_cell_index(one)
        target_index = self.board.get_cell_index(other)
        reached_count = compute_bfs_distances(grid.exits, grid.strides, queue, 1, target_index, distances)
        step_count = int(distances[target_index])
        reset_distances(queue, reached_count, distances)
        return inf if step_count == UNREACHED else step_count

    def _require_horizon(self, attribute_name: str) -> None:
        if getattr(self._run.model, "horizon", 0) is None:
            raise InputError(
                f"view.{attribute_name} requires a horizon, got horizon=None. "
                "Cycle detection is valid only for strategies that depend on the position alone."
            )
