"""Sensors, moves, turns and resets."""

import pytest
from support.mms_solvers import get_responses, run_script
from support.oracles.micromouse import BEARING_NAMES, HALF_STEPS, ReferenceMaze, get_cell_centre

from tickwise.models import Maze
from tickwise.models.micromouse import best_path

SENSOR_DIRECTIONS = ["Front", "FrontRight", "Right", "BackRight", "Back", "BackLeft", "Left", "FrontLeft"]
SENSOR_RANGE_BY_ARGUMENT = {"": 1, " 2": 2, " 5": 5}


def get_final_pose(run):
    return tuple(run["moves"].iloc[-1][["x", "y", "heading"]])


def generate_sensor_exchanges(reference_maze, position, bearing):
    """Yield (command, expected response) for each sensor and range."""
    for angle, direction in enumerate(SENSOR_DIRECTIONS):
        for argument, half_steps in SENSOR_RANGE_BY_ARGUMENT.items():
            is_free = reference_maze.follow_bearings(position, [(bearing + angle) % 8] * half_steps)
            yield f"wall{direction}{argument}", "false" if is_free else "true"


def generate_diagonal_path_exchanges(maze):
    """Yield (command, expected response) to follow the best path and read all sensors at each half-step."""
    reference_maze = ReferenceMaze(maze)
    bearing_names = [name for step in best_path(maze, diagonals=True).motions for name in step.half_steps]
    x, y = get_cell_centre((0, 0))
    previous_bearing = 0
    for bearing in map(BEARING_NAMES.index, bearing_names):
        for _ in range((bearing - previous_bearing) % 8):
            yield "turnRight45", "ack"
        yield "moveForwardHalf", "ack"
        x += HALF_STEPS[bearing][0]
        y += HALF_STEPS[bearing][1]
        previous_bearing = bearing
        yield from generate_sensor_exchanges(reference_maze, (x, y), bearing)


@pytest.mark.parametrize("seed", range(4))
def test_sensors_match_reference_along_diagonal_path(seed):
    maze = Maze.generate(7, seed=seed)
    commands, expected_responses = zip(*generate_diagonal_path_exchanges(maze))

    run = run_script("; ".join(commands), maze)

    assert get_responses(run) == list(expected_responses)
    assert run.metrics["solved"]
    assert run.metrics["crashes"] == 0


@pytest.mark.parametrize(
    ("script", "expected_pose", "expected_seconds"),
    [
        ("moveForward", (0, 1, "north"), 90 / 420),
        ("moveForward 4", (0, 4, "north"), 360 / 420),
        ("moveForwardHalf 3", (0, 1.5, "north"), 135 / 420),
        ("turnRight", (0, 0, "east"), 0.287),
        ("turnRight90", (0, 0, "east"), 0.287),
        ("turnLeft", (0, 0, "west"), 0.287),
        ("turnLeft90", (0, 0, "west"), 0.287),
        ("turnLeft45", (0, 0, "north-west"), 0.1435),
        ("moveForwardHalf; turnRight45; moveForward", (1, 1.5, "north-east"), 0.1435 + 172.2792 / 420),
    ],
)
def test_motion_command_updates_pose_and_simulated_time(script, expected_pose, expected_seconds):
    run = run_script(script)

    assert set(get_responses(run)) == {"ack"}
    assert get_final_pose(run) == expected_pose
    assert run.metrics["time"] == pytest.approx(expected_seconds)


@pytest.mark.parametrize("setup_script", ["turnLeft", "turnRight45", "moveForwardHalf; turnRight"])
def test_move_crashes_without_adding_distance_when_first_half_step_is_blocked(setup_script):
    reference_run = run_script(setup_script)

    run = run_script(f"{setup_script}; moveForward")

    assert get_responses(run)[-1] == "crash"
    assert run.metrics["crashes"] == 1
    assert get_final_pose(run) == get_final_pose(reference_run)
    assert run.metrics["distance"] == reference_run.metrics["distance"]


def test_move_stops_at_wall_and_adds_full_distance_when_later_half_step_is_blocked():
    run = run_script("moveForward 10; turnRight; moveForward")

    assert get_responses(run) == ["crash", "ack", "ack"]
    assert get_final_pose(run) == (1, 6, "east")
    assert run.metrics["distance"] == 22


def test_reset_stays_pending_until_acknowledged():
    expected_responses = ["false", "ack", "ack", "true", "true", "ack", "false"]

    run = run_script("wasReset; moveForward; turnRight; wasReset; wasReset; ackReset; wasReset", resets=[0.3])

    assert get_responses(run) == expected_responses
    assert get_final_pose(run) == (0, 0, "north")


def test_poll_reset_advances_to_reset_time_when_solver_busy_waits():
    run = run_script("; ".join(["wasReset"] * 20), resets=[60])

    assert get_responses(run)[-1] == "true"
    assert run.metrics["time"] == 60
