"""Reference values for queues with Poisson arrivals. This module shares no code with Tickwise.

Markovian queues are solved numerically from their generator matrices, not by the closed forms that
tickwise.analysis.queueing uses. Rates are per minute, and the results are keyed by the bank's metric names.
"""

from math import ceil, log

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import expm_multiply, spsolve

MAX_OCCUPANCY = 300
"""Unbounded single-queue chains are truncated here, where a utilisation of 0.9 leaves a tail of 1e-14."""
SHORTEST_QUEUE_TAIL_PROBABILITY = 1e-9


def solve_markovian_queue(
    arrival_rate, mean_service_time, server_count, target_wait=0, capacity=None, mean_patience=None
):
    """Solve M/M/c, with an optional `capacity` (service included) and optional exponential patience."""
    abandonment_rate = 0 if mean_patience is None else 1 / mean_patience
    occupancy = np.arange((capacity or MAX_OCCUPANCY) + 1)
    busy_count = np.minimum(occupancy, server_count)
    queue_length = occupancy - busy_count
    death_rates = busy_count / mean_service_time + queue_length * abandonment_rate
    probabilities = solve_stationary_distribution(build_birth_death_generator(arrival_rate, death_rates))

    # Poisson arrivals see time averages. An arrival in the last state is blocked.
    admitted_rate = arrival_rate * probabilities[:-1].sum()
    waiting_probabilities = probabilities[server_count:-1]
    in_time_probabilities = compute_in_time_probabilities(
        len(waiting_probabilities), server_count / mean_service_time, abandonment_rate, target_wait
    )
    return {
        "wait": probabilities @ queue_length / admitted_rate,
        "time_in_bank": probabilities @ occupancy / admitted_rate,
        "queue_length": probabilities @ queue_length,
        "utilisation": probabilities @ busy_count / server_count,
        "abandoned": probabilities @ queue_length * abandonment_rate / arrival_rate,
        "balked": probabilities[-1],
        "service_level": probabilities[:server_count].sum() + waiting_probabilities @ in_time_probabilities,
        "waited": waiting_probabilities.sum(),
        "empty_probability": probabilities[0],
        "occupancy": probabilities @ occupancy,
    }


def solve_single_server_queue(arrival_rate, mean_service_time, service_sd):
    """Solve M/G/1 by the Pollaczek-Khinchine formula for the mean queue length."""
    utilisation = arrival_rate * mean_service_time
    queue_length = (utilisation**2 + (arrival_rate * service_sd) ** 2) / (2 * (1 - utilisation))
    wait = queue_length / arrival_rate
    return {"wait": wait, "time_in_bank": wait + mean_service_time, "queue_length": queue_length}


def solve_priority_queue(arrival_rates, service_means, service_sds, server_count):
    """Solve a non-pre-emptive priority queue by mean value analysis. Class 0 is served first.

    With several servers, all classes must have the same exponential service time.
    """
    if server_count == 1:
        residual_time = sum(
            rate * (mean**2 + sd**2) / 2 for rate, mean, sd in zip(arrival_rates, service_means, service_sds)
        )
    else:
        wait_probability = solve_markovian_queue(sum(arrival_rates), service_means[0], server_count)["waited"]
        residual_time = wait_probability * service_means[0] / server_count

    # A wait is the residual time, the queued work of the same or earlier classes, and the work of the
    # earlier classes that arrives during the wait.
    waits = {}
    queued_work = 0
    earlier_utilisation = 0
    for index, (rate, mean) in enumerate(zip(arrival_rates, service_means)):
        utilisation = rate * mean / server_count
        wait = (residual_time + queued_work) / (1 - earlier_utilisation - utilisation)
        waits[f"wait of {index}"] = wait
        queued_work += utilisation * wait
        earlier_utilisation += utilisation
    return waits


def solve_shortest_queue(arrival_rate, mean_service_time, server_count):
    """Solve join-the-shortest-queue without jockeying. A state is the sorted tuple of queue lengths."""
    utilisation = arrival_rate * mean_service_time / server_count
    max_length = ceil(log(SHORTEST_QUEUE_TAIL_PROBABILITY) / log(utilisation) / server_count) + 2
    states = [(0,) * server_count]
    state_indices = {states[0]: 0}
    transitions = []
    for source_index, state in enumerate(states):  # Breadth-first: `states` grows during the loop.
        changes = [(server, -1, 1 / mean_service_time) for server in range(server_count) if state[server] > 0]
        if state[0] < max_length:
            changes.append((0, 1, arrival_rate))
        for server, change, rate in changes:
            lengths = list(state)
            lengths[server] += change
            successor = tuple(sorted(lengths))
            if successor not in state_indices:
                state_indices[successor] = len(states)
                states.append(successor)
            transitions.append((rate, source_index, state_indices[successor]))

    rates, sources, targets = zip(*transitions)
    generator = build_generator(sparse.coo_array((rates, (sources, targets))))
    mean_occupancy = solve_stationary_distribution(generator) @ np.sum(states, axis=1)
    return {"time_in_bank": mean_occupancy / arrival_rate}


def compute_transient_pooled_wait(arrival_rates, period_length, mean_service_time, server_count):
    """Compute E[total wait] / E[arrivals] of an M(t)/M/c day that starts empty and serves every arrival."""
    occupancy = np.arange(MAX_OCCUPANCY + 1)
    queue_length = np.maximum(occupancy - server_count, 0)
    death_rates = (occupancy - queue_length) / mean_service_time
    # The state is the occupancy distribution, followed by the integral of the mean queue length.
    state = np.zeros(len(occupancy) + 1)
    state[0] = 1
    for arrival_rate in arrival_rates:
        generator = build_birth_death_generator(arrival_rate, death_rates)
        derivative = sparse.block_array([[generator.T, None], [queue_length[None, :], np.zeros((1, 1))]])
        state = expm_multiply(period_length * derivative.tocsr(), state)
    probabilities, wait_before_close = state[:-1], state[-1]

    # After the last period, the customer at queue position k waits for k more departures.
    total_positions = queue_length * (queue_length + 1) / 2
    wait_after_close = probabilities @ total_positions * mean_service_time / server_count
    return (wait_before_close + wait_after_close) / (sum(arrival_rates) * period_length)


def compute_in_time_probabilities(position_count, total_service_rate, abandonment_rate, target_wait):
    """Compute the probability of service within `target_wait` from the queue positions 1, 2, ..."""
    # The state is the position of a tagged customer, and 0 is service. Its own abandonment leaves the chain.
    positions = np.arange(1, position_count + 1)
    advance_rates = total_service_rate + (positions - 1) * abandonment_rate
    exit_rates = np.concatenate([[0], advance_rates + abandonment_rate])
    generator = np.diag(advance_rates, -1) - np.diag(exit_rates)
    is_in_service = np.zeros(position_count + 1)
    is_in_service[0] = 1
    return expm_multiply(sparse.csr_array(target_wait * generator), is_in_service)[1:]


def build_birth_death_generator(birth_rate, death_rates):
    birth_rates = np.full(len(death_rates) - 1, float(birth_rate))
    return build_generator(sparse.diags_array([birth_rates, death_rates[1:]], offsets=[1, -1]))


def build_generator(transition_rates):
    return (transition_rates - sparse.diags_array(transition_rates.sum(axis=1))).tocsr()


def solve_stationary_distribution(generator):
    """Solve the balance equations with the weight of state 0 fixed at 1, then normalise."""
    balance = generator.T.tocsc()
    weights = spsolve(balance[1:, 1:], -balance[1:, [0]].toarray().ravel())
    return np.concatenate([[1], weights]) / (1 + weights.sum())
