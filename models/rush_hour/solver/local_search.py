"""Large neighbourhood search: replan a group of cars optimally, while the other cars keep their moves.

In this module, `moves` is an array with one (car, signed distance) row per move.
"""

from functools import cache
from math import inf

import numpy as np
from numpy.typing import NDArray

from ....sim.arrays import BoolArray, FloatArray, IntArray
from ...grid.jit import jit_cached
from ...readers.text import MEGABYTE
from ..board_state import make_board_state
from ..car import RED_CAR_ID, Car
from .astar import AStarSearch, SearchStatus
from .budget import SearchBudget
from .expansion import FIXED_MOVE
from .heuristics import DISTANCE
from .packed_board import (
    FIRST_CELL,
    LENGTH,
    OBSTACLE,
    RED_CAR,
    STRIDE,
    FixedMoves,
    IndexedMoves,
    PuzzleArrays,
)
from .random_walk import find_solution_by_random_walk

# The state limit of one replanning is a base limit plus STATES_PER_MOVE for each move of the solution.
BASE_STATE_LIMITS = (5_000, 25_000, 100_000)
STATES_PER_MOVE = 20
MAX_STALLED_REPLANS_PER_CAR = 4  # before the next base limit is used

# With this ratio, the group size converges to where three replannings in four finish within their limit.
GROUP_SIZE_INCREMENT = 0.25
GROUP_SIZE_DECREMENT = 0.75

CROSSING_LANE_WEIGHT = 0.1  # sampling weight for overlapping lanes, against 1 for overlapping paths


def shorten_solution(
    arrays: PuzzleArrays,
    solution: IndexedMoves,
    lower_bound: int,
    budget: SearchBudget,
    rng: np.random.Generator,
) -> IndexedMoves:
    """Shorten `solution` until its length is `lower_bound`, `budget` is exhausted, or the search stalls."""
    moves = np.array(solution)
    car_count = len(arrays.all_car_indices)
    max_stalled_count = MAX_STALLED_REPLANS_PER_CAR * car_count
    lane_overlaps = _compute_overlap_matrix(arrays, *_compute_lane_ranges(arrays))
    group_size = 1.0
    for base_state_limit in BASE_STATE_LIMITS:
        stalled_count = 0
        while stalled_count < max_stalled_count and len(moves) > lower_bound and not budget.is_exhausted:
            path_overlaps = _compute_overlap_matrix(arrays, *_compute_displacement_ranges(moves, car_count))
            pair_weights = path_overlaps + CROSSING_LANE_WEIGHT * lane_overlaps
            first_car = int(rng.choice(moves[:, 0]))
            group = _sample_car_group(first_car, group_size, pair_weights, rng)
            max_states = base_state_limit + STATES_PER_MOVE * len(moves)
            new_moves = _replan_group(arrays, moves, group, budget, max_states)
            is_shorter = new_moves is not None and len(new_moves) < len(moves)
            stalled_count = 0 if is_shorter else stalled_count + 1
            if new_moves is None:
                group_size = max(1, group_size - GROUP_SIZE_DECREMENT)
            else:
                moves = new_moves
                group_size = min(car_count, group_size + GROUP_SIZE_INCREMENT)
    return [(car, distance) for car, distance in moves.tolist()]


@cache
def precompile_kernels() -> None:
    """Load or compile the kernels by solving a small puzzle, so that a time limit excludes compilation."""
    state = make_board_state([Car(RED_CAR_ID, 0, 0, 2, "H"), Car("A", 0, 3, 2, "V")], size=4)
    arrays = PuzzleArrays(state, counts_slides=False)
    budget = SearchBudget(MEGABYTE)
    rng = np.random.default_rng(0)
    solution = find_solution_by_random_walk(arrays, inf, budget, rng)
    shorten_solution(arrays, solution or [], 0, budget, rng)


def _compute_lane_ranges(arrays: PuzzleArrays) -> tuple[IntArray, IntArray]:
    """Return the minimum and maximum displacement that each car's lane allows."""
    board = arrays.pack_board(arrays.all_car_indices)
    car_count = len(arrays.all_car_indices)
    offsets = board["offset"][:car_count].astype(int)
    return -offsets, board["max_offset"][:car_count] - offsets


def _compute_displacement_ranges(moves: IntArray, car_count: int) -> tuple[IntArray, IntArray]:
    """Return the minimum and maximum displacement of each car during `moves`."""
    paths = [moves[moves[:, 0] == car, 1].cumsum() for car in range(car_count)]
    min_displacements = np.array([path.min(initial=0) for path in paths])
    max_displacements = np.array([path.max(initial=0) for path in paths])
    return min_displacements, max_displacements


def _compute_overlap_matrix(
    arrays: PuzzleArrays, min_displacements: IntArray, max_displacements: IntArray
) -> BoolArray:
    """Return, for each pair of cars, whether they can cover a common cell within these displacements."""
    coverage = np.zeros((len(arrays.car_segments), arrays.state.size**2), np.float32)
    for car, (first_cell, stride, length) in enumerate(arrays.car_segments):
        start_cell = first_cell + min_displacements[car] * stride
        stop_cell = first_cell + (max_displacements[car] + length) * stride
        coverage[car, start_cell:stop_cell:stride] = 1
    return coverage @ coverage.T > 0


def _sample_car_group(
    first_car: int, group_size: float, pair_weights: FloatArray, rng: np.random.Generator
) -> list[int]:
    """Return the red car, followed by a random cluster of up to `group_size` cars around `first_car`."""
    group = [first_car]
    while len(group) < group_size:
        weights = pair_weights[group].sum(axis=0)
        weights[group] = 0
        if not weights.any():
            break
        group.append(int(rng.choice(len(weights), p=weights / weights.sum())))
    return [RED_CAR, *(car for car in group if car != RED_CAR)]


def _replan_group(
    arrays: PuzzleArrays, moves: IntArray, group: list[int], budget: SearchBudget, max_states: int
) -> IntArray | None:
    """Minimise the moves of `group`, with the other moves in their current order. Return None at a limit."""
    is_fixed_car = np.ones(len(arrays.car_segments), np.bool)
    is_fixed_car[group] = False
    retained_moves = moves[is_fixed_car[moves[:, 0]]]
    fixed_moves = FixedMoves(
        obstacle_grids=arrays.walls.obstacle_grids.repeat(len(retained_moves) + 1, axis=0),
        required_free_cells=np.empty((len(retained_moves), 3), np.int64),
    )
    _build_fixed_move_grids(arrays.car_segments.copy(), is_fixed_car, retained_moves, *fixed_moves)
    search = AStarSearch(arrays, group, DISTANCE, fixed_moves=fixed_moves)
    if search.run(budget, max_states) is not SearchStatus.SOLVED:
        return None
    new_moves = np.array(search.reconstruct_moves())
    is_fixed_move = new_moves[:, 0] == FIXED_MOVE
    new_moves[is_fixed_move] = retained_moves[: is_fixed_move.sum()]
    return new_moves


@jit_cached
def _build_fixed_move_grids(
    segments: IntArray,
    is_fixed_car: BoolArray,
    moves: IntArray,
    obstacle_grids: NDArray[np.uint8],
    required_free_cells: IntArray,
) -> None:
    """Fill the two arrays of a `FixedMoves` by replaying `moves`. Updates `segments`."""
    for stage in range(len(obstacle_grids)):
        for car in range(len(segments)):
            if is_fixed_car[car]:
                for index in range(segments[car, LENGTH]):
                    obstacle_grids[stage, segments[car, FIRST_CELL] + index * segments[car, STRIDE]] = (
                        OBSTACLE
                    )
        if stage < len(moves):
            car, distance = moves[stage, 0], moves[stage, 1]
            stride = segments[car, STRIDE]
            path_start = segments[car, LENGTH] if distance > 0 else distance
            required_free_cells[stage, FIRST_CELL] = segments[car, FIRST_CELL] + path_start * stride
            required_free_cells[stage, STRIDE] = stride
            required_free_cells[stage, LENGTH] = abs(distance)
            segments[car, FIRST_CELL] += distance * stride
