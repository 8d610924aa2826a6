"""One day's totals and control variates for the service level of each period.

A sample matters to a period if it takes effect in it or shortly before, and most if the workload is then near
the threshold at which waits exceed `target_wait`. Its weight is a time kernel times a function of that
workload. The kernel is the share of an exponentially decaying effect that falls inside the period:

                       . - - - - - - .
                    .'                '.
        . . . - - '                     '
       | previous period |    period     |
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...models.bank import Bank
from ...models.bank.customers import get_class_shares
from ...models.bank.records import CustomerRecords
from ...sim.arrays import FloatArray
from ...sim.run import Run
from ...sim.schedule import Schedule
from ...sim.streams import Draws, make_generator
from ..control_variates.extraction import Observation, observe_run
from ..control_variates.states import DrawTimes, ResourceStates
from .group_totals import compute_group_totals, split_totals
from .theory import compute_mean_service_time

DECAY_TIMES = (6, 1.5)
"""The time constants of the slow and the fast kernel, in mean service times."""
STREAM_KINDS = ("gap", "service", "patience", "class")
"""The first words of the weighted streams' names. The service streams of all classes share their columns."""
CONTROLS_PER_STREAM = 7
BUSYNESS_QUANTILES = (0.3, 0.6, 0.85, 1)
REFERENCE_SAMPLE_SIZE = 2**20
"""A mean over this many samples has a negligible error, compared with one over a few thousand days."""


@dataclass(frozen=True)
class PeriodControls:
    """The extractor of a staffing study. Its result has a row per period.

    The columns are the arrivals, those served within `target_wait`, and then the control variates.
    """

    every: float
    mean_service_time: float
    busyness_limits: FloatArray
    """The service level is far from linear in `busyness`, so that is clipped at each of these limits."""
    clipped_busyness_means: FloatArray

    @classmethod
    def from_bank(cls, bank: Bank, every: float, seed: int) -> PeriodControls:
        limits = means = np.empty(0)
        if bank.busyness is not None:
            samples = np.asarray(bank.busyness.sample(make_generator(seed), REFERENCE_SAMPLE_SIZE), float)
            limits = np.unique(np.quantile(samples, BUSYNESS_QUANTILES))
            limits = limits[limits > samples.min()]
            means = np.array([np.minimum(samples, limit).mean() for limit in limits])
        factor = float(np.mean(Schedule.from_constant(bank.service_factor).values))
        return cls(
            every, factor * compute_mean_service_time(bank, get_class_shares(bank)) or 1, limits, means
        )

    @property
    def column_counts(self) -> dict[str, int]:
        """The number of control variates of each stream, in the order of the columns."""
        busyness_names = [f"busyness {index}" for index in range(len(self.busyness_limits))]
        return dict.fromkeys(STREAM_KINDS, CONTROLS_PER_STREAM) | dict.fromkeys(busyness_names, 1)

    def __call__(self, execute_run: Callable[[], Run]) -> tuple[Run, FloatArray]:
        run, observation = observe_run(execute_run)
        bank = run.model
        assert isinstance(bank, Bank)
        totals = split_totals(compute_group_totals(bank, run, self.every)[None])
        period_count = totals["customers"].size
        busyness = next(
            (item.samples[0] for item in observation.all_draws if item.stream_name == "busyness"), 0
        )
        busyness_controls = np.minimum(busyness, self.busyness_limits) - self.clipped_busyness_means
        columns = [
            totals["customers"],
            totals["service_level"],
            self._compute_weighted_sums(bank, run.state, observation, period_count),
            busyness_controls[:, None].repeat(period_count, axis=1),
        ]
        return run, np.concatenate(columns).T

    def _compute_weighted_sums(
        self, bank: Bank, records: CustomerRecords, observation: Observation, period_count: int
    ) -> FloatArray:
        """Sum the weighted deviations, into a row per stream kind and weight, and a column per period."""
        all_draws = [draws for draws in observation.all_draws if _get_stream_kind(draws) in STREAM_KINDS]
        first_deviations, second_deviations, times, kind_indices = _tabulate_deviations(all_draws, bank.close)
        workloads = self._compute_workloads(bank, records, observation, all_draws, times)

        # Row 0 weights each sample for its own period, and row 1 for the next one.
        positions = times / self.every
        own_periods = np.minimum(positions.astype(np.intp), period_count - 1)
        periods = np.array([own_periods, own_periods + 1])
        kernels = []
        for decay_time in DECAY_TIMES:
            decay_rate = self.every / (decay_time * self.mean_service_time)
            carried_shares = np.exp((positions - own_periods - 1) * decay_rate)
            kernels.append(np.array([1 - carried_shares, carried_shares * -np.expm1(-decay_rate)]))

        windows = Schedule.from_constant(bank.windows)
        plan = [windows.at(period * self.every) for period in range(period_count)]
        window_counts = np.maximum(np.take(plan, periods, mode="clip"), 1)
        thresholds = window_counts * (1 + bank.target_wait / self.mean_service_time)
        congestion = workloads**2 / (workloads**2 + thresholds**2)  # in [0, 1), and 1/2 at the threshold
        terms = []
        for kernel in kernels:
            weighted = kernel * first_deviations
            terms += [weighted, weighted * congestion, weighted * congestion**2]
        terms.append(kernels[0] * congestion * (1 - congestion) * second_deviations)

        shape = len(STREAM_KINDS), period_count + 1
        bins = (kind_indices.astype(np.intp) * shape[1] + periods).ravel()
        sums = [np.bincount(bins, term.ravel(), shape[0] * shape[1]).reshape(shape) for term in terms]
        return np.concatenate(sums, axis=1, dtype=float).reshape(-1, shape[1])[:, :period_count]

    def _compute_workloads(
        self,
        bank: Bank,
        records: CustomerRecords,
        observation: Observation,
        all_draws: list[Draws],
        times: FloatArray,
    ) -> FloatArray:
        """Compute the work in the bank immediately before each of `times`, in mean service times."""
        draw_times = DrawTimes(all_draws)
        windows = ResourceStates(draw_times, observation.history.resources["window"].attempts)
        # Unlike the streams' samples, these durations include `service_factor`.
        services = Draws("service", bank.service, records.customers.duration, np.asarray(records.start))
        workloads = windows.compute_workload([services], self.mean_service_time)
        return np.asarray(workloads[draw_times.times.searchsorted(times)])


def _get_stream_kind(draws: Draws) -> str:
    return draws.stream_name.partition(" ")[0]


def _tabulate_deviations(all_draws: list[Draws], close: float) -> FloatArray:
    """Return the two deviations, the time and the stream kind of each sample that takes effect by `close`."""
    parts = [np.empty((4, 0))]
    for draws in all_draws:
        deviations = draws.distribution.compute_deviations(draws.samples)
        if deviations is not None:
            kind_indices = np.full(len(draws.times), STREAM_KINDS.index(_get_stream_kind(draws)))
            parts.append(np.array([*deviations, draws.times, kind_indices]).compress(draws.times <= close, 1))
    return np.concatenate(parts, axis=1)
