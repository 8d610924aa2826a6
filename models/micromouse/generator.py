"""Random mazes that follow the contest rules: loops, a walled start, a detached goal, no isolated post."""

import numpy as np

from ...sim.arrays import BoolArray, FloatArray, IntArray
from ..grid.bfs import UNREACHED
from ..grid.headings import NORTH
from ..grid.jit import jit_cached
from .lattice import (
    CELL_CENTRE_SLICE,
    OPEN,
    WALL,
    Lattice,
    compute_step_distances,
    create_lattice,
    get_bearing_offsets,
    get_centre_cells,
    get_lattice_index,
)

STRAIGHT_BIAS = 2.0
"""The probability that a passage continues straight, relative to that of one particular turn."""
REMOVED_WALL_FRACTION = 0.08
"""The number of walls removed to create loops, as a fraction of the cell count."""
MAX_SHORTCUT_FRACTION = 0.5
"""The maximum moves that a removed wall saves, as a fraction of width + height. Keeps the goal distant."""


def generate_contest_lattice(width: int, height: int, rng: np.random.Generator) -> Lattice:
    """Carve a spanning tree, add loops, and open the goal entrance that is farthest from the start."""
    lattice = create_lattice(width, height, WALL)
    flat_lattice, row_count = lattice.ravel(), lattice.shape[1]
    offsets = get_bearing_offsets(row_count)[::2].copy()
    start = get_lattice_index((0, 0), row_count)
    goals = np.array([get_lattice_index(cell, row_count) for cell in sorted(get_centre_cells(width, height))])
    goal_edges, adjacent_goal_counts = np.unique(goals[:, None] + offsets, return_counts=True)

    is_fixed = create_lattice(width, height, OPEN).ravel() == WALL
    is_fixed[goal_edges] = True
    is_fixed[start + offsets] = True
    flat_lattice[goal_edges[adjacent_goal_counts == 2]] = OPEN
    flat_lattice[start + offsets[NORTH]] = OPEN
    uniform_samples = rng.random((2 * width * height, len(offsets)))
    depths = _carve_passages(flat_lattice, is_fixed, offsets, start + 2 * offsets[NORTH], uniform_samples)

    removable_walls = rng.permutation(np.flatnonzero((flat_lattice == WALL) & ~is_fixed))
    _add_loops(lattice, removable_walls, depths)

    distances = compute_step_distances([(0, 0)], lattice, WALL)
    distances[distances == UNREACHED] = 0
    entrances = goal_edges[adjacent_goal_counts == 1]
    entrance_distances = distances[entrances[:, None] + offsets].max(axis=1)
    flat_lattice[entrances[entrance_distances.argmax()]] = OPEN
    return lattice


def _add_loops(lattice: Lattice, walls: IntArray, depths: IntArray) -> None:
    """Open some of `walls`. One disconnects the goal's walls from the border, so wall followers fail."""
    flat_lattice, row_count = lattice.ravel(), lattice.shape[1]
    cell_offsets = np.where(walls // row_count % 2, 1, row_count)
    saved_move_counts = np.abs(depths[walls + cell_offsets] - depths[walls - cell_offsets])
    connects_goal = _prune_dangling_walls(flat_lattice, row_count)[walls] == WALL
    if connects_goal.any():
        flat_lattice[walls[connects_goal][saved_move_counts[connects_goal].argmin()]] = OPEN
    width, height = lattice[CELL_CENTRE_SLICE].shape
    is_candidate = ~connects_goal & (saved_move_counts <= MAX_SHORTCUT_FRACTION * (width + height))
    _remove_walls(flat_lattice, walls[is_candidate], row_count, round(REMOVED_WALL_FRACTION * width * height))


@jit_cached
def _carve_passages(
    flat_lattice: Lattice,
    is_fixed: BoolArray,
    offsets: IntArray,
    root: int,
    uniform_samples: FloatArray,
) -> IntArray:
    """Open edges depth first from `root` and return each cell's depth. A visit uses one row of samples."""
    depths = np.zeros(len(flat_lattice), np.int64)
    stack = np.full(len(uniform_samples), root)
    depths[root] = depth = 1
    previous_offset = 0
    for visit_index in range(len(uniform_samples)):
        centre = stack[depth]
        best_offset, best_weight = 0, -1.0
        for heading in range(len(offsets)):
            offset = offsets[heading]
            weight = uniform_samples[visit_index, heading]
            if offset == previous_offset:
                weight = weight ** (1 / STRAIGHT_BIAS)
            if not is_fixed[centre + offset] and not depths[centre + 2 * offset] and weight > best_weight:
                best_offset, best_weight = offset, weight
        previous_offset = best_offset
        if best_offset:
            depth += 1
            neighbour = centre + 2 * best_offset
            flat_lattice[centre + best_offset] = OPEN
            depths[neighbour] = depth
            stack[depth] = neighbour
        elif depth > 1:
            depth -= 1
    return depths


@jit_cached
def _prune_dangling_walls(flat_lattice: Lattice, row_count: int) -> Lattice:
    """Return a copy without dead-end walls. The one chain that remains connects the goal to the border."""
    pruned = flat_lattice.copy()
    for post in range(0, len(flat_lattice), 2):
        while flat_lattice[post] == WALL and _count_walls_at_post(pruned, post, row_count) == 1:
            for offset in (1, row_count, -1, -row_count):
                if pruned[post + offset] == WALL:
                    pruned[post + offset] = OPEN
                    post += 2 * offset
                    break
    return pruned


@jit_cached
def _remove_walls(flat_lattice: Lattice, walls: IntArray, row_count: int, removal_count: int) -> None:
    """Open the first `removal_count` of `walls` whose removal leaves no post isolated."""
    for wall in walls:
        post_offset = row_count if wall // row_count % 2 else 1
        if (
            removal_count
            and _count_walls_at_post(flat_lattice, wall - post_offset, row_count) > 1
            and _count_walls_at_post(flat_lattice, wall + post_offset, row_count) > 1
        ):
            flat_lattice[wall] = OPEN
            removal_count -= 1


@jit_cached
def _count_walls_at_post(flat_lattice: Lattice, post: int, row_count: int) -> int:
    if post < row_count or post >= len(flat_lattice) - row_count or post % row_count in (0, row_count - 1):
        return 3  # A border post is never a dead end and never isolated.
    vertical_sum = flat_lattice[post - 1] + flat_lattice[post + 1]
    horizontal_sum = flat_lattice[post - row_count] + flat_lattice[post + row_count]
    return int(vertical_sum + horizontal_sum) // WALL
