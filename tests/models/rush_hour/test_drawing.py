"""Plots of boards, solutions and animation frames."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_rgba
from support.oracles.rush_hour import EXERCISE_CARS

import tickwise as tw
from tickwise.models import Puzzle, RushHour
from tickwise.models.rush_hour import plot_board, plot_solution
from tickwise.sim import look
from tickwise.sim.errors import InputError

EXAMPLES_DIRECTORY = Path(__file__).parents[3] / "examples"


def get_red_car_positions(ax):
    """Return the x coordinate of the left edge of each red car in `ax`, in cells."""
    shapes = ax.collections[0]
    red_mask = (shapes.get_facecolors() == to_rgba(look.RED)).all(axis=1)
    boxes = [path.get_extents() for path, is_red in zip(shapes.get_paths(), red_mask) if is_red]
    return [box.x0 for box in boxes if box.width > 1]  # excludes the exit marker


def test_picture_interpolates_red_car_position():
    run = RushHour(puzzle=EXERCISE_CARS, count="slides").run()
    initial_position = get_red_car_positions(plot_board(EXERCISE_CARS))
    expected_displacements = [0, 0, 1.5, 4]

    positions = np.ravel([get_red_car_positions(tw.picture(run, time)) for time in (0, 3, 4.5, None)])

    assert positions - initial_position == pytest.approx(expected_displacements)


def test_plot_solution_has_panel_per_slide_and_final_panel():
    slide_count = 10

    ax = plot_solution(
        EXAMPLES_DIRECTORY / "rush_hour_jam.txt", EXAMPLES_DIRECTORY / "rush_hour_solution.csv"
    )

    assert len(get_red_car_positions(ax)) == slide_count + 1


def test_plot_solution_raises_when_puzzle_is_unsolvable():
    with pytest.raises(InputError, match="no solution"):
        plot_solution("XX.A ...A ...A ...A")


def test_plot_board_escapes_mathtext_in_name_and_ids():
    ax = plot_board(Puzzle.parse("XX.$ ...$ .... ....").with_name(r"$\invalid$"))

    ax.figure.canvas.draw()

    assert "invalid" in ax.get_title("left")
