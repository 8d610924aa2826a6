"""Step maps and optimal paths of a maze, computed without a simulation."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from ...sim.arrays import FloatArray
from ...sim.errors import InputError
from ..grid.bfs import UNREACHED
from ..readers.text import FilePath
from .lattice import CELL_CENTRE_SLICE, UNKNOWN, WALL, Cell, compute_step_distances
from .maze import Maze
from .motion import Motion
from .plan import Plan
from .planner import CostCriterion, Planner, PlanningOptions

type UnknownWallPolicy = Literal["closed", "open"]
type MazeLike = Maze | FilePath

DEFAULT_MOTION = Motion()


def step_map(
    maze: MazeLike, targets: Iterable[Cell] | None = None, *, unknown: UnknownWallPolicy = "closed"
) -> FloatArray:
    """Compute the minimum number of moves from each cell to the nearest target.

    Parameters
    ----------
    maze
        A `Maze`, its text or the path of its file.
    targets
        Cells (x, y) to reach. Defaults to the goals of the maze.
    unknown
        Whether unknown walls are treated as `"closed"` or `"open"`.

    Returns
    -------
    numpy.ndarray
        Move counts indexed `[x, y]`, infinite where no target is reachable.

    Raises
    ------
    InputError
        If `maze` cannot be read, `targets` is empty or outside the maze, or `unknown` is invalid.

    Notes
    -----
    Uses breadth-first search from the targets (flood fill).

    Examples
    --------
    >>> from tickwise.models.micromouse import Maze, step_map
    >>> step_map(Maze.empty(3, 1), [(0, 0)]).tolist()
    [[0.0], [1.0], [2.0]]
    """
    maze = Maze.of(maze)
    targets = _resolve_targets(maze, targets)
    distances = compute_step_distances(targets, maze.copy_lattice(), _get_blocking_threshold(unknown))
    distances = distances.reshape(-1, maze.lattice_row_count)[CELL_CENTRE_SLICE]
    return np.where(distances == UNREACHED, np.inf, distances)


def time_map(
    maze: MazeLike,
    targets: Iterable[Cell] | None = None,
    *,
    unknown: UnknownWallPolicy = "closed",
    motion: Motion = DEFAULT_MOTION,
    diagonals: bool = False,
) -> FloatArray:
    """Compute the duration of the fastest run from each cell to a target.

    Parameters
    ----------
    maze
        A `Maze`, its text or the path of its file.
    targets
        Cells (x, y) to reach. Defaults to the goals of the maze.
    unknown
        Whether unknown walls are treated as `"closed"` or `"open"`.
    motion
        Speeds and turn times.
    diagonals
        Whether a run may use diagonals and smooth turns.

    Returns
    -------
    numpy.ndarray
        Seconds indexed `[x, y]`, infinite where no target is reachable.

    Raises
    ------
    InputError
        If `maze` cannot be read, `targets` is empty or outside the maze, or `unknown` is invalid.

    Notes
    -----
    Uses Dijkstra's algorithm over whole motions. A run may begin on any heading.

    Examples
    --------
    >>> from tickwise.models.micromouse import Maze, time_map
    >>> time_map(Maze.empty(3, 1), [(0, 0)]).round(3).tolist()
    [[0.0], [0.287], [0.392]]
    """
    maze = Maze.of(maze)
    planner = _create_planner(maze, _resolve_targets(maze, targets), unknown, "time", motion, diagonals)
    costs_by_pose = planner.compute_costs().reshape(*maze.lattice.shape, -1)
    return np.asarray(costs_by_pose[CELL_CENTRE_SLICE].min(axis=2))


def best_path(
    maze: MazeLike,
    *,
    cost: CostCriterion = "time",
    unknown: UnknownWallPolicy = "closed",
    motion: Motion = DEFAULT_MOTION,
    diagonals: bool = False,
) -> Plan | None:
    """Find the optimal path from the start of a maze to a goal.

    Parameters
    ----------
    maze
        A `Maze`, its text or the path of its file.
    cost
        `"time"` for the fastest path, or `"cells"` for the fastest of the shortest paths.
    unknown
        Whether unknown walls are treated as `"closed"` or `"open"`.
    motion
        Speeds and turn times.
    diagonals
        Whether the path may use diagonals and smooth turns. Requires `cost="time"`.

    Returns
    -------
    Plan or None
        The path, or None if no goal is reachable.

    Raises
    ------
    InputError
        If `maze` cannot be read, `cost` or `unknown` is invalid, or `diagonals` is set with `cost="cells"`.

    Notes
    -----
    Uses Dijkstra's algorithm over whole motions, so the result is exact.

    Examples
    --------
    >>> from tickwise.models.micromouse import Maze, best_path
    >>> print(best_path(Maze.empty(4).with_marks(goals=[(3, 3)]), diagonals=True))
    right 45 in, diagonal 3 north-east, right 45 out
    """
    maze = Maze.of(maze)
    return _create_planner(maze, maze.goals, unknown, cost, motion, diagonals).build_plan()


def _create_planner(
    maze: Maze,
    goals: Iterable[Cell],
    unknown: UnknownWallPolicy,
    cost: CostCriterion,
    motion: Motion,
    diagonals: bool,
) -> Planner:
    options = PlanningOptions(cost, Motion.model_validate(motion), diagonals)
    return Planner(maze.copy_lattice(), _get_blocking_threshold(unknown), maze.start, goals, options)


def _resolve_targets(maze: Maze, targets: Iterable[Cell] | None) -> frozenset[Cell]:
    return maze.goals if targets is None else maze.validate_cells(targets, "targets")


def _get_blocking_threshold(unknown: UnknownWallPolicy) -> int:
    if unknown not in ("closed", "open"):
        raise InputError(f"unknown must be 'closed' or 'open', got {unknown!r}")
    return UNKNOWN if unknown == "closed" else WALL
