"""The SimPy process that moves the mouse through one maze, and the results that it records."""

from collections.abc import Iterable
from math import nan

import numpy as np
from simpy.events import NORMAL, ProcessGenerator

from ...sim.arrays import FloatArray, IntArray
from ...sim.environment import create_timeout_at
from ...sim.errors import InputError
from ...sim.run import ColumnMapping, Metrics, Run
from ..grid.headings import HEADING_NAMES, NORTH
from .lattice import (
    BEARINGS,
    UNKNOWN,
    create_lattice,
    get_bearing_offsets,
    get_cell_strides,
    get_lattice_index,
)
from .maze import Maze
from .motion import Motion
from .mouse import Mouse
from .plan import Plan, Step
from .trajectory import FAST, HOME, PHASES, PROVE, TO_GOAL, Trajectory, convert_indices_to_cells

QUARTER_TURN_COUNTS = (0, 1, 2, 1)
"""The quarter turns before a move straight ahead, right, back and left."""


class MicromouseSimulation:
    """The state of one run. It owns the true maze, and reveals only the cells that the mouse visits."""

    def __init__(self, run: Run, maze: Maze, mouse: Mouse, motion: Motion) -> None:
        self.maze = maze
        self.mouse = mouse
        self.plan: Plan | None = None
        """The fast run, once it has started."""
        self.search_time: float | None = None
        self.is_finished = False
        self._environment = run.env
        self._start_time = run.start_time
        cell_seconds = motion.search_seconds_per_cell
        self._move_seconds = [cell_seconds + turn_count * motion.turn for turn_count in QUARTER_TURN_COUNTS]
        """The duration of a move, indexed by the change of heading."""
        self._headings = bytearray()
        """The heading of each move before the fast run."""
        self._total_move_seconds = 0.0
        self._return_start_index: int | None = None
        self._visited = {mouse.lattice_index}
        mouse.record_exits(maze.exit_masks[mouse.lattice_index])

    @property
    def is_solved(self) -> bool:
        """Whether the mouse has visited a goal cell."""
        return not self._visited.isdisjoint(self.mouse.goal_indices)

    def run_phases(self, search_headings: Iterable[int]) -> ProcessGenerator:
        """Execute the search and, if it reached a goal, the return to the start and the fast run."""
        yield from self._execute_moves(search_headings)
        if self.is_solved:
            self._return_start_index = len(self._headings)
            yield from self._execute_moves(self.mouse.go_home())
            self.plan = self.mouse.best_path()
        self.search_time = self._total_move_seconds
        if self.plan:
            yield self._environment.timeout(self.plan.seconds)
        self.is_finished = True

    def _execute_moves(self, headings: Iterable[int]) -> ProcessGenerator:
        # This loop is the hot path, so attributes are bound to locals.
        env, start_time, mouse = self._environment, self._start_time, self.mouse
        visited, move_seconds, exit_masks = self._visited, self._move_seconds, self.maze.exit_masks
        strides = get_cell_strides(self.maze.lattice_row_count).tolist()
        record_heading = self._headings.append
        index = mouse.lattice_index
        total_seconds = self._total_move_seconds
        for heading in headings:
            if not exit_masks[index] >> heading & 1:
                raise InputError(
                    f"search must yield an open heading, got {HEADING_NAMES[heading]!r}, "
                    f"which is a wall of cell {mouse.cell}"
                )
            total_seconds += move_seconds[heading - mouse.heading]
            yield create_timeout_at(env, start_time + total_seconds, NORMAL)
            index += strides[heading]
            mouse.lattice_index = index
            mouse.heading = heading
            record_heading(heading)
            if index not in visited:
                visited.add(index)
                mouse.record_exits(exit_masks[index])
        self._total_move_seconds = total_seconds

    def compute_metrics(self) -> Metrics:
        """Compute the metrics so far. Those of the fast run are NaN until it has finished."""
        visited = self._visited
        if self.plan:
            centres, positions = self.plan.cell_entries
            visited = visited.union(centres[positions < self._count_fast_run_positions()].tolist())
        finished_plan = self.plan if self.is_finished else None
        return {
            "cells": len(self._headings),
            "solved": self.is_solved,
            "search_time": float(self._elapsed_time if self.search_time is None else self.search_time),
            "explored": len(visited) / (self.maze.width * self.maze.height),
            "path_cells": finished_plan.moves if finished_plan else nan,
            "fast_run": finished_plan.seconds if finished_plan else nan,
        }

    def build_trajectory(self) -> Trajectory:
        """Build the trajectory so far: one position per search move, then one per fast-run half-step."""
        row_count = self.maze.lattice_row_count
        headings = np.array([NORTH, *self._headings])
        start_index = get_lattice_index(self.maze.start, row_count)
        indices = np.cumsum(np.append(start_index, get_cell_strides(row_count)[headings[1:]]))
        times = np.cumsum(np.append(0, np.take(self._move_seconds, np.diff(headings))))
        bearings = 2 * headings
        phases = self._label_search_phases(indices)
        edges, discovery_times = self._get_discovered_edges(times, indices)
        if plan := self.plan:
            position_count = self._count_fast_run_positions()
            times = np.append(times, times[-1] + plan.times[1:position_count])
            indices = np.append(indices, plan.lattice_indices[1:position_count])
            bearings = np.append(bearings, plan.bearings[: position_count - 1])
            phases = np.append(phases, np.full(position_count - 1, FAST))
        return Trajectory(self.maze, times, indices, bearings, phases, edges, discovery_times)

    def build_moves_table(self) -> ColumnMapping:
        """Build the table with one row per cell entered."""
        trajectory = self.build_trajectory()
        search_move_count = len(self._headings)
        positions = np.arange(1, search_move_count + 1)
        centres = trajectory.lattice_indices[positions]
        if self.plan:
            plan_centres, plan_positions = self.plan.cell_entries
            is_reached = plan_positions < self._count_fast_run_positions()
            centres = np.append(centres, plan_centres[is_reached])
            positions = np.append(positions, search_move_count + plan_positions[is_reached])
        return {
            "time": trajectory.times[positions],
            "phase": np.array(list(PHASES))[trajectory.phases[positions]],
            "cell": convert_indices_to_cells(centres, self.maze.lattice_row_count),
            "heading": np.array(BEARINGS)[trajectory.bearings[positions]],
        }

    def build_motions_table(self) -> ColumnMapping:
        """Build the table with one row per motion of the fast run."""
        steps = self.plan.motions if self.plan else []
        return {name: [getattr(step, name) for step in steps] for name in Step._fields}

    @property
    def _elapsed_time(self) -> float:
        return self._environment.now - self._start_time

    def _count_fast_run_positions(self) -> int:
        """Count the positions of the plan that the mouse has reached."""
        assert self.plan and self.search_time is not None
        if self.is_finished:
            return len(self.plan.lattice_indices)
        return int(self.plan.times.searchsorted(self._elapsed_time - self.search_time, side="right"))

    def _label_search_phases(self, centres: IntArray) -> IntArray:
        """Return the phase of each position before the fast run."""
        phases = np.full(len(centres), TO_GOAL)
        if self.is_solved:
            first_goal_position = np.isin(centres, list(self.mouse.goal_indices)).argmax()
            phases[first_goal_position + 1 :] = PROVE
        if self._return_start_index is not None:
            phases[self._return_start_index + 1 :] = HOME
        return phases

    def _get_discovered_edges(self, times: FloatArray, centres: IntArray) -> tuple[IntArray, FloatArray]:
        """Return the inner edges adjacent to `centres`, and the time at which each was first sensed."""
        maze = self.maze
        sensed_edges = (centres[:, None] + get_bearing_offsets(maze.lattice_row_count)[::2]).ravel()
        first_occurrences = np.sort(np.unique(sensed_edges, return_index=True)[1])
        initial_map = create_lattice(maze.width, maze.height, UNKNOWN)
        discoveries = first_occurrences[initial_map.flat[sensed_edges[first_occurrences]] == UNKNOWN]
        return sensed_edges[discoveries], times[discoveries // len(HEADING_NAMES)]
