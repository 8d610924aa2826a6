"""The half-cell lattice, which stores the walls and on which a mouse moves.

    4  + - + - +      The centre (c) of cell (x, y) is the lattice point (2x + 1, 2y + 1). A point with one
    3  | c e c |      even coordinate is an edge (e), whose state is OPEN, UNKNOWN or WALL. A point with two
    2  + e + e +      is a post (+), whose state is always WALL. A half-step is therefore blocked exactly if
    1  | c e c |      it ends on a WALL, and the border keeps every path inside the array.
    0  + - + - +
       0 1 2 3 4      The lattice index of point (X, Y) is X * row_count + Y. Because `row_count` is odd,
                      the edges are the odd indices.

A bearing is one of eight directions, clockwise from north: twice the heading, or odd on a diagonal.

An edge is blocked if its state is at least `blocking_threshold`. A threshold of UNKNOWN treats unknown walls
as closed, and a threshold of WALL treats them as open.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ...sim.arrays import FloatArray, IntArray
from ...sim.errors import InputError
from ..grid.bfs import NO_CELL, UNREACHED, compute_bfs_distances
from ..grid.jit import jit_cached, jit_inline

type Cell = tuple[int, int]
type Lattice = NDArray[np.uint8]

OPEN, UNKNOWN, WALL = range(3)
MAX_SIDE_LENGTH = 256
"""The maximum width and height of a maze, in cells."""

BEARINGS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
HALF_STEPS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))

CELL_CENTRE_SLICE = np.s_[1::2, 1::2]
WALL_SLICES = (np.s_[1::2, 2::2], np.s_[2::2, 1::2], np.s_[1::2, :-1:2], np.s_[:-1:2, 1::2])
"""For each heading, the slice of a lattice that selects that edge of every cell, indexed [x, y]."""


def validate_maze_size(width: int, height: int) -> None:
    """Raise `InputError` if `width` or `height` exceeds `MAX_SIDE_LENGTH`."""
    if max(width, height) > MAX_SIDE_LENGTH:
        raise InputError(f"width and height must be at most {MAX_SIDE_LENGTH}, got {width}x{height}")


def create_lattice(width: int, height: int, inner_edge_state: int) -> Lattice:
    """Create a lattice with a border and posts, and `inner_edge_state` on all other edges."""
    validate_maze_size(width, height)
    lattice = np.full((2 * width + 1, 2 * height + 1), WALL, np.uint8)
    lattice[1:-1, 1:-1] = inner_edge_state
    lattice[::2, ::2] = WALL
    lattice[CELL_CENTRE_SLICE] = OPEN
    return lattice


@jit_inline
def get_heading_offsets(row_count: int) -> tuple[int, int, int, int]:
    """Return the index offset of a half-step on each heading."""
    return 1, row_count, -1, -row_count


@cache
def get_bearing_offsets(row_count: int) -> IntArray:
    """Return the index offset of a half-step on each bearing."""
    return np.array([dx * row_count + dy for dx, dy in HALF_STEPS])


@cache
def get_cell_strides(row_count: int) -> IntArray:
    """Return the index offset of a one-cell move on each heading."""
    return 2 * get_bearing_offsets(row_count)[::2]


@jit_cached
def compute_exit_masks(lattice: Lattice, blocking_threshold: int) -> Lattice:
    """Compute a flat array in which each cell centre has one bit set for each unblocked heading."""
    column_count, row_count = lattice.shape
    flat_lattice = lattice.ravel()
    exit_masks = np.zeros(lattice.size, np.uint8)
    for column in range(1, column_count, 2):
        for centre in range(column * row_count + 1, (column + 1) * row_count, 2):
            for heading, offset in enumerate(get_heading_offsets(row_count)):
                exit_masks[centre] |= (flat_lattice[centre + offset] < blocking_threshold) << heading
    return exit_masks


def compute_step_distances(
    source_cells: Iterable[Cell], lattice: Lattice, blocking_threshold: int
) -> NDArray[np.int32]:
    """Compute a flat array of the move count from the nearest source to each cell centre, or UNREACHED."""
    row_count = lattice.shape[1]
    sources = [get_lattice_index(cell, row_count) for cell in source_cells]
    queue = np.empty(lattice.size, np.int32)
    queue[: len(sources)] = sources
    distances = np.full(lattice.size, UNREACHED, np.int32)
    exit_masks = compute_exit_masks(lattice, blocking_threshold)
    compute_bfs_distances(exit_masks, get_cell_strides(row_count), queue, len(sources), NO_CELL, distances)
    return distances


def get_lattice_index(cell: Cell, row_count: int) -> int:
    """Return the lattice index of the centre of `cell`."""
    return (2 * cell[0] + 1) * row_count + 2 * cell[1] + 1


def get_cell(lattice_index: int, row_count: int) -> Cell:
    """Return the cell that contains `lattice_index`. An edge belongs to the cell north or east of it."""
    return lattice_index // row_count // 2, lattice_index % row_count // 2


def convert_indices_to_points(lattice_indices: NDArray[np.integer], row_count: int) -> FloatArray:
    """Convert lattice indices to rows of (x, y) in cells, with cell centres at integer coordinates."""
    return (np.column_stack(np.divmod(lattice_indices, row_count)) - 1) / 2


def get_centre_cells(width: int, height: int) -> frozenset[Cell]:
    """Return the central 1, 2 or 4 cells of a maze."""
    return frozenset((x, y) for x in ((width - 1) // 2, width // 2) for y in ((height - 1) // 2, height // 2))
