"""Execution of one batch of replications in the current process."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from ..errors import RunError, TickwiseError
from ..fingerprint.digest import clear_function_caches
from ..global_random import preserve_global_state
from ..monitors import ColumnarTable
from .exactness import ExactnessCheck
from .garbage import RunCollector
from .result_frame import BatchResult, build_column
from .scenarios import Scenario
from .seed_watch import SeedCall, watch_seed_calls
from .store_files import record_read_paths

MAX_BATCH_SECONDS = 0.4
"""A batch returns after this time, finished or not, which bounds the work that a crash can lose."""

SIGTERM_EXIT_STATUS = 143

_collector = RunCollector()  # garbage outlives a batch


class RunSettings(NamedTuple):
    """The settings that all replications of a study share."""

    seed: int
    until: float | None = None
    watched_runs: tuple[tuple[int, int], ...] = ()
    """The scenario index and rep of the replications whose seed calls are collected."""
    record_read_paths: bool = False


class ReplicationRange(NamedTuple):
    """Consecutive replications of one scenario."""

    scenario_index: int
    scenario: Scenario
    reps: range


def run_batch(tasks: Sequence[ReplicationRange], settings: RunSettings) -> BatchResult:
    """Run `tasks` in order, until all finish, one fails, the time limit passes or a signal arrives."""
    for index, scenario, reps in tasks:
        if settings.record_read_paths and (index, reps.start) in settings.watched_runs[:1]:
            # A loader that was cached before the study would hide the file that it read.
            clear_function_caches([scenario.target, scenario.params])
    exactness = ExactnessCheck()
    with (
        preserve_global_state(),
        exactness.watch_entropy(),
        record_read_paths(settings.record_read_paths) as read_paths,
    ):
        result = _run_tasks(tasks, settings, exactness)
    result.read_paths = read_paths
    return result


def _run_tasks(
    tasks: Sequence[ReplicationRange], settings: RunSettings, exactness: ExactnessCheck
) -> BatchResult:
    start_time = previous_time = perf_counter()
    seed, until, watched_runs, *_ = settings
    table = ColumnarTable()
    finished: list[tuple[int, int]] = []
    seed_calls: dict[int, set[SeedCall]] = {}
    extracts: dict[tuple[int, int], Any] = {}
    exact_indices: set[int] = set()
    batch_error: BaseException | None = None
    try:
        for scenario_index, scenario, rep in _iterate_replications(tasks):
            watch = watch_seed_calls() if (scenario_index, rep) in watched_runs else nullcontext()
            exactness.has_used_entropy = False
            with wrap_run_errors(scenario, rep, settings), watch as calls:
                metrics, run, extract = scenario.run_replication(seed, rep, until)
                table.append_row(metrics)
            is_first_of_scenario = not finished or finished[-1][0] != scenario_index
            if is_first_of_scenario and exactness.is_exact(scenario, run, seed, rep):
                exact_indices.add(scenario_index)
            del run  # the collector must be able to free it
            if extract is not None:
                extracts[scenario_index, rep] = extract
            finished.append((scenario_index, rep))
            if calls is not None:
                seed_calls[len(finished) - 1] = calls
            current_time = perf_counter()
            _collector.collect_finished_runs(current_time, current_time - previous_time)
            previous_time = current_time
            if current_time - start_time > MAX_BATCH_SECONDS:
                break
    except (RunError, KeyboardInterrupt, SystemExit) as error:
        batch_error = error
    scenario_indices, reps = np.array(finished, dtype=np.int64).reshape(-1, 2).T
    columns = {name: build_column(values[: len(finished)]) for name, values in table.get_columns().items()}
    seconds = perf_counter() - start_time
    return BatchResult(
        scenario_indices,
        reps,
        columns,
        seconds,
        batch_error,
        seed_calls,
        extracts=extracts,
        exact_indices=exact_indices,
    )


def _iterate_replications(tasks: Sequence[ReplicationRange]) -> Iterator[tuple[int, Scenario, int]]:
    return ((scenario_index, scenario, rep) for scenario_index, scenario, reps in tasks for rep in reps)


@contextmanager
def wrap_run_errors(scenario: Scenario, rep: int, settings: RunSettings) -> Iterator[None]:
    """Convert any exception to a `RunError` that contains the call that replays this replication."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and error.code == SIGTERM_EXIT_STATUS:
            raise
        cause = _find_original_error(error)
        raise _build_run_error(cause, scenario, rep, settings) from cause


def _find_original_error(error: BaseException) -> BaseException:
    while error.__cause__ and type(error.__cause__) is type(error):  # SimPy re-raises copies
        error = error.__cause__
    return error


def _build_run_error(cause: BaseException, scenario: Scenario, rep: int, settings: RunSettings) -> RunError:
    scenario_prefix = f"{scenario.name}, " if scenario.name else ""
    error = RunError(
        f"the run with {scenario_prefix}seed={settings.seed}, rep={rep} failed: {_format_cause(cause)}\n"
        f"Replay it: {scenario.format_replay_call(settings.seed, rep, settings.until)}"
    )
    error.params, error.seed, error.rep = scenario.params, settings.seed, rep
    return error


def _format_cause(cause: BaseException) -> str:
    if isinstance(cause, TickwiseError):
        return str(cause)
    if isinstance(cause, SystemExit):
        message = f"it called sys.exit({'' if cause.code is None else repr(cause.code)})"
    else:
        message = f"{type(cause).__name__}: {cause}"
    frames = traceback.extract_tb(cause.__traceback__)
    user_frames = [frame for frame in frames if "site-packages" not in frame.filename]
    frame = (user_frames or frames)[-1]
    return f"{message} ({Path(frame.filename).name}, line {frame.lineno})"
