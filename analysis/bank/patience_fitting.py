"""Estimation of a bank's `patience` from right-censored waiting times."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...sim.arrays import FloatArray
from ...sim.distributions import Distribution, Empirical, Exponential
from ...sim.errors import InputError
from ..distribution_fitting import is_acceptable_fit, round_significant
from ..survival import RiskTable, compute_risk_table

MAX_CURVE_VALUE_COUNT = 100
TAIL_VALUE_COUNT = 40
TAIL_EVENT_FRACTION = 0.25
"""The tail's hazard rate is estimated from this fraction of the abandonments: those that waited longest."""
MIN_TAIL_EVENT_COUNT = 10
MIN_AT_RISK_COUNT = 20
"""The curve ends when fewer are still waiting: one abandonment among them would remove much of the tail."""


@dataclass(frozen=True)
class PatienceFit:
    """The fitted `Bank.patience`, and the notes that explain it."""

    distribution: Distribution | None
    notes: tuple[str, ...] = ()


def fit_patience(arrivals: pd.DataFrame) -> PatienceFit:
    """Fit an exponential distribution or, if it is rejected, the Kaplan-Meier curve.

    `arrivals` has the columns `abandoned`, `wait` and `duration`. The served count as right-censored.
    """
    is_abandoned, has_wait = arrivals["abandoned"].to_numpy(bool), arrivals["wait"].notna().to_numpy()
    if not is_abandoned.any():
        return PatienceFit(None)
    if not has_wait.any():
        raise InputError(
            "customers abandoned, but none of them has a waiting time. Set wait to the column of waits."
        )
    event_count = int((is_abandoned & has_wait).sum())
    if event_count == 0:
        note = (
            f"No patience is fitted: none of the {is_abandoned.sum():,} customers who abandoned has a "
            "waiting time. The bank serves them all, which overstates its load; set patience if you know it."
        )
        return PatienceFit(None, (note,))

    # Waits are often missing for one outcome only. The weights restore the proportion of abandonments.
    is_served = ~is_abandoned & (has_wait | arrivals["duration"].notna().to_numpy())
    served_weight = is_served.sum() / max(1, (is_served & has_wait).sum())
    weights = np.where(is_abandoned, is_abandoned.sum() / event_count, served_weight)[has_wait]
    table = compute_risk_table(arrivals["wait"].to_numpy()[has_wait], is_abandoned[has_wait] * 1.0, weights)
    exposures = np.cumsum(table.at_risk * np.diff(table.times, prepend=0))
    exponential = Exponential(round_significant(exposures[-1] / table.event_counts.sum()))
    if is_acceptable_fit(_compute_hazard_statistic(table, exposures), event_count):
        return PatienceFit(exponential)

    table, tail_mean = _split_tail(table, exposures, event_count)
    note = (
        f"An exponential patience (mean {exponential.mean * 60:.0f} s) does not fit, "
        "so patience is the Kaplan-Meier estimate."
    )
    if table.survival[-1] > 0:
        note += (
            f" The {table.survival[-1]:.1%} who would wait beyond {table.times[-1]:.2f} min, "
            f"where the data end, get an exponential tail with a mean of {tail_mean:.2f} min more."
        )
    return PatienceFit(_build_distribution(table, tail_mean), (note,))


def _compute_hazard_statistic(table: RiskTable, exposures: FloatArray) -> float:
    """Compute the Kolmogorov-Smirnov statistic of the total-time-on-test transform.

    Under a constant hazard rate, the events are uniform in the cumulative exposure, whatever the censoring.
    """
    event_fractions = table.event_counts.cumsum() / table.event_counts.sum()
    exposure_fractions = exposures / exposures[-1]
    # Rounded waits are tied, so an event may belong anywhere up to the next distinct time.
    excess = event_fractions - np.append(exposure_fractions[1:], 1)
    return float(max(excess.max(), (exposure_fractions - event_fractions).max()))


def _split_tail(table: RiskTable, exposures: FloatArray, event_count: int) -> tuple[RiskTable, float]:
    """Return the reliable part of `table`, and the exposure per event among the longest waits."""
    fraction = max(TAIL_EVENT_FRACTION, MIN_TAIL_EVENT_COUNT / event_count)
    later_counts = table.event_counts.sum() - table.event_counts.cumsum()
    start_index = np.flatnonzero(later_counts >= fraction * later_counts[0]).max(initial=0)
    tail_mean = float((exposures[-1] - exposures[start_index]) / later_counts[start_index])
    row_count = max(start_index + 1, np.count_nonzero(table.at_risk >= MIN_AT_RISK_COUNT))
    return RiskTable(*(column[:row_count] for column in table)), tail_mean


def _build_distribution(table: RiskTable, tail_mean: float) -> Empirical:
    """Discretize the Kaplan-Meier curve and its exponential tail, preserving the mean of each."""
    probabilities = -np.diff(table.survival, prepend=1)
    times, probabilities = table.times[probabilities > 0], probabilities[probabilities > 0]
    # Consecutive steps are merged into groups that are small both in step count and in probability.
    positions = (np.arange(len(times)) / len(times) + probabilities.cumsum() - probabilities) / 2
    group_indices, _ = pd.factorize((positions * MAX_CURVE_VALUE_COUNT).astype(int))
    weights = np.bincount(group_indices, probabilities)
    values = np.bincount(group_indices, probabilities * times) / weights
    if table.survival[-1] > 0:
        # The means of the standard exponential distribution's order statistics, which average to 1.
        tail_offsets = np.cumsum(1 / np.arange(TAIL_VALUE_COUNT, 0, -1))
        values = np.append(values, table.times[-1] + tail_mean * tail_offsets)
        weights = np.append(weights, np.full(TAIL_VALUE_COUNT, table.survival[-1] / TAIL_VALUE_COUNT))
    weights_by_value = pd.Series(weights).groupby(np.array(list(map(round_significant, values)))).sum()
    return Empirical(weights_by_value.map(round_significant).to_dict())
