"""The drawing commands of mms."""

import pytest
from support.mms_solvers import get_responses, run_script

import tickwise as tw

DRAWING_SCRIPT = (
    "setWall 1 1 e!; setWall 3 3 n!; setColor 0 0 V!; setColor 1 0 r!; "
    "setColor 5 0 r!; setWall 0 -1 n!; "  # outside the maze
    "setText 2 2 a b\tc$d$efghijk!; setText 3 3 x!; "
    "turnLeft; clearWall 2 1 w!; clearColor 1 0!; clearText 3 3!; "
    "turnLeft; clearAllColor!; clearAllText!"
)
AFTER_FIRST_TURN = 0.3
AFTER_SECOND_TURN = 1


@pytest.fixture(scope="module")
def run():
    return run_script(DRAWING_SCRIPT)


def test_drawing_commands_are_valid_and_get_no_response(run):
    assert get_responses(run) == ["ack", "ack"]
    assert run.metrics["unknown_commands"] == 0


def test_colour_layer_reconstructs_earlier_states(run):
    colours = run.state.robot.annotations.colours

    assert colours.get_values_at(0) == {(0, 0): "V", (1, 0): "r"}
    assert colours.get_values_at(AFTER_FIRST_TURN) == {(0, 0): "V"}
    assert colours.get_values_at(AFTER_SECOND_TURN) == {}


def test_text_layer_contains_truncated_printable_text(run):
    texts = run.state.robot.annotations.texts

    assert texts.get_values_at(0) == {(2, 2): "a b?c$d$ef", (3, 3): "x"}
    assert texts.get_values_at(AFTER_FIRST_TURN) == {(2, 2): "a b?c$d$ef"}
    assert texts.get_values_at(AFTER_SECOND_TURN) == {}


def test_wall_is_cleared_from_either_adjacent_cell(run):
    walls = run.state.robot.annotations.walls

    assert len(walls.get_values_at(0)) == 2
    assert len(walls.get_values_at(AFTER_FIRST_TURN)) == 1


def test_picture_shows_all_layers(run):
    ax = tw.picture(run, 0)

    assert len(ax.images) == 1
    assert len(ax.texts) == 2
    assert ax.lines[-1].get_label() == "wall that it drew"
