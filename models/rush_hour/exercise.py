"""The four functions of the classic exercise, on plain tuples. They count moves in steps."""

from collections.abc import Sequence

from .board_state import DEFAULT_SIZE, make_board_state
from .car import CarTuple
from .planner import lower_bound, plan
from .puzzle import Puzzle
from .solver.packed_board import PuzzleArrays

type State = Sequence[CarTuple]


def is_exit(state: State, size: int = DEFAULT_SIZE) -> bool:
    """Test whether a state is solved.

    Parameters
    ----------
    state
        One (id, row, column, length, "H" or "V") tuple per car, with its zero-based top or left cell.
    size
        Side length of the board.

    Returns
    -------
    bool
        Whether the red car "X" touches the right edge.

    Raises
    ------
    InputError
        If `state` is not a valid puzzle.

    Examples
    --------
    >>> from tickwise.models.rush_hour import is_exit
    >>> is_exit([("X", 2, 3, 2, "H")]), is_exit([("X", 2, 4, 2, "H")])
    (False, True)
    """
    return Puzzle.of(state, size).is_solved


def neighbours(state: State, size: int = DEFAULT_SIZE) -> list[State]:
    """List the successors of a state.

    Parameters
    ----------
    state
        One (id, row, column, length, "H" or "V") tuple per car, with its zero-based top or left cell.
    size
        Side length of the board.

    Returns
    -------
    list of tuple
        The states after one step of one car, with the cars in the same order as in `state`.

    Raises
    ------
    InputError
        If `state` is not a valid puzzle.

    Examples
    --------
    >>> from tickwise.models.rush_hour import neighbours
    >>> neighbours([("X", 2, 1, 2, "H")])
    [(('X', 2, 0, 2, 'H'),), (('X', 2, 2, 2, 'H'),)]
    """
    board_state = make_board_state(state, size)
    successors: list[State] = []
    for car_index, distance in PuzzleArrays(board_state, counts_slides=False).list_legal_moves():
        moved_car = board_state.cars[car_index].translate_by(distance)
        cars = (moved_car if car[0] == moved_car.id else car for car in state)
        successors.append(tuple((*car,) for car in cars))
    return successors


def heuristic(state: State, size: int = DEFAULT_SIZE) -> float:
    """Evaluate the two-level heuristic for a state.

    Parameters
    ----------
    state
        One (id, row, column, length, "H" or "V") tuple per car, with its zero-based top or left cell.
    size
        Side length of the board.

    Returns
    -------
    float
        A lower bound on the number of steps to the exit. It is infinite only if there is no solution.

    Raises
    ------
    InputError
        If `state` is not a valid puzzle.

    Examples
    --------
    >>> from tickwise.models.rush_hour import heuristic
    >>> heuristic([("X", 2, 0, 2, "H"), ("B", 0, 3, 3, "V")])
    7
    """
    return lower_bound(Puzzle.of(state, size))


def solve(state: State, size: int = DEFAULT_SIZE) -> int | None:
    """Compute the length of an optimal solution, by A* search.

    Parameters
    ----------
    state
        One (id, row, column, length, "H" or "V") tuple per car, with its zero-based top or left cell.
    size
        Side length of the board.

    Returns
    -------
    int or None
        The minimum number of steps, or None if there is no solution.

    Raises
    ------
    InputError
        If `state` is not a valid puzzle.
    SearchLimitError
        If the search exceeds the default memory limit of `plan`.

    Examples
    --------
    >>> from tickwise.models.rush_hour import solve
    >>> solve((("X", 2, 0, 2, "H"), ("A", 0, 0, 2, "V"), ("B", 0, 3, 3, "V")))
    7
    """
    solution = plan(Puzzle.of(state, size)).solution
    return None if solution is None else len(solution)
