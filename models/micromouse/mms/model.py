"""The model that runs a solver written for the mms simulator."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Literal

import simpy
from pydantic import Field, NonNegativeFloat
from simpy.events import ProcessGenerator

from ....sim.metric_ranges import NON_NEGATIVE
from ....sim.run import Metrics, Run
from ..lattice import get_centre_cells
from ..model import MazeModel
from .command import Command
from .robot import Robot
from .session import Session

if TYPE_CHECKING:
    from matplotlib.axes import Axes

START_CELL = (0, 0)
MAX_TIMEOUT_SECONDS = 86_400
REPORT_LOG_LINE_COUNT = 20
MAX_REPORT_LINE_LENGTH = 200


class MmsSolver(MazeModel):
    """Run an external solver that controls the mouse through the mms protocol, and score it as mms does.

    Parameters
    ----------
    command
        The solver and its arguments, as a list or as a string in shell syntax. It runs without a shell.
    maze
        A maze, its text or its file. By default, each run generates one.
    size
        Side length of a generated maze in cells, from 3 to 256.
    motion
        Speeds and turn times, such as "Motion(turn=0.2)" or "classic".
    goal
        The goal cells: "centre" as in mms, or "marked" for the G cells of the maze file.
    timeout
        The wall-clock limit per maze, in seconds; at most one day.
    resets
        The simulated times at which Reset is pressed.

    Raises
    ------
    InputError
        If a parameter is invalid, or `command` does not start with an executable program.

    Notes
    -----
    The solver is started once per run, on Linux or macOS. It is not sandboxed. If it crashes, times out or
    exceeds an output limit, no exception is raised: the metrics `ended` and `detail` give the cause, and
    the other metrics cover the run up to that point. The tables are `moves`, `walls` and `log`.

    For the same seed, `MmsSolver` and `Micromouse` generate the same maze.

    Examples
    --------
    >>> import sys
    >>> from tickwise.models import Maze, MmsSolver
    >>> solver = MmsSolver(command=[sys.executable, "mms_flood_fill.py"], maze=Maze.empty(5))
    >>> metrics = solver.run().metrics
    >>> metrics["solved"], metrics["ended"], metrics["path_cells"]
    (True, 'exited', 4)
    """

    is_repeatable: ClassVar[bool] = False  # the solver is another program, with a wall-clock timeout
    units: ClassVar = {**MazeModel.units, "distance": "half-steps", "time": "s", "timeout": "s"}
    metric_ranges: ClassVar = {
        **MazeModel.metric_ranges,
        **dict.fromkeys(["score", "distance", "turns", "crashes", "time"], NON_NEGATIVE),
        **dict.fromkeys(["commands", "unknown_commands"], NON_NEGATIVE),
    }

    command: Command
    goal: Literal["centre", "marked"] = "centre"
    timeout: float = Field(default=10, gt=0, le=MAX_TIMEOUT_SECONDS)
    resets: tuple[NonNegativeFloat, ...] = ()

    def process(self, env: simpy.Environment, run: Run[Session]) -> ProcessGenerator:
        """Return the process that starts the solver and serves its requests.

        Parameters
        ----------
        env
            The simulation environment.
        run
            The replication, which receives the tables.
        """
        maze = self.resolve_maze(run)
        goals = get_centre_cells(maze.width, maze.height) if self.goal == "centre" else None
        robot = Robot(run, maze.with_marks(START_CELL, goals), self.motion, self.resets)
        session = Session(robot, self.command, self.timeout)
        run.state = session
        run.add_finalizer(session.stop_solver)
        run.provide("moves", robot.history.build_moves_table)
        run.provide("walls", robot.history.build_walls_table)
        run.provide("log", lambda: {"line": session.log_lines})
        return session.run_solver()

    def measure(self, run: Run[Session]) -> Metrics:
        """Compute the mms score and statistics, the search metrics and the solver's exit status.

        Parameters
        ----------
        run
            The replication to measure.
        """
        session = run.state
        robot = session.robot
        return {
            "score": robot.stats.score,
            "solved": robot.stats.is_solved,
            "distance": robot.stats.total.distance,
            "turns": robot.stats.total.turn_count,
            "crashes": robot.crash_count,
            "time": float(
                run.end if session.status in ("running", "stopped") else run.clock.last_effect_time
            ),
            "ended": session.status,
            **robot.history.compute_search_metrics(self.motion),
            "commands": session.command_count,
            "unknown_commands": session.unknown_command_count,
            "detail": session.status_detail,
        }

    def draw(self, ax: Axes, run: Run[Session], time: float) -> None:
        """Plot the mouse's trail and the solver's colours, texts and walls.

        Parameters
        ----------
        ax
            The axes to plot on.
        run
            The replication to plot.
        time
            The simulated time to show, in seconds.
        """
        super().draw(ax, run, time)
        robot = run.state.robot
        robot.annotations.draw_layers(ax, robot.maze, time)

    def report(self, run: Run[Session]) -> str:
        """Format the last lines of the solver's stderr, or return "" if there are none.

        Parameters
        ----------
        run
            The replication to report on.
        """
        lines = [line[:MAX_REPORT_LINE_LENGTH] for line in run.state.log_lines[-REPORT_LOG_LINE_COUNT:]]
        if not lines:
            return ""
        return "\n  ".join(["The end of its log:", *lines])
