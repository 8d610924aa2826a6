from math import inf

import pytest

from tickwise.models import CatAndMouse

HEADING_NAMES = ["north", "east", "south", "west"]


def test_mouse_is_not_caught_when_animals_swap_cells():
    run = CatAndMouse(board="CM", mouse="greedy", horizon=1).run()

    assert run.metrics == {"caught": False, "ticks": 1}
    assert run["moves"].iloc[1].tolist() == [1, 0, 1, "east", "chase", 0, 0, "west", "flee"]


def test_moves_table_names_actions_when_opponent_is_out_of_sight():
    moves = CatAndMouse(board="C..*M", mouse="blind", sight=0, horizon=40).run()["moves"]

    assert set(moves["cat_action"]) == {"start", "turn", "walk", "break loop"}


def test_ticks_is_infinite_when_position_repeats_without_horizon():
    run = CatAndMouse(board="C*M", contest=True).run()

    assert run.metrics == {"caught": False, "ticks": inf}


def test_random_turns_are_right_and_left_with_equal_probability():
    expected_proportions = {1: 0.5, 3: 0.5}  # by the number of clockwise quarter turns

    moves = CatAndMouse(board="C*M", mouse="blind", turn="random").run()["moves"]

    turns = moves["mouse_heading"].map(HEADING_NAMES.index).diff().dropna() % 4
    assert turns.value_counts(normalize=True).to_dict() == pytest.approx(expected_proportions, abs=0.1)
