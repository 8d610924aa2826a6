"""The board as the kernels see it: one record with the cars, a position and its legal moves.

A car's lane is the part of its row or column that walls and collinear cars allow it to reach. Its `offset`
is its distance from the start of the lane, from 0 to `max_offset`. A position is packed into a key of 32-bit
words, with the minimum number of bits per car:

    B B . C C .      B and C have 3 offsets each, X has 5       word 0:  ... | C C | B B | X X X |
    X X . . . .                                                     bit       6 5   4 3   2 1 0

No field crosses a word boundary. A move is therefore one addition, and the key of the first few cars is a
prefix of the full key. Cells are indexed in row-major order, and a car is identified by its index.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....sim.arrays import IntArray
from ...grid.jit import jit_cached, jit_inline, to_int64, to_uint64
from ..board_state import MAX_SIZE, BoardState

MAX_CAR_COUNT = MAX_SIZE**2 // 2
MAX_MOVE_COUNT = 4 * MAX_SIZE**2 + 1  # an empty cell can be entered from four sides
MAX_KEY_WORD_COUNT = MAX_CAR_COUNT // 8 + 1  # at most 4 bits per car, and a word for the stage of FixedMoves
MAX_CHOICE_COUNT = 64
WORD_BITS = 32
RED_CAR = 0

# The grid values that are not car indices.
FREE = 255
OBSTACLE = 254

# The columns of a segment, which is the LENGTH cells FIRST_CELL, FIRST_CELL + STRIDE, and so on.
FIRST_CELL, STRIDE, LENGTH = range(3)

PACKED_BOARD_DTYPE = np.dtype(
    [
        ("size", np.int64),
        ("car_count", np.int64),
        ("word_count", np.int64),
        ("counts_slides", np.int64),
        ("exit_offset", np.int64),  # the offset at which the red car touches the right edge
        # Per car: its lane and its offset.
        ("lane_start", np.uint8, MAX_CAR_COUNT),
        ("stride", np.uint8, MAX_CAR_COUNT),
        ("length", np.uint8, MAX_CAR_COUNT),
        ("max_offset", np.uint8, MAX_CAR_COUNT),
        ("offset", np.uint8, MAX_CAR_COUNT),
        # Per car: its bit field in the key.
        ("word_index", np.uint8, MAX_CAR_COUNT),
        ("shift", np.uint8, MAX_CAR_COUNT),
        ("mask", np.uint8, MAX_CAR_COUNT),
        # The position, packed and unpacked.
        ("key", np.uint32, MAX_KEY_WORD_COUNT),
        ("grid", np.uint8, MAX_SIZE**2),
        # The output of `list_moves`.
        ("move_cars", np.uint8, MAX_MOVE_COUNT),
        ("move_distances", np.int8, MAX_MOVE_COUNT),
        # Scratch buffers of the heuristics.
        ("pattern_key", np.uint32, MAX_KEY_WORD_COUNT),
        ("choice_costs", np.int64, MAX_CHOICE_COUNT),
        ("choice_car_sets", np.int64, MAX_CHOICE_COUNT),
    ],
    align=True,
)

type PackedBoard = Any
"""A record of `PACKED_BOARD_DTYPE`. Kernels access its fields as attributes, and Python code by name."""

type IndexedMoves = list[tuple[int, int]]
"""Moves as (index in `BoardState.cars`, signed distance)."""


class FixedMoves(NamedTuple):
    """The obstacles of a search, with one grid per stage.

    Walls alone give one stage. Each move of a car that follows a fixed plan adds a stage. A search can
    advance from stage `i` when the segment `required_free_cells[i]` is free.
    """

    obstacle_grids: NDArray[np.uint8]
    required_free_cells: IntArray


NO_SEGMENTS = np.empty((0, 3), np.int64)


class PuzzleArrays:
    """A board state and a move metric, converted to the arrays from which packed boards are built."""

    def __init__(self, state: BoardState, counts_slides: bool) -> None:
        self.state = state
        self.counts_slides = counts_slides
        size = state.size
        strides = {"H": 1, "V": size}
        segments = [
            (row * size + column, strides[orientation], length)
            for _, row, column, length, orientation in state.cars
        ]
        self.car_segments = np.array(segments)
        self.all_car_indices = range(len(state.cars))
        self.walls = FixedMoves(np.full((1, size * size), FREE, np.uint8), NO_SEGMENTS)
        for row, column in state.walls:
            self.walls.obstacle_grids[0, row * size + column] = OBSTACLE

    def pack_board(self, cars: Sequence[int]) -> PackedBoard:
        """Build a board with only `cars`, reindexed in that order. The first must be `RED_CAR`."""
        board = np.zeros(1, PACKED_BOARD_DTYPE)[0]
        wall_grids = self.walls.obstacle_grids
        _initialize_board(
            board, self.state.size, self.counts_slides, self.car_segments, wall_grids, np.array(cars)
        )
        return board

    def list_legal_moves(self) -> IndexedMoves:
        """List the legal moves in the initial position."""
        board = self.pack_board(self.all_car_indices)
        move_count = _list_initial_moves(board)
        cars = board["move_cars"][:move_count].tolist()
        distances = board["move_distances"][:move_count].tolist()
        return list(zip(cars, distances))


@jit_cached
def _list_initial_moves(board: PackedBoard) -> int:
    return list_moves(board)


@jit_cached
def _initialize_board(
    board: PackedBoard,
    size: int,
    counts_slides: bool,
    segments: IntArray,
    wall_grids: NDArray[np.uint8],
    cars: IntArray,
) -> None:
    board.size = size
    board.counts_slides = counts_slides
    board.car_count = len(cars)

    # Lanes are measured with every car on the grid, so that all subsets of the cars have the same lanes.
    load_obstacles(board, wall_grids, 0)
    for car in range(len(segments)):
        for index in range(segments[car, LENGTH]):
            board.grid[segments[car, FIRST_CELL] + index * segments[car, STRIDE]] = car
    for car in range(len(cars)):
        _initialize_lane(board, car, segments, cars[car])
    _initialize_key(board)
    board.exit_offset = size - board.length[RED_CAR] - board.lane_start[RED_CAR] % size

    load_obstacles(board, wall_grids, 0)
    unpack_key(board)


@jit_inline
def _initialize_lane(board: PackedBoard, car: int, segments: IntArray, segment_index: int) -> None:
    first_cell = segments[segment_index, FIRST_CELL]
    stride = segments[segment_index, STRIDE]
    length = segments[segment_index, LENGTH]
    last_cell = first_cell + (length - 1) * stride
    coordinate = first_cell // stride % board.size
    backward_range = _count_reachable_cells(board, segments, first_cell, -stride, coordinate)
    forward_range = _count_reachable_cells(
        board, segments, last_cell, stride, board.size - coordinate - length
    )
    board.lane_start[car] = first_cell - backward_range * stride
    board.stride[car] = stride
    board.length[car] = length
    board.offset[car] = backward_range
    board.max_offset[car] = backward_range + forward_range


@jit_inline
def _initialize_key(board: PackedBoard) -> None:
    """Assign a bit field to each car, and store its offset in it."""
    word_index = 0
    shift = 0
    for car in range(board.car_count):
        bit_count = 0
        while to_int64(board.max_offset[car]) >> bit_count:
            bit_count += 1
        if shift + bit_count > WORD_BITS:
            word_index += 1
            shift = 0
        board.word_index[car] = word_index
        board.shift[car] = shift
        board.mask[car] = (1 << bit_count) - 1
        board.key[word_index] += to_int64(board.offset[car]) << shift
        shift += bit_count
    board.word_count = word_index + 1


@jit_inline
def _count_reachable_cells(
    board: PackedBoard, segments: IntArray, end_cell: int, stride: int, edge_distance: int
) -> int:
    """Count the cells beyond `end_cell`, up to a wall or the edge, that no collinear car occupies."""
    cell_count = 0
    for distance in range(1, edge_distance + 1):
        occupant = board.grid[end_cell + distance * stride]
        if occupant == OBSTACLE:
            break
        if occupant == FREE or segments[occupant, STRIDE] != abs(stride):
            cell_count += 1
    return cell_count


@jit_inline
def load_obstacles(board: PackedBoard, obstacle_grids: NDArray[np.uint8], stage: int) -> None:
    """Overwrite the grid with the obstacles of `stage`, which removes the cars."""
    for cell in range(obstacle_grids.shape[1]):
        board.grid[cell] = obstacle_grids[stage, cell]


@jit_inline
def unpack_key(board: PackedBoard) -> None:
    """Decode the offsets from the key, and write the cars to a grid that has only obstacles."""
    for car in range(board.car_count):
        board.offset[car] = board.key[board.word_index[car]] >> board.shift[car] & board.mask[car]
        _write_car_cells(board, car, car)


@jit_inline
def _write_car_cells(board: PackedBoard, car: int, value: int) -> None:
    stride, length = board.stride[car], board.length[car]
    first_cell = board.lane_start[car] + board.offset[car] * stride
    last_cell = np.uint8(first_cell + (length - 1) * stride)
    # Most cars have 2 or 3 cells, which these three writes cover without a branch.
    board.grid[first_cell] = value
    board.grid[first_cell + stride] = value
    board.grid[last_cell] = value
    if length > 3:
        for index in range(2, length - 1):
            board.grid[first_cell + index * stride] = value


@jit_inline
def move_car(board: PackedBoard, car: int, distance: int) -> None:
    """Move a car on the grid. The key is not updated."""
    _write_car_cells(board, car, FREE)
    board.offset[car] += distance
    _write_car_cells(board, car, car)


@jit_inline
def list_moves(board: PackedBoard) -> int:
    """Write the legal moves to `move_cars` and `move_distances`, and return their number."""
    move_count = 0
    for car in range(board.car_count):
        move_count = _append_move_if_legal(board, move_count, car, -1)
        move_count = _append_move_if_legal(board, move_count, car, 1)
    # Slides are found by extending each listed move by one cell.
    move_index = 0
    while board.counts_slides and move_index < move_count:
        distance = board.move_distances[move_index]
        extended_distance = distance + (1 if distance > 0 else -1)
        move_count = _append_move_if_legal(board, move_count, board.move_cars[move_index], extended_distance)
        move_index += 1
    return move_count


@jit_inline
def _append_move_if_legal(board: PackedBoard, move_count: int, car: int, distance: int) -> int:
    """Append a move if the last cell that it enters is free, and return the new number of moves."""
    offset = to_int64(board.offset[car]) + distance
    leading_offset = offset + (to_int64(board.length[car]) - 1 if distance > 0 else 0)
    cell = np.uint8(board.lane_start[car] + leading_offset * board.stride[car])  # wraps, so stays in bounds
    # The move is written even if it is illegal, because a branch here is often mispredicted.
    board.move_cars[to_uint64(move_count)] = car
    board.move_distances[to_uint64(move_count)] = distance
    is_legal: bool = (to_uint64(offset) <= board.max_offset[car]) & (board.grid[cell] == FREE)
    return move_count + is_legal
