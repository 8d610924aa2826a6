"""Reference implementations for the micromouse. They read only a maze's text and share no code with it."""

from collections import deque
from itertools import pairwise
from math import inf, sqrt

import numpy as np

BEARING_NAMES = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"]
N, NE, E, SE, S = range(5)
ORTHOGONAL_BEARINGS = range(0, 8, 2)
HALF_STEPS = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
RIGHT_TURNS = [
    ("turn_90", [N, NE, E]),
    ("turn_180", [N, NE, SE, S]),
    ("turn_45", [N, NE]),
    ("turn_135", [N, NE, SE]),
    ("turn_45", [NE, E]),
    ("turn_135", [NE, SE, S]),
    ("turn_diagonal_90", [NE, SE]),
]


def generate_maze_text(seed, max_side_length=7):
    """Generate a drawing with a random size, wall density, start and goals. Many are unsolvable."""
    rng = np.random.default_rng(seed)
    width, height = rng.integers(1, max_side_length + 1, 2).tolist()
    wall_density = rng.uniform(0, 0.45)
    start_index = rng.integers(width * height)
    goal_indices = rng.integers(width * height, size=rng.integers(1, 4)).tolist()

    def sample_wall(coordinate, border_coordinate):
        return coordinate in (0, border_coordinate) or rng.random() < wall_density

    def format_post_row(y):
        return "+" + "".join("---+" if sample_wall(y, height) else "   +" for _ in range(width))

    def format_cell(x, y):
        cell_index = x + y * width
        start_marker = "S" if cell_index == start_index else ""
        goal_marker = "G" if cell_index in goal_indices else ""
        west_wall = "|" if sample_wall(x, width) else " "
        return west_wall + (start_marker + goal_marker).center(3)

    lines = []
    for y in range(height):
        lines.append(format_post_row(y))
        lines.append("".join(format_cell(x, y) for x in range(width)) + "|")
    lines.append(format_post_row(height))
    return "\n".join(lines)


def compute_drive_time(distance, base_speed, top_speed, acceleration):
    """Compute the seconds to drive `distance`, beginning and ending at `base_speed`."""
    peak_speed = min(top_speed, sqrt(base_speed**2 + acceleration * distance))
    ramp_distance = (peak_speed**2 - base_speed**2) / acceleration
    return 2 * (peak_speed - base_speed) / acceleration + (distance - ramp_distance) / peak_speed


def compute_straight_time(cell_count, motion):
    distance = cell_count * motion.cell
    return compute_drive_time(distance, motion.base_speed, motion.top_speed, motion.acceleration)


def compute_straight_cost(cell_count, motion):
    return compute_straight_time(cell_count, motion) - compute_straight_time(1, motion) + motion.turn


def compute_diagonal_time(half_step_count, motion):
    distance = half_step_count * motion.cell / sqrt(2)
    return compute_drive_time(
        distance, motion.base_speed, motion.diagonal_top_speed, motion.diagonal_acceleration
    )


def build_turn_times(motion):
    """Map the bearings of every rotation and mirror image of each turn to its seconds."""
    return {
        tuple((rotation + sign * bearing) % 8 for bearing in bearings): getattr(motion, field_name)
        for field_name, bearings in RIGHT_TURNS
        for rotation in ORTHOGONAL_BEARINGS
        for sign in (1, -1)
    }


def compute_min_costs(sources, generate_successors):
    """Relax all transitions until no cost improves (Bellman-Ford), without pruning or early termination."""
    costs = dict.fromkeys(sources, 0.0)
    queue = deque(sources)
    while queue:
        state = queue.popleft()
        for successor, transition_cost in generate_successors(state):
            cost = costs[state] + transition_cost
            if cost < costs.get(successor, inf) - 1e-12:
                costs[successor] = cost
                queue.append(successor)
    return costs


def get_cell_centre(cell):
    return 2 * cell[0] + 1, 2 * cell[1] + 1


class ReferenceMaze:
    """A maze whose positions are points (X, Y) of the half-cell lattice of mms. Unknown walls are closed."""

    def __init__(self, maze):
        self.lines = str(maze).splitlines()[::-1]
        self.width, self.height = len(self.lines[0]) // 4, len(self.lines) // 2
        self.cells = [(x, y) for x in range(self.width) for y in range(self.height)]
        markers = {(x, y): self.lines[2 * y + 1][4 * x + 1 : 4 * x + 4] for x, y in self.cells}
        self.start = next(cell for cell in self.cells if "S" in markers[cell])
        self.goals = [cell for cell in self.cells if "G" in markers[cell]]

    def is_blocked(self, position, bearing):
        """Return whether the rules of mms forbid a half-step from `position` on `bearing`."""
        (x, y), (dx, dy) = position, HALF_STEPS[bearing]
        ends_on_wall = self.lines[y + dy][2 * (x + dx)] != " "
        if x % 2 and y % 2:
            return bool(dx and dy) or ends_on_wall
        if dx and dy:
            return ends_on_wall
        return bool(dx) if y % 2 == 0 else bool(dy)

    def follow_bearings(self, position, bearings):
        """Return the position after a half-step on each of `bearings`, or None if one is blocked."""
        for bearing in bearings:
            if self.is_blocked(position, bearing):
                return None
            dx, dy = HALF_STEPS[bearing]
            position = position[0] + dx, position[1] + dy
        return position

    def generate_segments(self, position, bearing):
        """Yield the end position and length of each straight or diagonal from `position` on `bearing`."""
        unit_bearings = [bearing] if bearing % 2 else [bearing, bearing]
        length = 0
        while position := self.follow_bearings(position, unit_bearings):
            length += 1
            yield position, length

    def is_valid_move(self, cell, next_cell):
        return any(
            self.follow_bearings(get_cell_centre(cell), [bearing, bearing]) == get_cell_centre(next_cell)
            for bearing in ORTHOGONAL_BEARINGS
        )

    def is_valid_path(self, cells):
        """Return whether consecutive `cells` are adjacent, with no wall between them."""
        return all(self.is_valid_move(cell, next_cell) for cell, next_cell in pairwise(cells))

    def compute_cell_costs(self, source_cells, get_straight_cost):
        """Map each reachable cell to the minimum cost of a sequence of straights from a source."""

        def generate_successors(position):
            for bearing in ORTHOGONAL_BEARINGS:
                for end_position, length in self.generate_segments(position, bearing):
                    yield end_position, get_straight_cost(length)

        costs = compute_min_costs([get_cell_centre(cell) for cell in source_cells], generate_successors)
        return {(x // 2, y // 2): cost for (x, y), cost in costs.items()}

    def compute_move_counts(self, source_cells):
        return self.compute_cell_costs(source_cells, lambda length: length)

    def compute_run_times(self, source_cells, motion):
        return self.compute_cell_costs(source_cells, lambda length: compute_straight_cost(length, motion))

    def compute_min_move_count(self):
        return self.compute_move_counts(self.goals).get(self.start, inf)

    def compute_min_run_time(self, motion):
        return self.compute_run_times(self.goals, motion).get(self.start, inf)

    def compute_min_diagonal_run_time(self, motion):
        turn_times = build_turn_times(motion)

        def generate_successors(pose):
            position, bearing = pose
            compute_time = compute_diagonal_time if bearing % 2 else compute_straight_time
            for end_position, length in self.generate_segments(position, bearing):
                yield (end_position, bearing), compute_time(length, motion)
            for bearings, seconds in turn_times.items():
                if bearings[0] == bearing and (end_position := self.follow_bearings(position, bearings)):
                    yield (end_position, bearings[-1]), seconds

        start_poses = [(get_cell_centre(self.start), bearing) for bearing in ORTHOGONAL_BEARINGS]
        goal_poses = [(get_cell_centre(goal), bearing) for goal in self.goals for bearing in range(8)]
        costs = compute_min_costs(start_poses, generate_successors)
        return min(costs.get(pose, inf) for pose in goal_poses)

    def replay_motions(self, steps, motion):
        """Assert that `steps` form a valid diagonal run from the start to a goal, and return its seconds."""
        turn_times = build_turn_times(motion)
        position = get_cell_centre(self.start)
        previous_bearing = None
        seconds = 0.0
        for step in steps:
            bearings = tuple(map(BEARING_NAMES.index, step.half_steps))
            assert position == get_cell_centre((step.x, step.y))
            assert previous_bearing in (None, bearings[0])
            assert bearings[0] % 2 == sum(position) % 2, "a motion begins diagonally exactly on an edge"
            if len(set(bearings)) > 1:
                seconds += turn_times[bearings]
            elif bearings[0] % 2:
                seconds += compute_diagonal_time(len(bearings), motion)
            else:
                seconds += compute_straight_time(len(bearings) / 2, motion)
            position = self.follow_bearings(position, bearings)
            previous_bearing = bearings[-1]
            assert position, f"{step} is blocked by a wall"
        assert position in map(get_cell_centre, self.goals)
        return seconds
