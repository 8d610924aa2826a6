"""A study that keeps, for each scenario, the values of some metrics and their corrections."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from ...sim.arrays import FloatArray
from ...sim.errors import InputError
from ...sim.study.progress import ProgressBar
from ...sim.study.study import Study
from ..runs_frame import convert_to_float_array
from ..sequential import linearize_missing_values
from .extraction import RunControls, extract_controls, extract_layout
from .regression import ControlFit, fit_controls

MIN_FITTED_RUN_COUNT = 30
MAX_FITTED_RUN_COUNT = 2000
"""A regression is final once it has this many runs. More would cost memory, and gain little."""
MAX_HELD_RUN_COUNT = 20_000
"""The limit on the runs whose control variates are kept for a later regression, and on those of one call."""


@dataclass
class ControlledSample:
    """The runs of one scenario. `values` and `corrections` have a row per rep and a column per metric."""

    values: FloatArray = field(default_factory=lambda: np.empty((0, 0)))
    corrections: FloatArray = field(default_factory=lambda: np.empty((0, 0)))
    run_count: int = 0
    controls: list[RunControls] = field(default_factory=list)
    """Those of every run or, once the regression is final, of the runs that have no correction yet."""
    fit: ControlFit | None = None
    is_fit_final: bool = False
    has_light_tails: bool = True

    @property
    def lacks_rare_value(self) -> bool:
        return self.fit is not None and not self.is_fit_final and self.fit.lacks_rare_value

    def update_corrections(self) -> None:
        if self.is_fit_final and self.fit is not None:
            self.corrections = np.concatenate([self.corrections, self.fit.compute_corrections(self.controls)])
            self.controls = []
        elif len(self.controls) < MIN_FITTED_RUN_COUNT:  # which includes every plain function
            self.corrections = np.zeros(self.values.shape)
        else:
            self.fit = fit_controls(self.controls, linearize_missing_values(self.values))
            self.corrections = self.fit.corrections

    def finalize_fit(self) -> None:
        if self.fit is not None:
            self.is_fit_final, self.controls = True, []


class ControlledStudy:
    """Extends the samples of a study's scenarios. The first run of a scenario determines its layout.

    That run's weights are therefore not strictly independent of its samples. The bias is negligible: a small
    part of one run's deviation, divided by the number of runs.
    """

    def __init__(self, study: Study, progress_bar: ProgressBar) -> None:
        self.samples = [ControlledSample() for _ in study.scenarios]
        self.metrics: Sequence[str] = ()
        """The metrics of the samples. Set them after checking their names against `runs`."""
        self.runs = pd.DataFrame()
        self._study = study
        self._progress_bar = progress_bar
        self._execute_first_runs([0])  # so that a misspelt metric is detected after one run

    def extend_samples(self, run_counts: Mapping[int, int]) -> None:
        """Run each scenario, given by its index, until it has the given number of runs."""
        pending_count = sum(
            max(count - self.samples[index].run_count, 0) for index, count in run_counts.items()
        )
        self._progress_bar.total = len(self.runs) + pending_count
        self._execute_first_runs([index for index in run_counts if not self.samples[index].run_count])
        for reps_by_scenario in self._split_reps(run_counts):
            self.runs = self._study.run_ranges(reps_by_scenario, progress=self._progress_bar)
            for index, reps in reps_by_scenario.items():
                self.samples[index].run_count = reps.stop
                self.samples[index].controls += self._study.pop_extracts(index)
            self._update_samples(list(reps_by_scenario))

    def _execute_first_runs(self, scenario_indices: list[int]) -> None:
        if not scenario_indices:
            return
        for index in scenario_indices:
            self._study.set_extractor(index, extract_layout)
        self.runs = self._study.run_replications(range(1), scenario_indices, progress=self._progress_bar)
        for index in scenario_indices:
            self.samples[index].run_count = 1
            for layout, controls in self._study.pop_extracts(index):
                self._study.set_extractor(index, partial(extract_controls, layout))
                self.samples[index].controls.append(controls)
                self.samples[index].has_light_tails = layout.has_light_tails

    def _split_reps(self, run_counts: Mapping[int, int]) -> Iterator[dict[int, range]]:
        """Divide the missing reps among calls of about `MAX_HELD_RUN_COUNT` runs."""
        reps_by_scenario: dict[int, range] = {}
        call_run_count = 0
        for index, stop in run_counts.items():
            for start in range(self.samples[index].run_count, stop, MAX_HELD_RUN_COUNT):
                reps_by_scenario[index] = range(start, min(start + MAX_HELD_RUN_COUNT, stop))
                call_run_count += len(reps_by_scenario[index])
                if call_run_count >= MAX_HELD_RUN_COUNT:
                    yield reps_by_scenario
                    reps_by_scenario, call_run_count = {}, 0
        if reps_by_scenario:
            yield reps_by_scenario

    def _update_samples(self, scenario_indices: list[int]) -> None:
        values = convert_to_float_array(self.runs[list(self.metrics)])
        row_bounds = np.cumsum([0, *(sample.run_count for sample in self.samples)])
        is_memory_full = sum(len(sample.controls) for sample in self.samples) > MAX_HELD_RUN_COUNT
        for index in scenario_indices:
            sample = self.samples[index]
            sample.values = values[row_bounds[index] : row_bounds[index + 1]].copy()
            self._reject_infinite_values(index)
            sample.update_corrections()
            if is_memory_full or sample.run_count >= MAX_FITTED_RUN_COUNT:
                sample.finalize_fit()

    def _reject_infinite_values(self, scenario_index: int) -> None:
        sample, scenario_name = self.samples[scenario_index], self._study.scenarios[scenario_index].name
        for metric, infinite_count in zip(self.metrics, np.isinf(sample.values).sum(axis=0)):
            if infinite_count:
                raise InputError(
                    f"metric {metric!r} must be finite, got infinity in {infinite_count:,} of "
                    f"{sample.run_count:,} runs{scenario_name and f' with {scenario_name}'}"
                )
