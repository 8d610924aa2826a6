"""`MmsSolver`, with the example solvers."""

import shutil
import sys

import pytest
import simpy
from support.mms_solvers import EMPTY_MAZE, EXAMPLES_DIRECTORY, FLOOD_FILL_COMMAND, run_script
from support.oracles.micromouse import ReferenceMaze

from tickwise.models import Maze, Micromouse, MmsSolver


def test_flood_fill_example_finds_shortest_path():
    maze = Maze.generate(seed=1)
    reference_maze = ReferenceMaze(maze)

    run = MmsSolver(command=FLOOD_FILL_COMMAND, maze=maze).run()

    moves = run["moves"].query("event == 'move'")
    assert (run.metrics["solved"], run.metrics["ended"], run.metrics["crashes"]) == (True, "exited", 0)
    assert reference_maze.is_valid_path([(0, 0), *moves["cell"]])
    assert (moves["phase"] == "fast").sum() == reference_maze.compute_min_move_count()
    assert run.metrics["distance"] == 2 * len(moves)


@pytest.mark.skipif(not shutil.which("node"), reason="requires Node.js")
def test_left_wall_example_matches_built_in_search():
    maze = Maze.generate(8).with_marks(goals=[(7, 7)])
    expected_moves = Micromouse(maze=maze, search="left_wall").run()["moves"].query("phase == 'goal'")

    run = MmsSolver(command=["node", EXAMPLES_DIRECTORY / "mms_left_wall.js"], maze=maze, goal="marked").run()

    moves = run["moves"].query("event == 'move'")
    assert run.metrics["solved"]
    assert moves["cell"].tolist() == expected_moves["cell"].tolist()
    assert moves["time"].tolist() == pytest.approx(expected_moves["time"].tolist())


@pytest.fixture(scope="module")
def shared_environment_runs():
    env = simpy.Environment()
    solver_run = MmsSolver(command=FLOOD_FILL_COMMAND, size=6).start(env, seed=4)
    micromouse_run = Micromouse(size=6).start(env, seed=4)
    env.run()
    return solver_run, micromouse_run


def test_solver_generates_same_maze_as_micromouse_for_same_seed(shared_environment_runs):
    solver_run, micromouse_run = shared_environment_runs

    assert solver_run.state.build_trajectory().maze == micromouse_run.state.build_trajectory().maze


def test_solver_metrics_are_unchanged_when_environment_is_shared(shared_environment_runs):
    solver_run, _ = shared_environment_runs
    expected_metrics = solver_run.model.run(seed=4).metrics

    assert solver_run.metrics == expected_metrics


@pytest.mark.parametrize(("params", "expected_solved"), [({}, False), ({"goal": "marked"}, True)])
def test_solver_uses_marked_goal_cells_only_when_goal_is_marked(params, expected_solved):
    maze = EMPTY_MAZE.with_marks(goals=[(0, 1)])

    run = run_script("moveForward", maze, **params)

    assert run.metrics["solved"] is expected_solved


def test_time_metric_excludes_time_after_exit_when_until_is_later():
    solver = MmsSolver(command=FLOOD_FILL_COMMAND, maze=Maze.empty(3))
    expected_metrics = solver.run().metrics

    assert solver.run(until=1000).metrics == expected_metrics


def test_time_metric_equals_until_when_run_is_stopped():
    source = "print('turnLeft', *20 * ['wasReset'], sep='\\n')"  # the last event before `until` is at 0.287
    solver = MmsSolver(command=[sys.executable, "-IS", "-c", source], maze=Maze.empty(3), resets=[100])

    metrics = solver.run(until=0.9).metrics

    assert (metrics["ended"], metrics["time"]) == ("stopped", 0.9)
