"""Plots of a board, a solution and an animation frame."""

from __future__ import annotations

from math import ceil, sqrt
from typing import TYPE_CHECKING

import numpy as np

from ...sim import look
from ...sim.errors import InputError
from .board_state import BoardState
from .canvas import Canvas, Point
from .planner import plan
from .puzzle import Puzzle, PuzzleLike
from .solution import Move, Solution, SolutionLike, check

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BOARD_FIGURE_SIZE = (4.4, 4.2)
MAX_PANEL_COUNT = 120
PANEL_SPACING = (1.2, 1.3)  # in board sizes


def plot_board(puzzle: PuzzleLike, *, ax: Axes | None = None) -> Axes:
    """Plot a board, with the exit marked on its right edge.

    Parameters
    ----------
    puzzle
        A `Puzzle`, its text, its path or a tuple of cars. Its name is the title.
    ax
        Axes to draw on. By default a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that contain the plot.

    Raises
    ------
    InputError
        If `puzzle` is invalid.

    Examples
    --------
    >>> from tickwise.models.rush_hour import plot_board
    >>> plot_board("rush_hour_jam.txt").get_title("left")
    'rush_hour_jam.txt'
    """
    puzzle = Puzzle.of(puzzle)
    canvas = Canvas()
    canvas.add_board(puzzle.board_state)
    ax = canvas.render_to_axes(look.get_or_create_axes(ax, BOARD_FIGURE_SIZE))
    return look.heading(ax, puzzle.name)


def plot_solution(
    puzzle: PuzzleLike, solution: SolutionLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot a solution as panels: the board before each slide, and the final board.

    Parameters
    ----------
    puzzle
        A `Puzzle`, its text, its path or a tuple of cars.
    solution
        A `Solution`, its CSV text, its path or a list of (id, signed distance) pairs. By default, a solution
        with the minimum number of steps.
    ax
        Axes to draw on. By default a new figure is created.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that contain all panels.

    Raises
    ------
    InputError
        If `puzzle` is invalid or unsolvable, or `solution` fails `check` or has more than 119 slides.

    Examples
    --------
    >>> from tickwise.models.rush_hour import plot_solution
    >>> plot_solution("XX.A ...A .... ....").get_title("left")
    '3 steps in 2 slides'
    """
    puzzle = Puzzle.of(puzzle)
    solution = plan(puzzle).solution if solution is None else check(puzzle, solution)
    if solution is None:
        raise InputError("puzzle must be solvable, got a puzzle with no solution")
    slides = solution.convert_to_metric("slides").moves
    panel_count = len(slides) + 1
    if panel_count > MAX_PANEL_COUNT:
        raise InputError(
            f"solution must have at most {MAX_PANEL_COUNT - 1} slides to plot, got {len(slides)}"
        )
    column_count = min(panel_count, max(6, ceil(sqrt(1.6 * len(slides)))))
    row_count = ceil(panel_count / column_count)

    canvas = Canvas()
    spacing = np.array(PANEL_SPACING) * puzzle.size
    for index, slide in enumerate([*slides, None]):
        row, column = divmod(index, column_count)
        state = puzzle.board_state.apply_moves(slides[:index])
        _add_panel(canvas, state, spacing * (column, row), slide, slide_number=index + 1)

    panel_inches = 1.7 if puzzle.size < 9 else 2.1
    figure_size = (panel_inches * column_count, 0.4 + 1.08 * panel_inches * row_count)
    ax = canvas.render_to_axes(look.get_or_create_axes(ax, figure_size))
    return look.heading(ax, _format_title(puzzle, f"{solution.steps} steps in {len(slides)} slides"))


def draw_position_at(
    puzzle: Puzzle, solution: Solution | None, time: float, *, ax: Axes | None = None
) -> Axes:
    """Draw the board at `time`, at one cell per tick. The position of the moving car is interpolated."""
    moves = solution.moves if solution else ()
    remaining_time = max(time, 0)
    completed_count = 0
    displacements = {}
    for car_id, distance in moves:
        if abs(distance) <= remaining_time:
            remaining_time -= abs(distance)
            completed_count += 1
        else:
            displacements[car_id] = remaining_time * np.sign(distance)
            break
    canvas = Canvas()
    canvas.add_board(puzzle.board_state.apply_moves(moves[:completed_count]), displacements=displacements)
    ax = canvas.render_to_axes(look.get_or_create_axes(ax))
    progress = "no solution" if solution is None else f"{completed_count} of {len(moves)} moves"
    return look.heading(ax, _format_title(puzzle, progress))


def _add_panel(
    canvas: Canvas, state: BoardState, origin: Point, slide: Move | None, slide_number: int
) -> None:
    """Add a captioned board with an arrow for `slide`, which is None in the final panel."""
    if slide is None:
        caption = "solved"
        canvas.add_board(state, origin)
    else:
        car = next(car for car in state.cars if car.id == slide.car)
        caption = f"{slide_number}. {car.id} {car.get_direction_name(slide.distance)} {abs(slide.distance)}"
        canvas.add_arrow(car, slide.distance, origin)
        canvas.add_board(state, origin, displacements={car.id: 0})
    caption_centre = np.add(origin, np.array([0.5, -0.1]) * state.size)
    canvas.add_text(caption, caption_centre, height=0.11 * state.size)


def _format_title(puzzle: Puzzle, text: str) -> str:
    return f"{puzzle.name}: {text}" if puzzle.name else text
