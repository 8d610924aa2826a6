"""Checks that a study's runs repeat, and that its replications differ."""

from collections.abc import Callable, Iterable, Sequence
from math import isclose
from numbers import Real

import pandas as pd

from ..errors import InputError
from ..formatting import format_metric
from ..metrics import Metrics
from .batch import ReplicationRange, RunSettings, run_batch
from .result_frame import BatchResult
from .scenarios import Scenario
from .seed_watch import SeedCall, find_constant_seed

RELATIVE_TOLERANCE = 1e-9  # a sum in another order, or on another processor, can differ in its last digits

type BatchRunner = Callable[[list[ReplicationRange], RunSettings], Iterable[BatchResult]]


def _run_in_this_process(tasks: list[ReplicationRange], settings: RunSettings) -> list[BatchResult]:
    return [run_batch(tasks, settings)]


def find_replay_mismatch(
    scenario: Scenario,
    rep: int,
    settings: RunSettings,
    expected_metrics: Metrics,
    run_batches: BatchRunner = _run_in_this_process,
) -> str | None:
    """Run a replication again, and describe a metric that differs. A non-repeatable model is not run."""
    if not scenario.is_repeatable:
        return None
    [result] = run_batches([ReplicationRange(0, scenario, range(rep, rep + 1))], settings)
    if result.error is not None:
        raise result.error
    mismatch = _find_metric_mismatch(expected_metrics, result.get_row(0))
    scenario_prefix = f"{scenario.name}, " if scenario.name else ""
    return mismatch and f"the run with {scenario_prefix}seed={settings.seed}, rep={rep} gave {mismatch}"


def _find_metric_mismatch(expected_metrics: Metrics, actual_metrics: Metrics) -> str | None:
    for name in expected_metrics | actual_metrics:
        expected, actual = expected_metrics.get(name), actual_metrics.get(name)
        if not _are_equal(expected, actual):
            return f"{name}={format_metric(expected)} at first, and {format_metric(actual)} when replayed"
    return None


def _are_equal(first: object, second: object) -> bool:
    is_first_missing, is_second_missing = (bool(pd.isna([value])[0]) for value in (first, second))
    if is_first_missing or is_second_missing:
        return is_first_missing and is_second_missing
    if isinstance(first, int) and isinstance(second, int):
        return first == second
    if isinstance(first, Real) and isinstance(second, Real):
        return isclose(first, second, rel_tol=RELATIVE_TOLERANCE)
    return str(first) == str(second)  # a column with any text holds its numbers as text too


class StudyCheck:
    """Watches two replications for a constant seed, and replays one. Tickwise's own code is not checked."""

    def __init__(self, scenarios: Sequence[Scenario], settings: RunSettings, is_serial: bool) -> None:
        self.settings = settings
        """The settings for the study's batches, which name the replications to watch."""
        self._replay_settings = settings
        self._scenarios = scenarios
        self._is_serial = is_serial
        self._watched_index: int | None = None
        self._observations: list[tuple[set[SeedCall], Metrics]] = []
        self._run_count = 0
        self._replay_candidate: tuple[BatchResult, int] | None = None
        self._has_replayed = False

    def select_watched_runs(self, tasks: Iterable[ReplicationRange]) -> None:
        """Watch the first pending replications of the first scenario that has user code."""
        watched_runs = list(self.settings.watched_runs)
        for index, scenario, reps in tasks:
            if len(watched_runs) == 2:
                break
            if index == self._watched_index or (self._watched_index is None and scenario.has_user_code):
                self._watched_index = index
                watched_runs += [(index, rep) for rep in reps[: 2 - len(watched_runs)]]
        self.settings = self.settings._replace(watched_runs=tuple(watched_runs))

    def add_result(self, result: BatchResult) -> None:
        """Raise `InputError` as soon as the results show a fault."""
        for row_index, calls in result.seed_calls.items():
            self._observations.append((calls, result.get_row(row_index)))
        if result.seed_calls and len(self._observations) == 2:
            self._check_seed_calls()
        if self._watched_index is None or self._has_replayed or not len(result):
            return
        self._run_count += len(result)
        # State accumulates from run to run in this process, but only within a batch in a worker.
        if self._is_serial:
            self._replay_candidate = self._replay_candidate or (result, 0)
        elif self._replay_candidate is None or len(result) > len(self._replay_candidate[0]):
            self._replay_candidate = result, len(result) - 1
        if self._is_serial and result.error is None:
            self.replay_one_run()

    def replay_one_run(self, run_batches: BatchRunner = _run_in_this_process) -> None:
        """Replay one replication, once in a study. A single run has no other to be confused with."""
        if self._has_replayed or self._replay_candidate is None or self._run_count < 2:
            return
        self._has_replayed = True
        result, row_index = self._replay_candidate
        scenario, rep = self._scenarios[result.scenario_index[row_index]], int(result.rep[row_index])
        mismatch = find_replay_mismatch(
            scenario, rep, self._replay_settings, result.get_row(row_index), run_batches
        )
        if mismatch:
            raise InputError(
                f"runs must repeat, but {mismatch}. Create all state inside the run: a global list, "
                "counter or random generator, or a parameter object that compares by identity, carries over "
                "between runs. Seed each generator from the run's "
                "seed. If the model cannot repeat, because it measures wall time for example, set "
                "is_repeatable = False on its class or function."
            )

    def _check_seed_calls(self) -> None:
        (first_calls, first_metrics), (second_calls, second_metrics) = self._observations
        have_equal_metrics = _find_metric_mismatch(first_metrics, second_metrics) is None
        call = find_constant_seed(first_calls, second_calls, have_equal_metrics)
        if call is not None:
            raise InputError(
                f"each replication needs another seed, got {call.seed_text} in all of them "
                f"({call.location}). Tickwise seeds random and numpy.random for each replication, so remove "
                "the call, or use run.rng(name) in a model and the parameter seed in a function."
            )
