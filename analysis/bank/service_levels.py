"""Estimates of each period's service level under a plan, from samples of days that grow on demand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, nan
from typing import TYPE_CHECKING

import numpy as np

from ...models.bank import Bank
from ...models.bank.customers import MINUTES_PER_HOUR
from ...models.bank.records import CustomerRecords
from ...sim.arrays import FloatArray
from ...sim.metric_ranges import UNIT_INTERVAL
from ...sim.run import Metrics, Run
from ...sim.schedule import Schedule
from ...sim.study.progress import ProgressBar
from ...sim.study.study import Study
from ..control_variates.regression import fit_control_matrix
from ..exact_scenarios import find_exact_scenarios
from ..intervals import RARE_EVENT_THRESHOLD, MeanEstimate, compute_mean_interval, compute_ratio_interval
from .period_controls import PeriodControls

if TYPE_CHECKING:
    from distributed import Client

type WindowCounts = tuple[int, ...]
"""A plan: the number of open windows in each period."""

STOP_MARGIN_MINUTES = 1e-4
"""A run stops this long after the last service start that counts, which allows for rounding."""


class UnmeasuredBank(Bank):
    """A bank that skips its metrics, because the extractor takes all that a staffing study needs."""

    def measure(self, run: Run[CustomerRecords]) -> Metrics:
        return {"customers": run.state.arrival_count}


class PeriodSample:
    """The days of one period, with a row of `PeriodControls` for each."""

    def __init__(self, rows: FloatArray, column_counts: dict[str, int], is_exact: bool) -> None:
        self.rows = rows
        self.is_exact = is_exact
        self._arrival_counts, self._on_time_counts = rows[:, 0], rows[:, 1]
        self._corrected_values: FloatArray | None = None
        self.plain_sd = nan
        """The standard deviation of one day's contribution to the ratio, without control variates."""
        if not self._arrival_counts.any():
            return
        ratio = self._on_time_counts.sum() / self._arrival_counts.sum()
        residuals = self._on_time_counts - ratio * self._arrival_counts
        values = ratio + residuals / self._arrival_counts.mean()  # the ratio, linearised
        self.plain_sd = float(values.std())
        # With few days that have late customers, or few that have others, a regression fits only those days.
        late_counts = self._arrival_counts - self._on_time_counts
        if min(map(np.count_nonzero, (late_counts, self._on_time_counts))) >= RARE_EVENT_THRESHOLD:
            corrections = fit_control_matrix(rows[:, 2:], column_counts, values[:, None]).corrections[:, 0]
            self._corrected_values = values - corrections if corrections.any() else None

    @property
    def day_count(self) -> int:
        return len(self.rows)

    def estimate_service_level(self, confidence: float) -> MeanEstimate:
        """Estimate the share of all arrivals that are served within `target_wait`."""
        if self._corrected_values is None:
            plain = compute_ratio_interval(
                self._on_time_counts, self._arrival_counts, confidence, UNIT_INTERVAL, self.is_exact
            )
            return MeanEstimate(float(plain.mean), float(plain.low), float(plain.high), str(plain.reason))
        estimate = compute_mean_interval(self._corrected_values, confidence)
        mean, low, high = np.clip(estimate[:3], *UNIT_INTERVAL).tolist()
        return MeanEstimate(mean, low, high, estimate.reason)


@dataclass(frozen=True)
class DaySimulator:
    """Simulates days of a bank under any plan, with common random numbers."""

    bank: Bank
    controls: PeriodControls
    seed: int
    jobs: int
    client: Client | None
    progress_bar: ProgressBar
    get_windows: Callable[[WindowCounts], Schedule] | None = None
    """Maps a plan to the windows to simulate. If it is set, a `SampleCache` is valid for one plan only."""

    def get_dependency_end(self, period: int) -> float:
        """Return the time after which nothing affects the service level of `period`."""
        return (period + 1) * self.controls.every + self.bank.target_wait + STOP_MARGIN_MINUTES

    def simulate_days(self, plan: WindowCounts, reps: range, last_period: int) -> tuple[FloatArray, bool]:
        """Return the rows of the periods up to `last_period` for each day, and whether they are exact."""
        every = self.controls.every
        windows = self.get_windows(plan) if self.get_windows else Schedule(plan, every)
        bank = UnmeasuredBank(**self.bank.get_explicit_params() | {"windows": windows})
        self.progress_bar.description = f"trying {sum(plan) * every / MINUTES_PER_HOUR:g} teller-hours"
        with Study(
            bank,
            None,
            seed=self.seed,
            until=self.get_dependency_end(last_period),
            jobs=self.jobs,
            client=self.client,
            extractor=self.controls,
        ) as study:
            runs = study.run_replications(reps, progress=self.progress_bar)
            return np.array(study.pop_extracts(0))[:, : last_period + 1], bool(find_exact_scenarios(runs)[0])


class SampleCache:
    """The samples of the days from `first_rep` on. Plans that agree on what affects a period share one."""

    def __init__(self, simulator: DaySimulator, first_rep: int = 0) -> None:
        self._simulator = simulator
        self._first_rep = first_rep
        self._samples: dict[tuple[int, WindowCounts], PeriodSample] = {}

    def extend_samples(
        self, plan: WindowCounts, periods: Sequence[int], day_count: int
    ) -> list[PeriodSample]:
        """Return the samples of `periods`, after extending each to at least `day_count` days."""
        samples = {period: self._samples.get(self._get_key(plan, period)) for period in periods}
        sizes = {period: sample.day_count if sample else 0 for period, sample in samples.items()}
        if short_periods := [period for period in periods if sizes[period] < day_count]:
            start = min(sizes.values())
            reps = range(self._first_rep + start, self._first_rep + day_count)
            days, is_exact = self._simulator.simulate_days(plan, reps, max(short_periods))
            column_counts = self._simulator.controls.column_counts
            for period in short_periods:
                sample, new_rows = samples[period], days[sizes[period] - start :, period]
                rows = np.concatenate([sample.rows, new_rows] if sample else [new_rows])
                self._samples[self._get_key(plan, period)] = PeriodSample(rows, column_counts, is_exact)
        return [self._samples[self._get_key(plan, period)] for period in periods]

    def _get_key(self, plan: WindowCounts, period: int) -> tuple[int, WindowCounts]:
        return period, plan[
            : ceil(self._simulator.get_dependency_end(period) / self._simulator.controls.every)
        ]
