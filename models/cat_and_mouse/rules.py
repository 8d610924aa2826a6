"""The movement and visibility rules, shared by the processes and the solver.

A cell index is `row * width + column`. A pose is a cell index with a heading in its two lowest bits:

    pose = cell << 2 | heading        cell = pose >> 2        heading = pose & 3

A direction mask has one bit per heading, as in `exits`:

    bit   3     2      1     0
          west  south  east  north
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..grid.headings import BACK, EAST, LEFT, NORTH, RIGHT, SOUTH, STRAIGHT, WEST
from ..grid.jit import jit_cached, jit_inline, jit_no_refcount

type Exits = NDArray[np.uint8]
"""The direction mask of each cell's open neighbours, by cell index."""
type Strides = NDArray[np.int64]
"""The change in cell index of one step, by heading."""

TURNS = {"right": RIGHT, "left": LEFT}
TURN_PRIORITY = (STRAIGHT, RIGHT, LEFT, BACK)


class ChaseRules(NamedTuple):
    """The parameters of `CatAndMouse` that the processes and the strategies depend on."""

    sight: int | None
    turn: str
    break_loops: bool
    horizon: int | None
    cat_can_see: bool
    mouse_can_see: bool


@jit_cached
def compute_exit_masks(blocked: NDArray[np.bool]) -> Exits:
    """Compute the direction mask from each open cell to its open neighbours."""
    height, width = blocked.shape
    exits = np.zeros(height * width, np.uint8)
    for row in range(height):
        for column in range(width):
            cell = row * width + column
            if row > 0 and not (blocked[row, column] or blocked[row - 1, column]):
                exits[cell] |= 1 << NORTH
                exits[cell - width] |= 1 << SOUTH
            if column > 0 and not (blocked[row, column] or blocked[row, column - 1]):
                exits[cell] |= 1 << WEST
                exits[cell - 1] |= 1 << EAST
    return exits


@jit_no_refcount
def apply_move(strides: Strides, pose: int, direction_mask: int) -> int:
    """Return the pose after one step in `direction_mask`, breaking ties by `TURN_PRIORITY`."""
    for turn in TURN_PRIORITY:
        heading = (pose + turn) & 3
        if direction_mask >> heading & 1:
            return int((pose >> 2) + strides[heading]) << 2 | heading
    return pose


@jit_cached
def compute_walk_transitions(exits: Exits, strides: Strides, turn: int) -> NDArray[np.int32]:
    """Compute each pose's successor when walking: one cell ahead or, if that is blocked, a turn."""
    next_poses = np.empty(4 * len(exits), np.int32)
    for pose in range(len(next_poses)):
        forward_exit = exits[pose >> 2] & 1 << (pose & 3)
        if forward_exit:
            next_poses[pose] = apply_move(strides, pose, forward_exit)
        else:
            next_poses[pose] = pose & ~3 | (pose + turn) & 3
    return next_poses


@jit_inline
def is_in_sight(first_cell: int, second_cell: int, width: int, sight: int) -> bool:
    """Return whether the Chebyshev distance between two cells is at most `sight`."""
    return (
        abs(first_cell // width - second_cell // width) <= sight
        and abs(first_cell % width - second_cell % width) <= sight
    )
