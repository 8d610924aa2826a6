"""Local search over window schedules, evaluated by simulation with common random numbers."""

from collections.abc import Iterator
from math import ceil, isnan, sqrt
from statistics import NormalDist

from ...models.bank.customers import estimate_customer_count
from ...sim.errors import InputError
from ...sim.schedule import Schedule
from ..intervals import DEFAULT_CONFIDENCE
from ..sequential import INITIAL_RUN_COUNT
from .group_totals import format_period_labels
from .service_levels import DaySimulator, PeriodSample, SampleCache, WindowCounts

CUSTOMER_SAMPLE_BUDGET = 1_200_000
"""The day limit of a sample gives about this many customers, within the bounds below."""
MIN_DAY_COUNT = 400
MAX_DAY_COUNT = 3200
INITIAL_DAY_COUNT = 12
MIN_ACCEPTANCE_DAY_COUNT = 48
"""A small sample tends to lack the rare days with many late customers, so it can only reject a plan."""
MIN_FULL_DAY_COUNT = 96
"""With fewer days, the variance is too uncertain to end a close test."""
MAX_FINAL_MARGIN = 0.01
"""A period may fail if its service level is within the final margin of the target, which costs a window."""
MIN_GROWTH_FACTOR = 1.1
EARLY_CONFIDENCE = 0.99
FINAL_CONFIDENCE = 0.9
FINAL_CRITICAL_VALUE = NormalDist().inv_cdf((1 + FINAL_CONFIDENCE) / 2)
CLEAR_MARGIN = 3
"""A period that exceeds the target by this many half-widths needs no further validation days."""
NEIGHBOURHOOD_MOVES = ((-1,), (1, -1, -1), (-1, 1, -1), (-1, -1, 1))
"""Changes to the window counts of consecutive periods. Each saves one window for one period."""


class StaffingLocalSearch:
    """Modifies plans and tests their feasibility sequentially, simulating no more days than necessary.

    A period is feasible if the lower confidence bound of its service level reaches `target_share`.
    """

    def __init__(self, simulator: DaySimulator, target_share: float, max_windows: int) -> None:
        self._simulator = simulator
        self._bank = simulator.bank
        self._every = simulator.controls.every
        self._target_share = target_share
        self._max_windows = max_windows
        budget_day_count = ceil(CUSTOMER_SAMPLE_BUDGET / max(estimate_customer_count(self._bank), 1))
        self._day_limit = min(max(budget_day_count, MIN_DAY_COUNT), MAX_DAY_COUNT)
        self._cache = SampleCache(simulator)

    def make_feasible(self, plan: WindowCounts) -> WindowCounts:
        """Add windows until every period is feasible."""
        while service_levels := self._find_infeasible_periods(plan, range(len(plan))):
            plan = self._add_windows(plan, service_levels)
        return plan

    def minimize_windows(self, plan: WindowCounts) -> WindowCounts:
        """Apply the first move that keeps its affected periods feasible, until no such move remains."""
        # A rejected move is tested again only if the window counts of its affected periods have changed.
        rejected_moves: set[tuple[range, WindowCounts]] = set()
        while True:
            for neighbour, affected_periods in self._generate_neighbours(plan):
                move_key = (affected_periods, neighbour[affected_periods.start : affected_periods.stop])
                if move_key in rejected_moves:
                    continue
                if not self._find_infeasible_periods(neighbour, affected_periods):
                    plan = neighbour
                    break
                rejected_moves.add(move_key)
            else:
                return plan

    def validate_plan(self, plan: WindowCounts) -> tuple[WindowCounts, list[PeriodSample]]:
        """Add windows until new days meet the target in every period. Return the plan and those days."""
        attempt = 1
        while True:
            samples = self.simulate_validation_days(plan, attempt)
            means = [sample.estimate_service_level(DEFAULT_CONFIDENCE).mean for sample in samples]
            service_levels = {period: mean for period, mean in enumerate(means) if mean < self._target_share}
            if not service_levels:
                return plan, samples
            plan = self._add_windows(plan, service_levels)
            attempt += 1

    def simulate_validation_days(self, plan: WindowCounts, attempt: int) -> list[PeriodSample]:
        """Simulate replications that neither the search nor another `attempt` (counted from 1) uses."""
        cache = SampleCache(self._simulator, first_rep=attempt * MAX_DAY_COUNT)
        samples = cache.extend_samples(plan, range(len(plan)), INITIAL_RUN_COUNT)
        while open_periods := [
            period
            for period, sample in enumerate(samples)
            if self._can_have_arrivals(period) and not (self._is_full(sample) or self._is_clear(sample))
        ]:
            day_count = max(self._get_next_day_count(samples[period]) for period in open_periods)
            simulated_periods = range(open_periods[-1] + 1)
            samples[: len(simulated_periods)] = cache.extend_samples(plan, simulated_periods, day_count)
        return samples

    def _add_windows(self, plan: WindowCounts, service_levels: dict[int, float]) -> WindowCounts:
        """Add one window to each period in `service_levels`, or to a nearby one if it has the maximum."""
        incremented_periods = set()
        for period, service_level in service_levels.items():
            candidates = [
                index
                for index in (period, period - 1, period + 1, period - 2)
                if 0 <= index < len(plan) and plan[index] < self._max_windows
            ]
            if not candidates:
                raise self._build_infeasibility_error(period, service_level)
            incremented_periods.add(candidates[0])
        return tuple(
            window_count + 1 if period in incremented_periods else window_count
            for period, window_count in enumerate(plan)
        )

    def _generate_neighbours(self, plan: WindowCounts) -> Iterator[tuple[WindowCounts, range]]:
        """Yield each valid plan one move away, with the changed periods and one more on either side."""
        for move in NEIGHBOURHOOD_MOVES:
            for start in range(len(plan) - len(move) + 1):
                stop = start + len(move)
                changed_counts = [count + change for count, change in zip(plan[start:stop], move)]
                neighbour = (*plan[:start], *changed_counts, *plan[stop:])
                if min(neighbour) >= 0 and max(neighbour) <= self._max_windows and neighbour[-1] > 0:
                    yield neighbour, range(max(start - 1, 0), min(stop + 1, len(plan)))

    def _find_infeasible_periods(self, plan: WindowCounts, periods: range) -> dict[int, float]:
        """Sample until all `periods` are feasible, or else return the service levels of infeasible ones."""
        open_periods = list(filter(self._can_have_arrivals, periods))
        day_count = INITIAL_DAY_COUNT
        while open_periods:
            samples = dict(zip(open_periods, self._cache.extend_samples(plan, open_periods, day_count)))
            verdicts = {period: self._test_feasibility(sample) for period, sample in samples.items()}
            if False in verdicts.values():
                return {
                    period: samples[period].estimate_service_level(FINAL_CONFIDENCE).mean
                    for period in open_periods
                    if verdicts[period] is False
                }
            open_periods = [period for period in open_periods if verdicts[period] is None]
            day_count = min((self._get_next_day_count(samples[period]) for period in open_periods), default=0)
        return {}

    def _test_feasibility(self, sample: PeriodSample) -> bool | None:
        """Return whether a period is feasible, or None if that takes more days."""
        if self._is_full(sample):
            # A period that is still undecided counts as infeasible. One without a single late customer is
            # feasible, because no further window could raise its bound.
            mean, low, _, _ = sample.estimate_service_level(FINAL_CONFIDENCE)
            return isnan(mean) or mean == 1 or low >= self._target_share
        _, low, high, _ = sample.estimate_service_level(EARLY_CONFIDENCE)
        if high < self._target_share + self._get_final_margin(sample):  # a full sample would fail too
            return False
        if low >= self._target_share and sample.day_count >= MIN_ACCEPTANCE_DAY_COUNT:
            return True
        return None

    def _get_final_margin(self, sample: PeriodSample) -> float:
        """Return the distance from the mean to the lower bound at which a sample is full.

        It is at most what the day limit would give without control variates.
        """
        return min(FINAL_CRITICAL_VALUE * sample.plain_sd / sqrt(self._day_limit), MAX_FINAL_MARGIN)

    def _is_full(self, sample: PeriodSample) -> bool:
        return sample.is_exact or sample.day_count >= self._predict_full_day_count(sample)

    def _is_clear(self, sample: PeriodSample) -> bool:
        mean, low, _, _ = sample.estimate_service_level(DEFAULT_CONFIDENCE)
        return mean - CLEAR_MARGIN * (mean - low) >= self._target_share

    def _predict_full_day_count(self, sample: PeriodSample) -> int:
        mean, low, _, _ = sample.estimate_service_level(FINAL_CONFIDENCE)
        final_margin = self._get_final_margin(sample)
        if not final_margin > 0:
            return self._day_limit
        day_count = ceil(sample.day_count * ((mean - low) / final_margin) ** 2)
        return min(max(day_count, MIN_FULL_DAY_COUNT), self._day_limit)

    def _get_next_day_count(self, sample: PeriodSample) -> int:
        growth = min(max(self._predict_full_day_count(sample) / sample.day_count, MIN_GROWTH_FACTOR), 2)
        return min(ceil(sample.day_count * growth), self._day_limit)

    def _can_have_arrivals(self, period: int) -> bool:
        start, end = max(period * self._every, self._bank.warm_up), (period + 1) * self._every
        if self._bank.rate is None:
            return start <= end
        rate = Schedule.from_constant(self._bank.rate)
        return bool(rate.integrate(min(end, self._bank.close)) > rate.integrate(start))

    def _build_infeasibility_error(self, period: int, service_level: float) -> InputError:
        period_label = format_period_labels(self._bank, self._every)[period]
        message = (
            f"share={self._target_share:g} is infeasible with at most {self._max_windows} windows: "
            f"the period from {period_label} has a service level of {service_level:.1%}, which is not "
            f"significantly above {self._target_share:.1%}."
        )
        if self._max_windows == self._bank.room:
            message += f" Increase room: arrivals balk when {self._bank.room} customers are inside."
        return InputError(message)
