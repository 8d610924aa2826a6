"""The queueing formulas on plain numbers, against the queueing oracle."""

from math import inf

import numpy as np
import pytest
from support.oracles import queueing as oracle

import tickwise as tw
from tickwise.analysis import queueing


def assert_metrics_match(metrics, expected):
    assert metrics.mean_wait == pytest.approx(expected["wait"])
    assert metrics.wait_probability == pytest.approx(expected["waited"])
    assert metrics.service_level == pytest.approx(expected["service_level"])
    assert metrics.abandonment_probability == pytest.approx(expected["abandoned"])
    assert metrics.blocking_probability == pytest.approx(expected["balked"])


def test_erlang_b_matches_oracle():
    expected = oracle.solve_markovian_queue(1.5, 4, server_count=5, capacity=5)["balked"]

    assert queueing.compute_erlang_b(offered_load=6, server_count=5) == pytest.approx(expected)


def test_erlang_c_matches_oracle():
    expected = oracle.solve_markovian_queue(1, 4, server_count=5, target_wait=2)

    assert_metrics_match(queueing.compute_erlang_c(1, 4, server_count=5, target_wait=2), expected)


@pytest.mark.parametrize(("capacity", "mean_patience"), [(3, None), (8, None), (None, 6), (8, 6)])
def test_birth_death_chain_matches_oracle(capacity, mean_patience):
    expected = oracle.solve_markovian_queue(1, 4, 3, 2, capacity, mean_patience)

    metrics = queueing.solve_birth_death_chain(
        1, 4, 3, 2, capacity=capacity or inf, mean_patience=mean_patience or inf
    )

    assert_metrics_match(metrics, expected)


def test_birth_death_chain_rejects_too_many_states():
    with pytest.raises(tw.InputError, match="at most 5,000,000 states, got 10,000,000"):
        queueing.solve_birth_death_chain(1, 4, 3, 2, capacity=10**7)


def test_cobham_waits_match_oracle_when_priorities_are_unsorted():
    rates, means = np.array([0.1, 0.2, 0.1]), np.array([1, 2, 3])
    expected_waits = list(oracle.solve_priority_queue(rates, means, [0, 0, 0], server_count=1).values())
    shares = rates / rates.sum()
    fifo_metrics = queueing.compute_pollaczek_khinchine(rates.sum(), shares @ means, shares @ means**2)

    waits = queueing.compute_cobham_waits(fifo_metrics.mean_wait, (rates * means)[::-1], np.array([7, 0, -1]))

    assert waits[::-1].tolist() == pytest.approx(expected_waits)
