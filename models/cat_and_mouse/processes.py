"""The SimPy processes. In each tick, both animals choose from the same position and then move together."""

import numpy as np
import pandas as pd
import simpy
from numpy.typing import ArrayLike
from pandas.api.extensions import ExtensionArray
from simpy.events import NORMAL, ProcessGenerator

from ...sim.environment import create_timeout_at
from ...sim.run import Run
from ..grid.headings import HEADING_NAMES, LEFT, NORTH, RIGHT
from .board import Board
from .rules import TURNS, ChaseRules, apply_move, is_in_sight
from .strategies import Strategy

type Column = ArrayLike | ExtensionArray

NO_PREVIOUS_VISIT = (-(10**9), 0)
"""A (tick, interval) that makes the interval before a first visit longer than any other."""

TURN_ACTION, STRATEGY_ACTION, BREAK_LOOP_ACTION, WALK_ACTION, START_ACTION = range(5)


class Animal:
    """An animal's pose at each past tick, and the pose that it has chosen for the next."""

    def __init__(self, name: str, start_cell: int, can_see: bool, action_name: str) -> None:
        self.name = name
        self.can_see = can_see
        self.action_name = action_name  # in the `moves` table, for a move chosen by the strategy
        self.next_pose = start_cell << 2 | NORTH
        self.pose_history: list[int] = []


class Chase:
    """The state of a run: the board, both animals, and the tick event that both wait for.

    Only the processes refer to the run and the strategies, so a finished chase retains no solver tables.
    """

    def __init__(self, rules: ChaseRules, board: Board, run: Run) -> None:
        assert board.cat and board.mouse
        self.rules = rules
        self.board = board
        self.width = board.width
        self.sight = board.terrain.clamp_sight(rules.sight)
        self.cat = Animal("cat", board.get_cell_index(board.cat), rules.cat_can_see, "chase")
        self.mouse = Animal("mouse", board.get_cell_index(board.mouse), rules.mouse_can_see, "flee")
        self.tick_count = -1  # applying the start poses makes it 0
        self.is_caught = False
        self.has_cycle = False
        self.next_tick: simpy.Event | None = None  # None once the chase has ended
        self.env = run.env
        self._start_time = run.start_time
        self._horizon = rules.horizon
        self._is_in_sight = False
        self._visited_positions: set[tuple[int, int]] = set()
        self._apply_moves(None)

    def run_animal(
        self, animal: Animal, opponent: Animal, strategy: Strategy | None, run: Run
    ) -> ProcessGenerator:
        """Choose a move in each tick: by `strategy` if `opponent` is in sight, otherwise by walking."""
        grid = self.board.terrain
        break_loops = self.rules.break_loops
        turn_rng = run.rng(f"{animal.name} turns") if self.rules.turn == "random" else None
        # Indexing a memoryview gives a Python int, and is faster than indexing the array.
        exits = grid.exits.data
        walk_transitions = grid.get_walk_transitions(TURNS.get(self.rules.turn, RIGHT)).data

        last_visit_by_cell: dict[int, tuple[int, int]] = {}  # (tick, interval since the visit before)
        pose = animal.next_pose
        cell = pose >> 2
        tick = 0
        is_looping = False
        while tick_event := self.next_tick:
            tick += 1
            if self._is_in_sight and strategy and exits[cell]:
                pose = strategy(pose, opponent.pose_history[-1])
            elif is_looping:  # take any exit except the one straight ahead
                pose = apply_move(grid.strides, pose, exits[cell] & ~(1 << (pose & 3)))
                del last_visit_by_cell[cell]
            elif turn_rng and walk_transitions[pose] >> 2 == cell and turn_rng.random() < 0.5:
                pose = grid.get_walk_transitions(LEFT).item(pose)
            else:
                pose = walk_transitions[pose]

            previous_cell, cell = cell, pose >> 2
            if break_loops and cell != previous_cell:
                last_tick, last_interval = last_visit_by_cell.get(cell, NO_PREVIOUS_VISIT)
                interval = tick - last_tick
                last_visit_by_cell[cell] = tick, interval
                is_looping = interval == last_interval
            animal.next_pose = pose
            yield tick_event

    def build_moves_table(self) -> dict[str, Column]:
        """Build the columns of the `moves` table, whose first row is the start position."""
        positions = zip(self.cat.pose_history[:-1], self.mouse.pose_history)
        was_in_sight = np.array(
            [is_in_sight(cat >> 2, mouse >> 2, self.width, self.sight) for cat, mouse in positions], bool
        )
        columns: dict[str, Column] = {"tick": np.arange(self.tick_count + 1)}
        for animal in (self.cat, self.mouse):
            cells, headings = np.divmod(animal.pose_history, 4)
            actions = np.select(
                [np.diff(cells) == 0, was_in_sight & animal.can_see, np.diff(headings) != 0],
                [TURN_ACTION, STRATEGY_ACTION, BREAK_LOOP_ACTION],
                default=WALK_ACTION,
            )
            action_names = pd.array(["turn", animal.action_name, "break loop", "walk", "start"], dtype="str")
            columns[f"{animal.name}_row"], columns[f"{animal.name}_column"] = np.divmod(cells, self.width)
            columns[f"{animal.name}_heading"] = pd.array(HEADING_NAMES, dtype="str").take(headings)
            columns[f"{animal.name}_action"] = action_names.take(np.append(START_ACTION, actions))
        return columns

    def _apply_moves(self, _event: simpy.Event | None) -> None:
        """Move both animals, then end the chase or schedule the next tick."""
        cat_pose, mouse_pose = self.cat.next_pose, self.mouse.next_pose
        self.cat.pose_history.append(cat_pose)
        self.mouse.pose_history.append(mouse_pose)
        self.tick_count = tick_count = self.tick_count + 1
        is_caught = cat_pose >> 2 == mouse_pose >> 2
        if (
            is_caught
            or tick_count == self._horizon
            or (self._horizon is None and self._detect_cycle(cat_pose, mouse_pose))
        ):
            self.is_caught = is_caught
            self.next_tick = None
        else:
            self._is_in_sight = is_in_sight(cat_pose >> 2, mouse_pose >> 2, self.width, self.sight)
            tick_event = create_timeout_at(self.env, self._start_time + tick_count + 1, NORMAL)
            tick_event.callbacks = [self._apply_moves]  # runs before the processes resume
            self.next_tick = tick_event

    def _detect_cycle(self, cat_pose: int, mouse_pose: int) -> bool:
        """Record the position, and return whether it occurred before."""
        self.has_cycle = (cat_pose, mouse_pose) in self._visited_positions
        self._visited_positions.add((cat_pose, mouse_pose))
        return self.has_cycle
