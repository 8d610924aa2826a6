"""Parsing of mms commands."""

import pytest
from support.mms_solvers import get_responses, run_script

INVALID_COMMANDS = [
    "MazeWidth",
    "mazeWidth 1",
    "turnLeft 2",
    "wallFront 1 2",
    "moveForward 1 2",
    "getStat",
    "getStat x",
    "setWall 0 0 q",
    "setColor 0 0 z",
    "setColor a 0 r",
    "clearText 0",
    "clearColor 0 0 r",
]


def test_parser_ignores_extra_spaces_and_carriage_returns():
    run = run_script("mazeWidth;   maze\rHeight \r")

    assert get_responses(run) == ["5", "7"]


@pytest.mark.parametrize("count", ["0", "-3", "far", "1.5", "99999999999"])
def test_invalid_count_defaults_to_1_for_sensor_and_crashes_move(count):
    commands = [f"{name} {count}" for name in ("wallFront", "wallLeft", "moveForward", "moveForwardHalf")]
    expected_responses = ["false", "true", "crash", "crash", "0"]

    run = run_script("; ".join([*commands, "getStat total-distance"]))

    assert get_responses(run) == expected_responses


def test_invalid_commands_are_counted_and_get_no_response():
    run = run_script("!; ".join([*INVALID_COMMANDS, "mazeHeight"]))

    assert get_responses(run) == ["7"]
    assert run.metrics["unknown_commands"] == len(INVALID_COMMANDS)
