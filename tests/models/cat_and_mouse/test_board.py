import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.oracles import cat_and_mouse as oracle

import tickwise as tw
from tickwise.models import Board

BOARD = Board([[0, 0, 1], [1, 0, 0]], cat=(0, 0), mouse=(1, 2))


@given(size=st.integers(2, 12), obstacles=st.floats(0, 0.5), seed=st.integers(0, 999))
def test_random_board_has_requested_obstacle_count_and_connected_animals(size, obstacles, seed):
    board = Board.random(size, obstacles, seed)

    distances = oracle.compute_distances(oracle.get_open_cells(board), board.cat)
    assert board.matrix.sum() == round(obstacles * size * size)
    assert distances[board.mouse] > 0
    assert Board.parse(str(board)) == board


def test_random_board_differs_between_calls_when_seed_is_none():
    assert Board.random(seed=None) != Board.random(seed=None)


def test_with_random_positions_sets_start_cells_when_seed_is_none():
    board = Board([[0, 0]]).with_random_positions(seed=None)

    assert {board.cat, board.mouse} == {(0, 0), (0, 1)}


def test_board_round_trips_through_text_and_pickle_when_it_has_no_animals():
    board = Board(BOARD.matrix)

    assert Board.parse(str(board)) == board
    assert pickle.loads(pickle.dumps(board)) == board


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"matrix": [[0, 0], [0]]}, "got 2 in row 0 and 1 in row 1"),
        ({"matrix": [[0, 2]]}, "got 2 at row 0, column 1"),
        ({"matrix": [[0, 0]], "cat": (0, 0)}, r"got cat=\(0, 0\), mouse=None"),
    ],
)
def test_board_rejects_invalid_arguments(arguments, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        Board(**arguments)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"add": [(0, 0)]}, r"cat must be an open cell, got the obstacle at \(0, 0\)"),
        ({"cat": (-1, 0)}, r"must be a \(row, column\) on the 2x3 board, got \(-1, 0\)"),
        ({"cat": (1, 2)}, r"must be different cells, got \(1, 2\)"),
    ],
)
def test_edit_rejects_invalid_cells(arguments, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        BOARD.edit(**arguments)


def test_survival_raises_when_board_exceeds_solver_limit():
    with pytest.raises(tw.InputError, match=r"too large.*got 200x200"):
        Board.random(200).survival()
