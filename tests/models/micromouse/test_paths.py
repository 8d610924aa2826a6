"""Motion costs, step maps and optimal paths, compared with the reference implementations."""

from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.corpus import CORPUS, needs_corpus
from support.oracles.micromouse import ReferenceMaze, generate_maze_text

from tickwise import InputError
from tickwise.models import Maze, Micromouse, Motion
from tickwise.models.micromouse import best_path, step_map, time_map

HAIRPIN_MAZE = """\
+---+---+
|       |
+   +   +
|   |   |
+   +   +
| S | G |
+---+---+"""
UNKNOWN_WALL_MAZE = """\
+---+---+---+
| S . G     |
+---+---+---+"""


def build_valid_motion(turn, top_speed, **parameters):
    min_turn_seconds = Motion().cell / top_speed
    return Motion(turn=max(turn, min_turn_seconds), top_speed=top_speed, **parameters)


def convert_costs_to_array(maze, costs_by_cell):
    return np.array([[costs_by_cell.get((x, y), inf) for y in range(maze.height)] for x in range(maze.width)])


SEEDS = st.integers(0, 10**6)
MAZES = SEEDS.map(generate_maze_text).map(Maze.parse)
TURN_TIMES = {name: st.floats(0.01, 2) for name in Motion.model_fields if name.startswith("turn")}
MOTIONS = st.just(Motion()) | st.builds(
    build_valid_motion,
    top_speed=st.floats(420, 5000),
    acceleration=st.floats(100, 20_000),
    diagonal_top_speed=st.floats(420, 5000),
    **TURN_TIMES,
)


def test_straight_costs_match_half_size_table():
    expected_costs = [0, 0.287, 0.3923, 0.4775, 0.5512, 0.617, 0.6776, 0.7376, 0.7976]

    assert Motion().straight_costs(8) == pytest.approx(expected_costs, abs=5e-5)


def test_motion_accepts_classic_preset_name():
    assert Micromouse(motion="classic").motion == Motion.classic()


def test_classic_applies_overrides_to_preset():
    motion = Motion.classic(turn=0.3)

    assert (motion.cell, motion.turn) == (180, 0.3)


@pytest.mark.parametrize(
    ("parameters", "expected_message"),
    [
        ({"motion": {"top_speed": 100}}, r"top_speed must be at least base_speed \(420\), got 100"),
        ({"motion": {"acceleration": 0}}, "acceleration"),
        ({"motion": {"turn": -1}}, "turn"),
        ({"motion": {"cell": inf}}, "cell"),
        ({"motion": {"base_speed": 1300}, "diagonals": True}, "diagonal_top_speed must be at least"),
        ({"cost": "cells", "diagonals": True}, "diagonals=True requires cost='time'"),
        ({"size": 257}, "size"),
    ],
)
def test_micromouse_raises_when_parameter_is_invalid(parameters, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Micromouse(**parameters)


@given(MAZES)
def test_step_map_matches_reference(maze):
    reference = ReferenceMaze(maze)
    expected_move_counts = convert_costs_to_array(maze, reference.compute_move_counts(reference.goals))

    assert step_map(maze) == pytest.approx(expected_move_counts)


@given(MAZES, MOTIONS)
def test_time_map_matches_reference(maze, motion):
    reference = ReferenceMaze(maze)
    expected_seconds = convert_costs_to_array(maze, reference.compute_run_times([reference.start], motion))

    assert time_map(maze, [maze.start], motion=motion) == pytest.approx(expected_seconds)


def test_step_map_treats_unknown_walls_as_closed_unless_open_is_requested():
    assert step_map(UNKNOWN_WALL_MAZE).ravel().tolist() == [inf, 0, 1]
    assert step_map(UNKNOWN_WALL_MAZE, unknown="open").ravel().tolist() == [1, 0, 1]


def test_best_path_treats_unknown_walls_as_closed_unless_open_is_requested():
    assert best_path(UNKNOWN_WALL_MAZE) is None
    assert best_path(UNKNOWN_WALL_MAZE, unknown="open").cells == [(0, 0), (1, 0)]


@given(MAZES, MOTIONS)
def test_best_path_matches_reference_optimum(maze, motion):
    reference = ReferenceMaze(maze)
    expected_seconds = reference.compute_min_run_time(motion)

    fastest_plan = best_path(maze, motion=motion)

    assert (fastest_plan.seconds if fastest_plan else inf) == pytest.approx(expected_seconds)
    if fastest_plan:
        shortest_plan = best_path(maze, cost="cells", motion=motion)
        assert shortest_plan.moves == reference.compute_min_move_count()
        for plan in (fastest_plan, shortest_plan):
            assert plan.cells[0] == reference.start
            assert plan.cells[-1] in reference.goals
            assert reference.is_valid_path(plan.cells)


@settings(max_examples=200)
@given(MAZES | st.builds(Maze.generate, st.integers(3, 10), seed=SEEDS), MOTIONS)
def test_best_path_matches_reference_optimum_when_diagonals_are_enabled(maze, motion):
    reference = ReferenceMaze(maze)
    expected_seconds = reference.compute_min_diagonal_run_time(motion)

    plan = best_path(maze, motion=motion, diagonals=True)

    assert (plan.seconds if plan else inf) == pytest.approx(expected_seconds)
    if plan:
        assert reference.replay_motions(plan.motions, motion) == pytest.approx(plan.seconds)
        assert reference.is_valid_path(plan.cells)
        assert time_map(maze, motion=motion, diagonals=True)[maze.start] == pytest.approx(plan.seconds)


def test_plan_consists_of_straights_when_diagonals_are_disabled():
    assert str(best_path(HAIRPIN_MAZE)) == "straight 2 north, straight 1 east, straight 2 south"


def test_plan_names_turns_when_diagonals_are_enabled():
    plan = best_path(HAIRPIN_MAZE, diagonals=True)

    assert str(plan) == "straight 1 north, right 180, straight 1 south"
    assert plan.motions[1].half_steps == ("north", "north-east", "south-east", "south")


@needs_corpus
def test_best_path_with_diagonals_is_valid_in_every_contest_maze():
    expected_solvable_count = 137
    solvable_count = 0

    for maze in Maze.read_all(CORPUS / "mazes"):
        if plan := best_path(maze, diagonals=True):
            solvable_count += 1
            replayed_seconds = ReferenceMaze(maze).replay_motions(plan.motions, Motion())
            assert replayed_seconds == pytest.approx(plan.seconds), maze.name

    assert solvable_count == expected_solvable_count


@needs_corpus
@pytest.mark.parametrize(
    ("maze_name", "expected_seconds"),
    [("16MM2018CX", 11.243), ("16MM2019CX", 9.831), ("32MM2019HX", 24.310), ("32MM2023HX", 15.626)],
)
def test_fast_run_with_diagonals_matches_known_optimum(maze_name, expected_seconds):
    run = Micromouse(maze=CORPUS / "mazes" / "kerikun11" / f"{maze_name}.maze", diagonals=True).run()

    assert run.metrics["fast_run"] == pytest.approx(expected_seconds, abs=0.0005)
