"""A set of scenarios that accumulates replications."""

from __future__ import annotations

import signal
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from os import PathLike
from threading import current_thread, main_thread
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..file_audit import has_listeners, report_reads
from ..validation import validate_integer, validate_until
from .backends import execute_batches
from .batch import SIGTERM_EXIT_STATUS, ReplicationRange, RunSettings
from .function_model import reject_until_for_function, unwrap_function_model
from .progress import ProgressBar
from .replay import StudyCheck
from .result_frame import BatchResult, build_runs_frame, merge_batches
from .scenarios import ModelOrFunction, ParameterGrid, RunExtractor, Scenario, build_scenarios
from .store import open_store

if TYPE_CHECKING:
    from distributed import Client

MAX_RUN_COUNT = 100_000_000

_last_partial_results: list[pd.DataFrame] = []


class Study:
    """Scenarios, and their finished replications. A `with` block on it keeps them after an error."""

    def __init__(
        self,
        model: ModelOrFunction,
        grid: ParameterGrid,
        *,
        seed: int,
        until: float | None,
        jobs: int,
        client: Client | None,
        extractor: RunExtractor | None = None,
    ) -> None:
        self._base, grid = unwrap_function_model(model, grid)
        self.scenarios = build_scenarios(self._base, grid)
        self.units = self.scenarios[0].units
        self._settings = RunSettings(validate_integer("seed", seed), validate_until(until))
        self._metric_ranges = self.scenarios[0].metric_ranges
        self._jobs = jobs
        self._client = client
        self._results: list[BatchResult] = []
        self._extracts: dict[int, dict[int, Any]] = defaultdict(dict)
        self._check = StudyCheck(self.scenarios, self._settings, is_serial=jobs == 1 and client is None)
        self._handles_sigterm = False
        reject_until_for_function(self.scenarios[0].target, until)
        for scenario_index in range(len(self.scenarios)) if extractor else ():
            self.set_extractor(scenario_index, extractor)

    def run_replications(
        self,
        reps: range,
        scenario_indices: Sequence[int] | None = None,
        *,
        store: str | PathLike[str] | None = None,
        progress: ProgressBar | bool = True,
    ) -> pd.DataFrame:
        """Run `reps` of some scenarios, by default of all, and return every run of the study so far."""
        if scenario_indices is None:
            scenario_indices = range(len(self.scenarios))
        return self.run_ranges(dict.fromkeys(scenario_indices, reps), store=store, progress=progress)

    def run_ranges(
        self,
        reps_by_scenario: Mapping[int, range],
        *,
        store: str | PathLike[str] | None = None,
        progress: ProgressBar | bool = True,
    ) -> pd.DataFrame:
        """Run like `run_replications`, with a range of reps for each scenario index."""
        run_count = sum(reps.stop - reps.start for reps in reps_by_scenario.values())  # len() can overflow
        if run_count > MAX_RUN_COUNT:
            raise InputError(f"a study must have at most {MAX_RUN_COUNT:,} runs, got {run_count:,}")
        self._execute_replications(reps_by_scenario, store, progress)
        return self._build_frame()

    def set_extractor(self, scenario_index: int, extractor: RunExtractor | None) -> None:
        """Set what is taken from the further runs of one scenario."""
        self.scenarios[scenario_index] = replace(self.scenarios[scenario_index], extractor=extractor)

    def pop_extracts(self, scenario_index: int) -> list[Any]:
        """Remove and return what the extractor has taken from a scenario's runs, in the order of `rep`."""
        extracts_by_rep = self._extracts.pop(scenario_index, {})
        return [extracts_by_rep[rep] for rep in sorted(extracts_by_rep)]

    def __enter__(self) -> Self:
        # Only the main thread can handle signals, and a handler of the user's takes precedence.
        if current_thread() is main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, _exit_on_signal)
            self._handles_sigterm = True
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        """Keep the finished runs, whatever ends the study."""
        if self._handles_sigterm:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if error is not None:
            runs = self._build_frame()
            error.runs = runs  # type: ignore[attr-defined]
            _last_partial_results[:] = [runs]
            if len(runs):
                error.add_note(f"{len(runs):,} finished runs are kept: tickwise.salvage() returns them.")

    def _execute_replications(
        self,
        reps_by_scenario: Mapping[int, range],
        store_directory: str | PathLike[str] | None,
        progress: ProgressBar | bool,
    ) -> None:
        with ExitStack() as stack:
            store = None
            stored_results = merge_batches([])
            if store_directory is not None:
                replay = partial(execute_batches, jobs=1, client=self._client)
                store = stack.enter_context(
                    open_store(store_directory, self._base, self.scenarios, self._settings, replay)
                )
                rep_count = max(reps.stop for reps in reps_by_scenario.values())
                stored_results = store.existing_results.select_rows(store.existing_results.rep < rep_count)
            self._results.append(stored_results)
            tasks = list(_find_pending_ranges(self.scenarios, reps_by_scenario, stored_results))
            if not isinstance(progress, ProgressBar):
                progress = stack.enter_context(ProgressBar(sum(len(task.reps) for task in tasks), progress))
            self._check.select_watched_runs(tasks)
            run_batches = partial(execute_batches, jobs=self._jobs, client=self._client)
            settings = self._check.settings._replace(record_read_paths=store is not None or has_listeners())
            for result in stack.enter_context(closing(run_batches(tasks, settings))):
                _reject_index_names_as_metrics(self.scenarios[0], result)
                self._results.append(result)
                for (scenario_index, rep), extract in result.extracts.items():
                    self._extracts[scenario_index][rep] = extract
                report_reads(result.read_paths)
                self._check.add_result(result)
                if store:
                    store.add_batch(result)
                progress.update(len(result))
            self._check.replay_one_run(run_batches)

    def _build_frame(self) -> pd.DataFrame:
        merged = merge_batches(self._results)
        self._results = [merged]
        labels = [scenario.labels for scenario in self.scenarios]
        return build_runs_frame(
            merged, self.scenarios[0].index_names, labels, self.units, self._metric_ranges
        )


def _reject_index_names_as_metrics(scenario: Scenario, result: BatchResult) -> None:
    for name in scenario.index_names:
        if name in result.metrics:
            raise InputError(f"a metric must not have the name of an index level, got {name!r}")


def _exit_on_signal(_number: int, _frame: object) -> None:
    raise SystemExit(SIGTERM_EXIT_STATUS)


def _find_pending_ranges(
    scenarios: list[Scenario], reps_by_scenario: Mapping[int, range], finished: BatchResult
) -> Iterator[ReplicationRange]:
    """Yield the ranges of reps that are not in `finished`, which is sorted."""
    row_bounds = np.searchsorted(finished.scenario_index, np.arange(len(scenarios) + 1)).tolist()
    for index, reps in reps_by_scenario.items():
        finished_reps = finished.rep[row_bounds[index] : row_bounds[index + 1]].tolist()
        start = reps.start
        for stop in [*finished_reps, reps.stop]:
            if stop > start:
                yield ReplicationRange(index, scenarios[index], range(start, stop))
            start = stop + 1


def salvage() -> pd.DataFrame:
    """Return the finished runs of the last study that an error or Ctrl-C interrupted.

    Returns
    -------
    pandas.DataFrame
        The runs, in the format of `sweep`.

    Raises
    ------
    InputError
        If no study has been interrupted, or the last one had finished no run.

    Examples
    --------
    >>> import contextlib, tickwise as tw
    >>> def divide(seed, divisor):
    ...     return 1 / divisor
    >>> with contextlib.suppress(tw.RunError):
    ...     tw.sweep(divide, {"divisor": [4, 2, 0]})
    >>> tw.salvage()["value"].tolist()
    [0.25, 0.5]
    """
    if not _last_partial_results:
        raise InputError("no study has been interrupted, so there is nothing to salvage")
    if not len(_last_partial_results[0]):
        raise InputError("the last interrupted study had finished no run, so there is nothing to salvage")
    return _last_partial_results[0]
