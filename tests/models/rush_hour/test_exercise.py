"""The four functions of the exercise."""

import pytest
from support.oracles import rush_hour as reference

from tickwise.models import Puzzle
from tickwise.models.rush_hour import heuristic, is_exit, neighbours, solve
from tickwise.sim.errors import InputError


def flatten_state(state):
    return reference.flatten_board(Puzzle(state))


@pytest.mark.parametrize(
    ("state", "expected_steps"),
    [
        (reference.EXERCISE_CARS, 7),
        ((("X", 2, 4, 2, "H"),), 0),
        ((("X", 2, 0, 2, "H"), ("A", 2, 3, 2, "H")), None),
    ],
    ids=["solvable", "solved", "unsolvable"],
)
def test_solve_returns_optimal_step_count(state, expected_steps):
    assert solve(state) == expected_steps


def test_solve_raises_when_cars_overlap():
    with pytest.raises(InputError, match="overlaps"):
        solve((("X", 2, 0, 2, "H"), ("A", 2, 1, 2, "H")))


def test_exercise_functions_match_reference_in_every_reachable_state():
    expected_distances = reference.compute_goal_distances(flatten_state(reference.EXERCISE_CARS), "steps")
    states = [reference.EXERCISE_CARS[::-1]]

    for state in states:  # breadth-first: the loop appends to `states`
        board = flatten_state(state)
        successors = neighbours(state)
        assert sorted(map(flatten_state, successors)) == sorted(reference.generate_successors(board, "steps"))
        assert is_exit(state) == (expected_distances[board] == 0)
        assert heuristic(state) <= solve(state) == expected_distances[board]
        states += [successor for successor in successors if successor not in states]

    assert len(states) == len(expected_distances) == 62
