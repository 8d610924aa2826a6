"""Detection of the times of day at which a log was not recording: gaps too long to be chance.

Monday    |.. . ... .. . .. ... . .. .|
Tuesday   |. .. . ... .. .. . ... .. .|
Saturday  |.. ... . .. .              |   compared with the other days' arrivals in the gap
all days         |:::::::   ::::::::::|   compared with the arrivals next to the gap
"""

from dataclasses import dataclass
from math import ceil, floor, inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...models.readers.time_columns import MinutesArray
from ...sim.arrays import FloatArray

CLOCK_STEPS_MINUTES = (60, 30, 15, 5)
"""The multiples to which an opening or closing time is rounded, in order of preference."""
MIN_OUTER_GAP_MINUTES = 5
MIN_INTERIOR_GAP_MINUTES = 30
NEIGHBOUR_COUNT = 20
"""The number of arrivals from which the rate next to a gap is estimated."""
GAP_SIGNIFICANCE = 0.001
"""The probability of a false gap in a whole log of Poisson arrivals, for each kind of test."""
SESSION_SIGNIFICANCE = 0.02
"""The level of each test for a late start or an early end, once most days are known to have one."""
ROUNDING_SIGNIFICANCE = 0.002


class Gap(NamedTuple):
    """A range of minutes since midnight that was not observed. Its bounds may be infinite."""

    start: float
    end: float


@dataclass(frozen=True)
class GapDetector:
    """Tests for gaps in the arrival times of a log."""

    pooled_minutes: MinutesArray
    """The arrival times of all days, in ascending order."""
    resolution: float
    """An arrival logged at time t occurred before t + `resolution`."""
    is_binned: bool
    """Whether the times are the starts of reporting intervals, at whose bounds all gaps start and end."""

    def find_common_gaps(self, every: float) -> list[Gap]:
        """Find the gaps of all days: before opening, after closing and, such as a lunch break, in between."""
        minutes = self.pooled_minutes
        if self.is_binned:
            return [Gap(-inf, minutes[0]), Gap(minutes[-1] + self.resolution, inf)]
        opening, closing = _round_down(minutes[0], every), _round_down(minutes[-1], every) + every
        if self._compute_gap_probability(minutes, opening) < GAP_SIGNIFICANCE:
            opening = max(opening, self._estimate_bound(minutes, is_end=False))
        if self._compute_gap_probability(minutes[::-1], closing) < GAP_SIGNIFICANCE:
            closing = min(closing, self._estimate_bound(minutes[::-1], is_end=True))

        gaps = [Gap(-inf, opening), Gap(closing, inf)]
        for index in np.flatnonzero(np.diff(minutes) >= MIN_INTERIOR_GAP_MINUTES) + 1:
            before, after = minutes[:index][::-1], minutes[index:]
            probability = max(
                self._compute_gap_probability(before, after[0]),
                self._compute_gap_probability(after, before[0]),
            )
            if probability * len(minutes) < GAP_SIGNIFICANCE:
                gaps.append(self._build_gap(minutes, index))
        return gaps

    def detect_sessions(self, minutes_by_group: list[MinutesArray]) -> bool:
        """Return whether at least half of the groups of days start late or end early."""
        group_count = len(minutes_by_group)
        partial_count = sum(
            np.isinf(self.find_group_gaps(minutes, group_count)).any() for minutes in minutes_by_group
        )
        return bool(2 * partial_count >= group_count)

    def find_group_gaps(
        self, minutes: MinutesArray, group_count: int, has_sessions: bool = False
    ) -> list[Gap]:
        """Find the gaps in the sorted `minutes` of one of `group_count` groups of days.

        The test is hypergeometric: it is conditional on the group's total, so a quiet day has no gap.
        With `has_sessions`, the first and the last gap are tested at `SESSION_SIGNIFICANCE`.
        """
        starts, ends = np.append(-inf, minutes), np.append(minutes, inf)
        total_count = len(self.pooled_minutes)
        counts_in_gap = np.searchsorted(self.pooled_minutes, ends) - np.searchsorted(
            self.pooled_minutes, starts, side="right"
        )
        log_probabilities = _compute_log_probability(np.maximum(counts_in_gap, 0), len(minutes), total_count)
        log_probabilities[0] = _compute_leading_log_p_value(minutes, self.pooled_minutes)
        log_probabilities[-1] = _compute_leading_log_p_value(-minutes[::-1], -self.pooled_minutes[::-1])
        lengths = np.minimum(ends, self.pooled_minutes[-1]) - np.maximum(starts, self.pooled_minutes[0])
        is_outer = np.isinf(ends - starts)
        outer_level = SESSION_SIGNIFICANCE if has_sessions else GAP_SIGNIFICANCE / (2 * group_count)
        levels = np.where(is_outer, outer_level, GAP_SIGNIFICANCE / total_count)
        is_long = lengths >= np.where(is_outer, MIN_OUTER_GAP_MINUTES, MIN_INTERIOR_GAP_MINUTES)
        is_gap = is_long & (log_probabilities < np.log(levels))
        return [self._build_gap(minutes, index) for index in np.flatnonzero(is_gap)]

    def _build_gap(self, minutes: MinutesArray, index: int | np.intp) -> Gap:
        """Build the gap between `minutes[index - 1]` and `minutes[index]`."""
        start = self._estimate_bound(minutes[:index][::-1], is_end=True) if index > 0 else -inf
        end = self._estimate_bound(minutes[index:], is_end=False) if index < len(minutes) else inf
        return Gap(start, end)

    def _estimate_bound(self, nearest_first: MinutesArray, is_end: bool) -> float:
        """Estimate when a session started or ended: the roundest clock time that its arrivals allow."""
        outermost = float(nearest_first[0])
        if self.is_binned:
            return outermost + self.resolution if is_end else outermost
        for step in CLOCK_STEPS_MINUTES:
            bound = _round_down(outermost, step) + (step if is_end else 0)
            if self._compute_gap_probability(nearest_first, bound) >= ROUNDING_SIGNIFICANCE:
                return bound
        neighbour_count, span = self._measure_neighbours(nearest_first)
        mean_gap = span / neighbour_count
        return ceil(outermost + mean_gap) if is_end else max(0, floor(outermost - mean_gap))

    def _compute_gap_probability(self, nearest_first: MinutesArray, bound: float) -> float:
        """Compute the probability of no arrival up to `bound`, at the rate of the nearest arrivals."""
        neighbour_count, span = self._measure_neighbours(nearest_first)
        length = max(0, abs(bound - nearest_first[0]) - self.resolution)
        return float((span / (span + length)) ** neighbour_count)

    def _measure_neighbours(self, nearest_first: MinutesArray) -> tuple[int, float]:
        """Return the number of nearest interarrival times and their total length."""
        neighbours = nearest_first[: NEIGHBOUR_COUNT + 1]
        return len(neighbours) - 1, max(float(abs(neighbours[-1] - neighbours[0])), self.resolution)


def _compute_leading_log_p_value(minutes: MinutesArray, pooled_minutes: MinutesArray) -> float:
    """Return the log p-value of the gap before a group's `minutes`, with a Bonferroni correction.

    Other days' sessions at later times dilute the group's share of the whole day, so the test is repeated
    in windows that end at the group's last arrival and after its first `NEIGHBOUR_COUNT` arrivals.
    """
    window_ends = [minutes[: NEIGHBOUR_COUNT + 1][-1], minutes[-1], inf]
    log_probabilities = _compute_log_probability(
        np.searchsorted(pooled_minutes, minutes[0]),
        np.searchsorted(minutes, window_ends),
        np.searchsorted(pooled_minutes, window_ends),
    )
    return float(log_probabilities.min()) + log(len(window_ends))


def _compute_log_probability(
    count_in_gap: ArrayLike, group_size: ArrayLike, total_count: ArrayLike
) -> FloatArray:
    """Compute the log probability that a random `group_size` of `total_count` arrivals has none in a gap."""
    from scipy.special import gammaln

    def compute_log_permutations(count: ArrayLike) -> FloatArray:
        return np.asarray(gammaln(np.add(count, 1)) - gammaln(np.subtract(count, group_size) + 1))

    return compute_log_permutations(np.subtract(total_count, count_in_gap)) - compute_log_permutations(
        total_count
    )


def _round_down(minute: float, step: float) -> float:
    return floor(round(minute / step, 9)) * step
