"""Boards, arrows and text as filled paths, which are rendered as one Matplotlib collection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ...sim import look
from ...sim.arrays import FloatArray, IntArray
from .board_state import BoardState
from .car import RED_CAR_ID, Car

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.path import Path

BACKGROUND_COLOUR = "#F7F7F7"
CAR_COLOUR = "#BFDDF0"
MOVING_CAR_COLOUR = look.YELLOW

# Lengths are in cells.
CAR_MARGIN = 0.08
CAR_CORNER_RADIUS = 0.2
LABEL_HEIGHT = 0.5
GRID_LINE_WIDTH = 0.03
EXIT_MARKER_VERTICES = ((0.2, 0.25), (0.55, 0.5), (0.2, 0.75))

type Point = tuple[float, float] | FloatArray


class Canvas:
    """A list of shapes in (x, y) cell coordinates, with y increasing downwards."""

    def __init__(self) -> None:
        self._shapes: list[tuple[Path, str]] = []
        self._arrows: list[tuple[Path, str]] = []  # rendered above the other shapes

    def add_board(
        self, state: BoardState, origin: Point = (0, 0), displacements: Mapping[str, float] | None = None
    ) -> None:
        """Add a board with its top left at `origin`. Cars in `displacements` are highlighted and shifted."""
        displacements = displacements or {}
        self._add_background(state, origin)
        for car in state.cars:
            if car.id == RED_CAR_ID:
                colour = look.RED
            elif car.id in displacements:
                colour = MOVING_CAR_COLOUR
            else:
                colour = CAR_COLOUR
            self._add_car(car, origin, displacements.get(car.id, 0), colour)

    def add_arrow(self, car: Car, distance: int, origin: Point) -> None:
        """Add an arrow over the cells that `car` enters when it moves by `distance`."""
        axis = _get_direction_vector(car)
        forward = np.sign(distance) * axis
        sideways = axis[::-1]
        leading_row, leading_column = car.cells[-1 if distance > 0 else 0]
        tail = np.add(origin, (leading_column, leading_row)) + 0.5 + 0.5 * forward
        # The outline is in (forward, sideways) coordinates, and is symmetric about the forward axis.
        length = abs(distance) - 0.15
        half_outline = [(0, 0.07), (length - 0.4, 0.07), (length - 0.4, 0.25)]
        outline = [*half_outline, (length, 0), *((x, -y) for x, y in reversed(half_outline))]
        vertices = [tail + x * forward + y * sideways for x, y in outline]
        self._arrows.append((_make_polygon(vertices), look.TEXT_COLOUR))

    def add_text(self, text: str, centre: Point, height: float, colour: str = look.TEXT_COLOUR) -> None:
        """Add `text` with a font size of `height` cells."""
        self._add_shape(_make_text_path(text, height), centre, colour)

    def render_to_axes(self, ax: Axes) -> Axes:
        """Add all shapes to `ax`, and fit its limits to them."""
        from matplotlib.collections import PathCollection

        paths, colours = zip(*self._shapes, *self._arrows)
        ax.add_collection(PathCollection(paths, facecolors=colours, linewidths=0, snap=False), autolim=False)
        vertices = np.concatenate([path.vertices for path in paths])
        left, top = vertices.min(axis=0) - 0.1
        right, bottom = vertices.max(axis=0) + 0.1
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        ax.set_axis_off()
        return ax

    def _add_background(self, state: BoardState, origin: Point) -> None:
        """Add the border, the grid lines, the exit and the walls."""
        size = state.size
        exit_row = state.cars[0].row

        def add_box(x: float, y: float, width: float, height: float, colour: str, radius: float = 0) -> None:
            self._add_shape(_make_rounded_box(width, height, radius), np.add(origin, (x, y)), colour)

        add_box(-0.1, -0.1, size + 0.2, size + 0.2, look.TEXT_COLOUR, radius=0.1)
        add_box(0, 0, size, size, BACKGROUND_COLOUR)
        for index in range(1, size):
            line_start = index - GRID_LINE_WIDTH / 2
            add_box(line_start, 0, GRID_LINE_WIDTH, size, look.LIGHT_GREY)
            add_box(0, line_start, size, GRID_LINE_WIDTH, look.LIGHT_GREY)
        add_box(size - 0.05, exit_row, 0.2, 1, BACKGROUND_COLOUR)  # the gap in the border
        self._add_shape(_make_polygon(EXIT_MARKER_VERTICES), np.add(origin, (size, exit_row)), look.RED)
        for row, column in sorted(state.walls):
            add_box(column, row, 1, 1, look.TEXT_COLOUR)

    def _add_car(self, car: Car, origin: Point, displacement: float, colour: str) -> None:
        axis = _get_direction_vector(car)
        top_left = np.add(origin, (car.column, car.row)) + displacement * axis
        extent = 1 + (car.length - 1) * axis
        width, height = extent - 2 * CAR_MARGIN
        self._add_shape(_make_rounded_box(width, height, CAR_CORNER_RADIUS), top_left + CAR_MARGIN, colour)
        max_character_count = max(2, 2 * extent[0])  # that fit at the full label height
        label_height = LABEL_HEIGHT * min(1, max_character_count / len(car.id))
        label_colour = "white" if car.id == RED_CAR_ID else look.TEXT_COLOUR
        self.add_text(car.id, top_left + extent / 2, label_height, label_colour)

    def _add_shape(self, shape: Path, translation: Point, colour: str) -> None:
        path_class = type(shape)  # avoids an import statement per shape
        self._shapes.append((path_class(np.add(shape.vertices, translation), shape.codes), colour))


def _get_direction_vector(car: Car) -> IntArray:
    """Return the (x, y) vector of one step right or down."""
    return np.array((1, 0) if car.orientation == "H" else (0, 1))


def _make_polygon(vertices: Sequence[Point]) -> Path:
    from matplotlib.path import Path

    return Path(np.array([*vertices, vertices[0]]), closed=True)


@cache
def _make_rounded_box(width: float, height: float, corner_radius: float) -> Path:
    from matplotlib.patches import BoxStyle

    return BoxStyle.Round(pad=0, rounding_size=corner_radius)(0, 0, width, height, 1)


@lru_cache(maxsize=1024)
def _make_text_path(text: str, height: float) -> Path:
    """Return the outline of `text`, centred on (0, 0). Unlike a `Text` artist, it scales with the board."""
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath

    outline = TextPath((0, 0), look.escape_mathtext(text), size=height, usetex=False)
    vertices = np.asarray(outline.vertices)
    centre_x = (vertices[:, 0].min(initial=0) + vertices[:, 0].max(initial=0)) / 2
    centre_y = 0.36 * height  # half the height of a capital letter
    return Path((vertices - (centre_x, centre_y)) * (1, -1), outline.codes)
