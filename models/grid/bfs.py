"""Breadth-first search (BFS) distances on a grid.

A grid is a flat array of exit masks, one byte per cell. Bit `heading` is set if that side is open:

    bit   3     2      1     0
          west  south  east  north

`strides[heading]` is the index offset of the neighbour on that side. No exit may lead outside the grid.
"""

import numpy as np
from numpy.typing import NDArray

from .jit import jit_no_refcount

UNREACHED = np.iinfo(np.int32).max
NO_CELL = -1


@jit_no_refcount
def compute_bfs_distances(
    exits: NDArray[np.uint8],
    strides: NDArray[np.int64] | tuple[int, ...],
    queue: NDArray[np.int32],
    source_count: int,
    stop_cell: int,
    distances: NDArray[np.int32],
) -> int:
    """Write each cell's distance from the nearest source cell into `distances`.

    Parameters
    ----------
    exits
        Exit mask of each cell.
    strides
        Index offset of the neighbour for each heading.
    queue
        Buffer with one element per cell. `queue[:source_count]` contains the source cells.
    source_count
        Number of source cells.
    stop_cell
        The search ends once this cell, and therefore every nearer cell, has a distance. With `NO_CELL`,
        it visits all reachable cells.
    distances
        Output array. Every element must be `UNREACHED` on entry.

    Returns
    -------
    reached_count
        Number of cells that received a distance. They are `queue[:reached_count]`.
    """
    for index in range(source_count):
        distances[queue[index]] = 0
    head = 0
    reached_count = source_count
    while head < reached_count and (stop_cell == NO_CELL or distances[stop_cell] == UNREACHED):
        cell = queue[head]
        head += 1
        for heading in range(4):
            neighbour = cell + strides[heading]
            if (exits[cell] >> heading) & 1 and distances[neighbour] == UNREACHED:
                distances[neighbour] = distances[cell] + 1
                queue[reached_count] = neighbour
                reached_count += 1
    return reached_count


@jit_no_refcount
def reset_distances(queue: NDArray[np.int32], reached_count: int, distances: NDArray[np.int32]) -> None:
    """Restore `distances` to `UNREACHED` after a search, in O(`reached_count`) time."""
    for index in range(reached_count):
        distances[queue[index]] = UNREACHED
