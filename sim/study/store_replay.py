"""Replay of stored runs, which detects the changes that no digest covers."""

from collections.abc import Iterator, Sequence
from time import monotonic

import numpy as np

from .batch import RunSettings
from .replay import BatchRunner, find_replay_mismatch
from .result_frame import BatchResult
from .scenarios import Scenario

REPLAY_SECONDS = 1.0
"""No further replay starts after this time."""


def replay_stored_runs(
    scenarios: Sequence[Scenario], results: BatchResult, settings: RunSettings, run_batches: BatchRunner
) -> str | None:
    """Replay one run of each scenario in the sorted `results`, as time permits, and describe any mismatch."""
    deadline = monotonic() + REPLAY_SECONDS
    for row_index in _select_rows(scenarios, results):
        scenario, rep = scenarios[results.scenario_index[row_index]], int(results.rep[row_index])
        mismatch = find_replay_mismatch(scenario, rep, settings, results.get_row(row_index), run_batches)
        if mismatch:
            return f"{mismatch}, so the code, its data or a library has changed"
        if monotonic() >= deadline:
            break
    return None


def _select_rows(scenarios: Sequence[Scenario], results: BatchResult) -> Iterator[int]:
    """Yield a row of each scenario, first of those that have a parameter value that no earlier one has."""
    _, first_rows, row_counts = np.unique(results.scenario_index, return_index=True, return_counts=True)
    rng = np.random.default_rng(len(results))  # a store that has grown is sampled differently
    covered_values: set[tuple[int, object]] = set()
    deferred_rows = []
    for row_index in rng.permutation(first_rows + rng.integers(row_counts)).tolist():
        values = set(enumerate(scenarios[results.scenario_index[row_index]].labels))
        if values <= covered_values:
            deferred_rows.append(row_index)
        else:
            covered_values |= values
            yield row_index
    yield from deferred_rows
