"""Steady-state formulas for queues with Poisson arrivals.

The functions take plain numbers. All times share one unit, and rates are per that unit.
"""

from dataclasses import dataclass
from math import inf, nan

import numpy as np

from ..sim.arrays import FloatArray, IntArray
from ..sim.errors import InputError

MAX_CHAIN_STATE_COUNT = 5_000_000


@dataclass(frozen=True)
class QueueMetrics:
    """The steady-state metrics of a queue. Probabilities are per arrival."""

    mean_wait: float
    """The mean time until service or abandonment, over the arrivals that are not blocked."""
    wait_probability: float
    service_level: float = nan
    """The probability that service starts within the target wait; NaN if the formula does not give it."""
    abandonment_probability: float = 0
    blocking_probability: float = 0


def compute_erlang_b(offered_load: float, server_count: int) -> float:
    """Compute the blocking probability of M/G/c/c by the Erlang B recursion."""
    blocking_probability = 1.0
    for count in range(1, server_count + 1):
        blocked_load = offered_load * blocking_probability
        blocking_probability = blocked_load / (count + blocked_load)
    return blocking_probability


def compute_erlang_c(
    arrival_rate: float, mean_service_time: float, server_count: int, target_wait: float
) -> QueueMetrics:
    """Compute the metrics of M/M/c. The utilisation must be below 1."""
    offered_load = arrival_rate * mean_service_time
    blocking_probability = compute_erlang_b(offered_load, server_count)
    wait_probability = blocking_probability / (1 - offered_load / server_count * (1 - blocking_probability))
    # A positive wait is exponentially distributed with this rate.
    decay_rate = (server_count - offered_load) / mean_service_time
    return QueueMetrics(
        mean_wait=wait_probability / decay_rate,
        wait_probability=wait_probability,
        service_level=1 - wait_probability * np.exp(-decay_rate * target_wait),
    )


def compute_pollaczek_khinchine(
    arrival_rate: float, mean_service_time: float, service_second_moment: float
) -> QueueMetrics:
    """Compute the metrics of M/G/1. The utilisation must be below 1."""
    utilisation = arrival_rate * mean_service_time
    mean_wait = arrival_rate * service_second_moment / (2 * (1 - utilisation))
    return QueueMetrics(mean_wait, wait_probability=utilisation)


def compute_cobham_waits(fifo_wait: float, utilisations: FloatArray, priorities: IntArray) -> FloatArray:
    """Compute the mean wait of each class under non-pre-emptive priorities, by Cobham's formula.

    It holds for M/G/1, and for M/M/c if all classes have the same mean service time.

    Parameters
    ----------
    fifo_wait
        The mean wait of the same queue without priorities.
    utilisations
        The offered load of each class, per server.
    priorities
        The priority of each class. Lower values are served first.
    """
    utilisation_ahead = (priorities[:, None] > priorities) @ utilisations
    utilisation_ahead_or_equal = (priorities[:, None] >= priorities) @ utilisations
    mean_residual_time = fifo_wait * (1 - utilisations.sum())
    waits: FloatArray = mean_residual_time / ((1 - utilisation_ahead) * (1 - utilisation_ahead_or_equal))
    return waits


def solve_birth_death_chain(
    arrival_rate: float,
    mean_service_time: float,
    server_count: int,
    target_wait: float,
    *,
    capacity: float = inf,
    mean_patience: float = inf,
) -> QueueMetrics:
    """Compute the metrics of M/M/c/K+M from the stationary distribution of the number of customers.

    Erlang B (`capacity == server_count`), M/M/c/K and Erlang A are special cases. `capacity` includes the
    customers in service. At least one of `capacity` and `mean_patience` must be finite.

    Raises
    ------
    InputError
        If the chain needs more than `MAX_CHAIN_STATE_COUNT` states.
    """
    from scipy.special import softmax

    # Abandonment alone bounds the queue length by a Poisson variable; truncate far in its tail.
    poisson_mean = arrival_rate * mean_patience
    max_occupancy = min(capacity, server_count + poisson_mean + 12 * poisson_mean**0.5 + 50)
    if max_occupancy > MAX_CHAIN_STATE_COUNT:
        raise InputError(
            f"the Markov chain must have at most {MAX_CHAIN_STATE_COUNT:,} states, got {max_occupancy:,.0f}"
        )
    occupancy = np.arange(int(max_occupancy) + 1)
    queue_length = np.maximum(occupancy - server_count, 0)
    death_rates = (occupancy - queue_length) / mean_service_time + queue_length / mean_patience
    # Detailed balance, in logarithms to avoid overflow.
    log_weights = np.concatenate([[0], np.cumsum(np.log(arrival_rate / death_rates[1:]))])
    probabilities = softmax(log_weights)

    blocking_probability = probabilities[-1] if len(occupancy) > capacity else 0
    mean_queue_length = float(probabilities @ queue_length)
    must_wait = (occupancy >= server_count) & (occupancy < capacity)
    conditional_service_levels = _compute_conditional_service_levels(
        queue_length[must_wait] + 1, server_count / mean_service_time, mean_patience, target_wait
    )
    immediate_service_probability = probabilities[:server_count].sum()
    return QueueMetrics(
        mean_wait=mean_queue_length / (arrival_rate * (1 - blocking_probability)),
        wait_probability=probabilities[must_wait].sum(),
        service_level=immediate_service_probability + probabilities[must_wait] @ conditional_service_levels,
        abandonment_probability=mean_queue_length / (arrival_rate * mean_patience),
        blocking_probability=blocking_probability,
    )


def _compute_conditional_service_levels(
    positions: IntArray, total_service_rate: float, mean_patience: float, target_wait: float
) -> FloatArray:
    """Compute the probability of service within `target_wait` from each queue position, counted from 1."""
    from scipy.special import betainc, gammainc

    if mean_patience == inf:
        return np.asarray(gammainc(positions, total_service_rate * target_wait))
    service_probabilities = total_service_rate / (total_service_rate + positions / mean_patience)
    patience_cdf = -np.expm1(-target_wait / mean_patience)
    wait_cdf_if_served = betainc(positions, total_service_rate * mean_patience + 1, patience_cdf)
    return np.asarray(service_probabilities * wait_cdf_if_served)
