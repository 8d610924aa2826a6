"""The statistics and the score of mms. As in its source code, distances are in half-steps."""

from dataclasses import dataclass, replace

RESET_PENALTY = 15
UNSOLVED_SCORE = 2000.0
TOTAL_COST_WEIGHT = 0.1
UNSET_STAT = "-1"

_SCOPE_AND_COUNTER_BY_STAT_NAME = {
    f"{scope}-{counter}": (scope, counter)
    for scope in ("total", "current-run", "best-run")
    for counter in ("distance", "turns", "effective-distance")
}
STAT_NAMES = (*_SCOPE_AND_COUNTER_BY_STAT_NAME, "score")


@dataclass(slots=True)
class RunCounters:
    """The counters of one run from the start cell to the goal, or their totals over the session."""

    distance: int = 0
    turn_count: int = 0
    effective_distance: float = 0.0

    @property
    def cost(self) -> float:
        """The quantity that the score is computed from."""
        return self.turn_count + self.effective_distance

    def format_counter(self, counter: str) -> str:
        """Format "distance", "turns" or "effective-distance" as mms does."""
        if counter == "distance":
            return str(self.distance)
        if counter == "turns":
            return str(self.turn_count)
        return f"{self.effective_distance:g}"


class Stats:
    """The counters of the whole session, of the current run and of the best run."""

    def __init__(self) -> None:
        self.total = RunCounters()
        self.current_run = RunCounters()
        self.best_run: RunCounters | None = None
        self._active_counters = [self.total]
        self._pending_penalty = 0

    @property
    def is_solved(self) -> bool:
        """Whether any run has finished in a goal cell."""
        return self.best_run is not None

    @property
    def score(self) -> float:
        """The mms score. Lower is better."""
        if self.best_run is None:
            return UNSOLVED_SCORE
        return self.best_run.cost + TOTAL_COST_WEIGHT * self.total.cost

    def start_run(self) -> None:
        """Start a run, with any pending reset penalty. Call when a move begins in the start cell."""
        self.current_run = RunCounters(effective_distance=self._pending_penalty)
        self.total.effective_distance += self._pending_penalty
        self._pending_penalty = 0
        self._active_counters = [self.total, self.current_run]

    def finish_run(self) -> None:
        """End the current run and update `best_run`. Call when a move or a turn ends in a goal cell."""
        if self.best_run is None or self.current_run.cost < self.best_run.cost:
            self.best_run = replace(self.current_run)
        self.abandon_run()

    def abandon_run(self) -> None:
        """Stop counting the current run. Call when a move or a turn ends in the start cell."""
        self._active_counters = [self.total]

    def add_reset(self) -> None:
        """Abandon the current run and penalise the next. Consecutive resets incur one penalty."""
        self.abandon_run()
        self._pending_penalty = RESET_PENALTY

    def add_move(self, half_steps: int) -> None:
        """Count a move. After the first two, each half-step adds 0.5 to the effective distance."""
        for counters in self._active_counters:
            counters.distance += half_steps
            counters.effective_distance += min(half_steps, half_steps / 2 + 1)

    def add_turn(self) -> None:
        """Count a turn as 1, regardless of its angle."""
        for counters in self._active_counters:
            counters.turn_count += 1

    def format_stat(self, name: str) -> str:
        """Return the response to `getStat` for a `name` in `STAT_NAMES`."""
        if name == "score":
            return f"{self.score:g}"
        scope, counter = _SCOPE_AND_COUNTER_BY_STAT_NAME[name]
        counters = {"total": self.total, "current-run": self.current_run, "best-run": self.best_run}[scope]
        return UNSET_STAT if counters is None else counters.format_counter(counter)
