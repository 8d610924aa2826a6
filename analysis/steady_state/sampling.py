"""Runs of a model that return one series each, in this process, in worker processes or on Dask."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...sim.errors import InputError
from ...sim.global_random import seed_global_generators
from ...sim.model import Model
from ...sim.run import Run
from ...sim.study.batch import RunSettings, wrap_run_errors
from ...sim.study.exactness import ExactnessCheck
from ...sim.study.progress import ProgressBar
from ...sim.study.scenarios import build_scenarios
from ...sim.study.study import Study
from ..exact_scenarios import find_exact_scenarios
from .series import Series, extract_series

if TYPE_CHECKING:
    from distributed import Client


class RunExtract(NamedTuple):
    """What a worker returns from one run."""

    series: Series
    row_count: int
    """The number of rows in all tables, as a measure of memory."""
    column_error: str = ""
    """Returned and not raised, because a short run may lack a table that other runs have."""


@dataclass(frozen=True)
class SeriesSampler:
    """The settings that all runs of one call of `steady_state` share."""

    column: str | None
    seed: int
    jobs: int
    client: Client | None

    def sample_runs(
        self,
        model: Model,
        until: float | None,
        run_count: int,
        progress: ProgressBar | bool,
        max_bin_count: int | None = None,
    ) -> list[RunExtract]:
        """Run the first `run_count` replications of `model`."""
        extractor = partial(_extract_from_run, self.column, max_bin_count)
        with Study(
            model, None, seed=self.seed, until=until, jobs=self.jobs, client=self.client, extractor=extractor
        ) as study:
            runs = study.run_replications(range(run_count), progress=progress)
        extracts: list[RunExtract] = study.pop_extracts(0)
        if all(extract.column_error for extract in extracts):
            raise InputError(extracts[0].column_error)
        if find_exact_scenarios(runs).all():
            return [extract._replace(series=extract.series._replace(is_exact=True)) for extract in extracts]
        return extracts

    def sample_one_run(self, model: Model, until: float | None, progress: bool) -> Series:
        """Run the first replication of `model`. Unlike a study, a local run does not require metrics."""
        if self.jobs != 1 or self.client is not None:
            return self.sample_runs(model, until, 1, progress)[0].series
        [scenario] = build_scenarios(model, None)
        exactness = ExactnessCheck()
        with (
            wrap_run_errors(scenario, 0, RunSettings(self.seed, until)),
            seed_global_generators(self.seed, 0),
            exactness.watch_entropy(),
        ):
            run = model.run(self.seed, until=until)
            is_exact = exactness.is_exact(scenario, run, self.seed, 0)
            _ = run.metrics  # Metrics are lazy, and an error in `measure` must be wrapped too.
        return extract_series(run, self.column)._replace(is_exact=is_exact)


def _extract_from_run(
    column: str | None, max_bin_count: int | None, run_model: Callable[[], Run]
) -> tuple[Run, RunExtract]:
    run = run_model()
    row_count = sum(len(run[table]) for table in run.tables)
    try:
        series = extract_series(run, column)
    except InputError as error:
        return run, RunExtract(Series(np.empty(0), 0, 0, end_time=run.end), row_count, str(error))
    return run, RunExtract(series.reduce_bins(max_bin_count or len(series.values)), row_count)
