"""Optimal path planning on a lattice, either once or incrementally as walls are discovered."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Literal, NamedTuple

import numpy as np

from ...sim.arrays import IntArray
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name
from .dijkstra import (
    COST_TOLERANCE,
    END_POSE_COLUMN,
    NO_STATE,
    POSE_BITS,
    POSE_COUNT,
    Costs,
    reconstruct_path,
    run_dijkstra_diagonal,
    run_dijkstra_orthogonal,
)
from .lattice import Cell, Lattice, get_bearing_offsets, get_lattice_index
from .motion import Motion
from .plan import TURN_SIGNS, TURN_TYPES, Plan

type CostCriterion = Literal["time", "cells"]

BOUND_MARGIN_CELLS = 5
"""The increase in optimal cost, in one-cell straights, after which the upper bounds are recomputed."""


class PlanningOptions(NamedTuple):
    """The parameters that define the optimal path."""

    cost: CostCriterion
    motion: Motion
    diagonals: bool


class MotionCostTables(NamedTuple):
    """The motions and their costs on a lattice of one shape, in the layout that the kernels take."""

    segment_times: Costs
    """The seconds of a straight (row 0) and, if enabled, of a diagonal (row 1), by length."""
    segment_costs: Costs
    """The same layout, in the units of the cost criterion."""
    turns: IntArray
    """Indexed [bearing, turn_index, column]; see dijkstra.py for the columns."""
    turn_costs: Costs


def validate_planning_options(options: PlanningOptions) -> None:
    """Raise `InputError` if `options` has an unknown cost or an unsupported combination."""
    if options.cost not in ("time", "cells"):
        raise InputError(format_unknown_name("cost", options.cost, ["time", "cells"]))
    if options.diagonals:
        if options.cost == "cells":
            raise InputError("diagonals=True requires cost='time', got cost='cells'")
        options.motion.validate_top_speed("diagonal_top_speed")


@lru_cache(maxsize=256)
def _build_cost_tables(column_count: int, row_count: int, options: PlanningOptions) -> MotionCostTables:
    validate_planning_options(options)
    motion = options.motion
    max_length = max(column_count, row_count)
    if options.diagonals:
        times = np.array(
            [motion.compute_straight_times(max_length), motion.compute_diagonal_times(max_length)]
        )
        return MotionCostTables(times, times, *_build_turn_tables(row_count, motion))
    times = motion.straight_costs(max_length)[None]
    costs = times
    if options.cost == "cells":
        # Time only breaks ties: it is scaled so that its sum over any path is less than one cell.
        costs = np.arange(max_length + 1) + times / (times[0, 2] * column_count * row_count)
    no_turns = np.zeros((8, 0, END_POSE_COLUMN + 1), np.int64)
    return MotionCostTables(times, costs, no_turns, np.zeros((8, 0)))


def _build_turn_tables(row_count: int, motion: Motion) -> tuple[IntArray, Costs]:
    """Tabulate the left and right turns from each bearing. Unused rows have infinite cost."""
    max_turn_count = len(TURN_SIGNS) * sum(not turn.from_edge for turn in TURN_TYPES)
    turns = np.zeros((8, max_turn_count, END_POSE_COLUMN + 1), np.int64)
    costs = np.full((8, max_turn_count), np.inf)
    for bearing in range(8):
        signed_turns = [
            (turn, sign)
            for turn in TURN_TYPES
            if turn.from_edge == bearing % 2
            for sign in TURN_SIGNS.values()
        ]
        for turn_index, (turn, sign) in enumerate(signed_turns):
            bearings = (bearing + sign * np.array(turn.relative_bearings)) % 8
            turns[bearing, turn_index, : len(bearings)] = get_bearing_offsets(row_count)[bearings]
            turns[bearing, turn_index, END_POSE_COLUMN] = bearings[-1] // 2
            costs[bearing, turn_index] = getattr(motion, turn.duration_field)
    return turns, costs


class Planner:
    """Plan the optimal path from `start` to one of `goals`.

    Every motion costs the same in both directions, so the search runs from the goals and the parent links
    lead from the start to a goal. The planner references `lattice` and sees later changes to it.
    """

    def __init__(
        self,
        lattice: Lattice,
        blocking_threshold: int,
        start: Cell,
        goals: Iterable[Cell],
        options: PlanningOptions,
    ) -> None:
        column_count, row_count = lattice.shape
        tables = _build_cost_tables(column_count, row_count, options)
        self._row_count = row_count
        self._options = options
        self._tables = tables
        self._pose_bits = POSE_BITS if options.diagonals else 0
        self._start_index = get_lattice_index(start, row_count)
        self._start_states = self._encode_states([start])
        self._goal_states = self._encode_states(goals)

        state_count = lattice.size << self._pose_bits
        self._upper_bounds = np.full(state_count, np.inf)
        self._costs = np.full(state_count, np.inf)
        self._motion_boundaries = np.empty(state_count, np.int64)
        self._reached_count = 0
        parents = np.full(state_count, NO_STATE, np.int32)
        queue = np.empty(state_count, np.int32)

        flat_lattice = lattice.ravel()
        offsets = get_bearing_offsets(row_count)
        if options.diagonals:
            self._run_dijkstra = partial(
                run_dijkstra_diagonal, flat_lattice, blocking_threshold, offsets,
                tables.segment_costs, tables.turns, tables.turn_costs,
                self._upper_bounds, self._costs, parents, queue,
            )  # fmt: skip
        else:
            self._run_dijkstra = partial(
                run_dijkstra_orthogonal, flat_lattice, blocking_threshold, offsets, tables.segment_costs[0],
                self._upper_bounds, self._costs, parents, queue,
            )  # fmt: skip
        self._reconstruct_path = partial(
            reconstruct_path, flat_lattice, blocking_threshold, row_count, tables.turns, self._pose_bits,
            self._costs, parents, self._start_states, self._motion_boundaries,
        )  # fmt: skip

    def compute_costs(self) -> Costs:
        """Compute the minimum cost from each state to a goal."""
        self._reached_count = self._run_dijkstra(self._reached_count, self._goal_states, NO_STATE)
        return self._costs

    def find_path(self) -> IntArray | None:
        """Return the lattice indices of the optimal path, or None if no goal is reachable."""
        self._reached_count = self._run_dijkstra(self._reached_count, self._goal_states, self._start_index)
        path = self._reconstruct_path()
        return path if len(path) else None

    def build_plan(self) -> Plan | None:
        """Return the optimal path with its motions, or None if no goal is reachable."""
        path = self.find_path()
        if path is None:
            return None
        # The buffer is valid up to the boundary at the end of the path.
        motion_count = np.argmax(self._motion_boundaries[: len(path)] == len(path) - 1)
        boundaries = self._motion_boundaries[: motion_count + 1].copy()
        options = self._options
        return Plan(
            path, boundaries, self._row_count, options.motion, self._tables.segment_times, options.diagonals
        )

    def _encode_states(self, cells: Iterable[Cell]) -> IntArray:
        """Return the states of every pose at the centres of `cells`."""
        indices = sorted(get_lattice_index(cell, self._row_count) for cell in cells)
        pose_bits = self._pose_bits
        return np.array([index << pose_bits | pose for index in indices for pose in range(1 << pose_bits)])


class IncrementalPlanner(Planner):
    """Replan on a lattice that gains walls, searching only the states near the previous optimal path.

    A new wall never lowers the cost from the start to a state. After one full search from the start, a search
    from the goals can therefore prune every state whose two costs sum to more than the optimal cost plus a
    margin. A path that the pruned search finds is optimal. If it finds none, the full search is repeated.
    """

    _has_upper_bounds = False

    def find_path(self) -> IntArray | None:
        if self._has_upper_bounds and (path := super().find_path()) is not None:
            return path
        self._costs.fill(np.inf)
        self._upper_bounds.fill(np.inf)
        self._reached_count = self._run_dijkstra(self._reached_count, self._start_states, NO_STATE)
        costs_from_start = self._costs
        optimal_cost = costs_from_start[self._goal_states].min()
        if optimal_cost == np.inf:
            return None
        max_path_cost = (
            optimal_cost * (1 + COST_TOLERANCE) + BOUND_MARGIN_CELLS * self._tables.segment_costs[0, 1]
        )
        if self._options.diagonals:
            # The search from the goals passes each position in the opposite pose.
            costs_from_start = np.roll(
                costs_from_start.reshape(-1, POSE_COUNT), POSE_COUNT // 2, axis=1
            ).ravel()
        np.subtract(max_path_cost, costs_from_start, out=self._upper_bounds)
        self._costs[:] = self._upper_bounds
        self._has_upper_bounds = True
        return super().find_path()
