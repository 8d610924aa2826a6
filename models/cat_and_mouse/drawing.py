"""Plots of boards and chases."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...sim import look
from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.run import Run
from .board import Board
from .processes import Chase
from .terminal import HEADING_ARROWS, format_status

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = {"cat": look.RED, "mouse": look.BLUE}
MARKER_SCALES = {"cat": 1.1, "mouse": 0.75}
TRAIL_OFFSETS = {"cat": -0.1, "mouse": 0.1}  # in cells, so that overlapping trails stay visible


def draw_chase(ax: Axes, chase: Chase, time: float) -> None:
    """Draw the board at a tick, with each animal's trail and sight window."""
    from matplotlib.patches import Rectangle

    tick = int(min(max(time, 0), chase.tick_count))
    _draw_board(ax, chase.board)
    marker_size = _get_marker_size(chase.board)
    for animal in (chase.mouse, chase.cat):
        cells, headings = np.divmod(animal.pose_history[: tick + 1], 4)
        rows, columns = np.divmod(cells, chase.width)
        colour, offset = COLOURS[animal.name], TRAIL_OFFSETS[animal.name]
        x, y = columns + offset, rows + offset
        ax.plot(x, y, color=colour, alpha=0.6, marker="o", markevery=[0], markersize=marker_size / 3)
        ax.plot(
            x[-1],
            y[-1],
            HEADING_ARROWS[headings[-1]],  # these characters are also matplotlib's triangle markers
            color=colour,
            markersize=marker_size * MARKER_SCALES[animal.name],
            mec="white",
            label=animal.name,
            zorder=3,
        )
        if animal.can_see and chase.rules.sight is not None:
            side = 2 * chase.sight + 1
            corner = (columns[-1] - side / 2, rows[-1] - side / 2)
            window = Rectangle(corner, side, side, fc=(colour, 0.05), ec=colour, ls="--", label="its sight")
            ax.add_patch(window)
    look.legend(ax, markerscale=10 / marker_size)
    look.heading(ax, format_status(chase, tick))


def plot_visits(runs: Run | Iterable[Run], animal: str = "mouse", *, ax: Axes | None = None) -> Axes:
    """Plot a heatmap of the number of ticks that an animal spent on each cell.

    Parameters
    ----------
    runs
        One run of `CatAndMouse`, or several on the same obstacles, whose counts are added.
    animal
        "cat" or "mouse".
    ax
        Axes to draw on. By default a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `runs` is empty, is from another model or has different obstacles, or `animal` is unknown.

    Examples
    --------
    >>> from tickwise.models.cat_and_mouse import CatAndMouse, plot_visits
    >>> run = CatAndMouse(board="C...*M", mouse="blind", horizon=9).run()
    >>> ax = plot_visits(run, "cat")
    >>> int(ax.images[-1].get_array().sum())  # the start and 9 ticks
    10
    """
    chases = _get_chases(runs)
    if animal not in COLOURS:
        raise InputError(f"animal must be 'cat' or 'mouse', got {animal!r}")
    board = chases[0].board
    animals = [chase.cat if animal == "cat" else chase.mouse for chase in chases]
    cells = np.concatenate([plotted_animal.pose_history for plotted_animal in animals]) >> 2
    visit_counts = np.bincount(cells, minlength=board.height * board.width).reshape(board.height, -1)

    ax = look.get_or_create_axes(ax)
    _draw_board(ax, board)
    _draw_heatmap(ax, np.where(visit_counts > 0, visit_counts, np.nan), "time on the cell (ticks)")
    title = f"Where the {animal} was"
    if len(chases) > 1:
        title += f", in {len(chases):,} runs"
    return look.heading(ax, title)


def plot_safety(
    board: Board | str, sight: int | None = 3, turn: str = "right", *, ax: Axes | None = None
) -> Axes:
    """Plot `Board.survival` for every start cell of the mouse, with the cat's start cell fixed.

    Cells from which the mouse is never caught are blue. The others show the guaranteed number of ticks.

    Parameters
    ----------
    board
        A board with start cells, or its text or path.
    sight
        Rows and columns that each animal sees. None is the whole board.
    turn
        Direction in which a blocked animal turns: "right" or "left".
    ax
        Axes to draw on. By default a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `board` has no start cells or is too large for the solver, or an argument is invalid.

    Examples
    --------
    >>> from tickwise.models.cat_and_mouse import plot_safety
    >>> ax = plot_safety("C...M", sight=None)
    >>> ax.images[-1].get_array().tolist()  # the cells at an odd distance are safe
    [[None, None, 2.0, None, 2.0]]
    """
    from matplotlib.colors import ListedColormap

    board = Board.of(board)
    board.survival(sight, turn)  # validates the arguments
    assert board.cat
    survival_ticks = np.full((board.height, board.width), np.nan)
    for row, column in np.argwhere(~board.terrain.blocked).tolist():
        if (row, column) != board.cat:
            survival_ticks[row, column] = Board(board.terrain, board.cat, (row, column)).survival(sight, turn)
    is_safe = survival_ticks == inf

    ax = look.get_or_create_axes(ax)
    _draw_board(ax, board)
    ax.imshow(np.where(is_safe, 1, np.nan), cmap=ListedColormap([look.SKY_BLUE]), interpolation="nearest")
    _draw_heatmap(ax, np.where(is_safe, np.nan, survival_ticks), "sure to be free for (ticks)")
    cat_row, cat_column = board.cat
    ax.plot(cat_column, cat_row, "^", color=COLOURS["cat"], markersize=_get_marker_size(board), mec="white")
    return look.heading(ax, "Blue: safe for ever from this cat,\nif nobody breaks loops")


def _get_chases(runs: Run | Iterable[Run]) -> list[Chase]:
    """Return the state of each run, and validate that all are chases on the same obstacles."""
    states = [getattr(run, "state", None) for run in ([runs] if isinstance(runs, Run) else runs)]
    chases = [state for state in states if isinstance(state, Chase)]
    grids = {chase.board.terrain for chase in chases}
    if len(chases) != len(states) or len(grids) != 1:
        raise InputError(
            f"runs must be one or more CatAndMouse runs on the same obstacles, got {truncate_repr(runs)}"
        )
    return chases


def _get_marker_size(board: Board) -> float:
    """Return a marker size in points that is about one cell, within legible limits."""
    return max(7, min(16, 160 / max(board.height, board.width)))


def _draw_board(ax: Axes, board: Board) -> None:
    from matplotlib.colors import ListedColormap

    colour_map = ListedColormap(["white", look.GREY])
    ax.imshow(board.terrain.blocked, cmap=colour_map, vmin=0, vmax=1, interpolation="nearest")
    ax.set(xlabel="column", ylabel="row", autoscale_on=False)
    ax.locator_params(integer=True, min_n_ticks=1)


def _draw_heatmap(ax: Axes, values: NDArray[np.float64], label: str) -> None:
    from matplotlib.ticker import MaxNLocator

    if np.isnan(values).all():
        return
    image = ax.imshow(values, cmap="YlOrBr", vmin=0, vmax=max(1, np.nanmax(values)), interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label=label, ticks=MaxNLocator(integer=True))
    look.annotate_cells(image)
