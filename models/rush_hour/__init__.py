"""Rush Hour: slide the cars until the red car reaches the exit, in the minimum number of moves."""

from .car import Car
from .drawing import plot_board, plot_solution
from .exercise import heuristic, is_exit, neighbours, solve
from .model import RushHour
from .planner import Plan, SearchLimitError, lower_bound, plan
from .puzzle import Puzzle
from .solution import IllegalMoveError, Move, Solution, check

__all__ = [
    "Car",
    "IllegalMoveError",
    "Move",
    "Plan",
    "Puzzle",
    "RushHour",
    "SearchLimitError",
    "Solution",
    "check",
    "heuristic",
    "is_exit",
    "lower_bound",
    "neighbours",
    "plan",
    "plot_board",
    "plot_solution",
    "solve",
]
