"""An initial solution of any length, from random walks that are biased towards the exit."""

import numpy as np

from ....sim.arrays import FloatArray, IntArray
from ...grid.jit import jit_cached
from ..moves import split_into_unit_steps
from .budget import SearchBudget
from .hash_table import Nodes, Slots
from .heuristics import NO_PATTERN, TWO_LEVEL, PatternDatabase, evaluate_heuristic
from .packed_board import IndexedMoves, PackedBoard, PuzzleArrays, list_moves, move_car

INITIAL_WALK_LENGTH = 2000
MAX_WALK_LENGTH = 50_000
WALK_GROWTH_FACTOR = 1.1
UPHILL_MOVE_PROBABILITY = 0.4  # of accepting a move that increases the heuristic
NO_SOLUTION = -1


def find_solution_by_random_walk(
    arrays: PuzzleArrays, max_iterations: float, budget: SearchBudget, rng: np.random.Generator
) -> IndexedMoves | None:
    """Restart walks of increasing length until one reaches the exit. Return None if a limit is reached."""
    slide_arrays = PuzzleArrays(arrays.state, counts_slides=True)  # a walk mixes faster with slides
    walk_length: float = INITIAL_WALK_LENGTH
    remaining_iterations = max_iterations
    while remaining_iterations > 0 and not budget.is_exhausted:
        sample_count = int(min(walk_length, budget.remaining_states))
        uniform_samples = rng.random((sample_count, 2))
        moves = np.empty((sample_count, 2), np.int64)
        board = slide_arrays.pack_board(slide_arrays.all_car_indices)
        move_count, iteration_count = _run_random_walk(
            board, uniform_samples, moves, NO_PATTERN.nodes, NO_PATTERN.slots
        )
        budget.expanded_count += iteration_count
        if move_count != NO_SOLUTION:
            slides = [(car, distance) for car, distance in moves[:move_count].tolist()]
            return slides if arrays.counts_slides else split_into_unit_steps(slides)
        walk_length = min(WALK_GROWTH_FACTOR * walk_length, MAX_WALK_LENGTH)
        remaining_iterations -= iteration_count
    return None


@jit_cached
def _run_random_walk(
    board: PackedBoard, uniform_samples: FloatArray, moves: IntArray, empty_nodes: Nodes, empty_slots: Slots
) -> tuple[int, int]:
    """Write the accepted moves to `moves`. Return their number or `NO_SOLUTION`, and the iteration count.

    Each row of `uniform_samples` is one iteration: column 0 selects a move, and column 1 decides acceptance.
    """
    no_pattern = PatternDatabase(empty_nodes, empty_slots, 0)
    current_value = evaluate_heuristic(board, TWO_LEVEL, no_pattern)
    move_count = 0
    for iteration in range(len(uniform_samples)):
        legal_move_count = list_moves(board)
        if legal_move_count == 0:
            break
        move_index = int(uniform_samples[iteration, 0] * legal_move_count)
        car, distance = board.move_cars[move_index], board.move_distances[move_index]
        move_car(board, car, distance)
        next_value = evaluate_heuristic(board, TWO_LEVEL, no_pattern)
        if next_value > current_value and uniform_samples[iteration, 1] > UPHILL_MOVE_PROBABILITY:
            move_car(board, car, -distance)
            continue
        moves[move_count, 0], moves[move_count, 1] = car, distance
        move_count += 1
        current_value = next_value
        if current_value == 0:
            return move_count, iteration + 1
    return NO_SOLUTION, len(uniform_samples)
