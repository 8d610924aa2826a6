"""Solvers for the tests of the mms host. They run as real subprocesses."""

import sys
from pathlib import Path

from tickwise.models import Maze, MmsSolver

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"
FLOOD_FILL_COMMAND = [sys.executable, "-IS", str(EXAMPLES_DIRECTORY / "mms_flood_fill.py")]

EMPTY_MAZE = Maze.empty(5, 7)
"""Its centre cell is (2, 3)."""

ECHO_SOLVER_SOURCE = """
import sys
for line in sys.argv[1:]:
    print(line.removesuffix("!"), flush=True)
    if not line.endswith("!"):
        print(input(), file=sys.stderr)
"""
"""Sends each argument as a command, and writes the responses to stderr."""

REACH_GOAL_SOURCE = """
import os, sys, time
def send_request(command):
    print(command, flush=True)
    return input()
for command in "moveForward", "turnRight", "moveForward":
    send_request(command)
"""
"""Drives to the centre of an empty 3 x 3 maze."""


def run_script(script, maze=EMPTY_MAZE, **params):
    """Run the commands in `script`, separated by "; ". After a command that ends in "!", read no response."""
    command = [sys.executable, "-IS", "-c", ECHO_SOLVER_SOURCE, *script.split("; ")]
    run = MmsSolver(command=command, maze=maze, **params).run()
    assert run.metrics["ended"] == "exited", run.metrics
    return run


def get_responses(run):
    """Return the responses that the solver of `run_script` received."""
    return run["log"]["line"].tolist()


def build_solver(source_after_goal, model_class=MmsSolver, **params):
    """Build a solver that reaches the goal and then executes `source_after_goal`."""
    command = [sys.executable, "-IS", "-c", REACH_GOAL_SOURCE + source_after_goal]
    return model_class(command=command, maze=Maze.empty(3), **params)
