"""Plots of mazes, step maps, trails and paths. Coordinates are in cells, with centres at integers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...sim import look
from ...sim.arrays import BoolArray, FloatArray, IntArray
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from ...sim.run import Run
from .lattice import HALF_STEPS, OPEN, UNKNOWN, WALL, Cell, convert_indices_to_points
from .maze import Maze
from .motion import Motion
from .paths import DEFAULT_MOTION, MazeLike, UnknownWallPolicy, best_path, step_map, time_map
from .planner import CostCriterion, PlanningOptions, validate_planning_options
from .trajectory import FAST, PHASES, Trajectory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type Points = FloatArray

FIGURE_SIZE = (7.0, 5.0)
UNSEEN_WALL_COLOUR = "#C4C4C4"
PHASE_COLOURS = (look.BLUE, look.ORANGE, look.PURPLE, look.RED)
PHASE_OFFSETS = (-0.18, 0.18, -0.06, 0.0)
"""The offset of each phase's trail from the cell centres, which keeps the trails from overlapping."""
MAX_ANNOTATED_SIDE = 20
"""The maximum side length of a maze whose cells are large enough for text."""
ARROW_VERTICES = np.array([0.42, -0.3 + 0.3j, -0.14, -0.3 - 0.3j])
"""The mouse facing east. The vertices are complex numbers, so that multiplication rotates them."""


def plot_maze(maze: MazeLike, known: Maze | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot the walls, start and goals of a maze. Unknown walls are dotted.

    Parameters
    ----------
    maze
        A `Maze`, its text or the path of its file.
    known
        A partial map of `maze`, such as `Mouse.map`. The walls that are unknown in it are drawn in grey.
    ax
        Axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `maze` cannot be read, or `known` has a different size.

    Examples
    --------
    >>> from tickwise.models.micromouse import Maze, plot_maze
    >>> ax = plot_maze(Maze.empty(4).with_wall((0, 0), "east", None))
    >>> ax.get_legend_handles_labels()[1]
    ['start', 'goal', 'unknown wall']
    """
    maze = Maze.of(maze)
    ax = look.get_or_create_axes(ax, FIGURE_SIZE)
    _fill_cells(ax, [maze.start], look.SKY_BLUE, "start")
    _fill_cells(ax, maze.goals, look.GREEN, "goal")
    line_width = _get_line_width(maze)
    if known is None:
        _draw_walls(
            ax, maze.lattice == UNKNOWN, color=look.GREY, lw=line_width / 2, ls=":", label="unknown wall"
        )
        _draw_walls(ax, maze.lattice == WALL, color=look.TEXT_COLOUR, lw=line_width)
    elif known.lattice.shape == maze.lattice.shape:
        is_unseen = (maze.lattice != OPEN) & (known.lattice == UNKNOWN)
        _draw_walls(ax, is_unseen, color=UNSEEN_WALL_COLOUR, lw=line_width, label="wall not seen")
        _draw_walls(ax, known.lattice == WALL, color=look.TEXT_COLOUR, lw=line_width)
    else:
        raise InputError(
            f"known must have the size of maze ({maze.width}x{maze.height}), got {known.width}x{known.height}"
        )
    tick_spacing = max(1, max(maze.width, maze.height) // 4)
    ax.set(xlim=(-0.7, maze.width - 0.3), ylim=(-0.7, maze.height - 0.3), aspect="equal")
    ax.set(xticks=range(0, maze.width, tick_spacing), yticks=range(0, maze.height, tick_spacing))
    ax.set(xlabel="x (cells)", ylabel="y (cells)", frame_on=False)
    ax.tick_params(length=0, colors=look.GREY)
    look.legend(ax)
    return look.heading(ax, maze.name)


def plot_step_map(
    maze: MazeLike,
    targets: Iterable[Cell] | None = None,
    *,
    cost: CostCriterion = "cells",
    unknown: UnknownWallPolicy = "closed",
    motion: Motion = DEFAULT_MOTION,
    diagonals: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Plot the moves or the seconds from each cell to a target as a heat map.

    Parameters
    ----------
    maze
        A `Maze`, its text or the path of its file. Cells show their values up to a size of 20x20.
    targets
        Cells (x, y) to reach. Defaults to the goals of the maze.
    cost
        `"cells"` to plot `step_map`, or `"time"` to plot `time_map`.
    unknown
        Whether unknown walls are treated as `"closed"` or `"open"`.
    motion
        Speeds and turn times, for `cost="time"`.
    diagonals
        Whether a run may use diagonals and smooth turns. Requires `cost="time"`.
    ax
        Axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If an argument is invalid, or `diagonals` is set with `cost="cells"`.

    Examples
    --------
    >>> from tickwise.models.micromouse import Maze, plot_step_map
    >>> ax = plot_step_map(Maze.empty(3, 1))
    >>> [text.get_text() for text in ax.texts]
    ['1', '0', '1']
    """
    validate_planning_options(PlanningOptions(cost, Motion.model_validate(motion), diagonals))
    maze = Maze.of(maze)
    if cost == "cells":
        values = step_map(maze, targets, unknown=unknown)
        number_format, label = ".0f", "moves to go"
    else:
        values = time_map(maze, targets, unknown=unknown, motion=motion, diagonals=diagonals)
        number_format, label = ".1f", "time to go (s)"
    ax = look.get_or_create_axes(ax, FIGURE_SIZE)
    image = ax.imshow(values.T, look.COLOUR_MAP + "_r", origin="lower", alpha=0.55, interpolation="nearest")
    plot_maze(maze, ax=ax)
    ax.figure.colorbar(image, ax.inset_axes((1.05, 0, 0.04, 0.7)), label=label)
    for x, y in np.argwhere(np.isfinite(values)).tolist():
        annotate_cell(ax, maze, (x, y), format(values[x, y], number_format))
    return ax


def plot_paths(
    maze: MazeLike, *, motion: Motion = DEFAULT_MOTION, diagonals: bool = False, ax: Axes | None = None
) -> Axes:
    """Plot the shortest and the fastest path through a maze.

    Parameters
    ----------
    maze
        A `Maze`, its text or the path of its file.
    motion
        Speeds and turn times.
    diagonals
        Whether to add the fastest path with diagonals.
    ax
        Axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot. The legend gives the moves and seconds of each path.

    Raises
    ------
    InputError
        If `maze` cannot be read.

    Examples
    --------
    >>> from tickwise.models.micromouse import Maze, plot_paths
    >>> ax = plot_paths(Maze.empty(3))
    >>> print(ax.lines[-1].get_label())
    fastest:
    2 cells, 0.57 s
    """
    maze = Maze.of(maze)
    ax = plot_maze(maze, ax=ax)
    paths = [
        ("fewest cells", best_path(maze, cost="cells", motion=motion), look.BLUE, -0.15),
        ("fastest", best_path(maze, motion=motion), look.ORANGE, 0.15),
    ]
    if diagonals:
        paths.append(("with diagonals", best_path(maze, motion=motion, diagonals=True), look.RED, 0))
    for name, plan, colour, offset in paths:
        if plan:
            label = f"{name}:\n{plan.moves} cells, {plan.seconds:.2f} s"
            ax.plot(*(plan.points + offset).T, color=colour, lw=_get_line_width(maze), label=label)
    look.legend(ax)
    return ax


def plot_trail(
    run: Run, phase: str | None = None, *, time: float | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the trail of the mouse and the walls that it has sensed.

    Parameters
    ----------
    run
        A run of `Micromouse` or `MmsSolver`.
    phase
        `"goal"`, `"prove"`, `"home"` or `"fast"`. Defaults to all phases.
    time
        Simulated time to show. Defaults to the end of `phase`, or of the run.
    ax
        Axes to draw on. By default, a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `run` belongs to another model, or `phase` is unknown.

    Examples
    --------
    >>> from tickwise.models.micromouse import Micromouse, plot_trail
    >>> ax = plot_trail(Micromouse(size=8).run(), "goal")
    >>> ax.get_legend_handles_labels()[1]
    ['start', 'goal', 'wall not seen', 'to the goal']
    """
    if not isinstance(run, Run) or not hasattr(run.state, "build_trajectory"):
        raise InputError(f"run must be a run of Micromouse or MmsSolver, got {truncate_repr(run)}")
    if phase is not None and phase not in PHASES:
        raise InputError(format_unknown_name("phase", phase, PHASES))
    trajectory: Trajectory = run.state.build_trajectory()
    selected_phases = range(len(PHASES)) if phase is None else [list(PHASES).index(phase)]
    if time is None:
        time = float(trajectory.times[trajectory.phases <= selected_phases[-1]][-1])
    maze = trajectory.maze
    position_count = trajectory.count_positions_until(time)
    ax = plot_maze(maze, trajectory.build_known_maze(time), ax=ax)
    for phase_index in np.intersect1d(selected_phases, trajectory.phases[1:]).tolist():
        points = _build_trail_segments(trajectory, position_count, phase_index) + PHASE_OFFSETS[phase_index]
        line_width = _get_line_width(maze) * (1.2 if phase_index == FAST else 0.7)
        label = list(PHASES.values())[phase_index]
        ax.plot(*points.T, color=PHASE_COLOURS[phase_index], lw=line_width, label=label)
    _draw_mouse(ax, trajectory, time)
    look.legend(ax)
    return look.heading(ax, f"{maze.name or 'Maze'} at {time:.1f} s")


def annotate_cell(ax: Axes, maze: Maze, cell: Cell, text: str) -> None:
    """Draw `text` in `cell`, unless the maze is larger than `MAX_ANNOTATED_SIDE`."""
    side_length = max(maze.width, maze.height)
    if side_length <= MAX_ANNOTATED_SIDE:
        font_size = min(10, 95 / side_length)
        ax.text(*cell, look.escape_mathtext(text), ha="center", va="center", size=font_size, in_layout=False)


def build_wall_segments(edges: IntArray, row_count: int) -> Points:
    """Build a polyline with one segment from post to post for each of `edges`."""
    post_offsets = np.where(edges // row_count % 2, row_count, 1)
    return _build_segments(edges - post_offsets, edges + post_offsets, row_count)


def _get_line_width(maze: Maze) -> float:
    return float(np.clip(32 / max(maze.width, maze.height), 0.3, 2))


def _fill_cells(ax: Axes, cells: Iterable[Cell], colour: str, label: str) -> None:
    from matplotlib.collections import PolyCollection

    corners = np.array(list(cells))[:, None] + np.array(HALF_STEPS[1::2]) / 2
    ax.add_collection(PolyCollection(list(corners), facecolor=colour, alpha=0.4, label=label), autolim=False)


def _draw_walls(ax: Axes, is_wall: BoolArray, **style: Any) -> None:
    edges = 2 * np.flatnonzero(is_wall.ravel()[1::2]) + 1
    if len(edges):
        points = build_wall_segments(edges, is_wall.shape[1])
        ax.plot(*points.T, solid_capstyle="projecting", zorder=3, **style)


def _build_segments(start_indices: IntArray, end_indices: IntArray, row_count: int) -> Points:
    """Join segments into one NaN-separated polyline, which renders much faster than separate lines."""
    start_points = convert_indices_to_points(start_indices, row_count)
    end_points = convert_indices_to_points(end_indices, row_count)
    separators = np.full_like(start_points, np.nan)
    return np.stack([start_points, end_points, separators], axis=1).reshape(-1, 2)


def _build_trail_segments(trajectory: Trajectory, position_count: int, phase: int) -> Points:
    """Build a polyline of the distinct moves of `phase` among the first `position_count` positions."""
    phase_positions = np.flatnonzero(trajectory.phases[:position_count] == phase)
    move_ends = np.setdiff1d(phase_positions, (0, *trajectory.reset_indices))
    indices, lattice_size = trajectory.lattice_indices, trajectory.maze.lattice.size
    move_keys = np.unique(indices[move_ends - 1] * lattice_size + indices[move_ends])
    start_indices, end_indices = np.divmod(move_keys, lattice_size)
    return _build_segments(start_indices, end_indices, trajectory.maze.lattice_row_count)


def _draw_mouse(ax: Axes, trajectory: Trajectory, time: float) -> None:
    """Draw an arrow at the position interpolated at `time`. A reset is not interpolated."""
    maze = trajectory.maze
    last_position = trajectory.count_positions_until(time) - 1
    is_reset_next = last_position + 1 in trajectory.reset_indices
    segment = slice(last_position, last_position + (1 if is_reset_next else 2))
    points = convert_indices_to_points(trajectory.lattice_indices[segment], maze.lattice_row_count)
    centre = np.interp(time, trajectory.times[segment], points[:, 0] + 1j * points[:, 1])
    is_moving = time > trajectory.times[last_position]
    bearing = trajectory.bearings[segment][-1 if is_moving else 0]
    direction = complex(*HALF_STEPS[bearing])
    scale = max(1, max(maze.width, maze.height) / 24)
    arrow = centre + scale * ARROW_VERTICES * direction / abs(direction)
    ax.fill(arrow.real, arrow.imag, facecolor=look.YELLOW, edgecolor=look.TEXT_COLOUR, lw=0.8, zorder=4)
