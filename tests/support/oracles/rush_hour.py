"""A reference implementation of Rush Hour that shares no code with Tickwise.

A board is a string with one character per cell, in row-major order.
"""

from collections import deque
from math import isqrt

HARDEST_BOARD = "AAABCDEFFBCDE.XXCDGGH....IH.JJ.IKKLL"  # needs the most steps of any 6x6 board without walls
EXERCISE_CARS = (("X", 2, 0, 2, "H"), ("A", 0, 0, 2, "V"), ("B", 0, 3, 3, "V"))
CAR_IDS = "XABCDEFGHIJKLMNOPQRSTUVWYZ" + "".join(map(chr, range(0x410, 0x490)))


def flatten_board(puzzle):
    """Convert a `Puzzle` with one-character ids to a board."""
    return str(puzzle).replace("\n", "")


def list_car_ids(board):
    return sorted(set(board) - set(".#"))


def apply_step(board, car_id, direction):
    """Return the board after one step in the direction of the sign of `direction`, or None if illegal."""
    size = isqrt(len(board))
    first_cell, last_cell = board.index(car_id), board.rindex(car_id)
    stride = 1 if board[first_cell + 1] == car_id else size
    if direction > 0:
        vacated_cell, entered_cell = first_cell, last_cell + stride
    else:
        vacated_cell, entered_cell = last_cell, first_cell - stride
    is_in_lane = stride == size or entered_cell // size == first_cell // size
    if not (is_in_lane and 0 <= entered_cell < len(board) and board[entered_cell] == "."):
        return None
    cells = list(board)
    cells[vacated_cell], cells[entered_cell] = ".", car_id
    return "".join(cells)


def apply_move(board, car_id, distance):
    """Return the board after a move by the signed `distance`, or None if the move is illegal."""
    if distance == 0 or car_id not in list_car_ids(board):
        return None
    for _ in range(abs(distance)):
        board = apply_step(board, car_id, distance)
        if board is None:
            return None
    return board


def generate_successors(board, count):
    for car_id in list_car_ids(board):
        for direction in (-1, 1):
            successor = apply_step(board, car_id, direction)
            while successor:
                yield successor
                successor = apply_step(successor, car_id, direction) if count == "slides" else None


def is_solved(board):
    return (board.rindex("X") + 1) % isqrt(len(board)) == 0


def compute_bfs_distances(start_boards, count):
    distances = dict.fromkeys(start_boards, 0)
    queue = deque(start_boards)
    while queue:
        board = queue.popleft()
        for successor in generate_successors(board, count):
            if successor not in distances:
                distances[successor] = distances[board] + 1
                queue.append(successor)
    return distances


def compute_goal_distances(board, count):
    """Map each reachable board to its optimal solution length. The result is empty if unsolvable."""
    reachable_boards = compute_bfs_distances([board], "steps")
    return compute_bfs_distances(list(filter(is_solved, reachable_boards)), count)


def is_valid_solution(board, moves):
    """Return whether the (id, signed distance) `moves` are legal and end at the exit."""
    for car_id, distance in moves:
        board = apply_move(board, car_id, distance)
        if board is None:
            return False
    return is_solved(board)


def generate_board(rng, size, occupancy=0.7):
    """Generate a possibly unsolvable board with walls and cars of 2 to 4 cells, from a `random.Random`."""
    cells = ["."] * size**2
    car_ids = iter(CAR_IDS)
    exit_row = rng.randrange(size)
    cells[exit_row * size : exit_row * size + 2] = next(car_ids) * 2
    for _ in range(20 * size**2):
        length = min(size, rng.choice([1, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4]))  # length 1 is a wall
        stride = rng.choice([1, size])
        lane = rng.randrange(size)
        offset = rng.randrange(size - length + 1)
        first_cell = lane * size + offset if stride == 1 else offset * size + lane
        span = slice(first_cell, first_cell + length * stride, stride)
        can_block_exit = first_cell // size == exit_row and (stride == 1 or length == 1)
        if can_block_exit and rng.random() < 0.97:
            continue
        if cells.count(".") > (1 - occupancy) * size**2 and set(cells[span]) == {"."}:
            symbol = next(car_ids) if length > 1 else "#"
            cells[span] = symbol * length
    return "".join(cells)
