"""The strategies, which choose an animal's move while it sees the other animal."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ...sim.errors import InputError
from ...sim.formatting import make_index_label, truncate_repr
from ...sim.run import Run
from ..grid.headings import HEADING_NAMES
from .board import Board
from .formats import Cell
from .planners import allocate_workspace, choose_bfs_cat_move, choose_greedy_mouse_move
from .rules import TURN_PRIORITY, TURNS, ChaseRules, apply_move
from .solver import (
    BFS_CAT,
    DIRECTION_MASK,
    FORCING_CAT,
    OMNISCIENT_CAT,
    GameSolution,
    get_unsafe_directions,
    solve_game,
)
from .view import View

type Strategy = Callable[[int, int], int]
"""Maps an animal's pose and its opponent's pose to the animal's next pose."""

RANDOM_MOVE_PROBABILITY = 0.1
"""How often the optimal cat moves at random when no capture is possible, so that it leaves safe cycles."""


class StrategyFactory:
    """Builds the strategies of one run, which share a workspace and the solver's tables."""

    def __init__(self, rules: ChaseRules, board: Board, run: Run) -> None:
        self._board = board
        self._run = run
        self._grid = grid = board.terrain
        self._exits = grid.exits.copy()  # the BFS cat modifies it during a search
        self._strides = grid.strides
        self._sight = grid.clamp_sight(rules.sight)
        self._turn = rules.turn
        self._workspace = allocate_workspace(len(self._exits))
        self._solutions_by_cat_type: dict[int, GameSolution] = {}

    def get_cat_strategy(self, cat: str | Callable[[View], Any]) -> Strategy | None:
        """Return the strategy for a value of the `cat` parameter, or None for "blind"."""
        if callable(cat):
            return self._wrap_user_strategy(cat)
        if cat == "bfs":
            return cache(self._choose_bfs_move)
        if cat == "optimal":
            return self._choose_optimal_cat_move  # randomised, so not cached
        return None

    def get_mouse_strategy(self, mouse: str | Callable[[View], Any]) -> Strategy | None:
        """Return the strategy for a value of the `mouse` parameter, or None for "blind"."""
        if callable(mouse):
            return self._wrap_user_strategy(mouse)
        if mouse == "greedy":
            return cache(self._choose_greedy_move)
        if mouse == "optimal":
            return cache(self._choose_optimal_mouse_move)
        return None

    def _choose_bfs_move(self, cat_pose: int, mouse_pose: int) -> int:
        return choose_bfs_cat_move(
            self._exits, self._strides, self._workspace, cat_pose, mouse_pose, self._sight
        )

    def _choose_greedy_move(self, mouse_pose: int, cat_pose: int) -> int:
        return choose_greedy_mouse_move(self._exits, self._strides, self._workspace, mouse_pose, cat_pose)

    def _choose_optimal_mouse_move(self, mouse_pose: int, cat_pose: int) -> int:
        """Prefer a move that is safe from any cat, then from the BFS cat, then the latest capture."""
        for cat_type in (OMNISCIENT_CAT, BFS_CAT):
            capture_mask, _, deciding_direction = self._look_up_state(cat_type, cat_pose, mouse_pose)
            safe_mask = self._exits.item(mouse_pose >> 2) & ~get_unsafe_directions(capture_mask)
            if safe_mask:
                return apply_move(self._strides, mouse_pose, safe_mask)
        return apply_move(self._strides, mouse_pose, 1 << deciding_direction)

    def _choose_optimal_cat_move(self, cat_pose: int, mouse_pose: int) -> int:
        """Prefer a forced capture, then the winning reply to a sampled mouse move, then the BFS move."""
        _, ticks_to_capture, deciding_direction = self._look_up_state(FORCING_CAT, cat_pose, mouse_pose)
        if ticks_to_capture:
            return apply_move(self._strides, cat_pose, 1 << deciding_direction)

        capture_mask, _, _ = self._look_up_state(OMNISCIENT_CAT, cat_pose, mouse_pose)
        if capture_mask:
            predicted_mouse_mask = self._sample_direction(get_unsafe_directions(capture_mask))
            winning_mask = sum(
                1 << heading
                for heading in range(4)
                if capture_mask >> 4 * heading & DIRECTION_MASK & predicted_mouse_mask
            )
            return apply_move(self._strides, cat_pose, self._sample_direction(winning_mask))

        if self._run.rng("cat").random() < RANDOM_MOVE_PROBABILITY:
            exit_mask = self._exits.item(cat_pose >> 2)
            return apply_move(self._strides, cat_pose, self._sample_direction(exit_mask))
        return self._choose_bfs_move(cat_pose, mouse_pose)

    def _look_up_state(self, cat_type: int, cat_pose: int, mouse_pose: int) -> tuple[int, int, int]:
        """Return the state's capture mask, ticks to capture and deciding direction. Solves on first use."""
        solution = self._solutions_by_cat_type.get(cat_type)
        if solution is None:
            solution = solve_game(self._grid, self._sight, TURNS[self._turn], cat_type)
            self._solutions_by_cat_type[cat_type] = solution
        state = solution.get_state_index(cat_pose, mouse_pose >> 2)
        return (
            solution.capture_masks.item(state),
            solution.ticks_to_capture.item(state),
            solution.deciding_directions.item(state),
        )

    def _sample_direction(self, direction_mask: int) -> int:
        """Return one set bit of `direction_mask`, sampled uniformly."""
        bits = [1 << heading for heading in range(4) if direction_mask >> heading & 1]
        return bits[int(self._run.rng("cat").random() * len(bits))]

    def _wrap_user_strategy(self, function: Callable[[View], Any]) -> Strategy:
        """Adapt a function from `View` to cell, and validate what it returns."""

        def get_cell(pose: int) -> Cell:
            return divmod(pose >> 2, self._grid.width)

        def choose_move(pose: int, opponent_pose: int) -> int:
            exit_mask = self._exits.item(pose >> 2)
            direction_bits = (exit_mask & 1 << ((pose + turn) & 3) for turn in TURN_PRIORITY)
            next_poses = [apply_move(self._strides, pose, bit) for bit in direction_bits if bit]
            options = tuple(map(get_cell, next_poses))
            view = View(
                get_cell(pose),
                HEADING_NAMES[pose & 3],
                get_cell(opponent_pose),
                HEADING_NAMES[opponent_pose & 3],
                options,
                self._board,
                self._run,
                self._workspace,
            )
            chosen_cell = function(view)
            if not np.iterable(chosen_cell) or tuple(chosen_cell) not in options:
                raise InputError(
                    f"tick {round(self._run.now) + 1}: strategy {make_index_label(function)} must return one "
                    f"of view.options {options}, got {truncate_repr(chosen_cell)}"
                )
            return next_poses[options.index(tuple(chosen_cell))]

        return choose_move
