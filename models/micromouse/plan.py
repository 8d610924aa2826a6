"""A planned path, as a sequence of motions that a robot can execute."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...sim.arrays import FloatArray, IntArray
from .lattice import BEARINGS, Cell, convert_indices_to_points, get_bearing_offsets
from .motion import Motion


class TurnType(NamedTuple):
    """A right turn. The left turn is its mirror image."""

    name: str
    from_edge: bool
    relative_bearings: tuple[int, ...]
    """The bearing of each half-step, in eighths of a circle clockwise from the initial bearing."""
    duration_field: str
    """The field of `Motion` that gives its seconds."""


TURN_TYPES = (
    TurnType("45 in", False, (0, 1), "turn_45"),
    TurnType("90", False, (0, 1, 2), "turn_90"),
    TurnType("135 in", False, (0, 1, 3), "turn_135"),
    TurnType("180", False, (0, 1, 3, 4), "turn_180"),
    TurnType("45 out", True, (0, 1), "turn_45"),
    TurnType("90 diagonal", True, (0, 2), "turn_diagonal_90"),
    TurnType("135 out", True, (0, 2, 3), "turn_135"),
)
TURN_SIGNS = {"right": 1, "left": -1}

_TURNS_BY_BEARINGS = {
    tuple((initial_bearing + sign * bearing) % 8 for bearing in turn.relative_bearings): (direction, turn)
    for turn in TURN_TYPES
    for direction, sign in TURN_SIGNS.items()
    for initial_bearing in range(turn.from_edge, 8, 2)
}


class Step(NamedTuple):
    """Describe one motion of a `Plan`.

    Attributes
    ----------
    motion
        `"straight"`, `"diagonal"`, or a turn such as `"left 135 in"`.
    length
        Cells of a straight, half-steps of a diagonal, or 0 for a turn.
    x, y
        Start position in cells. A coordinate that ends in .5 is on the edge between two cells.
    heading
        Direction of the first half-step, such as `"north"` or `"north-east"`.
    seconds
        Duration of the motion.
    half_steps
        Direction of each half-step on the half-cell lattice of mms.

    Examples
    --------
    >>> from tickwise.models.micromouse import Maze, best_path
    >>> maze = Maze.empty(4).with_marks(goals=[(3, 3)])
    >>> step = best_path(maze, diagonals=True).motions[0]
    >>> step.motion, step.half_steps, step.seconds
    ('right 45 in', ('north', 'north-east'), 0.257)
    """

    motion: str
    length: int
    x: float
    y: float
    heading: str
    seconds: float
    half_steps: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.motion} {self.length} {self.heading}" if self.length else self.motion


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """Describe a path from the start to a goal, as returned by `best_path`.

    The properties `cells`, `moves`, `motions` and `seconds` give the result. The attributes are the planner's
    representation, from which they are computed.

    Attributes
    ----------
    lattice_indices
        The path on the half-cell lattice: the start, then the end of each half-step.
    motion_boundaries
        Positions in `lattice_indices` at which a motion begins or ends.
    lattice_row_count
        Number of rows of the lattice.
    motion
        Speeds and turn times with which the path was planned.
    segment_times
        Seconds of a straight (row 0) and of a diagonal (row 1), by length.
    diagonals
        Whether the path was planned with diagonals and smooth turns.

    Examples
    --------
    >>> from tickwise.models.micromouse import Maze, best_path
    >>> plan = best_path(Maze.empty(3, 1).with_marks(goals=[(2, 0)]))
    >>> plan.cells
    [(0, 0), (1, 0), (2, 0)]
    >>> print(plan, round(plan.seconds, 3))
    straight 2 east 0.392
    """

    lattice_indices: IntArray
    motion_boundaries: IntArray
    lattice_row_count: int
    motion: Motion
    segment_times: FloatArray
    diagonals: bool

    @cached_property
    def motions(self) -> list[Step]:
        """The motions in order. Without diagonals they are straights, each of which includes its turn."""
        bearings = self.bearings.tolist()
        spans = pairwise(self.motion_boundaries.tolist())
        start_points = self.points[self.motion_boundaries].tolist()
        return [
            self._build_step(tuple(bearings[start:end]), x, y)
            for (start, end), (x, y) in zip(spans, start_points)
        ]

    @cached_property
    def durations(self) -> FloatArray:
        """The seconds of each motion."""
        if self.diagonals:
            return np.array([step.seconds for step in self.motions])
        straight_times: FloatArray = self.segment_times[0]
        lengths: IntArray = (self.motion_boundaries[1:] - self.motion_boundaries[:-1]) // 2
        return straight_times.take(lengths)

    @property
    def seconds(self) -> float:
        """The total duration."""
        return float(self.durations.sum())

    @property
    def points(self) -> FloatArray:
        """The path as a polyline, with one row (x, y) in cells for each of `lattice_indices`."""
        return convert_indices_to_points(self.lattice_indices, self.lattice_row_count)

    @property
    def bearings(self) -> IntArray:
        """The bearing of each half-step."""
        offsets = np.diff(self.lattice_indices)
        is_match = offsets[:, None] == get_bearing_offsets(self.lattice_row_count)
        return np.asarray(is_match.argmax(axis=1))

    @property
    def times(self) -> FloatArray:
        """The arrival time at each of `points`, interpolated linearly within each motion."""
        boundary_times = np.cumsum([0, *self.durations])
        positions = np.arange(len(self.lattice_indices))
        return np.asarray(np.interp(positions, self.motion_boundaries, boundary_times))

    @cached_property
    def cell_entries(self) -> tuple[IntArray, IntArray]:
        """For each cell entered: its centre's lattice index, and the path position at which it is entered.

        That position is the end of the first half-step inside the cell, or without diagonals its centre.
        """
        if not self.diagonals:
            return self.lattice_indices[2::2], np.arange(2, len(self.lattice_indices), 2)
        # A half-step lies within one cell. On each axis, the odd coordinate of its ends is the cell's centre.
        coordinates = np.divmod(self.lattice_indices, self.lattice_row_count)
        x, y = (np.minimum(axis[:-1], axis[1:]) | 1 for axis in coordinates)
        centres = x * self.lattice_row_count + y
        entering_half_steps = np.flatnonzero(centres[1:] != centres[:-1]) + 1
        return centres[entering_half_steps], entering_half_steps + 1

    @property
    def cells(self) -> list[Cell]:
        """The cells that the path crosses, from the start to the goal."""
        centres = np.concatenate([self.lattice_indices[:1], self.cell_entries[0]])
        points = convert_indices_to_points(centres, self.lattice_row_count)
        return [(int(x), int(y)) for x, y in points.tolist()]

    @property
    def moves(self) -> int:
        """The number of moves from cell to cell."""
        return len(self.cell_entries[0])

    def _build_step(self, bearings: tuple[int, ...], x: float, y: float) -> Step:
        if bearings in _TURNS_BY_BEARINGS:
            direction, turn = _TURNS_BY_BEARINGS[bearings]
            name, length = f"{direction} {turn.name}", 0
            seconds = getattr(self.motion, turn.duration_field)
        elif bearings[0] % 2:
            name, length = "diagonal", len(bearings)
            seconds = float(self.segment_times[1, length])
        else:
            name, length = "straight", len(bearings) // 2
            seconds = float(self.segment_times[0, length])
        half_steps = tuple(BEARINGS[bearing] for bearing in bearings)
        return Step(name, length, x, y, half_steps[0], seconds, half_steps)

    def __str__(self) -> str:
        return ", ".join(map(str, self.motions))

    def __repr__(self) -> str:
        motion_count = len(self.motion_boundaries) - 1
        return f"<Plan of {self.moves} cells in {motion_count} motions, {self.seconds:.3f} s>"
