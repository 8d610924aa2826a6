"""The record of a robot's moves and sensor readings, and the tables and metrics derived from it."""

from array import array
from math import nan
from typing import NamedTuple

import numpy as np

from ....sim.run import ColumnMapping, Metrics, Run
from ..lattice import (
    BEARINGS,
    UNKNOWN,
    convert_indices_to_points,
    create_lattice,
    get_cell,
    get_lattice_index,
)
from ..maze import Maze
from ..motion import Motion
from ..paths import best_path
from ..trajectory import FAST, PHASES, PROVE, TO_GOAL, Trajectory, convert_indices_to_cells

EVENT_NAMES = ("start", "move", "crash", "turn", "reset")
START_EVENT, MOVE_EVENT, CRASH_EVENT, TURN_EVENT, RESET_EVENT = range(len(EVENT_NAMES))


class SearchEnd(NamedTuple):
    """The numbers of recorded events and of travelled cells at the end of the search."""

    event_count: int
    travelled_cell_count: int


class History:
    """One row per move, turn, crash and reset, with the resulting pose. Row 0 is the initial pose.

    A solver does not report its phase, so the phase is inferred. The search ends at the first return to the
    start cell after the goal has been reached, provided that no new edge is sensed later.
    """

    def __init__(self, run: Run, maze: Maze) -> None:
        self._run = run
        self._maze = maze
        self._start_index = get_lattice_index(maze.start, maze.lattice_row_count)

        self._times = array("d", [0])
        self._lattice_indices = array("q", [self._start_index])
        self._bearings = array("b", [0])
        self._events = array("b", [START_EVENT])

        unknown_mask = create_lattice(maze.width, maze.height, UNKNOWN) == UNKNOWN
        self._is_unknown_edge = bytearray(unknown_mask.tobytes())
        self._discovery_times: dict[int, float] = {}

        self._current_cell = maze.start
        self._visited_cells = {maze.start}
        self._travelled_cell_count = 0
        self._event_count_at_goal: int | None = None
        self._search_end: SearchEnd | None = None

    def record_event(self, event: int, lattice_index: int, bearing: int, is_solved: bool) -> None:
        """Append a row. `is_solved` is true if this or an earlier event finished a run in a goal cell."""
        self._times.append(self._run.now)
        self._lattice_indices.append(lattice_index)
        self._bearings.append(bearing)
        self._events.append(event)
        if event == RESET_EVENT:
            self._current_cell = self._maze.start
        if is_solved and self._event_count_at_goal is None:
            self._event_count_at_goal = len(self._times)
        if is_solved and lattice_index == self._start_index and self._search_end is None:
            self._search_end = SearchEnd(len(self._times), self._travelled_cell_count)

    def record_sensed_edges(self, lattice_index: int, offset: int, half_steps: int) -> None:
        """Record the discovery of the edges within `half_steps` of `lattice_index`, in direction `offset`."""
        for index in range(lattice_index + offset, lattice_index + offset * (half_steps + 1), offset):
            if self._is_unknown_edge[index]:
                self._is_unknown_edge[index] = False
                self._discovery_times[index] = self._run.now
                self._search_end = None

    def record_half_step(self, source_index: int, target_index: int) -> None:
        """Record the cell that contains the half-step between two adjacent lattice indices."""
        source_x, source_y = get_cell(source_index, self._maze.lattice_row_count)
        target_x, target_y = get_cell(target_index, self._maze.lattice_row_count)
        cell = min(source_x, target_x), min(source_y, target_y)  # an edge maps to its north or east cell
        if cell != self._current_cell:
            self._current_cell = cell
            self._travelled_cell_count += 1
            self._visited_cells.add(cell)

    def compute_search_metrics(self, motion: Motion) -> Metrics:
        """Compute the metrics that `Micromouse` also reports, with the same definitions."""
        search_end = self._search_end or SearchEnd(len(self._times), self._travelled_cell_count)
        known_maze = self.build_trajectory().build_known_maze(np.inf)
        plan = best_path(known_maze, motion=motion)
        return {
            "cells": search_end.travelled_cell_count,
            "search_time": self._times[search_end.event_count - 1],
            "explored": len(self._visited_cells) / (self._maze.width * self._maze.height),
            "path_cells": plan.moves if plan else nan,
            "fast_run": plan.seconds if plan else nan,
        }

    def build_trajectory(self) -> Trajectory:
        """Build the trajectory up to the current time."""
        phases = np.full(len(self._times), TO_GOAL)
        if self._event_count_at_goal is not None:
            phases[self._event_count_at_goal :] = PROVE
        if self._search_end is not None:
            phases[self._search_end.event_count :] = FAST
        reset_indices = np.flatnonzero(np.array(self._events) == RESET_EVENT)
        return Trajectory(
            maze=self._maze,
            times=np.array(self._times),
            lattice_indices=np.array(self._lattice_indices, np.int64),
            bearings=np.array(self._bearings, np.int64),
            phases=phases,
            edges=np.array(list(self._discovery_times), np.int64),
            discovery_times=np.array(list(self._discovery_times.values())),
            reset_indices=tuple(reset_indices.tolist()),
        )

    def build_moves_table(self) -> ColumnMapping:
        """Build the `moves` table, which omits the initial pose."""
        trajectory = self.build_trajectory()
        row_count = self._maze.lattice_row_count
        lattice_indices = trajectory.lattice_indices[1:]
        x, y = convert_indices_to_points(lattice_indices, row_count).T
        return {
            "time": trajectory.times[1:],
            "phase": np.array(list(PHASES))[trajectory.phases[1:]],
            "cell": convert_indices_to_cells(lattice_indices, row_count),
            "heading": np.array(BEARINGS)[trajectory.bearings[1:]],
            "event": np.array(EVENT_NAMES)[np.array(self._events)[1:]],
            "x": x,
            "y": y,
        }

    def build_walls_table(self) -> ColumnMapping:
        """Build the `walls` table."""
        return self.build_trajectory().build_walls_table()
