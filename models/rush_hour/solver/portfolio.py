"""The order in which exact search, relaxations and local search run, and their shares of the budget."""

from collections.abc import Sequence
from math import inf

import numpy as np

from ..moves import split_into_unit_steps
from .astar import MAX_STATE_COUNT, AStarSearch, SearchStatus
from .budget import SearchBudget
from .heuristics import (
    BLOCKERS,
    HEURISTIC_IDS,
    INFINITE_COST,
    NO_PATTERN,
    PATTERN,
    Heuristic,
    evaluate_initial_heuristic,
)
from .local_search import shorten_solution
from .packed_board import RED_CAR, IndexedMoves, PuzzleArrays
from .pattern_database import build_pattern_database, compute_goal_distances, find_first_collision
from .random_walk import find_solution_by_random_walk
from .step_merging import merge_steps_into_slides

WEAK_HEURISTIC_STATE_LIMIT = 60_000  # below this, a strong heuristic costs more time than it saves
PATTERN_STATE_LIMIT = 100_000
RELAXED_STATE_LIMIT = 200_000
BOUNDED_SEARCH_STATE_LIMIT = 4_000_000
INITIAL_WALK_ITERATION_LIMIT = 20_000_000  # for the random walks that precede the unbounded exact search


class PortfolioSolver:
    """Runs several algorithms until the length of the best solution equals the proven `lower_bound`."""

    def __init__(self, arrays: PuzzleArrays, heuristic: Heuristic, budget: SearchBudget) -> None:
        self.budget = budget
        self.lower_bound: float = 0
        self._arrays = arrays
        self._is_auto = heuristic == "auto"
        self._heuristic_id = PATTERN if self._is_auto else HEURISTIC_IDS[heuristic]
        self._best_moves: IndexedMoves | None = [] if arrays.state.exit_distance == 0 else None
        self._relaxation_cars = [RED_CAR]  # the cars of the pattern database are a prefix of these
        self._pattern = NO_PATTERN
        self._can_extend_pattern = True

    def solve_exactly(self) -> None:
        """Run exact searches, starting with the inexpensive ones."""
        self._run_bounded_searches()
        self._run_search(self._get_car_order(), self._heuristic_id)

    def solve_within_budget(self, rng: np.random.Generator) -> None:
        """Divide the budget between finding a short solution and raising the lower bound."""
        with self.budget.limit_to_fraction(1 / 3):
            self._run_bounded_searches()
            if self._heuristic_id != PATTERN:
                self._run_search(self._arrays.all_car_indices, self._heuristic_id, WEAK_HEURISTIC_STATE_LIMIT)
        with self.budget.limit_to_fraction(2 / 3):
            self._run_local_search(rng, INITIAL_WALK_ITERATION_LIMIT)
        if self._heuristic_id == PATTERN:
            with self.budget.limit_to_fraction(1 / 2):
                self._run_search(self._get_car_order(), PATTERN, BOUNDED_SEARCH_STATE_LIMIT)
            self._solve_relaxations(MAX_STATE_COUNT)  # on a large board this raises the bound much faster
        self._run_search(self._get_car_order(), self._heuristic_id)
        if self._best_moves is None:
            self._run_local_search(rng, inf)

    def compute_initial_heuristic(self) -> float:
        """Evaluate the heuristic for the initial position, after building the pattern database if needed."""
        if self._heuristic_id == PATTERN:
            self._solve_relaxations(RELAXED_STATE_LIMIT)
        board = self._arrays.pack_board(self._get_car_order())
        value = evaluate_initial_heuristic(board, self._heuristic_id, *self._pattern)
        return inf if value >= INFINITE_COST else value

    def list_best_moves(self) -> list[tuple[str, int]] | None:
        """Return the best solution as (car id, signed distance) moves, or None if none was found."""
        moves = self._best_moves
        if moves is None:
            return None
        if not self._arrays.counts_slides:
            moves = split_into_unit_steps(merge_steps_into_slides(self._arrays, moves))
        car_ids = [car.id for car in self._arrays.state.cars]
        return [(car_ids[car], distance) for car, distance in moves]

    @property
    def _upper_bound(self) -> float:
        return inf if self._best_moves is None else len(self._best_moves)

    @property
    def _is_proven(self) -> bool:
        """Whether the best solution is proven optimal, or the puzzle is proven unsolvable."""
        return self.lower_bound >= self._upper_bound

    def _get_car_order(self) -> list[int]:
        """Return all cars with those of the relaxation first, as the pattern database requires."""
        omitted_cars = [car for car in self._arrays.all_car_indices if car not in self._relaxation_cars]
        return self._relaxation_cars + omitted_cars

    def _run_bounded_searches(self) -> None:
        if self._is_auto:
            self._run_search(self._arrays.all_car_indices, BLOCKERS, WEAK_HEURISTIC_STATE_LIMIT)
        if self._heuristic_id == PATTERN:
            self._solve_relaxations(RELAXED_STATE_LIMIT)

    def _solve_relaxations(self, max_states: int) -> None:
        """Solve growing relaxations. Each adds the first car with which the previous solution collides."""
        while not self._is_proven:
            if self._can_extend_pattern:
                self._extend_pattern()
            colliding_car = self._run_search(self._relaxation_cars, PATTERN, max_states)
            if colliding_car is None:
                return
            self._relaxation_cars = [*self._relaxation_cars, colliding_car]

    def _extend_pattern(self) -> None:
        """Rebuild the pattern database for the current relaxation, unless that reaches a limit."""
        search = compute_goal_distances(self._arrays, self._relaxation_cars, self.budget, PATTERN_STATE_LIMIT)
        if search is None:
            self._can_extend_pattern = False
        else:
            self._pattern = build_pattern_database(search)

    def _run_local_search(self, rng: np.random.Generator, max_walk_iterations: float) -> None:
        if self._is_proven:
            return
        moves = find_solution_by_random_walk(self._arrays, max_walk_iterations, self.budget, rng)
        if moves:
            self._best_moves = shorten_solution(self._arrays, moves, int(self.lower_bound), self.budget, rng)

    def _run_search(
        self, cars: Sequence[int], heuristic_id: int, max_states: int = MAX_STATE_COUNT
    ) -> int | None:
        """Run A* with only `cars`, and update the bounds. Return the omitted car that its solution hits."""
        if self._is_proven:
            return None
        search = AStarSearch(self._arrays, cars, heuristic_id, self._pattern)
        status = search.run(self.budget, max_states, upper_bound=self._upper_bound)
        if status is SearchStatus.QUEUE_EMPTY:
            self.lower_bound = inf
        else:
            self.lower_bound = max(self.lower_bound, search.lower_bound)
        if status is not SearchStatus.SOLVED:
            return None
        moves = search.reconstruct_moves()
        is_relaxation = len(cars) < len(self._arrays.all_car_indices)
        colliding_car = find_first_collision(self._arrays, cars, moves) if is_relaxation else None
        if colliding_car is None:
            self._best_moves = moves
        return colliding_car
