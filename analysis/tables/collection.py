"""Collection of one table from every run of a study."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import partial
from math import sqrt
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, make_index_label, truncate_repr
from ...sim.model import Model
from ...sim.study.progress import ProgressBar
from ...sim.study.scenarios import NamedScenarios, ParameterGrid, combine_scenarios
from ...sim.study.study import MAX_RUN_COUNT, Study
from ...sim.units import TIME_UNIT_KEY, add_monitor_units
from ...sim.validation import validate_integer
from ..exact_scenarios import find_exact_scenarios
from ..runs_frame import set_units
from .extraction import TableExtract, concatenate_tables, extract_table
from .rows_frame import LEVEL_DURATION_COLUMN, TIME_COLUMN_NAMES, TableDescription, set_description

if TYPE_CHECKING:
    from distributed import Client

DEFAULT_MAX_ROW_COUNT = 50_000_000
ROWS_PER_CHUNK = 250_000
"""The runs' small arrays and lists are joined after about this many rows, which releases their memory."""
CHUNK_GROWTH_FACTOR = 30
MAX_UNMERGED_FRACTION = 0.125
"""Chunks are merged early, so that later ones reuse their memory, which the allocator would not return."""
MAX_TABLE_SEARCH_RUN_COUNT = 30
"""A table that the model records without `declare` must appear within this many runs."""
TIME_VALUED_COLUMNS = (*TIME_COLUMN_NAMES, "start_time", "end_time", "exit_time", LEVEL_DURATION_COLUMN)


def collect_table(
    model: Model | type[Model],
    table: str,
    grid: ParameterGrid = None,
    reps: int = 1,
    seed: int = 0,
    jobs: int = 1,
    *,
    scenarios: NamedScenarios = None,
    until: float | None = None,
    max_rows: int = DEFAULT_MAX_ROW_COUNT,
    client: Client | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run replications of a model, and collect the observed rows of one table from every run.

    Parameters
    ----------
    model
        A model or a model class.
    table
        The name of a resource, an arrival source, a recorded or provided table, or a level.
    grid
        A dict of each parameter's values, whose Cartesian product is run, or a list of dicts, one per point.
    reps
        The number of replications per point.
    seed
        The seed of the study. The runs are those of `sweep` with this seed.
    jobs
        The number of worker processes, or -1 for one per core.
    scenarios
        Named sets of parameter values, as in `sweep`.
    until
        The time at which every run stops; by default, when no event is left.
    max_rows
        The maximum number of rows. A row of a resource takes about 75 bytes.
    client
        A Dask client, to run on a cluster.
    progress
        Whether a long study shows a progress bar.

    Returns
    -------
    pandas.DataFrame
        The rows after the warm-up, indexed by the swept parameters and `rep`. A column that is named like an
        index level gets the prefix `table` and a dot. A level has the further column `level_duration`, the
        time for which each value lasted. The result does not depend on `jobs` or `client`.

    Raises
    ------
    InputError
        If an argument is invalid, the model has no such table, or the first runs show that the rows will
        exceed `max_rows`.
    RunError
        If a replication raises an exception.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> rows = tw.collect_table(Bank(gap=5, close=60), "customers", {"windows": [4, 5]}, reps=3)
    >>> len(rows), list(rows.index.names)
    (78, ['windows', 'rep'])
    """
    if not isinstance(table, str):
        raise InputError(f"table must be the name of a table or a level, got {truncate_repr(table)}")
    grid = combine_scenarios(grid, scenarios)
    extractor = partial(extract_table, table)
    study = Study(model, grid, seed=seed, until=until, jobs=jobs, client=client, extractor=extractor)
    if not isinstance(study.scenarios[0].target, Model):
        name = make_index_label(getattr(model, "function", model))
        raise InputError(f"model must be a Model, which has tables, got the function {name}")
    rep_count = validate_integer("reps", reps, minimum=1)
    run_count = rep_count * len(study.scenarios)
    if run_count > MAX_RUN_COUNT:
        raise InputError(f"a study must have at most {MAX_RUN_COUNT:,} runs, got {run_count:,}")
    collector = _TableCollector(study, table, rep_count, validate_integer("max_rows", max_rows, minimum=1))
    with ProgressBar(run_count, progress) as progress_bar:
        return collector.collect_rows(progress_bar)


class _TableCollector:
    """Runs a study in chunks, the first of one run, so that a wrong name or size is reported early."""

    def __init__(self, study: Study, table: str, rep_count: int, max_row_count: int) -> None:
        self._study = study
        self._table = table
        self._max_row_count = max_row_count
        self._row_counts = np.zeros((len(study.scenarios), rep_count), np.int64)
        self._rep_counts = np.zeros(len(study.scenarios), np.int64)
        """The number of finished replications of each scenario."""
        self._chunks: list[TableExtract] = []
        self._chunk_scenarios: list[np.ndarray] = []
        """The scenario index of each run of each chunk, and in `_chunk_row_counts` its number of rows."""
        self._chunk_row_counts: list[np.ndarray] = []
        self._table_kinds: set[tuple[bool, float | None]] = set()
        self._valid_names: dict[str, None] = {}

    def collect_rows(self, progress_bar: ProgressBar) -> pd.DataFrame:
        while True:
            scenario_indices, reps = self._plan_chunk()
            with self._study:
                runs = self._study.run_replications(reps, scenario_indices, progress=progress_bar)
            self._add_chunk(scenario_indices, reps)
            is_finished = len(runs) == self._row_counts.size
            self._validate_table_name(is_finished)
            self._validate_row_count()
            if is_finished:
                return self._build_frame(runs)

    def _plan_chunk(self) -> tuple[range, range]:
        """Return the scenarios and the replications to run next. Each scenario gets one run first."""
        scenario_count, rep_count = self._row_counts.shape
        finished_count = int(self._rep_counts.sum())
        target_count = ROWS_PER_CHUNK * finished_count // max(1, int(self._row_counts.sum()))
        run_count = max(1, min(target_count, CHUNK_GROWTH_FACTOR * finished_count))
        # The scenarios before `start` have more replications than the others.
        start = int(self._rep_counts.argmin())
        first_rep = int(self._rep_counts[start])
        if start > 0 or run_count < scenario_count:
            return range(start, min(scenario_count, start + run_count)), range(first_rep, first_rep + 1)
        stop_rep = min(rep_count, first_rep + run_count // scenario_count)
        return range(scenario_count), range(first_rep, stop_rep)

    def _add_chunk(self, scenario_indices: range, reps: range) -> None:
        extracts: list[TableExtract] = []
        for index in scenario_indices:
            extracts += self._study.pop_extracts(index)
        for extract in extracts:
            if extract.valid_names is None:
                self._table_kinds.add((extract.is_level, extract.time_of_day_origin))
            else:
                self._valid_names |= dict.fromkeys(extract.valid_names)
        row_counts = np.array([extract.row_count for extract in extracts])
        self._row_counts[np.ix_(scenario_indices, reps)] = row_counts.reshape(-1, len(reps))
        self._rep_counts[scenario_indices] = reps.stop
        self._chunk_scenarios.append(np.repeat(scenario_indices, len(reps)))
        self._chunk_row_counts.append(row_counts)
        self._chunks.append(concatenate_tables(extracts))
        if self._chunks[0].row_count < (1 - MAX_UNMERGED_FRACTION) * self._row_counts.sum():
            self._chunks = [concatenate_tables(self._chunks)]

    def _validate_table_name(self, is_finished: bool) -> None:
        """Reject a table that no run has had, unless a later run may still record it."""
        if self._table_kinds:
            return
        is_misspelt = bool(get_close_matches(self._table, self._valid_names))
        can_appear = self._study.scenarios[0].has_user_code and not is_misspelt and not is_finished
        if not can_appear or self._rep_counts.sum() >= MAX_TABLE_SEARCH_RUN_COUNT:
            hint = f"If the table can stay empty, call run.declare({self._table!r}, *columns) in process()"
            raise InputError(f"{format_unknown_name('table', self._table, self._valid_names)}. {hint}")

    def _validate_row_count(self) -> None:
        """Reject a study that is over the limit, or that will be even if its first runs were large."""
        row_counts = self._row_counts.sum(axis=1)
        expected_count = (row_counts / np.maximum(self._rep_counts, 1)).sum() * self._row_counts.shape[1]
        margin = 1 + 1 / sqrt(self._rep_counts.sum())
        if max(row_counts.sum(), expected_count / margin) > self._max_row_count:
            raise InputError(
                f"table {self._table!r} must have at most max_rows={self._max_row_count:,} rows, got about "
                f"{expected_count:,.0f} or more. Use fewer reps or scenarios, or raise max_rows."
            )

    def _build_frame(self, runs: pd.DataFrame) -> pd.DataFrame:
        columns = concatenate_tables(self._chunks).columns
        run_scenarios = np.concatenate(self._chunk_scenarios)
        if (np.diff(run_scenarios) < 0).any():
            row_scenarios = run_scenarios.repeat(np.concatenate(self._chunk_row_counts))
            order = row_scenarios.argsort(kind="stable")
            del row_scenarios
            for name in columns:
                columns[name] = columns[name].take(order)
        new_names = _qualify_column_names(self._table, columns, runs.index.names)
        index = runs.index.repeat(self._row_counts.ravel())
        rows = pd.DataFrame({new_names[name]: columns[name] for name in columns}, index=index, copy=False)

        description = self._describe_table(runs)
        set_description(rows, description)
        units = self._get_column_units(columns, description.is_level)
        set_units(rows, self._study.units | {new_names[name]: unit for name, unit in units.items()})
        return rows

    def _describe_table(self, runs: pd.DataFrame) -> TableDescription:
        parameter_names = runs.index.names[:-1]
        origins = {origin for _, origin in self._table_kinds}
        empty_indices = np.flatnonzero(~self._row_counts.any(axis=1))
        return TableDescription(
            name=self._table,
            rep_count=self._row_counts.shape[1],
            is_level=any(is_level for is_level, _ in self._table_kinds),
            is_exact=bool(find_exact_scenarios(runs).all()),
            time_of_day_origin=origins.pop() if len(origins) == 1 else None,
            empty_scenarios=[
                dict(zip(map(str, parameter_names), self._study.scenarios[index].labels))
                for index in empty_indices
            ],
        )

    def _get_column_units(self, names: Collection[str], is_level: bool) -> dict[str, str]:
        """Find the unit of each column that has one: that of `table.column`, of `column`, or of time."""
        units = add_monitor_units(self._study.units, [f"{self._table}.{name}" for name in names])
        column_units = {}
        for name in names:
            keys = [f"{self._table}.{name}", self._table if is_level and name == "value" else name]
            if name in TIME_VALUED_COLUMNS:
                keys.append(TIME_UNIT_KEY)
            column_units[name] = next((units[key] for key in keys if key in units), "")
        return {name: unit for name, unit in column_units.items() if unit}


def _qualify_column_names(
    table: str, names: Collection[str], level_names: Iterable[object]
) -> dict[str, str]:
    """Map each column name to itself or, if an index level has that name, to an unused one."""
    new_names = {name: name for name in names}
    for name in set(level_names) & set(names):
        while new_names[str(name)] in {*level_names, *names}:
            new_names[str(name)] = f"{table}.{new_names[str(name)]}"
    return new_names
