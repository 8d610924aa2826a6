import pytest

import tickwise as tw
from tickwise.models import Board, CatAndMouse
from tickwise.models.cat_and_mouse.solver import solve_game


@pytest.mark.parametrize(
    ("params", "expected_message"),
    [
        ({"size": 512}, "up to 100x100.*got 512x512.*greedy"),
        ({"size": 80, "sight": None}, "up to 64x64.*got 80x80"),
        ({"turn": "random"}, "optimal strategies, got 'random'"),
        ({"horizon": None}, "horizon=None requires break_loops=False"),
        ({"obstacles": 0.995}, "obstacles must .* got 0.995"),
        ({"sight": -1}, "sight"),
        ({"mouse": "clever"}, "mouse"),
    ],
)
def test_model_rejects_invalid_parameters(params, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        CatAndMouse(**params)


def test_model_reads_board_when_parameter_is_path(tmp_path):
    path = tmp_path / "board.txt"
    path.write_text("CM")

    assert CatAndMouse(board=str(path)).board == Board.parse("CM")


def test_model_samples_every_start_pair_when_board_has_no_animals():
    model = CatAndMouse(board=Board([[0, 0, 1], [1, 0, 0]]), horizon=1)
    expected_pair_count = 4 * 3

    start_boards = {str(model.run(rep=rep).state.board) for rep in range(100)}

    assert len(start_boards) == expected_pair_count


def test_sweep_solves_shared_board_once_per_cat_type():
    board = Board(Board.random(12).matrix)
    solve_game.cache_clear()

    tw.sweep(CatAndMouse(board=board), {"horizon": [50, 60]}, reps=40)

    assert 1 <= solve_game.cache_info().misses <= 2  # the omniscient cat and the BFS cat
