"""Classification of the days without arrivals as open or closed."""

from math import comb, exp, sqrt

import numpy as np

from ...models.readers.dates import MIN_DATE_ORDINAL, WEEKDAY_NAMES, DayArray, format_day
from ...sim.arrays import BoolArray, FloatArray
from ...sim.errors import InputError

EMPTY_DAY_OPTIONS = ("open", "closed")
DAYS_PER_WEEK = len(WEEKDAY_NAMES)
WEEKEND_RESIDUES = {6, 0}
"""The ordinals of Saturday and Sunday, modulo 7."""

MIN_EMPTY_DAY_PROBABILITY = 0.02
"""If an open day is empty less often than this, a holiday is the more probable cause."""
WEEKDAY_SIGNIFICANCE = 0.02
SHUTDOWN_SIGNIFICANCE = 0.001
MAX_ZERO_INFLATION_SCORE = 2.6


def select_open_days(calendar: DayArray, arrival_days: DayArray, empty_days: str | None) -> DayArray:
    """Return the days of `calendar` that have an arrival, or were open without one.

    `arrival_days` has one element per arrival. If `empty_days` is None, the counts decide.
    """
    counts = np.bincount(np.searchsorted(calendar, arrival_days), minlength=len(calendar)).astype(float)
    if empty_days == "open" or counts.all():
        return calendar
    if empty_days == "closed" or _estimate_empty_day_probability(counts) < MIN_EMPTY_DAY_PROBABILITY:
        return calendar[counts > 0]

    is_open = ~_find_shutdowns(counts)
    calendar, counts = calendar[is_open], counts[is_open]
    is_open = ~_find_closed_weekdays(calendar, counts)
    calendar, counts = calendar[is_open], counts[is_open]
    if _compute_zero_inflation_score(counts) > MAX_ZERO_INFLATION_SCORE:
        raise _build_ambiguity_error(calendar[counts == 0])
    return calendar


def _estimate_empty_day_probability(counts: FloatArray) -> float:
    """Estimate P(count = 0) of an open day from the positive counts, by Good-Turing or by Poisson's law."""
    return max(float((counts == 1).sum() / counts.sum()), exp(-counts[counts > 0].mean()))


def _compute_avoidance_probability(is_avoided: BoolArray, counts: FloatArray) -> float:
    """Compute the probability that uniformly distributed arrivals all miss the days in `is_avoided`."""
    return float((1 - is_avoided.mean()) ** counts.sum())


def _find_shutdowns(counts: FloatArray) -> BoolArray:
    """Find the runs of empty days that are too long to be chance, longest first."""
    run_ids = np.where(counts == 0, np.cumsum(counts > 0), -1)
    distinct_ids, run_lengths = np.unique(run_ids[run_ids >= 0], return_counts=True)
    is_closed = np.zeros(len(counts), bool)
    for run_id in distinct_ids[np.argsort(-run_lengths)]:
        is_in_run = run_ids == run_id
        probability = _compute_avoidance_probability(is_in_run[~is_closed], counts)
        if probability * np.count_nonzero(counts) >= SHUTDOWN_SIGNIFICANCE:
            break
        is_closed |= is_in_run
    return is_closed


def _find_closed_weekdays(calendar: DayArray, counts: FloatArray) -> BoolArray:
    """Find the days of the weekdays that never have an arrival, unless that can be chance."""
    residues = calendar % DAYS_PER_WEEK
    is_unused = ~np.isin(residues, residues[counts > 0])
    unused_residues = set(residues[is_unused].tolist())
    is_weekend = calendar[0] >= MIN_DATE_ORDINAL and unused_residues <= WEEKEND_RESIDUES
    # Any other set of weekdays was chosen after seeing the data, which needs a Bonferroni correction.
    test_count = 1 if is_weekend else comb(DAYS_PER_WEEK, len(unused_residues))
    if _compute_avoidance_probability(is_unused, counts) * test_count < WEEKDAY_SIGNIFICANCE:
        return is_unused
    if calendar[0] >= MIN_DATE_ORDINAL and unused_residues >= WEEKEND_RESIDUES:
        raise _build_ambiguity_error(calendar[counts == 0])
    return np.zeros(len(calendar), bool)


def _compute_zero_inflation_score(counts: FloatArray) -> float:
    """Compute the score statistic for more zeros than a Poisson sample has. It is about standard normal."""
    mean_count = counts.mean()
    zero_probability = exp(-mean_count)
    variance = len(counts) * zero_probability * (1 - zero_probability * (1 + mean_count))
    excess_count = (counts == 0).sum() - len(counts) * zero_probability
    return float(excess_count / sqrt(variance)) if excess_count > 0 else 0


def _build_ambiguity_error(days: DayArray) -> InputError:
    return InputError(
        f"{len(days):,} days have no arrival (first: {format_day(days[0])}), and the counts do not determine "
        "whether they were open. Set empty_days to 'open' or 'closed', or select the open days with days."
    )
