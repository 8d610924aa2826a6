"""The micromouse: a robot explores a maze, proves the best path and runs it."""

from .drawing import plot_maze, plot_paths, plot_step_map, plot_trail
from .maze import Maze
from .mms import MmsSolver
from .model import Micromouse
from .motion import Motion
from .mouse import Mouse
from .paths import best_path, step_map, time_map
from .plan import Plan, Step

__all__ = [
    "Maze",
    "Micromouse",
    "MmsSolver",
    "Motion",
    "Mouse",
    "Plan",
    "Step",
    "best_path",
    "plot_maze",
    "plot_paths",
    "plot_step_map",
    "plot_trail",
    "step_map",
    "time_map",
]
