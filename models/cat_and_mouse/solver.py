"""The exact solver: retrograde analysis, backwards from every capture, one tick at a time.

A *position* is both poses in one integer, `cat_pose << MOUSE_POSE_BITS | mouse_pose`. It is *lost* if the
mouse cannot avoid capture from it.

The animals choose only while they see each other, so only those positions are stored, as *states*. Out of
sight a position has a single successor, so its out-of-sight predecessors form a tree and need no visited set.

Each state has a 16-bit capture mask, with one bit for each pair of moves that is known to end in capture:

                 mouse goes   W S E N
    cat goes north      bits  3 2 1 0
             east             7 6 5 4        A full row is a capture that the cat can force.
             south          11 10 9 8        A bit in every column is a capture by a cat that
             west         15 14 13 12        knows which column the mouse will choose.
"""

from functools import lru_cache
from math import inf, isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...sim.errors import InputError
from ..grid.bfs import NO_CELL, reset_distances
from ..grid.jit import jit_cached, jit_inline, to_int64
from .obstacle_grid import ObstacleGrid
from .planners import DISTANCES, FIRST_MOVE_MASKS, QUEUE, Workspace, allocate_workspace, search_visible_area
from .rules import Exits, Strides, apply_move, is_in_sight

OMNISCIENT_CAT, FORCING_CAT, BFS_CAT = range(3)
"""The cat types to solve against: one that knows the mouse's move, one that does not, and the BFS cat."""

MAX_CELL_COUNT = 100 * 100
MAX_STATE_COUNT = 64**4
MAX_PREDECESSOR_COUNT = 4 + 16  # out of sight, 2 x 2 steps or turns; in sight, 4 x 4 headings
MOUSE_POSE_BITS = 16
MOUSE_POSE_MASK = (1 << MOUSE_POSE_BITS) - 1
DIRECTION_MASK = 0b1111
NO_POSE = -1


class Game(NamedTuple):
    """The read-only inputs of the kernels."""

    exits: Exits
    strides: Strides
    walk_transitions: NDArray[np.int32]
    width: int
    sight: int
    window_height: int
    window_width: int
    cat_type: int


class GameSolution(NamedTuple):
    """The solver's tables, each with one entry per state."""

    game: Game
    capture_masks: NDArray[np.uint16]
    ticks_to_capture: NDArray[np.int32]
    """0 for a state that is not lost."""
    deciding_directions: NDArray[np.uint8]
    """The heading that decided a lost state: the forcing cat's fastest move, or the mouse's slowest."""

    def get_state_index(self, cat_pose: int, mouse_cell: int) -> int:
        """Return the table index of a position in which the animals see each other."""
        game = self.game
        return _compute_state_index(
            cat_pose, mouse_cell, game.width, game.window_height, game.window_width, game.cat_type
        )

    def get_survival_ticks(self, cat_pose: int, mouse_pose: int) -> float:
        """Return the number of ticks for which the mouse can guarantee to avoid capture."""
        tick_count = _count_ticks_to_capture(self.game, self.ticks_to_capture, cat_pose, mouse_pose)
        return tick_count - 1 if tick_count else inf


def validate_solver_size(height: int, width: int, sight: int | None) -> None:
    """Raise `InputError` if the solver's tables for such a board would exceed the limits."""
    if _is_within_limits(height, width, sight):
        return
    max_side = next(
        side for side in range(isqrt(MAX_CELL_COUNT), 0, -1) if _is_within_limits(side, side, sight)
    )
    raise InputError(
        f"board is too large for the exact solver, which supports up to {max_side}x{max_side} with "
        f"sight={sight}, got {height}x{width}. "
        "Use mouse='greedy' or 'blind' with cat='bfs' or 'blind', or strategy functions."
    )


@lru_cache(maxsize=4)
def solve_game(grid: ObstacleGrid, sight: int, turn: int, cat_type: int) -> GameSolution:
    """Solve every position on `grid`, for animals that do not break loops."""
    validate_solver_size(grid.height, grid.width, sight)
    window_height, window_width = _get_sight_window_shape(grid.height, grid.width, sight)
    game = Game(
        exits=grid.exits.copy(),
        strides=grid.strides,
        walk_transitions=grid.get_walk_transitions(turn),
        width=grid.width,
        sight=sight,
        window_height=window_height,
        window_width=window_width,
        cat_type=cat_type,
    )
    cell_pair_count = len(game.exits) * window_height * window_width
    if cat_type == BFS_CAT:
        state_count = 4 * cell_pair_count
        bfs_move_masks = np.zeros(cell_pair_count, np.uint8)
        _precompute_bfs_moves(game, allocate_workspace(len(game.exits)), bfs_move_masks)
    else:
        state_count = cell_pair_count
        bfs_move_masks = np.zeros(0, np.uint8)
    solution = GameSolution(
        game,
        capture_masks=np.zeros(state_count, np.uint16),
        ticks_to_capture=np.zeros(state_count, np.int32),
        deciding_directions=np.zeros(state_count, np.uint8),
    )

    frontier = _list_capture_positions(game.exits)
    tick_count = 0
    while len(frontier):  # a Python loop, so that KeyboardInterrupt is handled between ticks
        tick_count += 1
        frontier = _expand_predecessors(*solution, bfs_move_masks, frontier, tick_count)
    return solution


@jit_cached
def get_unsafe_directions(capture_mask: int) -> int:
    """Return the mask of the mouse's moves that end in capture for at least one move of the cat."""
    return (capture_mask | capture_mask >> 4 | capture_mask >> 8 | capture_mask >> 12) & DIRECTION_MASK


def _is_within_limits(height: int, width: int, sight: int | None) -> bool:
    window_height, window_width = _get_sight_window_shape(height, width, sight)
    cell_count = height * width
    return cell_count <= MAX_CELL_COUNT and cell_count * window_height * window_width <= MAX_STATE_COUNT


def _get_sight_window_shape(height: int, width: int, sight: int | None) -> tuple[int, int]:
    if sight is None:
        return height, width
    return min(2 * sight + 1, height), min(2 * sight + 1, width)


def _list_capture_positions(exits: Exits) -> NDArray[np.int64]:
    """List the positions with both animals on one cell, for all 4 x 4 headings."""
    mouse_poses = np.flatnonzero(exits)[:, None, None] * 4 + np.arange(4)
    cat_poses = mouse_poses.swapaxes(1, 2)
    return (cat_poses << MOUSE_POSE_BITS | mouse_poses).ravel()


@jit_cached
def _compute_state_index(
    cat_pose: int, mouse_cell: int, width: int, window_height: int, window_width: int, cat_type: int
) -> int:
    # Inside one sight window, a cell is identified by its row and column modulo the window's shape.
    window_row = mouse_cell // width % window_height
    window_column = mouse_cell % width % window_width
    cell_pair_index = ((cat_pose >> 2) * window_height + window_row) * window_width + window_column
    if cat_type == BFS_CAT:  # the only cat whose tie-breaking depends on its heading
        return cell_pair_index << 2 | cat_pose & 3
    return cell_pair_index


@jit_cached
def _precompute_bfs_moves(game: Game, workspace: Workspace, bfs_move_masks: NDArray[np.uint8]) -> None:
    """Fill `bfs_move_masks` with the BFS cat's first moves toward each cell reachable in its window."""
    exits, strides, _, width, sight, window_height, window_width, cat_type = game
    for cat_cell in range(len(exits)):
        reached_count = search_visible_area(exits, strides, workspace, cat_cell, to_int64(NO_CELL), sight)
        for mouse_cell in workspace[QUEUE, 1:reached_count]:
            state = _compute_state_index(
                cat_cell << 2, to_int64(mouse_cell), width, window_height, window_width, cat_type
            )
            bfs_move_masks[state >> 2] = workspace[FIRST_MOVE_MASKS, mouse_cell]
        reset_distances(workspace[QUEUE], reached_count, workspace[DISTANCES])


@jit_cached
def _expand_predecessors(
    game: Game,
    capture_masks: NDArray[np.uint16],
    ticks_to_capture: NDArray[np.int32],
    deciding_directions: NDArray[np.uint8],
    bfs_move_masks: NDArray[np.uint8],
    frontier: NDArray[np.int64],
    tick_count: int,
) -> NDArray[np.int64]:
    """Find the positions lost in `tick_count` ticks from `frontier`, which is lost in one tick fewer."""
    exits, strides, walk_transitions, width, sight, window_height, window_width, cat_type = game
    predecessors = np.empty(MAX_PREDECESSOR_COUNT * len(frontier), np.int64)
    predecessor_count = 0
    for position in frontier:
        cat_pose, mouse_pose = position >> MOUSE_POSE_BITS, position & MOUSE_POSE_MASK
        cat_heading, mouse_heading = cat_pose & 3, mouse_pose & 3
        cat_before_step = _get_previous_pose(exits, strides, cat_pose)
        mouse_before_step = _get_previous_pose(exits, strides, mouse_pose)

        # Out of sight, each animal either stepped or turned. It had no choice, so the predecessor is lost.
        for previous_cat in (cat_before_step, _get_pose_before_turn(walk_transitions, cat_pose)):
            for previous_mouse in (mouse_before_step, _get_pose_before_turn(walk_transitions, mouse_pose)):
                if min(previous_cat, previous_mouse) < 0:
                    continue
                if not is_in_sight(previous_cat >> 2, previous_mouse >> 2, width, sight):
                    predecessors[predecessor_count] = _encode_position(previous_cat, previous_mouse)
                    predecessor_count += 1

        # In sight, both stepped. The predecessor is lost once every exit of the mouse ends in capture.
        cat_cell, mouse_cell = cat_before_step >> 2, mouse_before_step >> 2
        if min(cat_cell, mouse_cell) < 0 or cat_cell == mouse_cell:
            continue
        if not is_in_sight(cat_cell, mouse_cell, width, sight):
            continue
        for previous_heading in range(4 if cat_type == BFS_CAT else 1):
            previous_cat = cat_cell << 2 | previous_heading
            state = _compute_state_index(
                previous_cat, mouse_cell, width, window_height, window_width, cat_type
            )
            if ticks_to_capture[state]:
                continue
            if cat_type == BFS_CAT:
                bfs_move_mask = bfs_move_masks[state >> 2] or exits[cat_cell]
                if apply_move(strides, previous_cat, bfs_move_mask) != cat_pose:
                    continue

            capture_masks[state] |= 1 << (4 * cat_heading + mouse_heading)
            if cat_type == FORCING_CAT:
                unsafe_mask = capture_masks[state] >> 4 * cat_heading & DIRECTION_MASK
            else:
                unsafe_mask = get_unsafe_directions(capture_masks[state])
            if unsafe_mask != exits[mouse_cell]:
                continue

            ticks_to_capture[state] = tick_count
            deciding_directions[state] = cat_heading if cat_type == FORCING_CAT else mouse_heading
            # `heading_pair` is 4 * cat + mouse. A state stands for all 16, or for 4 against the BFS cat.
            pair_count = 4 if cat_type == BFS_CAT else 16
            for heading_pair in range(4 * previous_heading, 4 * previous_heading + pair_count):
                predecessors[predecessor_count] = _encode_position(
                    cat_cell << 2 | heading_pair >> 2, mouse_cell << 2 | heading_pair & 3
                )
                predecessor_count += 1
    return predecessors[:predecessor_count]


@jit_inline
def _encode_position(cat_pose: int, mouse_pose: int) -> int:
    return cat_pose << MOUSE_POSE_BITS | mouse_pose


@jit_cached
def _get_previous_pose(exits: Exits, strides: Strides, pose: int) -> int:
    """Return the pose one cell behind `pose` with the same heading, or NO_POSE."""
    opposite_heading = pose & 3 ^ 2
    if exits[pose >> 2] >> opposite_heading & 1:
        return int(pose + 4 * strides[opposite_heading])
    return NO_POSE


@jit_cached
def _get_pose_before_turn(walk_transitions: NDArray[np.int32], pose: int) -> int:
    """Return the pose from which a walking animal turns into `pose`, or NO_POSE."""
    for previous_pose in (pose & ~3 | (pose + 1) & 3, pose & ~3 | (pose + 3) & 3):
        if walk_transitions[previous_pose] == pose:
            return previous_pose
    return NO_POSE


@jit_cached
def _count_ticks_to_capture(
    game: Game, ticks_to_capture: NDArray[np.int32], cat_pose: int, mouse_pose: int
) -> int:
    """Count the ticks from any position, or return 0 for never. Brent's algorithm detects walk cycles."""
    walk_tick_count = 0
    checkpoint = cat_pose, mouse_pose
    while not is_in_sight(cat_pose >> 2, mouse_pose >> 2, game.width, game.sight):
        cat_pose, mouse_pose = game.walk_transitions[cat_pose], game.walk_transitions[mouse_pose]
        walk_tick_count += 1
        if (cat_pose, mouse_pose) == checkpoint:
            return 0
        if walk_tick_count & (walk_tick_count - 1) == 0:  # a power of two
            checkpoint = cat_pose, mouse_pose
    if cat_pose >> 2 == mouse_pose >> 2:
        return walk_tick_count
    state = _compute_state_index(
        cat_pose, mouse_pose >> 2, game.width, game.window_height, game.window_width, game.cat_type
    )
    remaining_tick_count = ticks_to_capture[state]
    return walk_tick_count + remaining_tick_count if remaining_tick_count else 0
