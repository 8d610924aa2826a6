"""Relaxations, which keep only a subset of the cars. Their optima are lower bounds for the puzzle."""

from collections.abc import Sequence

from ..moves import split_into_unit_steps
from .astar import AStarSearch, SearchStatus
from .budget import SearchBudget
from .hash_table import KEY
from .heuristics import PatternDatabase
from .packed_board import RED_CAR, IndexedMoves, PuzzleArrays


def compute_goal_distances(
    arrays: PuzzleArrays, cars: Sequence[int], budget: SearchBudget, max_states: int
) -> AStarSearch | None:
    """Return a finished search whose costs are exact goal distances, or None if it reaches a limit.

    Every move is reversible, so a forward search finds the goal positions and a backward search starts from
    all of them.
    """
    forward_search = AStarSearch(arrays, cars)
    if forward_search.run(budget, max_states, stop_at_goal=False) is not SearchStatus.QUEUE_EMPTY:
        return None
    board = forward_search.board
    keys = forward_search.generated_nodes[:, KEY:]
    is_goal = (keys[:, 0] & board["mask"][RED_CAR]) == board["exit_offset"]
    backward_search = AStarSearch(arrays, cars)
    backward_search.start_keys = keys[is_goal]
    del forward_search, keys, is_goal  # free these tables before the next ones are allocated
    if backward_search.run(budget, max_states, stop_at_goal=False) is not SearchStatus.QUEUE_EMPTY:
        return None
    return backward_search


def build_pattern_database(search: AStarSearch) -> PatternDatabase:
    """Convert a result of `compute_goal_distances` to a heuristic for searches with the same first cars."""
    last_car = len(search.cars) - 1
    field_limit = int(search.board["mask"][last_car]) + 1
    last_word_mask = (field_limit << int(search.board["shift"][last_car])) - 1
    return PatternDatabase(search.nodes, search.slots, last_word_mask)


def find_first_collision(arrays: PuzzleArrays, cars: Sequence[int], moves: IndexedMoves) -> int | None:
    """Return the first car outside `cars` with which `moves` collide, or None if there is no collision."""
    current_cars = list(arrays.state.cars)
    omitted_car_by_cell = {
        cell: index for index, car in enumerate(current_cars) if index not in cars for cell in car.cells
    }
    for index, distance in split_into_unit_steps(moves):
        current_cars[index] = current_cars[index].translate_by(distance)
        for cell in current_cars[index].cells:
            if cell in omitted_car_by_cell:
                return omitted_car_by_cell[cell]
    return None
