"""The colours, texts and walls that a solver draws on the maze. They do not affect the robot."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ....sim import look
from ..drawing import annotate_cell, build_wall_segments
from ..lattice import Cell
from ..maze import Maze

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# fmt: off
COLOURS_BY_CODE = {
    "k": "black", "b": "blue", "a": "grey", "c": "cyan", "g": "lime", "o": "orange", "r": "red", "w": "white",
    "y": "yellow", "B": "darkblue", "C": "darkcyan", "A": "dimgrey", "G": "darkgreen", "O": "chocolate",
    "R": "darkred", "V": "darkviolet", "Y": "olive",
}
# fmt: on
CELL_COLOUR_ALPHA = 0.25


class AnnotationLayer[Key, Value]:
    """A mapping that records its changes, so that its state at an earlier time can be reconstructed."""

    def __init__(self) -> None:
        self._current_values: dict[Key, Value] = {}
        self._changes_by_time: dict[float, dict[Key, Value | None]] = {}

    def set_value(self, time: float, key: Key, value: Value | None) -> None:
        """Set the value of `key`, or remove it if `value` is None. `time` must not decrease between calls."""
        if self._current_values.get(key) == value:
            return
        if value is None:
            del self._current_values[key]
        else:
            self._current_values[key] = value
        self._changes_by_time.setdefault(time, {})[key] = value

    def clear_values(self, time: float) -> None:
        """Remove all keys."""
        for key in list(self._current_values):
            self.set_value(time, key, None)

    def get_values_at(self, time: float) -> dict[Key, Value]:
        """Return the mapping after all changes up to and including `time`."""
        values: dict[Key, Value | None] = {}
        for change_time, changes in self._changes_by_time.items():
            if change_time > time:
                break
            values |= changes
        return {key: value for key, value in values.items() if value is not None}


class Annotations:
    """The three layers that a solver can draw on.

    Attributes
    ----------
    colours
        A key of `COLOURS_BY_CODE` for each coloured cell.
    texts
        The text of each labelled cell.
    walls
        True for the lattice index of each drawn wall.
    """

    def __init__(self) -> None:
        self.colours: AnnotationLayer[Cell, str] = AnnotationLayer()
        self.texts: AnnotationLayer[Cell, str] = AnnotationLayer()
        self.walls: AnnotationLayer[int, bool] = AnnotationLayer()

    def draw_layers(self, ax: Axes, maze: Maze, time: float) -> None:
        """Add the annotations at `time` to a plot of `maze`."""
        _draw_colours(ax, maze, self.colours.get_values_at(time))
        for cell, text in self.texts.get_values_at(time).items():
            annotate_cell(ax, maze, cell, text)
        _draw_walls(ax, maze, list(self.walls.get_values_at(time)))


def _draw_colours(ax: Axes, maze: Maze, colour_codes: dict[Cell, str]) -> None:
    from matplotlib.colors import to_rgba

    if not colour_codes:
        return
    image = np.zeros((maze.height, maze.width, 4))
    for (x, y), colour_code in colour_codes.items():
        image[y, x] = to_rgba(COLOURS_BY_CODE[colour_code], CELL_COLOUR_ALPHA)
    ax.imshow(image, origin="lower", interpolation="nearest")


def _draw_walls(ax: Axes, maze: Maze, edge_indices: list[int]) -> None:
    if not edge_indices:
        return
    segments = build_wall_segments(np.array(edge_indices), maze.lattice_row_count)
    ax.plot(*segments.T, color=look.SKY_BLUE, lw=0.7, zorder=3.5, label="wall that it drew")
    look.legend(ax)
