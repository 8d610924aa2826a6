"""The statistics and the score of mms."""

import pytest
from support.mms_solvers import get_responses, run_script

from tickwise.models import Maze

TO_CENTRE = "moveForward 3; turnRight; moveForward 2"
HIGHER_COST_PATH = "moveForward 3; turnRight; moveForward; moveForward"
EQUAL_COST_SHORTER_PATH = "moveForward 3; turnRight; moveForwardHalf; moveForwardHalf 2"
BACK_TO_START = "turnLeft; turnLeft; moveForward 2; turnLeft; moveForward 3; turnLeft; turnLeft"


def query_counters(script, scope):
    """Return the distance, turns and effective distance of `scope` after `script`, separated by spaces."""
    queries = [f"getStat {scope}-{counter}" for counter in ("distance", "turns", "effective-distance")]
    run = run_script("; ".join([script, *queries]))
    return " ".join(get_responses(run)[-len(queries) :])


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("moveForwardHalf", "1 0 1"),
        ("moveForward", "2 0 2"),
        ("moveForwardHalf 3", "3 0 2.5"),
        ("moveForward 5", "10 0 6"),
        ("moveForward 1234567", "2469134 0 1.23457e+06"),
        ("turnRight45; turnLeft", "0 2 0"),
    ],
)
def test_totals_count_moves_and_turns(script, expected):
    assert query_counters(script, "total") == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("turnRight; moveForward; turnLeft", "2 1 2"),
        ("moveForward; turnRight; ackReset; moveForward 0", "2 1 2"),
        (f"{TO_CENTRE}; {BACK_TO_START}; moveForward", "2 0 2"),
    ],
)
def test_run_starts_only_with_move_from_start_cell(script, expected):
    assert query_counters(script, "current-run") == expected


@pytest.mark.parametrize(
    ("script", "scope", "expected"),
    [
        (TO_CENTRE, "best-run", "10 1 7"),
        (f"{TO_CENTRE}; turnLeft; moveForward", "current-run", "10 1 7"),
        ("moveForward 3; turnRight; moveForward 3", "best-run", "-1 -1 -1"),
        ("moveForward 3; turnRight; moveForwardHalf 3", "best-run", "9 1 6.5"),
    ],
)
def test_run_finishes_only_when_move_ends_in_goal_cell(script, scope, expected):
    assert query_counters(script, scope) == expected


def test_run_finishes_when_turn_ends_in_goal_cell():
    run = run_script("getStat score; turnLeft; getStat score", Maze.empty(1))

    assert get_responses(run) == ["2000", "ack", "0.1"]


def test_run_is_abandoned_when_move_ends_in_start_cell():
    script = "moveForward; turnLeft; turnLeft; moveForward; turnLeft"

    assert query_counters(script, "current-run") == "4 2 4"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"{HIGHER_COST_PATH}; {BACK_TO_START}; {TO_CENTRE}", "10 1 7"),
        (f"{TO_CENTRE}; {BACK_TO_START}; {HIGHER_COST_PATH}", "10 1 7"),
        (EQUAL_COST_SHORTER_PATH, "9 1 7"),
        (f"{TO_CENTRE}; {BACK_TO_START}; {EQUAL_COST_SHORTER_PATH}", "10 1 7"),
    ],
)
def test_best_run_is_replaced_only_by_strictly_lower_cost(script, expected):
    assert query_counters(script, "best-run") == expected


@pytest.mark.parametrize(
    ("script", "scope", "expected"),
    [
        ("moveForward; ackReset; turnRight", "total", "2 1 2"),
        ("moveForward; ackReset; ackReset; moveForward", "total", "4 0 19"),
        (f"ackReset; {TO_CENTRE}", "best-run", "10 1 22"),
        (f"ackReset; {TO_CENTRE}; {BACK_TO_START}; moveForward", "current-run", "2 0 2"),
    ],
)
def test_reset_penalty_is_added_once_when_next_run_starts(script, scope, expected):
    assert query_counters(script, scope) == expected


def test_score_is_best_run_cost_plus_tenth_of_total_cost():
    expected_scores = ["2000", "8.8", "10"]

    run = run_script(f"getStat score; {TO_CENTRE}; getStat score; {BACK_TO_START}; getStat score")

    assert [response for response in get_responses(run) if response != "ack"] == expected_scores
    assert (run.metrics["score"], run.metrics["distance"], run.metrics["turns"]) == (10, 20, 6)
