"""Tests of `steady_state` for one run. benchmarks/coverage/steady_state.py measures its coverage."""

import random

import numpy as np
import pytest
from scipy.signal import lfilter

import tickwise as tw
from tickwise.analysis.steady_state.batch_means import compute_diagnostics, find_mser_truncation
from tickwise.models import Bank


class OnOffProcess(tw.Model):
    """Alternates between on periods of mean 1 and off periods of mean 3."""

    def process(self, env, run):
        durations = run.draws("duration", tw.Exponential(1))
        while True:
            for value, mean_duration in ((1, 1), (0, 3)):
                run.level("is_on").set(value)
                yield env.timeout(mean_duration * next(durations))

    def measure(self, run):
        return {"is_on": run.level("is_on").mean()}


def simulate_mm1_waits(rng, utilisation, customer_count):
    """Compute the waits of an M/M/1 queue with arrival rate 1 by Lindley's recursion."""
    increments = rng.exponential(utilisation, customer_count) - rng.exponential(1, customer_count)
    random_walk = np.cumsum(np.append(0, increments))
    return random_walk - np.minimum.accumulate(random_walk)


def test_find_mser_truncation_matches_definition():
    values = np.random.default_rng(1).normal(size=500) + 9 * np.exp(-np.arange(500) / 30)
    batch_means = values.reshape(-1, 5).mean(axis=1)
    errors = [batch_means[dropped_count:].var() / (100 - dropped_count) for dropped_count in range(51)]
    expected_truncation = 5 * np.argmin(errors)

    assert find_mser_truncation(values) == expected_truncation > 0


def test_steady_state_matches_mm1_theory():
    bank = Bank(windows=1, rate=42, service=tw.Exponential(1), close=60_000)
    expected_wait = 0.7 / (1 - 0.7)

    result = tw.steady_state(bank, "wait")

    assert result.steady
    assert result.low < expected_wait < result.high < 1.3 * result.low


def test_compute_diagnostics_matches_effective_sample_size_of_ar1_process():
    coefficient, value_count = 0.99, 25_600
    expected_size = value_count * (1 - coefficient) / (1 + coefficient)
    series = lfilter([1], [1, -coefficient], np.random.default_rng(0).normal(size=(40, value_count)))

    sizes = [compute_diagnostics(values).effective_sample_size for values in series]

    assert np.median(sizes) == pytest.approx(expected_size, rel=0.15)


@pytest.mark.parametrize(("customer_count", "min_answer_count"), [(10_000, 15), (40_000, 200)])
def test_steady_state_covers_mean_wait_when_utilisation_is_high(customer_count, min_answer_count):
    rng = np.random.default_rng(0)
    expected_wait = 0.9**2 / (1 - 0.9)

    results = [tw.steady_state(simulate_mm1_waits(rng, 0.9, customer_count)) for _ in range(300)]

    is_covered = [result.low <= expected_wait <= result.high for result in results if result.steady]
    assert len(is_covered) >= min_answer_count
    assert np.mean(is_covered) >= 0.93


def test_steady_state_declines_when_run_is_short():
    rng = np.random.default_rng(0)

    results = [tw.steady_state(simulate_mm1_waits(rng, 0.9, 2000)) for _ in range(200)]

    assert all(not result.steady and not result.reached and result.reason for result in results)


def test_steady_state_declines_when_events_are_rare():
    values = np.zeros(10_000)
    values[[6000, 9000]] = 1

    assert "rare events" in tw.steady_state(values).reason


def test_steady_state_excludes_initial_transient_from_interval():
    noise = np.random.default_rng(0).normal(size=5000)
    transient = 10 * np.exp(-np.arange(5000) / 200)

    result = tw.steady_state(noise + transient)

    width_without_transient = 2 * 1.96 / np.sqrt(result.n)
    assert result.high - result.low < 2 * width_without_transient


@pytest.mark.parametrize("value", [0, 0.1, 7])
def test_steady_state_declines_when_series_is_constant(value):
    assert f"equal {value}, which does not rule out a rare event" in tw.steady_state([value] * 1000).reason


class RareLoss(tw.Model):
    is_random: bool

    def process(self, env, run):
        for _ in range(1000):
            yield env.timeout(1)
            run.record("days", cost=7 + (self.is_random and random.random() < 1e-9))


def test_steady_state_returns_zero_width_when_model_is_exact():
    result = tw.steady_state(RareLoss(is_random=False), "cost")

    assert (result.low, result.mean, result.high) == (7, 7, 7)


def test_steady_state_declines_constant_when_model_uses_global_generator():
    assert not tw.steady_state(RareLoss(is_random=True), "cost").steady


def test_steady_state_weights_level_by_time():
    assert tw.steady_state(OnOffProcess(), until=20_000).mean == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("close", [480, 20_000])
def test_steady_state_is_not_detected_when_bank_is_overloaded(close):
    for seed in range(10):
        result = tw.steady_state(Bank(close=close), seed=seed)

        assert not result.steady
        assert np.isnan(result.mean)
        assert repr(result).startswith("No steady state")


class TwoDesks(tw.Model):
    def process(self, env, run):
        desks = run.add_resource("front"), run.add_resource("back")

        def visit_desks(_):
            for desk in desks:
                yield from desk.serve_entity(next(run.draws(desk.name, tw.Exponential(0.5))))

        run.start_arrivals("visitor", visit_desks, rate=1, max_count=4000)


def test_steady_state_selects_table_by_qualified_column_name():
    run = TwoDesks().run()
    expected = tw.steady_state(run["back"]["wait"])

    assert tw.steady_state(run, "back.wait").mean == expected.mean


def test_steady_state_rejects_column_of_several_tables():
    with pytest.raises(tw.InputError, match=r"Use one of: front\.wait, back\.wait"):
        tw.steady_state(TwoDesks(), "wait")


class Desk(tw.Model):
    """An M/M/1 queue with utilisation 0.5. Optionally, one late request is never served."""

    warm_up: float = 0
    blocked_index: int | None = None

    def process(self, env, run):
        run.set_observation_window(self.warm_up, 5000)
        desk, level = run.add_resource("desk"), run.level("inside")
        service_times = run.draws("service", tw.Exponential(0.5))

        def visit_desk(index):
            level.add(1)
            yield from desk.serve_entity(1e9 if index == self.blocked_index else next(service_times))
            level.add(-1)

        run.start_arrivals("visitor", visit_desk, rate=1)


@pytest.mark.parametrize(("table", "column"), [("desk", "wait"), ("visitor", "time_in_system")])
def test_steady_state_uses_rows_from_window_start_to_first_censored_row(table, column):
    run = Desk(warm_up=1000, blocked_index=4800).run()
    last_entity = 4800 if column == "wait" else 4799
    rows = run[table].query(f"is_observed and entity <= {last_entity}")
    expected = tw.steady_state(rows[column])

    result = tw.steady_state(run, column)

    assert (result.n, result.low, result.high) == (expected.n, expected.low, expected.high)


def test_steady_state_declines_when_early_row_is_censored():
    assert "unfinished" in tw.steady_state(Desk(blocked_index=3000), "wait").reason


def test_steady_state_excludes_warm_up_of_bank():
    run = Bank(windows=7, close=30_000, warm_up=10_000).run()
    expected = tw.steady_state(run["customers"].query("arrival >= 10_000")["wait"])

    result = tw.steady_state(run, "wait")

    assert (result.n, result.mean) == (expected.n, expected.mean)


@pytest.mark.parametrize("column", ["inside", "inside.value"])
def test_steady_state_averages_level_over_observation_window(column):
    run = Desk(warm_up=1000).run()

    result = tw.steady_state(run, column)

    assert result.mean == pytest.approx(run.level("inside").mean(since=1000 + result.warm_up))
