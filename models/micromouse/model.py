"""The micromouse model, and the base class that it shares with `MmsSolver`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from textwrap import fill
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import simpy
from pydantic import Field, model_validator

from ...sim.environment import start_detached_process
from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.metric_ranges import NON_NEGATIVE, UNIT_INTERVAL
from ...sim.model import Model
from ...sim.run import Metrics, Run
from .drawing import plot_trail
from .lattice import MAX_SIDE_LENGTH
from .maze import Maze, parse_heading
from .motion import Motion
from .mouse import Mouse
from .planner import CostCriterion, PlanningOptions, validate_planning_options
from .processes import MicromouseSimulation
from .searches import SEARCHES_BY_NAME
from .trajectory import Trajectory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_SEARCH_MOVE_COUNT = 1_000_000
"""A user-defined search is stopped after this many moves."""


class MazeModel(Model):
    """The base of `Micromouse` and `MmsSolver`, which gives both the same mazes for the same seeds.

    A subclass sets `run.state` to an object with a `build_trajectory` method.
    """

    units: ClassVar = {"cells": "cells", "search_time": "s", "path_cells": "cells", "fast_run": "s"}
    metric_ranges: ClassVar = {
        **dict.fromkeys(["cells", "search_time", "path_cells", "fast_run"], NON_NEGATIVE),
        "explored": UNIT_INTERVAL,
    }

    maze: Maze | None = None
    size: int = Field(default=16, ge=3, le=MAX_SIDE_LENGTH)
    motion: Motion = Motion()

    def resolve_maze(self, run: Run) -> Maze:
        """Return `maze`, or generate one if it is None.

        Parameters
        ----------
        run
            The replication whose `"maze"` random stream generates the maze.
        """
        return self.maze or Maze.generate(self.size, seed=run.rng("maze"))

    def draw(self, ax: Axes, run: Run, time: float) -> None:
        plot_trail(run, time=time, ax=ax)

    def frames(self, run: Run) -> Sequence[float]:
        trajectory: Trajectory = run.state.build_trajectory()
        return trajectory.frames


class Micromouse(MazeModel):
    """Simulate a robot that explores a maze, proves the best path, returns to the start and runs that path.

    Parameters
    ----------
    maze
        A maze, its text or its file. By default, each run generates one.
    size
        Side length of a generated maze in cells, from 3 to 256.
    motion
        Speeds and turn times, such as "Motion(turn=0.2)" or "classic".
    cost
        What the best path minimizes: its time or its number of cells.
    diagonals
        Allow diagonals and smooth turns in the fast run. Requires cost "time".
    search
        The exploration strategy: "flood", "left_wall", "right_wall", or a function that takes the mouse and
        yields headings.

    Raises
    ------
    InputError
        If a parameter is invalid, or `diagonals` is set with `cost="cells"`.

    Notes
    -----
    The metrics are `cells` and `search_time` (moves and seconds before the fast run), `solved`, `explored`
    (the fraction of cells visited), and `path_cells` and `fast_run` (moves and seconds of the fast run, NaN
    if there was none). The tables are `moves`, `walls` and `motions`.

    Examples
    --------
    >>> from tickwise.models import Maze, Micromouse
    >>> metrics = Micromouse(maze=Maze.empty(3)).run().metrics
    >>> metrics["solved"], metrics["path_cells"], round(metrics["fast_run"], 3)
    (True, 2, 0.574)
    """

    cost: CostCriterion = "time"
    diagonals: bool = False
    search: Literal["flood", "left_wall", "right_wall"] | Callable[[Mouse], Iterable[int | str]] = "flood"

    def process(self, env: simpy.Environment, run: Run[MicromouseSimulation]) -> None:
        maze = self.resolve_maze(run)
        get_rng = partial(run.streams.get_generator, "search")
        mouse = Mouse(
            (maze.width, maze.height), maze.start, maze.goals, self._get_planning_options(), get_rng
        )
        simulation = MicromouseSimulation(run, maze, mouse, self.motion)
        run.state = simulation
        run.provide("moves", simulation.build_moves_table)
        run.provide("walls", lambda: simulation.build_trajectory().build_walls_table())
        run.provide("motions", simulation.build_motions_table)
        start_detached_process(env, simulation.run_phases(self._generate_moves(mouse)))

    def measure(self, run: Run[MicromouseSimulation]) -> Metrics:
        return run.state.compute_metrics()

    def report(self, run: Run[MicromouseSimulation]) -> str:
        simulation = run.state
        if simulation.plan:
            return fill(f"The fast run: {simulation.plan}.", width=100)
        if not simulation.is_finished:
            return "The clock stopped before the search was over."
        if self.search == "flood":
            return "No path leads from the start to a goal."
        return "The search ended without reaching a goal."

    def _get_planning_options(self) -> PlanningOptions:
        return PlanningOptions(self.cost, self.motion, self.diagonals)

    def _generate_moves(self, mouse: Mouse) -> Iterable[int]:
        if isinstance(self.search, str):
            return SEARCHES_BY_NAME[self.search](mouse)
        headings = self.search(mouse)
        if not isinstance(headings, Iterable) or isinstance(headings, str):
            raise InputError(f"search must yield headings, got the return value {truncate_repr(headings)}")
        return map(parse_heading, islice(headings, MAX_SEARCH_MOVE_COUNT))

    @model_validator(mode="after")
    def _validate_planning_options(self) -> Self:
        validate_planning_options(self._get_planning_options())
        return self
