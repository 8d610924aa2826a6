"""The recorded positions and discovered walls of a mouse, from which tables and plots are built."""

from dataclasses import dataclass

import numpy as np

from ...sim.arrays import FloatArray, IntArray
from ...sim.run import ColumnMapping
from ..grid.headings import EAST, HEADING_NAMES, NORTH
from .lattice import OPEN, UNKNOWN, WALL, Cell, create_lattice, get_cell
from .maze import Maze

PHASES = {"goal": "to the goal", "prove": "exploring on", "home": "home", "fast": "fast run"}
"""The name of each phase in tables, mapped to its label in plots."""
TO_GOAL, PROVE, HOME, FAST = range(len(PHASES))


@dataclass(frozen=True)
class Trajectory:
    """The positions of a mouse over time, for `Micromouse` and `MmsSolver` alike.

    `times`, `lattice_indices`, `bearings` and `phases` have one entry per position, beginning with the start.
    """

    maze: Maze
    times: FloatArray
    lattice_indices: IntArray
    bearings: IntArray
    phases: IntArray
    edges: IntArray
    """The lattice indices of the discovered edges, in the order of `discovery_times`."""
    discovery_times: FloatArray
    reset_indices: tuple[int, ...] = ()
    """The entries of `lattice_indices` that were reached by a reset instead of a move."""

    @property
    def frames(self) -> list[float]:
        """Evenly spaced animation times, one per position."""
        frame_times: list[float] = np.linspace(0, self.times[-1], len(self.times)).tolist()
        return frame_times

    def count_positions_until(self, time: float) -> int:
        """Count the positions reached by `time`, always including the start."""
        return max(1, int(np.searchsorted(self.times, time, side="right")))

    def build_known_maze(self, time: float) -> Maze:
        """Build a maze in which the inner edges that were not discovered by `time` are unknown."""
        maze = self.maze
        known_edges = self.edges[self.discovery_times <= time]
        lattice = create_lattice(maze.width, maze.height, UNKNOWN)
        lattice.flat[known_edges] = np.where(maze.lattice.flat[known_edges] == OPEN, OPEN, WALL)
        return Maze.from_lattice(lattice, maze.start, maze.goals)

    def build_walls_table(self) -> ColumnMapping:
        """Build the table of discovered edges, each identified as the north or east side of a cell."""
        row_count = self.maze.lattice_row_count
        is_north = self.edges // row_count % 2 == 1
        centres = self.edges - np.where(is_north, 1, row_count)
        return {
            "time": self.discovery_times,
            "cell": convert_indices_to_cells(centres, row_count),
            "side": np.array(HEADING_NAMES)[np.where(is_north, NORTH, EAST)],
            "present": self.maze.lattice.flat[self.edges] != OPEN,
        }


def convert_indices_to_cells(lattice_indices: IntArray, row_count: int) -> list[Cell]:
    """Return the cell that contains each of `lattice_indices`."""
    return [get_cell(index, row_count) for index in lattice_indices.tolist()]
