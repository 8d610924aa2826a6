"""The Rush Hour model: plan a solution, then execute its moves in simulation time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import simpy
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationInfo, field_validator
from simpy.events import ProcessGenerator

from ...sim.errors import InputError
from ...sim.metric_ranges import NON_NEGATIVE
from ...sim.model import Model
from ...sim.run import Metrics, Run
from .board_state import DEFAULT_SIZE, MAX_SIZE, MIN_SIZE
from .drawing import draw_position_at
from .moves import MoveMetric
from .planner import Plan, compute_proven_bound, plan
from .puzzle import Puzzle
from .solution import Move, Solution, check
from .solver.budget import DEFAULT_MEMORY_MB
from .solver.heuristics import Heuristic

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_VERIFICATION_BUDGET = 1_000_000
TARGET_FRAME_COUNT = 120
MAX_FRAMES_PER_TICK = 3

type TimedMove = tuple[int, Move]
"""The time at which a move ends, relative to the start of the run, and the move."""


@dataclass
class RushHourState:
    """The value of `run.state`."""

    puzzle: Puzzle
    plan: Plan
    solution: Solution | None
    """The executed solution: the model's `solution` parameter if it is set, otherwise the plan's."""
    completed_moves: list[TimedMove] = field(default_factory=list)

    @property
    def is_optimal(self) -> bool:
        """Whether it is proven that no solution is shorter than the executed one."""
        return self.solution is not None and len(self.solution) == self.plan.lower_bound

    def build_moves_table(self) -> dict[str, Any]:
        """Build the columns of the table `moves`."""
        cars_by_id = {car.id: car for car in self.puzzle.cars}
        moves = [move for _, move in self.completed_moves]
        return {
            "time": np.array([end_time for end_time, _ in self.completed_moves], int),
            "car": [move.car for move in moves],
            "direction": [cars_by_id[move.car].get_direction_name(move.distance) for move in moves],
            "distance": np.array([abs(move.distance) for move in moves], int),
        }


class RushHour(Model):
    """Cars make way for the red one, in as few moves as possible.

    A* search finds the moves. The cars then execute them in sequence, at one cell per tick.

    Parameters
    ----------
    size
        Side length of a generated puzzle (6 by default) or of an Amsterdam CSV.
    origin
        Coordinate origin of an Amsterdam CSV: 1, or 0 for the older format.
    puzzle
        A board as text or a path. By default each replication generates a random puzzle.
    difficulty
        Length of the optimal solution of a generated puzzle.
    count
        Move metric: a step moves a car by one cell, a slide by any distance.
    heuristic
        The lower bound that guides the search.
    memory
        Memory limit of the search, in megabytes.
    budget
        Return the best solution found within this many expanded states.
    seconds
        Return the best solution found within this time. The result depends on the machine.
    solution
        A solution to check and execute: a CSV file with the header car,move.

    Raises
    ------
    InputError
        If a parameter is invalid, `solution` is set without `puzzle`, `difficulty` is set with `puzzle`,
        or `size` differs from the size of `puzzle`.

    Notes
    -----
    The metrics are `moves`, `solvable`, `expanded`, `optimal` and `lower_bound`. The table `moves` has one
    row per move. A run raises `SearchLimitError` if the search reaches a limit without a result.

    Examples
    --------
    >>> from tickwise.models import RushHour
    >>> run = RushHour(puzzle="XX.A ...A .... ....", count="slides").run()
    >>> run.metrics["moves"], run.metrics["optimal"]
    (2, True)
    """

    # `size` and `origin` come first because the validator of `puzzle` reads them.
    size: int | None = Field(None, ge=MIN_SIZE, le=MAX_SIZE)
    origin: Literal[0, 1] | None = None
    puzzle: Puzzle | None = None
    difficulty: NonNegativeInt | None = None
    count: MoveMetric = "steps"
    heuristic: Heuristic = "auto"
    memory: PositiveInt = DEFAULT_MEMORY_MB
    budget: PositiveInt | None = None
    seconds: PositiveFloat | None = None
    solution: Solution | None = None

    units: ClassVar[Mapping[str, str]] = {"expanded": "states", "budget": "states", "memory": "MB"}
    metric_ranges: ClassVar = dict.fromkeys(["moves", "expanded", "lower_bound"], NON_NEGATIVE)

    @field_validator("puzzle", mode="before")
    @classmethod
    def _parse_puzzle(cls, value: object, info: ValidationInfo) -> Puzzle | None:
        if value is None:
            return None
        return Puzzle.of(value, size=info.data.get("size"), origin=info.data.get("origin"))

    def model_post_init(self, _: Any, /) -> None:
        if self.puzzle is None:
            if self.solution is not None:
                raise InputError("solution requires puzzle, got puzzle=None")
        elif self.difficulty is not None:
            raise InputError(
                f"difficulty must be None when puzzle is set, got {self.difficulty}. "
                "It applies to generated puzzles only."
            )
        elif self.size not in (None, self.puzzle.size):
            raise InputError(f"size must equal the size of puzzle ({self.puzzle.size}), got {self.size}")

    @property
    def is_repeatable(self) -> bool:  # type: ignore[override]
        """Whether the search has no wall-clock limit."""
        return self.seconds is None

    def process(self, env: simpy.Environment, run: Run) -> ProcessGenerator:
        state = self._build_state(run)
        run.state = state
        run.provide("moves", state.build_moves_table)
        moves_by_car: dict[str, list[TimedMove]] = defaultdict(list)
        end_time = 0
        for move in state.solution or ():
            end_time += abs(move.distance)
            moves_by_car[move.car].append((end_time, move))
        for timed_moves in moves_by_car.values():
            env.process(_run_car(env, state, timed_moves))
        yield env.timeout(end_time)

    def measure(self, run: Run) -> Metrics:
        state = _get_state(run)
        return {
            "moves": nan if state.solution is None else len(state.solution),
            "solvable": state.solution is not None,
            "expanded": state.plan.expanded,
            "optimal": state.is_optimal,
            "lower_bound": nan if state.solution is None else state.plan.lower_bound,
        }

    def draw(self, ax: Axes, run: Run, time: float) -> None:
        state = _get_state(run)
        draw_position_at(state.puzzle, state.solution, min(time, _get_animation_end(run)), ax=ax)

    def frames(self, run: Run) -> Sequence[float]:
        end_time = _get_animation_end(run)
        tick_count = max(1, round(end_time))
        frames_per_tick = min(MAX_FRAMES_PER_TICK, max(1, (TARGET_FRAME_COUNT - 1) // tick_count))
        frame_times: list[float] = np.linspace(0, end_time, round(end_time * frames_per_tick) + 1).tolist()
        return frame_times

    def report(self, run: Run) -> str:
        state = _get_state(run)
        return f"{state.puzzle}\n\n{self._format_optimality(state)}\n{_format_moves(state)}".rstrip()

    def _build_state(self, run: Run) -> RushHourState:
        """Generate a puzzle if none is set, then solve it or verify the `solution` parameter."""
        puzzle = self.puzzle
        if puzzle is None:
            puzzle = Puzzle.generate(
                self.difficulty, self.count, self.size or DEFAULT_SIZE, run.rng("puzzle")
            )
        if self.solution is not None:
            return self._verify_solution(puzzle, self.solution)
        seed = run.rng("search") if self.budget or self.seconds else 0
        result = plan(
            puzzle,
            self.count,
            self.heuristic,
            memory=self.memory,
            budget=self.budget,
            seconds=self.seconds,
            seed=seed,
        )
        return RushHourState(puzzle, result, result.solution)

    def _verify_solution(self, puzzle: Puzzle, solution: Solution) -> RushHourState:
        """Check `solution`, and search for a lower bound to compare it with."""
        solution = check(puzzle, solution).convert_to_metric(self.count)
        budget = self.budget
        if budget is None and self.seconds is None:
            budget = DEFAULT_VERIFICATION_BUDGET
        result = compute_proven_bound(puzzle, self.count, self.heuristic, self.memory, budget, self.seconds)
        return RushHourState(puzzle, result, solution)

    def _format_optimality(self, state: RushHourState) -> str:
        if state.solution is None:
            return "There is no solution."
        move_count = len(state.solution)
        unit = self.count.removesuffix("s") if move_count == 1 else self.count
        prefix = "The solution takes" if self.solution is None else "The solution is legal and takes"
        summary = f"{prefix} {move_count} {unit}"
        if state.is_optimal:
            return f"{summary}, which is the fewest."
        if state.plan.optimal:
            return f"{summary}, but {state.plan.lower_bound} would do."
        return f"{summary}. It is not proven optimal: any solution takes at least {state.plan.lower_bound}."


def _run_car(env: simpy.Environment, state: RushHourState, timed_moves: list[TimedMove]) -> ProcessGenerator:
    """Run the process of one car, which records each of its moves when the move ends."""
    previous_end_time = 0
    for end_time, move in timed_moves:
        yield env.timeout(end_time - previous_end_time)
        previous_end_time = end_time
        state.completed_moves.append((end_time, move))


def _get_state(run: Run) -> RushHourState:
    if not isinstance(run.state, RushHourState):
        raise InputError("the run has no plan until its process starts. Call env.run() first.")
    return run.state


def _format_moves(state: RushHourState) -> str:
    """Format the solution as numbered slides, one per line."""
    if state.solution is None:
        return ""
    cars_by_id = {car.id: car for car in state.puzzle.cars}
    slides = state.solution.convert_to_metric("slides")
    return "\n".join(
        f"{slide_number:>4}. {car_id} {cars_by_id[car_id].get_direction_name(distance)} {abs(distance)}"
        for slide_number, (car_id, distance) in enumerate(slides, start=1)
    )


def _get_animation_end(run: Run) -> float:
    """Return the end of the run, or the end of the last move if `until` was later."""
    solution = _get_state(run).solution
    return min(run.end, sum(abs(move.distance) for move in solution or ()))
