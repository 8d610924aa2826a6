"""Validation and serialisation of puzzles."""

import pickle
import random

import pytest
from support.oracles import rush_hour as reference

from tickwise.models import Puzzle
from tickwise.sim.errors import InputError

RED_CAR = ("X", 2, 0, 2, "H")

parametrize_size = pytest.mark.parametrize("size", range(3, 17))


@parametrize_size
def test_puzzle_round_trips_through_text_and_pickle(size):
    board = reference.generate_board(random.Random(size), size)

    puzzle = Puzzle.parse(board)

    assert reference.flatten_board(puzzle) == board
    assert Puzzle.parse(str(puzzle)) == puzzle
    assert pickle.loads(pickle.dumps(puzzle)) == puzzle


@parametrize_size
def test_puzzle_round_trips_through_text_when_ids_have_several_characters(size):
    original = Puzzle.parse(reference.generate_board(random.Random(size), size))
    red_car, *other_cars = original.cars
    renamed_cars = [car._replace(id=f"c{index}") for index, car in enumerate(other_cars, start=1)]

    puzzle = Puzzle([red_car, *renamed_cars], size, original.walls)

    assert Puzzle.parse(str(puzzle)) == puzzle


@pytest.mark.parametrize(
    ("value", "expected_message"),
    [
        ([RED_CAR, ("A", 1, 1, 2, "V")], "car A overlaps car X"),
        ([RED_CAR, ("A", 5, 4, 2, "V")], "car A must be inside the 6x6 board"),
        ([("X", 2, -1, 2, "H")], "car X must be inside the 6x6 board, got .* column -1"),
        ([RED_CAR, ("A", 0, 0, 2, "H"), ("A", 4, 0, 2, "H")], "unique ids, got 'A'"),
        ([("A", 2, 0, 2, "H")], "no red car"),
        ([("X", 2, 0, 2, "V")], "red car X must be horizontal"),
        ([("X", 2, 0.5, 2, "H")], r"car X: .* must be integers, got \(2, 0.5, 2\)"),
        ([("X", 2, 0, 2, "D")], "car X: orientation must be 'H' or 'V', got 'D'"),
        ([("X", 2, 0, 2)], r"a car must be \(id, row"),
        ("missing.txt", "cannot be read"),
        (7, "must be a Puzzle"),
    ],
)
def test_puzzle_of_rejects_invalid_value(value, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Puzzle.of(value)
