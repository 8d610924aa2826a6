"""Random puzzles of a specified difficulty, by hill climbing with restarts."""

from typing import NamedTuple

import numpy as np

from ...sim.errors import InputError, TickwiseError
from ...sim.validation import validate_integer
from ..readers.text import MEGABYTE
from .board_state import DEFAULT_SIZE, BoardState, make_board_state, validate_size
from .car import RED_CAR_ID, Car, generate_car_ids
from .moves import MoveMetric, is_slide_metric
from .solver.astar import AStarSearch, SearchStatus
from .solver.budget import DEFAULT_MEMORY_MB, SearchBudget
from .solver.hash_table import COST, KEY
from .solver.heuristics import TWO_LEVEL
from .solver.packed_board import PuzzleArrays
from .solver.pattern_database import compute_goal_distances
from .solver.portfolio import PortfolioSolver

MIN_DEFAULT_DIFFICULTY = 8
MAX_DEFAULT_DIFFICULTY = 24
MAX_6X6_DIFFICULTY = 93  # in steps, without walls
MAX_SEARCH_BYTES = 64 * MEGABYTE
MAX_EXPANDED_STATES = 60_000_000  # in total, over all candidate boards
STATE_COST_PER_BOARD = 2000  # added for each candidate, so that the budget also limits boards with few states
MAX_STATES_PER_BOARD = 30_000
MAX_STALLED_ITERATIONS = 400  # candidates without improvement before a restart
WORSE_MOVE_PROBABILITY = 0.01  # of accepting a candidate that is easier than the current board
TRUCK_PROBABILITY = 0.25  # a truck has length 3
MIN_OCCUPANCY = 0.5  # the fraction of cells that cars occupy


class RatedState(NamedTuple):
    """A board and the length of its optimal solution."""

    state: BoardState
    difficulty: int


def generate_board_state(
    difficulty: int | None, count: MoveMetric, size: int, rng: np.random.Generator
) -> BoardState:
    """Generate a board whose optimal solution has `difficulty` moves. See `Puzzle.generate`."""
    size = validate_size(size)
    counts_slides = is_slide_metric(count)
    budget = SearchBudget(MAX_SEARCH_BYTES, MAX_EXPANDED_STATES)
    if difficulty is None:
        target_steps = int(rng.integers(MIN_DEFAULT_DIFFICULTY, MAX_DEFAULT_DIFFICULTY + 1))
        return _run_hill_climbing(target_steps, size, counts_slides=False, budget=budget, rng=rng).state
    if validate_integer("difficulty", difficulty) > MAX_6X6_DIFFICULTY and size <= DEFAULT_SIZE:
        raise InputError(
            f"difficulty must be at most {MAX_6X6_DIFFICULTY} for a board of up to 6x6, got {difficulty}"
        )
    max_difficulty = 0
    while not budget.is_exhausted:
        best = _run_hill_climbing(difficulty, size, counts_slides, budget, rng)
        if best.difficulty >= difficulty:
            return _apply_optimal_moves(best.state, counts_slides, move_count=best.difficulty - difficulty)
        max_difficulty = max(max_difficulty, best.difficulty)
    raise TickwiseError(
        f"found no {size}x{size} puzzle with a difficulty of {difficulty} {count}; the maximum found was "
        f"{max_difficulty}. Use a lower difficulty or another seed."
    )


def _apply_optimal_moves(state: BoardState, counts_slides: bool, move_count: int) -> BoardState:
    """Apply the first `move_count` moves of an optimal solution, which lowers the difficulty by as many."""
    budget = SearchBudget(DEFAULT_MEMORY_MB * MEGABYTE)
    solver = PortfolioSolver(PuzzleArrays(state, counts_slides), "auto", budget)
    solver.solve_exactly()
    moves = solver.list_best_moves()
    if moves is None:
        raise TickwiseError(
            f"solving the generated puzzle reached the memory limit of {DEFAULT_MEMORY_MB} MB"
        )
    return state.apply_moves(moves[:move_count])


def _run_hill_climbing(
    target_difficulty: int, size: int, counts_slides: bool, budget: SearchBudget, rng: np.random.Generator
) -> RatedState:
    """Return the first board with at least `target_difficulty`, or the hardest one if the search stalls."""
    red_car_at_exit = Car(RED_CAR_ID, row=(size - 1) // 2, column=size - 2, length=2, orientation="H")
    current = best = RatedState(make_board_state([red_car_at_exit], size), difficulty=0)
    target_difficulty = max(target_difficulty, 1)  # the initial board has no other cars
    # A larger board has too many positions to enumerate.
    rate_candidate = _find_hardest_position if size <= DEFAULT_SIZE else _rate_current_position
    stalled_count = 0
    while (
        stalled_count < MAX_STALLED_ITERATIONS
        and best.difficulty < target_difficulty
        and not budget.is_exhausted
    ):
        stalled_count += 1
        budget.expanded_count += STATE_COST_PER_BOARD
        arrays = PuzzleArrays(_mutate_board(current.state, rng), counts_slides)
        candidate = rate_candidate(arrays, budget)
        if candidate is None:
            continue
        if candidate.difficulty >= current.difficulty or rng.random() < WORSE_MOVE_PROBABILITY:
            current = candidate
        if current.difficulty > best.difficulty:
            best = current
            stalled_count = 0
    return best


def _mutate_board(state: BoardState, rng: np.random.Generator) -> BoardState:
    """Remove up to two cars, move the red car left if the target cells are free, and add random cars."""
    size = state.size
    red_car, *cars = state.cars
    removal_count = min(len(cars), int(rng.integers(3)))
    for _ in range(removal_count):
        cars.pop(rng.integers(len(cars)))
    occupied_cells = {cell for car in cars for cell in car.cells}

    moved_red_car = red_car.translate_by(-int(rng.integers(red_car.column + 1)))
    if occupied_cells.isdisjoint(moved_red_car.cells):
        red_car = moved_red_car
    occupied_cells.update(red_car.cells)

    min_car_count = len(cars) + rng.integers(1, 3)
    for uniform_samples in rng.random((2 * size**2, 4)).tolist():
        if len(cars) >= min_car_count and len(occupied_cells) >= MIN_OCCUPANCY * size**2:
            break
        car = _sample_car(size, *uniform_samples)
        is_in_exit_lane = car.orientation == "H" and car.row == red_car.row
        if occupied_cells.isdisjoint(car.cells) and not is_in_exit_lane:
            cars.append(car)
            occupied_cells.update(car.cells)

    # The ids are reassigned in row-major order.
    geometries = [red_car[1:], *sorted(car[1:] for car in cars)]
    renamed_cars = [(car_id, *geometry) for car_id, geometry in zip(generate_car_ids(), geometries)]
    return make_board_state(renamed_cars, size)


def _sample_car(
    size: int, lane_sample: float, offset_sample: float, length_sample: float, orientation_sample: float
) -> Car:
    """Map four uniform samples in [0, 1) to a car without an id."""
    length = 3 if length_sample < TRUCK_PROBABILITY else 2
    lane = int(lane_sample * size)
    offset = int(offset_sample * (size - length + 1))
    if orientation_sample < 0.5:
        return Car("", lane, offset, length, "H")
    return Car("", offset, lane, length, "V")


def _find_hardest_position(arrays: PuzzleArrays, budget: SearchBudget) -> RatedState | None:
    """Return the reachable position with the maximum goal distance, or None if unsolvable or at a limit."""
    search = compute_goal_distances(arrays, arrays.all_car_indices, budget, MAX_STATES_PER_BOARD)
    if search is None or len(search.generated_nodes) == 0:
        return None
    farthest_node = search.generated_nodes[-1]
    board = arrays.pack_board(arrays.all_car_indices)
    offsets = farthest_node[KEY + board["word_index"]] >> board["shift"] & board["mask"]
    displacements = (offsets.astype(int) - board["offset"]).tolist()
    car_ids = (car.id for car in arrays.state.cars)
    return RatedState(arrays.state.apply_moves(zip(car_ids, displacements)), int(farthest_node[COST]))


def _rate_current_position(arrays: PuzzleArrays, budget: SearchBudget) -> RatedState | None:
    """Return the position with its goal distance, or None if unsolvable or at a limit."""
    search = AStarSearch(arrays, arrays.all_car_indices, TWO_LEVEL)
    if search.run(budget, MAX_STATES_PER_BOARD) is not SearchStatus.SOLVED:
        return None
    return RatedState(arrays.state, search.lower_bound)
