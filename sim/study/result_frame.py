"""The results of batches, and their assembly into the DataFrame of a sweep."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import BoolArray, IntArray
from ..metric_ranges import MetricRanges, add_monitor_ranges
from ..metrics import Metrics
from ..units import add_monitor_units
from .exact_labels import set_exact_labels
from .scenarios import ScenarioLabels
from .seed_watch import SeedCall

type MetricColumn = Any
"""A NumPy array, or a pandas extension array of nullable booleans or strings."""


@dataclass
class BatchResult:
    """Finished replications: row `i` is replication `rep[i]` of scenario `scenario_index[i]`."""

    scenario_index: IntArray
    rep: IntArray
    metrics: dict[str, MetricColumn]
    seconds: float = 0
    error: BaseException | None = field(default=None, repr=False)
    seed_calls: dict[int, set[SeedCall]] = field(default_factory=dict, repr=False)
    """The calls that seeded a generator in each watched replication, by row index."""
    read_paths: set[str] = field(default_factory=set, repr=False)
    extracts: dict[tuple[int, int], Any] = field(default_factory=dict, repr=False)
    """What the study's extractor took from each run, by scenario index and rep."""
    exact_indices: set[int] = field(default_factory=set, repr=False)
    """The indices of the scenarios whose runs use no random number."""

    def __len__(self) -> int:
        return len(self.rep)

    def get_row(self, row_index: int) -> Metrics:
        return {name: column[row_index : row_index + 1].tolist()[0] for name, column in self.metrics.items()}

    def select_rows(self, mask: BoolArray) -> BatchResult:
        metrics = {name: column[mask] for name, column in self.metrics.items()}
        return BatchResult(
            self.scenario_index[mask], self.rep[mask], metrics, exact_indices=self.exact_indices
        )

    def renumber_scenarios(self, new_indices: IntArray) -> BatchResult:
        """Give scenario `i` the index `new_indices[i]`, and drop it if that is negative."""
        scenario_index = new_indices[self.scenario_index]
        exact_indices = {int(new_indices[index]) for index in self.exact_indices} - {-1}
        renumbered = BatchResult(scenario_index, self.rep, self.metrics, exact_indices=exact_indices)
        return renumbered.select_rows(scenario_index >= 0)


def build_column(values: list[Any]) -> MetricColumn:
    """Build an array of the narrowest dtype that holds `values`, in which NaN means missing.

    The dtype depends on the values alone, so the DataFrame does not depend on how its runs were batched.
    """
    value_types = set(map(type, values))
    if value_types not in ({bool}, {float}, set()):
        nullable_values = [None if value is pd.NA or value != value else value for value in values]
        present_types = set(map(type, nullable_values)) - {type(None)}
        if present_types == {bool}:
            return pd.array(nullable_values, dtype="boolean")
        if not present_types <= {bool, int, float}:
            return pd.array([None if value is None else str(value) for value in nullable_values], dtype="str")
        values = [nan if value is None else value for value in nullable_values]
    column = np.array(values)
    return column.astype(float) if column.dtype == object else column


def merge_batches(batches: Sequence[BatchResult]) -> BatchResult:
    """Merge `batches` into one, sorted by scenario and replication, without duplicates."""
    batches = sorted(filter(len, batches), key=lambda batch: (batch.scenario_index[0], batch.rep[0]))
    empty = np.empty(0, np.int64)
    scenario_index = np.concatenate([empty, *(batch.scenario_index for batch in batches)])
    rep = np.concatenate([empty, *(batch.rep for batch in batches)])
    _, order = np.unique(scenario_index * (rep.max(initial=0) + 1) + rep, return_index=True)
    names = dict.fromkeys(name for batch in batches for name in batch.metrics)
    metrics = {name: _concatenate_column(batches, name)[order] for name in names}
    exact_indices = {index for batch in batches for index in batch.exact_indices}
    return BatchResult(scenario_index[order], rep[order], metrics, exact_indices=exact_indices)


def _concatenate_column(batches: Sequence[BatchResult], name: str) -> MetricColumn:
    parts = [batch.metrics[name] if name in batch.metrics else np.full(len(batch), nan) for batch in batches]
    if all(isinstance(part, np.ndarray) and part.dtype == parts[0].dtype for part in parts):
        return np.concatenate(parts)
    return build_column([value for part in parts for value in part.tolist()])


def build_runs_frame(
    batch: BatchResult,
    parameter_names: Sequence[str],
    scenario_labels: Sequence[ScenarioLabels],
    units: dict[str, str],
    metric_ranges: MetricRanges,
) -> pd.DataFrame:
    """Build the DataFrame of a sweep: one row per run, indexed by the parameters and `rep`."""
    index = _build_index(batch, parameter_names, scenario_labels)
    runs = pd.DataFrame(batch.metrics, index=index, copy=False)
    runs.attrs["units"] = add_monitor_units(units, runs.columns)
    runs.attrs["metric_ranges"] = add_monitor_ranges(metric_ranges, runs.columns)
    if batch.exact_indices:
        indices = np.unique(batch.scenario_index).tolist()
        exact_labels = [scenario_labels[index] for index in indices if index in batch.exact_indices]
        other_labels = [scenario_labels[index] for index in indices if index not in batch.exact_indices]
        set_exact_labels(runs, exact_labels, other_labels)
    return runs


def _build_index(
    batch: BatchResult, parameter_names: Sequence[str], scenario_labels: Sequence[ScenarioLabels]
) -> pd.Index:
    if not parameter_names:
        return pd.Index(batch.rep, name="rep")
    scenario_indices, scenario_codes = np.unique(batch.scenario_index, return_inverse=True)
    levels: list[Any] = []
    codes: list[Any] = []
    for axis in range(len(parameter_names)):
        # pandas treats levels in order of appearance as sorted, so a lookup gives no PerformanceWarning.
        level_codes, level = pd.Index(
            [scenario_labels[index][axis] for index in scenario_indices]
        ).factorize()
        levels.append(level)
        codes.append(level_codes[scenario_codes])
    reps, rep_codes = np.unique(batch.rep, return_inverse=True)
    levels.append(reps)
    codes.append(rep_codes)
    return pd.MultiIndex(levels, codes, names=[*parameter_names, "rep"])
