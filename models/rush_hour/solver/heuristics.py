"""Lower bounds on the remaining moves. Each is admissible in both metrics and dominates the previous one.

zero        0
distance    the red car's moves: its distance to the exit in steps, or one slide
blockers    that, plus one move for each car between the red car and the exit
two-level   the red car's moves, the blockers' moves out of its row, and one for each car that blocks those
pattern     the exact distance with only a subset of the cars on the board, if that is larger
"""

from typing import Literal, NamedTuple

import numpy as np

from ...grid.jit import jit_cached, jit_inline, to_int64
from .hash_table import COST, KEY, NULL_NODE, Nodes, Slots, find_node
from .packed_board import MAX_CHOICE_COUNT, OBSTACLE, RED_CAR, PackedBoard

type Heuristic = Literal["auto", "zero", "distance", "blockers", "two-level", "pattern"]

ZERO, DISTANCE, BLOCKERS, TWO_LEVEL, PATTERN = range(5)
HEURISTIC_IDS = {
    "zero": ZERO,
    "distance": DISTANCE,
    "blockers": BLOCKERS,
    "two-level": TWO_LEVEL,
    "pattern": PATTERN,
}
INFINITE_COST = 2**30  # the heuristic value of an unsolvable position
CAR_SET_INDEX_MASK = 63  # a set of cars is a 64-bit integer


class PatternDatabase(NamedTuple):
    """A hash table of exact goal distances for the first cars of a board."""

    nodes: Nodes
    slots: Slots
    last_word_mask: int
    """The bits of the last key word that belong to those cars."""


NO_PATTERN = PatternDatabase(np.empty((0, KEY + 1), np.uint32), np.empty(0, np.int64), 0)


@jit_cached
def evaluate_initial_heuristic(
    board: PackedBoard, heuristic_id: int, nodes: Nodes, slots: Slots, last_word_mask: int
) -> int:
    """Call `evaluate_heuristic` from Python, with the fields of a `PatternDatabase`."""
    return evaluate_heuristic(board, heuristic_id, PatternDatabase(nodes, slots, last_word_mask))


@jit_inline
def evaluate_heuristic(board: PackedBoard, heuristic_id: int, pattern: PatternDatabase) -> int:
    """Return a lower bound for the position on the grid. For `PATTERN`, the key must match the grid."""
    exit_distance = board.exit_offset - board.offset[RED_CAR]
    if heuristic_id == ZERO or exit_distance == 0:
        return 0
    if board.exit_offset > board.max_offset[RED_CAR]:  # a wall or a collinear car blocks the exit
        return INFINITE_COST
    cost = 1 if board.counts_slides else exit_distance
    if heuristic_id == DISTANCE:
        return cost
    row_stop = board.lane_start[RED_CAR] + board.exit_offset + board.length[RED_CAR]
    if heuristic_id == BLOCKERS:
        for cell in range(row_stop - exit_distance, row_stop):
            cost += board.grid[cell] < OBSTACLE
        return cost
    cost += _compute_clearing_cost(board, row_stop - exit_distance, row_stop)
    if heuristic_id == TWO_LEVEL or len(pattern.slots) == 0:
        return cost
    return max(cost, _look_up_pattern_cost(board, pattern))


@jit_inline
def _compute_clearing_cost(board: PackedBoard, start_cell: int, stop_cell: int) -> int:
    """Return a lower bound on the moves that free `range(start_cell, stop_cell)`.

    A choice assigns up or down to each blocker. It costs the blockers' moves, plus one move for each distinct
    car in their paths. The bound is the minimum over all choices.
    """
    board.choice_costs[0] = 0
    board.choice_car_sets[0] = 0
    choice_count = 1
    for cell in range(start_cell, stop_cell):
        if board.grid[cell] < OBSTACLE:
            choice_count = _add_blocker(board, choice_count, cell)
    min_cost = INFINITE_COST
    for choice in range(choice_count):
        min_cost = min(min_cost, board.choice_costs[choice] + _count_bits(board.choice_car_sets[choice]))
    return min_cost


@jit_inline
def _add_blocker(board: PackedBoard, choice_count: int, cell: int) -> int:
    """Extend each choice by the directions in which the car on `cell` can leave it. Return the new count."""
    car = board.grid[cell]
    cells_above = 0
    while board.lane_start[car] + (board.offset[car] + cells_above) * board.size < cell:
        cells_above += 1
    # The first alternative is up and the second is down. If only one remains, it becomes the first.
    first_cost, first_cars = _compute_escape_cost(board, car, cells_above - to_int64(board.length[car]))
    second_cost, second_cars = _compute_escape_cost(board, car, cells_above + 1)
    if first_cost == INFINITE_COST:
        first_cost, first_cars = second_cost, second_cars
        second_cost = INFINITE_COST
    elif second_cost < INFINITE_COST and 2 * choice_count > MAX_CHOICE_COUNT:
        # The buffers are full, so count only what both alternatives require.
        first_cost = min(first_cost, second_cost)
        first_cars &= second_cars
        second_cost = INFINITE_COST
    for choice in range(choice_count):
        if second_cost < INFINITE_COST:
            board.choice_costs[choice_count + choice] = board.choice_costs[choice] + second_cost
            board.choice_car_sets[choice_count + choice] = board.choice_car_sets[choice] | second_cars
        board.choice_costs[choice] += first_cost
        board.choice_car_sets[choice] |= first_cars
    return 2 * choice_count if second_cost < INFINITE_COST else choice_count


@jit_inline
def _compute_escape_cost(board: PackedBoard, car: int, distance: int) -> tuple[int, int]:
    """Return the cost of moving a vertical car by `distance`, and the bit set of the cars in its path."""
    offset = to_int64(board.offset[car])
    if not 0 <= offset + distance <= board.max_offset[car]:
        return INFINITE_COST, 0
    path_start = offset + (to_int64(board.length[car]) if distance > 0 else distance)
    car_set = 0
    for path_offset in range(path_start, path_start + abs(distance)):
        occupant = board.grid[board.lane_start[car] + path_offset * board.size]
        if occupant < OBSTACLE:
            # Two cars that map to the same bit count as one, which keeps the bound admissible.
            car_set |= 1 << (occupant & CAR_SET_INDEX_MASK)
    cost = 1 if board.counts_slides else abs(distance)
    return cost, car_set


@jit_inline
def _count_bits(bits: int) -> int:
    bit_count = 0
    while bits:
        bits &= bits - 1
        bit_count += 1
    return bit_count


@jit_inline
def _look_up_pattern_cost(board: PackedBoard, pattern: PatternDatabase) -> int:
    word_count = pattern.nodes.shape[1] - KEY
    for word_index in range(word_count):
        board.pattern_key[word_index] = board.key[word_index]
    board.pattern_key[word_count - 1] &= pattern.last_word_mask
    node = find_node(pattern.nodes, pattern.slots, board.pattern_key)[0]
    return INFINITE_COST if node == NULL_NODE else to_int64(pattern.nodes[node, COST])
