"""A reference implementation of the chase in plain Python. It shares no code with Tickwise.

A pose is `((row, column), heading)`, with headings 0 to 3 clockwise from north. A position is
`(cat pose, mouse pose)`.
"""

from itertools import product
from math import inf

CELL_OFFSETS = ((-1, 0), (0, 1), (1, 0), (0, -1))
NORTH = 0
STRAIGHT, RIGHT, BACK, LEFT = range(4)
TURNS = {"right": RIGHT, "left": LEFT}


def get_open_cells(board):
    return {
        (row, column)
        for row, symbols in enumerate(str(board).split())
        for column, symbol in enumerate(symbols)
        if symbol != "*"
    }


def get_start_position(board):
    return (board.cat, NORTH), (board.mouse, NORTH)


def is_capture(position):
    (cat_cell, _), (mouse_cell, _) = position
    return cat_cell == mouse_cell


def is_in_sight(first_cell, second_cell, sight):
    distance = max(abs(first_cell[0] - second_cell[0]), abs(first_cell[1] - second_cell[1]))
    return sight is None or distance <= sight


def list_moves(open_cells, pose, turns=(STRAIGHT, RIGHT, LEFT, BACK)):
    """List the poses after one step to an open cell, in the order of `turns`."""
    (row, column), heading = pose
    next_poses = []
    for turn in turns:
        next_heading = (heading + turn) % 4
        row_offset, column_offset = CELL_OFFSETS[next_heading]
        next_cell = (row + row_offset, column + column_offset)
        if next_cell in open_cells:
            next_poses.append((next_cell, next_heading))
    return next_poses


def compute_distances(open_cells, source_cell):
    distances = {source_cell: 0}
    queue = [source_cell]
    for cell in queue:
        for neighbour, _ in list_moves(open_cells, (cell, NORTH)):
            if neighbour not in distances:
                distances[neighbour] = distances[cell] + 1
                queue.append(neighbour)
    return distances


def choose_walk_move(open_cells, pose, turn):
    forward_moves = list_moves(open_cells, pose, [STRAIGHT])
    if forward_moves:
        return forward_moves[0]
    cell, heading = pose
    return cell, (heading + TURNS[turn]) % 4


def choose_cat_move(open_cells, cat_pose, mouse_pose, sight):
    visible_cells = {cell for cell in open_cells if is_in_sight(cell, cat_pose[0], sight)}
    distances = compute_distances(visible_cells, mouse_pose[0])
    return min(list_moves(open_cells, cat_pose), key=lambda pose: distances.get(pose[0], inf))


def choose_mouse_move(open_cells, mouse_pose, cat_pose, sight):
    distances = compute_distances(open_cells, cat_pose[0])
    return max(list_moves(open_cells, mouse_pose), key=lambda pose: distances.get(pose[0], inf))


STRATEGIES = {"bfs": choose_cat_move, "greedy": choose_mouse_move, "blind": None}


def simulate_chase(board, sight, cat, mouse, turn, break_loops, horizon):
    """Return the position at every tick, from tick 0."""
    open_cells = get_open_cells(board)
    positions = [get_start_position(board)]
    cat_arrival_ticks, mouse_arrival_ticks = {}, {}

    def choose_move(pose, opponent_pose, strategy, arrival_ticks_by_cell):
        cell = pose[0]
        ticks = arrival_ticks_by_cell.get(cell, [])
        is_looping = len(ticks) >= 3 and ticks[-1] - ticks[-2] == ticks[-2] - ticks[-3]
        if strategy and is_in_sight(cell, opponent_pose[0], sight) and list_moves(open_cells, pose):
            next_pose = strategy(open_cells, pose, opponent_pose, sight)
        elif break_loops and is_looping:
            next_pose = list_moves(open_cells, pose, (RIGHT, LEFT, BACK))[0]
            ticks.clear()
        else:
            next_pose = choose_walk_move(open_cells, pose, turn)
        if next_pose[0] != cell:
            arrival_ticks_by_cell.setdefault(next_pose[0], []).append(len(positions))
        return next_pose

    while len(positions) <= horizon and not is_capture(positions[-1]):
        cat_pose, mouse_pose = positions[-1]
        next_cat_pose = choose_move(cat_pose, mouse_pose, STRATEGIES[cat], cat_arrival_ticks)
        next_mouse_pose = choose_move(mouse_pose, cat_pose, STRATEGIES[mouse], mouse_arrival_ticks)
        positions.append((next_cat_pose, next_mouse_pose))
    return positions


def build_game_graph(board, sight, turn, cat_type):
    """Map each reachable position that is not a capture to the cat's moves and the mouse's moves."""
    open_cells = get_open_cells(board)

    def list_legal_moves(pose, opponent_pose):
        moves = list_moves(open_cells, pose) if is_in_sight(pose[0], opponent_pose[0], sight) else []
        return moves or [choose_walk_move(open_cells, pose, turn)]

    moves_by_position = {}
    stack = [get_start_position(board)]
    while stack:
        position = stack.pop()
        if position in moves_by_position or is_capture(position):
            continue
        cat_pose, mouse_pose = position
        cat_moves = list_legal_moves(cat_pose, mouse_pose)
        mouse_moves = list_legal_moves(mouse_pose, cat_pose)
        if cat_type == "bfs" and len(cat_moves) > 1:
            cat_moves = [choose_cat_move(open_cells, cat_pose, mouse_pose, sight)]
        moves_by_position[position] = cat_moves, mouse_moves
        stack.extend(product(cat_moves, mouse_moves))
    return moves_by_position


def compute_ticks_to_capture(board, sight, turn, cat_type):
    """Solve the game by value iteration.

    `cat_type` is "omniscient" (the cat knows the mouse's move), "forcing" (it does not) or "bfs".
    """
    moves_by_position = build_game_graph(board, sight, turn, cat_type)
    values = dict.fromkeys(moves_by_position, inf)
    previous_values = None
    while values != previous_values:
        previous_values = dict(values)
        for position, (cat_moves, mouse_moves) in reversed(moves_by_position.items()):
            payoffs = [[values.get((cat, mouse), 0) for mouse in mouse_moves] for cat in cat_moves]
            if cat_type == "forcing":
                values[position] = 1 + min(max(row) for row in payoffs)
            else:
                values[position] = 1 + max(min(column) for column in zip(*payoffs))
    return values[get_start_position(board)]
