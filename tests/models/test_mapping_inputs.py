"""No constructor reads the keys of a mapping or a DataFrame and drops its values."""

import sys

import pandas as pd
import pytest

import tickwise as tw
from tickwise.models import Board, Log, Maze, MmsSolver, Puzzle
from tickwise.models.rush_hour import Solution
from tickwise.sim.validation import validate_finite_numbers

RED_CAR = ("X", 2, 0, 2, "H")
CONSTRUCTORS = {
    "validate_finite_numbers": (lambda values: validate_finite_numbers("values", values), [1, 2]),
    "Board cell": (lambda cell: Board([[0, 0], [0, 0]], cat=cell, mouse=(1, 1)), [0, 1]),
    "Board.edit add": (lambda cells: Board([[0, 0], [0, 0]]).edit(add=cells), [(0, 1)]),
    "Board.edit remove": (lambda cells: Board([[0, 1], [0, 0]]).edit(remove=cells), [(0, 1)]),
    "Maze start": (lambda cell: Maze.empty(4).with_marks(start=cell), [0, 1]),
    "Maze goals": (lambda cells: Maze.empty(4).with_marks(goals=cells), [(1, 1)]),
    "Puzzle cars": (Puzzle, [RED_CAR]),
    "Puzzle walls": (lambda cells: Puzzle([RED_CAR], walls=cells), [(0, 0)]),
    "Solution": (Solution, [("X", 1)]),
    "Log": (lambda times: Log(times, times), [1, 2]),
    "MmsSolver resets": (lambda times: MmsSolver(command=[sys.executable], resets=times), [1, 2]),
}


@pytest.mark.parametrize("mapping_type", [dict, pd.DataFrame])
@pytest.mark.parametrize("name", CONSTRUCTORS)
def test_constructor_raises_when_list_is_replaced_by_mapping(name, mapping_type):
    construct, items = CONSTRUCTORS[name]
    construct(items)

    with pytest.raises(tw.InputError):
        construct(mapping_type({item: [0] for item in items}))


def test_empirical_raises_when_values_are_data_frame():
    with pytest.raises(tw.InputError, match="values must be a list"):
        tw.Empirical(pd.DataFrame([[5, 6]]))


def test_empirical_reads_series_as_observations():
    assert tw.Empirical(pd.Series([5, 6], index=[1, 2])) == tw.Empirical([5, 6])
