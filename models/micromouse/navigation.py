"""The kernels that update the mouse's map and plan its routes during the search.

The map has two flat representations (see lattice.py): `lattice` has the known state of each edge, and
`exit_masks` has the headings of each cell that are not known to be blocked.
"""

import numpy as np
from numpy.typing import NDArray

from ...sim.arrays import IntArray
from ..grid.bfs import UNREACHED, compute_bfs_distances, reset_distances
from ..grid.headings import BACK, LEFT, RIGHT, STRAIGHT
from ..grid.jit import jit_no_refcount
from .lattice import OPEN, UNKNOWN, WALL, Lattice, get_heading_offsets

PATH_BLOCKED = -1
QUEUE_ROW, DISTANCE_ROW = range(2)
"""The rows of `workspace`. They share one array because every argument adds call overhead."""


@jit_no_refcount
def update_map(lattice: Lattice, exit_masks: Lattice, row_count: int, centre: int, sensed_mask: int) -> None:
    """Record the exit mask that was sensed at `centre`, and clear the blocked exits of its neighbours."""
    for heading, offset in enumerate(get_heading_offsets(row_count)):
        if lattice[centre + offset] == UNKNOWN:
            if sensed_mask >> heading & 1:
                lattice[centre + offset] = OPEN
            else:
                lattice[centre + offset] = WALL
                exit_masks[centre + 2 * offset] &= ~(1 << (heading + BACK) % 4)
    exit_masks[centre] = sensed_mask


@jit_no_refcount
def plan_route(
    lattice: Lattice, row_count: int, workspace: NDArray[np.int32], route: NDArray[np.uint8],
    exit_masks: Lattice, centre: int, heading: int, targets: NDArray[np.int32],
) -> int:  # fmt: skip
    """Write to `route` the headings of a shortest route from `centre` to a target, and return their count.

    The count is 0 if `centre` is a target or no target is reachable. Ties are broken in favour of the
    neighbour with the most unknown walls, then in the order straight, right, left, back.
    """
    queue, distances = workspace[QUEUE_ROW], workspace[DISTANCE_ROW]
    strides = (2, 2 * row_count, -2, -2 * row_count)
    for index, target in enumerate(targets):
        queue[index] = target
    reached_count = compute_bfs_distances(exit_masks, strides, queue, len(targets), centre, distances)
    move_count = 0 if distances[centre] == UNREACHED else int(distances[centre])
    for move_index in range(move_count):
        max_unknown_wall_count = -1
        for turn in (STRAIGHT, RIGHT, LEFT, BACK):
            next_heading = (heading + turn) % 4
            neighbour = centre + strides[next_heading]
            if exit_masks[centre] >> next_heading & 1 and distances[neighbour] < distances[centre]:
                unknown_wall_count = _count_unknown_walls(lattice, row_count, neighbour)
                if unknown_wall_count > max_unknown_wall_count:
                    max_unknown_wall_count = unknown_wall_count
                    route[move_index] = next_heading
        heading = int(route[move_index])
        centre += strides[heading]
    reset_distances(queue, reached_count, distances)
    return move_count


@jit_no_refcount
def plan_route_to_unknown_edge(
    lattice: Lattice, row_count: int, workspace: NDArray[np.int32], route: NDArray[np.uint8],
    exit_masks: Lattice, centre: int, heading: int, path: IntArray,
) -> int:  # fmt: skip
    """Call `plan_route` with the cells adjacent to the unknown edges of `path` as targets.

    Return PATH_BLOCKED instead if `path` crosses a known wall.
    """
    targets = workspace[QUEUE_ROW]
    target_count = 0
    max_target_count = len(lattice) // 2  # The breadth-first search needs the rest of the queue.
    for index in path:
        if lattice[index] == WALL:
            return PATH_BLOCKED
        if lattice[index] == UNKNOWN and target_count < max_target_count:
            cell_offset = 1 if index // row_count % 2 else row_count
            targets[target_count] = index - cell_offset
            targets[target_count + 1] = index + cell_offset
            target_count += 2
    return plan_route(
        lattice, row_count, workspace, route, exit_masks, centre, heading, targets[:target_count]
    )


@jit_no_refcount
def _count_unknown_walls(lattice: Lattice, row_count: int, centre: int) -> int:
    unknown_wall_count = 0
    for offset in get_heading_offsets(row_count):
        unknown_wall_count += lattice[centre + offset] == UNKNOWN
    return unknown_wall_count
