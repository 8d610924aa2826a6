"""The compiled inner loop of A*, and its bucket queue.

The open nodes are in a circular array of stacks, with one stack for each f-value (cost + heuristic) from
`lower_bound` upwards. Each stack is a linked list through the `NEXT` column of `nodes`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....sim.arrays import IntArray
from ...grid.jit import jit_cached, jit_inline, to_int64
from .hash_table import COST, KEY, NEXT, NODE_BITS, NULL_NODE, PARENT, Nodes, Slots, find_node
from .heuristics import INFINITE_COST, ZERO, PatternDatabase, evaluate_heuristic
from .packed_board import (
    FIRST_CELL,
    FREE,
    LENGTH,
    MAX_MOVE_COUNT,
    RED_CAR,
    STRIDE,
    PackedBoard,
    list_moves,
    load_obstacles,
    move_car,
    unpack_key,
)

SUPERSEDED = 2**32 - 1  # replaces the cost of a node when a cheaper path to its position is found
FIXED_MOVE = -1  # replaces the car index in a move that advances `FixedMoves` by one stage
BUCKET_COUNT = 256
BUCKET_QUEUE_DTYPE = np.dtype(
    [
        ("heuristic_id", np.int64),
        ("node_count", np.int64),  # the rows of `nodes` in use, including NULL_NODE
        ("open_count", np.int64),
        ("lower_bound", np.int64),
        ("goal_node", np.int64),
        ("bucket_heads", np.uint32, BUCKET_COUNT),
    ]
)

type BucketQueue = Any
"""A record of `BUCKET_QUEUE_DTYPE`, which holds the state of a search between kernel calls."""


@jit_cached
def expand_nodes(
    board: PackedBoard,
    queue: BucketQueue,
    nodes: Nodes,
    slots: Slots,
    pattern_nodes: Nodes,
    pattern_slots: Slots,
    pattern_last_word_mask: int,
    obstacle_grids: NDArray[np.uint8],
    required_free_cells: IntArray,
    start_keys: NDArray[np.uint32],
    max_expanded: int,
    stop_at_goal: bool,
) -> int:
    """Insert `start_keys`, then expand up to `max_expanded` nodes and return their number.

    The loop also ends if the queue is empty, `nodes` is full, or `stop_at_goal` is set and a goal is popped.
    """
    pattern = PatternDatabase(pattern_nodes, pattern_slots, pattern_last_word_mask)
    word_count = nodes.shape[1] - KEY
    for start_index in range(len(start_keys)):
        for word_index in range(word_count):
            board.key[word_index] = start_keys[start_index, word_index]
        load_obstacles(board, obstacle_grids, 0)
        unpack_key(board)
        _insert_node(board, queue, nodes, slots, pattern, NULL_NODE, 0, RED_CAR, 0)

    expanded_count = 0
    while (
        queue.open_count and expanded_count < max_expanded and queue.node_count + MAX_MOVE_COUNT <= len(nodes)
    ):
        node = _pop_node(queue, nodes)
        cost = to_int64(nodes[node, COST])
        if cost == SUPERSEDED:
            continue
        for word_index in range(word_count):
            board.key[word_index] = nodes[node, KEY + word_index]
        stage = board.key[word_count - 1] if len(required_free_cells) else 0
        load_obstacles(board, obstacle_grids, stage)
        unpack_key(board)
        if stop_at_goal and board.offset[RED_CAR] == board.exit_offset:
            queue.goal_node = node
            break
        expanded_count += 1
        for move_index in range(list_moves(board)):
            car, distance = board.move_cars[move_index], board.move_distances[move_index]
            word_index = board.word_index[car]
            parent_word = board.key[word_index]
            board.key[word_index] = parent_word + (distance << board.shift[car])
            _insert_node(board, queue, nodes, slots, pattern, node, cost + 1, car, distance)
            board.key[word_index] = parent_word
        if stage < len(required_free_cells) and _is_fixed_move_legal(board, required_free_cells, stage):
            # Only the moves of the searched cars are minimised, so a fixed move has zero cost.
            board.key[word_count - 1] += 1
            _insert_node(board, queue, nodes, slots, pattern, node, cost, RED_CAR, 0)
    return expanded_count


@jit_inline
def _insert_node(
    board: PackedBoard,
    queue: BucketQueue,
    nodes: Nodes,
    slots: Slots,
    pattern: PatternDatabase,
    parent: int,
    cost: int,
    car: int,
    distance: int,
) -> None:
    """Open a node for `board.key`, unless one exists with at most `cost`.

    The grid holds the parent's position, from which moving `car` by `distance` gives `board.key`.
    """
    existing_node, slot, key_hash = find_node(nodes, slots, board.key)
    if existing_node != NULL_NODE:
        if nodes[existing_node, COST] <= cost:
            return
        nodes[existing_node, COST] = SUPERSEDED
    node = queue.node_count
    queue.node_count += 1
    slots[slot] = key_hash << NODE_BITS | node
    nodes[node, COST] = cost
    nodes[node, PARENT] = parent
    for word_index in range(nodes.shape[1] - KEY):
        nodes[node, KEY + word_index] = board.key[word_index]
    heuristic_value = 0
    if queue.heuristic_id != ZERO:
        move_car(board, car, distance)
        heuristic_value = evaluate_heuristic(board, queue.heuristic_id, pattern)
        move_car(board, car, -distance)
    if heuristic_value < INFINITE_COST:
        _push_node(queue, nodes, node, cost + heuristic_value)


@jit_inline
def _push_node(queue: BucketQueue, nodes: Nodes, node: int, f_value: int) -> None:
    # An f-value remains a lower bound if it is raised to the proven bound or lowered to the last bucket.
    clamped_f_value = min(max(f_value, queue.lower_bound), queue.lower_bound + BUCKET_COUNT - 1)
    bucket = clamped_f_value % BUCKET_COUNT
    nodes[node, NEXT] = queue.bucket_heads[bucket]
    queue.bucket_heads[bucket] = node
    queue.open_count += 1


@jit_inline
def _pop_node(queue: BucketQueue, nodes: Nodes) -> int:
    while queue.bucket_heads[queue.lower_bound % BUCKET_COUNT] == NULL_NODE:
        queue.lower_bound += 1
    bucket = queue.lower_bound % BUCKET_COUNT
    node: int = queue.bucket_heads[bucket]
    queue.bucket_heads[bucket] = nodes[node, NEXT]
    queue.open_count -= 1
    return node


@jit_inline
def _is_fixed_move_legal(board: PackedBoard, required_free_cells: IntArray, stage: int) -> bool:
    for index in range(required_free_cells[stage, LENGTH]):
        cell = required_free_cells[stage, FIRST_CELL] + index * required_free_cells[stage, STRIDE]
        if board.grid[cell] != FREE:
            return False
    return True


@jit_cached
def trace_path(board: PackedBoard, nodes: Nodes, goal_node: int) -> IntArray:
    """Return one (car, distance) row for each move from a start node to `goal_node`."""
    move_count = 0
    node = goal_node
    while nodes[node, PARENT] != NULL_NODE:
        move_count += 1
        node = nodes[node, PARENT]
    moves = np.empty((move_count, 2), np.int64)
    node = goal_node
    for move_index in range(move_count - 1, -1, -1):
        parent = nodes[node, PARENT]
        moves[move_index, 0], moves[move_index, 1] = FIXED_MOVE, 0
        for car in range(board.car_count):
            distance = _decode_offset(board, nodes, node, car) - _decode_offset(board, nodes, parent, car)
            if distance:
                moves[move_index, 0], moves[move_index, 1] = car, distance
        node = parent
    return moves


@jit_inline
def _decode_offset(board: PackedBoard, nodes: Nodes, node: int, car: int) -> int:
    return to_int64(nodes[node, KEY + board.word_index[car]] >> board.shift[car] & board.mask[car])
