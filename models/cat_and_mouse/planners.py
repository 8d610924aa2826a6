"""The planners based on breadth-first search (BFS): the greedy mouse and the BFS cat."""

import numpy as np
from numpy.typing import NDArray

from ..grid.bfs import UNREACHED, compute_bfs_distances, reset_distances
from ..grid.headings import EAST, NORTH, SOUTH, WEST
from ..grid.jit import jit_no_refcount, to_int64
from .rules import Exits, Strides, apply_move

type Workspace = NDArray[np.int32]
"""Reusable BFS memory with one column per cell. Between searches, the DISTANCES row is all UNREACHED."""

QUEUE, DISTANCES, FIRST_MOVE_MASKS = range(3)
"""The rows of a workspace."""


def allocate_workspace(cell_count: int) -> Workspace:
    """Allocate the BFS memory for a grid of `cell_count` cells."""
    return np.full((3, cell_count), UNREACHED, np.int32)


@jit_no_refcount
def choose_greedy_mouse_move(
    exits: Exits, strides: Strides, workspace: Workspace, mouse_pose: int, cat_pose: int
) -> int:
    """Return the mouse's pose after a step to the neighbour with the longest path from the cat."""
    queue, distances = workspace[QUEUE], workspace[DISTANCES]
    mouse_cell = mouse_pose >> 2
    queue[0] = cat_pose >> 2
    reached_count = compute_bfs_distances(exits, strides, queue, to_int64(1), mouse_cell, distances)
    # On a grid, a neighbour is one step nearer or one farther, and the BFS has reached only the nearer.
    farther_mask = 0
    for heading in range(4):
        if exits[mouse_cell] >> heading & 1 and distances[mouse_cell + strides[heading]] == UNREACHED:
            farther_mask |= 1 << heading
    reset_distances(queue, reached_count, distances)
    return apply_move(strides, mouse_pose, farther_mask if farther_mask else to_int64(exits[mouse_cell]))


@jit_no_refcount
def choose_bfs_cat_move(
    exits: Exits, strides: Strides, workspace: Workspace, cat_pose: int, mouse_pose: int, sight: int
) -> int:
    """Return the cat's pose after a step along a shortest path inside its sight window, or any step."""
    cat_cell, mouse_cell = cat_pose >> 2, mouse_pose >> 2
    reached_count = search_visible_area(exits, strides, workspace, cat_cell, mouse_cell, sight)
    has_path = workspace[DISTANCES, mouse_cell] != UNREACHED
    direction_mask = workspace[FIRST_MOVE_MASKS, mouse_cell] if has_path else exits[cat_cell]
    reset_distances(workspace[QUEUE], reached_count, workspace[DISTANCES])
    return apply_move(strides, cat_pose, direction_mask)


@jit_no_refcount
def search_visible_area(
    exits: Exits, strides: Strides, workspace: Workspace, cat_cell: int, target_cell: int, sight: int
) -> int:
    """Run a BFS inside the cat's sight window, and return the number of cells reached.

    For each reached cell, FIRST_MOVE_MASKS receives the directions in which a shortest path to it begins.
    `exits` is modified during the search, so it must not be shared with another thread.
    """
    queue, distances, first_move_masks = workspace[QUEUE], workspace[DISTANCES], workspace[FIRST_MOVE_MASKS]
    queue[0] = cat_cell
    _mask_boundary_exits(exits, strides, cat_cell, sight, True)
    reached_count = compute_bfs_distances(exits, strides, queue, to_int64(1), target_cell, distances)
    _mask_boundary_exits(exits, strides, cat_cell, sight, False)
    for cell in queue[1:reached_count]:
        first_move_masks[cell] = 0
        for heading in range(4):
            neighbour = cell + strides[heading]
            if exits[cell] >> heading & 1 and distances[neighbour] == distances[cell] - 1:
                if neighbour == cat_cell:
                    first_move_masks[cell] |= 1 << (heading ^ 2)  # the opposite heading
                else:
                    first_move_masks[cell] |= first_move_masks[neighbour]
    return reached_count


@jit_no_refcount
def _mask_boundary_exits(exits: Exits, strides: Strides, centre: int, sight: int, is_masked: bool) -> None:
    """Mask or restore the exits that leave the sight window around the cell `centre`."""
    width = strides[SOUTH]
    top = max(centre // width - sight, 0)
    bottom = min(centre // width + sight, len(exits) // width - 1)
    left = max(centre % width - sight, 0)
    right = min(centre % width + sight, width - 1)
    for column in range(left, right + 1):
        exits[top * width + column] = _mask_exit(exits[top * width + column], NORTH, is_masked)
        exits[bottom * width + column] = _mask_exit(exits[bottom * width + column], SOUTH, is_masked)
    for row in range(top, bottom + 1):
        exits[row * width + left] = _mask_exit(exits[row * width + left], WEST, is_masked)
        exits[row * width + right] = _mask_exit(exits[row * width + right], EAST, is_masked)


@jit_no_refcount
def _mask_exit(exit_mask: int, heading: int, is_masked: bool) -> int:
    """Move the bit of `heading` to the high nibble, which the BFS ignores, or back to the low nibble."""
    bit = 1 << heading
    if is_masked:
        return exit_mask & ~bit | (exit_mask & bit) << 4
    return exit_mask & ~(bit << 4) | exit_mask >> 4 & bit
