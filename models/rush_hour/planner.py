"""The public interface of the solver: argument validation and result types."""

from dataclasses import dataclass
from math import inf
from time import monotonic

import numpy as np

from ...sim.errors import InputError, TickwiseError
from ...sim.formatting import format_unknown_name
from ...sim.streams import make_generator
from ...sim.validation import validate_finite_number, validate_integer
from ..readers.text import MEGABYTE
from .moves import MoveMetric, is_slide_metric
from .puzzle import Puzzle, PuzzleLike
from .solution import Move, Solution
from .solver.budget import DEFAULT_MEMORY_MB, SearchBudget
from .solver.heuristics import HEURISTIC_IDS, Heuristic
from .solver.local_search import precompile_kernels
from .solver.packed_board import PuzzleArrays
from .solver.portfolio import PortfolioSolver

MAX_BUDGET = 2**53  # a float represents every integer up to this


class SearchLimitError(TickwiseError):
    """A search reached its limit before it found a solution or proved that there is none.

    Attributes
    ----------
    lower_bound
        Proven lower bound on the length of any solution.
    expanded
        Number of expanded states.

    Examples
    --------
    >>> from tickwise.models.rush_hour import SearchLimitError, plan
    >>> try:
    ...     plan("rush_hour_jam.txt", budget=10)
    ... except SearchLimitError as error:
    ...     print(error.lower_bound <= 24, error.expanded <= 10)
    True True
    """

    lower_bound: int
    expanded: int


@dataclass(frozen=True)
class Plan:
    """The result of `plan`.

    Attributes
    ----------
    solution
        The best solution found, or None if the puzzle is unsolvable.
    lower_bound
        Proven lower bound on the length of any solution. Infinite if the puzzle is unsolvable.
    expanded
        Number of states expanded by all searches, including those that build a heuristic.

    Examples
    --------
    >>> from tickwise.models.rush_hour import plan
    >>> result = plan("XX.A ...A ...A ...A")
    >>> result.solution, result.lower_bound, result.optimal
    (None, inf, False)
    """

    solution: Solution | None
    lower_bound: float
    expanded: int

    @property
    def optimal(self) -> bool:
        """Whether it is proven that no solution is shorter."""
        return self.solution is not None and len(self.solution) == self.lower_bound


def plan(
    puzzle: PuzzleLike,
    count: MoveMetric = "steps",
    heuristic: Heuristic = "auto",
    *,
    memory: int = DEFAULT_MEMORY_MB,
    budget: int | None = None,
    seconds: float | None = None,
    seed: int | np.random.Generator = 0,
) -> Plan:
    """Find an optimal solution by A* search, or the best solution within a budget.

    Parameters
    ----------
    puzzle
        A `Puzzle`, its text, its path or a tuple of cars.
    count
        Move metric to minimise: "steps" (one cell per move) or "slides" (any distance per move).
    heuristic
        "zero", "distance", "blockers", "two-level", "pattern", or "auto", which uses "blockers" for up
        to 60,000 states and then "pattern". All are admissible.
    memory
        Memory limit of the search tables, in megabytes.
    budget
        Maximum number of expanded states. The result is reproducible for the same `seed`.
    seconds
        Time limit, excluding compilation. The result depends on the machine.
    seed
        Seed or NumPy generator of the local search. Used only with `budget` or `seconds`.

    Returns
    -------
    Plan
        The solution, with one `Move` per step or slide, and the proven lower bound.

    Raises
    ------
    InputError
        If an argument is invalid.
    SearchLimitError
        If a limit is reached before a solution is found or the puzzle is proven unsolvable.

    Notes
    -----
    With `budget` or `seconds`, a random walk finds a solution, large neighbourhood search shortens it, and
    exact search raises the lower bound. The solution is optimal if its length equals that bound.

    Examples
    --------
    >>> from tickwise.models.rush_hour import plan
    >>> result = plan("XX.A ...A .... ....")
    >>> len(result.solution), result.optimal
    (3, True)
    """
    solver = _create_solver(puzzle, count, heuristic, _create_budget(memory, budget, seconds))
    is_exact = budget is None and seconds is None
    if is_exact:
        solver.solve_exactly()
    else:
        solver.solve_within_budget(make_generator(seed))
    result = _build_plan(solver)
    if result.solution is None and result.lower_bound < inf:
        error = SearchLimitError(_format_limit_error(result, count, memory, is_exact))
        error.lower_bound = int(result.lower_bound)
        error.expanded = result.expanded
        raise error
    return result


def compute_proven_bound(
    puzzle: Puzzle,
    count: MoveMetric,
    heuristic: Heuristic,
    memory: int,
    budget: int | None,
    seconds: float | None,
) -> Plan:
    """Run exact search only. Unlike `plan`, return a `Plan` without a solution if a limit is reached."""
    solver = _create_solver(puzzle, count, heuristic, _create_budget(memory, budget, seconds))
    solver.solve_exactly()
    return _build_plan(solver)


def lower_bound(puzzle: PuzzleLike, count: MoveMetric = "steps", heuristic: Heuristic = "two-level") -> float:
    """Evaluate a heuristic for the initial position of a puzzle.

    Parameters
    ----------
    puzzle
        A `Puzzle`, its text, its path or a tuple of cars.
    count
        Move metric: "steps" or "slides".
    heuristic
        "zero", "distance", "blockers", "two-level" or "pattern". Here "auto" is the same as "pattern".

    Returns
    -------
    float
        A lower bound on the length of any solution. It is infinite only if the puzzle is unsolvable.

    Raises
    ------
    InputError
        If an argument is invalid.

    Examples
    --------
    >>> from tickwise.models.rush_hour import lower_bound
    >>> [lower_bound("XX.A ...A .... ....", heuristic=name) for name in ("zero", "distance", "blockers")]
    [0, 2, 3]
    """
    search_budget = SearchBudget(DEFAULT_MEMORY_MB * MEGABYTE)
    return _create_solver(puzzle, count, heuristic, search_budget).compute_initial_heuristic()


def _create_budget(memory: int, budget: int | None, seconds: float | None) -> SearchBudget:
    if seconds is not None:
        if validate_finite_number("seconds", seconds) <= 0:
            raise InputError(f"seconds must be greater than 0, got {seconds}")
        precompile_kernels()
    return SearchBudget(
        max_bytes=validate_integer("memory", memory, 1) * MEGABYTE,
        max_expanded=inf if budget is None else min(validate_integer("budget", budget, 1), MAX_BUDGET),
        deadline=inf if seconds is None else monotonic() + seconds,
    )


def _create_solver(
    puzzle: PuzzleLike, count: MoveMetric, heuristic: Heuristic, budget: SearchBudget
) -> PortfolioSolver:
    if heuristic != "auto" and heuristic not in HEURISTIC_IDS:
        raise InputError(format_unknown_name("heuristic", heuristic, ["auto", *HEURISTIC_IDS]))
    arrays = PuzzleArrays(Puzzle.of(puzzle).board_state, is_slide_metric(count))
    return PortfolioSolver(arrays, heuristic, budget)


def _build_plan(solver: PortfolioSolver) -> Plan:
    moves = solver.list_best_moves()
    solution = None if moves is None else Solution(tuple(map(Move._make, moves)))
    return Plan(solution, solver.lower_bound, solver.budget.expanded_count)


def _format_limit_error(result: Plan, count: MoveMetric, memory: int, is_exact: bool) -> str:
    progress = (
        f"any solution takes at least {result.lower_bound} {count} ({result.expanded:,} states expanded)"
    )
    if not is_exact:
        return f"no solution was found within the budget, although one may exist; {progress}"
    return (
        f"the search reached the memory limit of {memory} MB; {progress}. "
        "Increase `memory`, or set `budget` or `seconds` to get the best solution found within that limit."
    )
