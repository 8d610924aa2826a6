"""The `tickwise mms` command."""

import sys

import pandas as pd
import pytest
from support.mms_solvers import FLOOD_FILL_COMMAND

from tickwise.cli import main
from tickwise.models import Maze

EXIT_ON_CRASH_SOURCE = """
for command in "moveForward", "turnRight", "moveForward":
    print(command, flush=True)
    assert input() == "ack"
"""


@pytest.fixture
def maze_path(tmp_path):
    path = tmp_path / "maze.txt"
    Maze.empty(3).write(path)
    return path


def test_mms_command_scores_remaining_mazes_when_solver_fails(tmp_path, capsys):
    Maze.empty(3).with_wall((0, 0), "north").write(tmp_path / "a.txt")
    Maze.empty(3).write(tmp_path / "b.num")
    output_path = tmp_path / "scores.csv"
    solver_command = [sys.executable, "-c", EXIT_ON_CRASH_SOURCE]
    columns = ["maze", "solved", "score", "distance", "turns", "crashes", "ended"]
    expected_rows = [
        ["a.txt", False, 2000, 0, 0, 1, "died"],
        ["b.num", True, 5.5, 4, 1, 0, "exited"],
    ]

    exit_code = main(["mms", str(tmp_path), "--out", str(output_path), "--", *solver_command])

    assert exit_code == 0
    assert pd.read_csv(output_path)[columns].to_numpy().tolist() == expected_rows
    assert "Solved 1 of 2 mazes" in capsys.readouterr().out


def test_mms_command_writes_animation_for_single_maze(maze_path, tmp_path):
    animation_path = tmp_path / "run.gif"

    exit_code = main(["mms", str(maze_path), "--animate", str(animation_path), "--", *FLOOD_FILL_COMMAND])

    assert exit_code == 0
    assert animation_path.read_bytes().startswith(b"GIF")


def test_mms_command_exits_with_usage_error_when_solver_is_missing(maze_path):
    assert main(["mms", str(maze_path)]) == 2
