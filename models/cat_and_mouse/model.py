"""The `CatAndMouse` model: its parameters, their validation and its hooks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import simpy
from pydantic import Field, NonNegativeInt, model_validator

from ...sim.environment import start_detached_process
from ...sim.errors import InputError
from ...sim.formatting import make_index_label
from ...sim.metric_ranges import NON_NEGATIVE
from ...sim.model import Model
from ...sim.run import Metrics, Run
from .board import Board, validate_has_adjacent_open_cells
from .drawing import draw_chase
from .obstacle_grid import MAX_SIDE_LENGTH, compute_obstacle_count
from .processes import Chase
from .rules import ChaseRules
from .solver import validate_solver_size
from .strategies import StrategyFactory
from .terminal import render_chase_text
from .view import View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_HORIZON = 10_000_000


def _make_contest_dependent_field(default: object, contest_default: object, **constraints: Any) -> Any:
    """Create a field whose default depends on `contest`, which must be declared before it."""
    return Field(
        default_factory=lambda params: contest_default if params["contest"] else default, **constraints
    )


class CatAndMouse(Model):
    """Simulate a cat that chases a mouse across a board with obstacles. Time is in ticks.

    Parameters
    ----------
    board
        A board, as text or a file. Without one, each run generates a random board.
    contest
        Use the contest's defaults: blind animals, no loop breaking, no horizon.
    size
        Side length of a random board.
    obstacles
        Proportion of a random board's cells that are blocked.
    sight
        Rows and columns that each animal sees; none is the whole board.
    cat
        The cat's strategy: a name, a function or FILE.py:function. Default: bfs.
    mouse
        The mouse's strategy: a name, a function or FILE.py:function. Default: optimal.
    turn
        Direction in which a blocked animal turns.
    break_loops
        Make an animal that walks in a cycle step aside. Default: True.
    horizon
        The last tick; none runs until capture or a repeated position. Default: 200.

    Raises
    ------
    InputError
        If a parameter is invalid, an optimal strategy is combined with random turns or with a board that is
        too large for the solver, or `horizon=None` is combined with loop breaking or randomness.

    Notes
    -----
    In each tick, both animals choose from the same position and then move together. An animal that sees the
    other follows its strategy. Otherwise it walks one cell ahead or, if that is blocked, turns. The mouse is
    caught when both end a tick on the same cell.

    The metrics are `caught` and `ticks`. `ticks` is censored at the horizon; without a horizon, it is
    infinite if the mouse is never caught. The table `moves` has one row per tick.

    Examples
    --------
    >>> from tickwise.models import CatAndMouse
    >>> run = CatAndMouse(board="C.M..", mouse="greedy").run()
    >>> run.metrics
    {'caught': True, 'ticks': 3}
    >>> run["moves"]["mouse_column"].tolist()
    [2, 3, 4, 3]
    """

    board: Board | None = None
    contest: bool = False
    size: int = Field(default=10, ge=2, le=MAX_SIDE_LENGTH)
    obstacles: float = Field(default=0.2, ge=0, lt=1)
    sight: NonNegativeInt | None = 3
    cat: Literal["bfs", "optimal", "blind"] | Callable[[View], Any] = _make_contest_dependent_field(
        "bfs", contest_default="blind"
    )
    mouse: Literal["optimal", "greedy", "blind"] | Callable[[View], Any] = _make_contest_dependent_field(
        "optimal", contest_default="blind"
    )
    turn: Literal["right", "left", "random"] = "right"
    break_loops: bool = _make_contest_dependent_field(True, contest_default=False)
    horizon: int | None = _make_contest_dependent_field(200, contest_default=None, ge=1, le=MAX_HORIZON)

    units: ClassVar[Mapping[str, str]] = {
        "size": "cells",
        "sight": "cells",
        "obstacles": "share of cells",
        "horizon": "ticks",
    }
    metric_ranges: ClassVar = {"ticks": NON_NEGATIVE}

    def process(self, env: simpy.Environment, run: Run[Chase]) -> None:
        board = self.board or Board.random(self.size, self.obstacles, run.rng("board"))
        if board.cat is None:
            board = board.with_random_positions(run.rng("board"))
        rules = ChaseRules(
            sight=self.sight,
            turn=self.turn,
            break_loops=self.break_loops,
            horizon=self.horizon,
            cat_can_see=self.cat != "blind",
            mouse_can_see=self.mouse != "blind",
        )
        run.state = chase = Chase(rules, board, run)
        run.provide("moves", chase.build_moves_table)

        factory = StrategyFactory(rules, board, run)
        cat_strategy = factory.get_cat_strategy(self.cat)
        mouse_strategy = factory.get_mouse_strategy(self.mouse)
        start_detached_process(env, chase.run_animal(chase.cat, chase.mouse, cat_strategy, run))
        start_detached_process(env, chase.run_animal(chase.mouse, chase.cat, mouse_strategy, run))

    def measure(self, run: Run[Chase]) -> Metrics:
        chase = run.state
        return {"caught": chase.is_caught, "ticks": inf if chase.has_cycle else chase.tick_count}

    def frames(self, run: Run[Chase]) -> range:
        return range(run.state.tick_count + 1)

    def draw(self, ax: Axes, run: Run[Chase], time: float) -> None:
        draw_chase(ax, run.state, time)

    def sketch(self, run: Run[Chase]) -> str:
        return render_chase_text(run.state)

    def report(self, run: Run[Chase]) -> str:
        if not self._uses_solver():
            return ""
        survival_ticks = run.state.board.survival(self.sight, self.turn)
        duration = "for ever" if survival_ticks == inf else f"for {survival_ticks} ticks"
        return f"From this start the mouse can be sure to stay free {duration}, if nobody breaks loops."

    def _uses_solver(self) -> bool:
        return "optimal" in (self.cat, self.mouse)

    @model_validator(mode="after")
    def _validate_parameters(self) -> Self:
        if self.board is None:
            compute_obstacle_count(self.size, self.obstacles)
        elif self.board.cat is None:
            validate_has_adjacent_open_cells(self.board)

        if self._uses_solver():
            if self.turn == "random":
                raise InputError(
                    "turn must be 'right' or 'left' for the optimal strategies, got 'random'. "
                    "Use mouse='greedy' and cat='bfs' with random turns."
                )
            height, width = (self.board.height, self.board.width) if self.board else (self.size, self.size)
            validate_solver_size(height, width, self.sight)

        # A repeated position proves a cycle only if each move depends on the position alone.
        if self.horizon is None and (self.break_loops or self.turn == "random" or self.cat == "optimal"):
            raise InputError(
                "horizon=None requires break_loops=False, turn='right' or 'left', and a cat other than the "
                f"randomised 'optimal', got break_loops={self.break_loops}, turn={self.turn!r}, "
                f"cat={make_index_label(self.cat)!r}"
            )
        return self
