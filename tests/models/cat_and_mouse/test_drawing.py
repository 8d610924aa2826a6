import pytest

import tickwise as tw
from tickwise.models import Board, CatAndMouse
from tickwise.models.cat_and_mouse import plot_safety, plot_visits


@pytest.fixture
def run():
    """A run of 30 ticks without a capture."""
    return CatAndMouse(board="C....*./*****../M......", horizon=30).run()


def get_heatmap_values(ax):
    return ax.images[-1].get_array()


def test_picture_draws_sight_window_of_each_animal(run):
    ax = tw.picture(run, 3)

    assert len(ax.patches) == 2


def test_plot_visits_counts_every_tick_of_every_run(run):
    expected_visit_count = 2 * (1 + 30)

    ax = plot_visits([run, run], "cat")

    assert get_heatmap_values(ax).sum() == expected_visit_count


def test_plot_safety_shows_survival_from_each_start_cell():
    expected_ticks = Board.parse("C.M../****.").survival()

    ax = plot_safety("C..../****M")

    assert get_heatmap_values(ax)[0, 2] == expected_ticks
