"""Cat and mouse: a pursuit game on a grid as two SimPy processes, with an exact solver."""

from .board import Board
from .drawing import plot_safety, plot_visits
from .model import CatAndMouse
from .view import View

__all__ = ["Board", "CatAndMouse", "View", "plot_safety", "plot_visits"]
