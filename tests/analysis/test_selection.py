"""Tests of `best`. benchmarks/coverage measures its error rate over 1,000 repetitions."""

import random

import pytest
from support.example_models import Dice, sample_normal
from support.queue_models import SingleQueue

import tickwise as tw


@pytest.fixture(scope="module")
def maximum_selection():
    return tw.best(sample_normal, {"mean": [-9, 0.8, 1]}, within=0.1, goal="max")


def test_best_meets_confidence_in_least_favourable_configuration():
    grid = {"mean": [0.1, 0.10001, 0, 0.10002]}

    results = [tw.best(sample_normal, grid, within=0.1, confidence=0.9, seed=seed) for seed in range(30)]

    assert sum(result.params == {"mean": 0} for result in results) >= 25


def test_best_selects_highest_mean_when_goal_is_max(maximum_selection):
    assert maximum_selection.params == {"mean": 1}


def test_best_stops_running_eliminated_scenario(maximum_selection):
    eliminated_run_count, surviving_run_count, _ = maximum_selection.table["n"]

    assert eliminated_run_count == 200 < surviving_run_count


def test_best_terminates_when_scenarios_tie_exactly():
    equivalent_scenarios = {"failing_rep": [-1, -2]}

    assert tw.best(Dice(), equivalent_scenarios, "first_is_one", within=0.05).reached


def test_best_warns_when_max_reps_is_reached():
    with pytest.warns(UserWarning, match="undecided at max_reps=50"):
        result = tw.best(sample_normal, {"mean": [0, 1e-9]}, within=1e-6, max_reps=50)

    assert not result.reached


@pytest.mark.parametrize(("noise_sd", "loss_probability"), [(1, 0.02), (0, 0.005)])
def test_best_detects_rare_loss(noise_sd, loss_probability):
    def sample_cost(seed, is_risky):
        loss = 6 / loss_probability * (random.random() < loss_probability)
        return random.gauss(0, noise_sd) + (loss if is_risky else 3)

    results = [tw.best(sample_cost, {"is_risky": [True, False]}, within=3, seed=seed) for seed in range(8)]

    assert sum(result.params == {"is_risky": False} for result in results) >= 7


def test_best_needs_few_runs_with_control_variates():
    scenarios = {
        "one fast": {"service": tw.Exponential(0.7)},
        "two slow": {"server_count": 2, "service": tw.Exponential(1.5)},
    }
    plain_runs = tw.sweep(SingleQueue(), scenarios=scenarios, reps=200)["desk.wait"]
    plain_width = tw.summarize(plain_runs).eval("high - low").iloc[0]

    result = tw.best(SingleQueue(), metric="desk.wait", scenarios=scenarios, within=0.5)

    assert result.table.eval("high - low").iloc[0] < plain_width / 2
    assert result.params == scenarios[result.table["mean"].idxmin()]


def test_best_stops_at_once_when_scenarios_are_exact():
    result = tw.best(lambda seed, x: (x - 2) ** 2, {"x": [1, 2, 3]}, within=0.5)

    assert (result.params, len(result.runs)) == ({"x": 2}, 6)
