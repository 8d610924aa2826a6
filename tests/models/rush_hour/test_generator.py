"""Random puzzles of a specified difficulty."""

import pytest
from support.oracles import rush_hour as reference

from tickwise.models import Puzzle
from tickwise.models.rush_hour import solve
from tickwise.sim.errors import InputError


@pytest.mark.parametrize(
    ("difficulty", "count", "size"),
    [(0, "steps", 6), (1, "slides", 3), (12, "steps", 5), (35, "steps", 6), (15, "slides", 6)],
)
def test_generate_returns_requested_difficulty_and_size(difficulty, count, size):
    puzzle = Puzzle.generate(difficulty, count, size)

    board = reference.flatten_board(puzzle)
    assert puzzle.size == size
    assert reference.compute_goal_distances(board, count)[board] == difficulty


def test_generate_returns_requested_difficulty_when_board_is_large():
    assert solve(Puzzle.generate(14, size=9).cars, size=9) == 14


def test_generate_is_determined_by_seed():
    assert Puzzle.generate(seed=1) == Puzzle.generate(seed=1) != Puzzle.generate(seed=2)


@pytest.mark.parametrize("difficulty", [-1, 2.5, 94])
def test_generate_rejects_impossible_difficulty(difficulty):
    with pytest.raises(InputError, match=f"difficulty must be .*{difficulty}"):
        Puzzle.generate(difficulty)
