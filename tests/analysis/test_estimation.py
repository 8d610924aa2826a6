"""Tests of `estimate`. benchmarks/coverage measures its coverage over 1,000 repetitions."""

import random
from math import exp

import pytest
from support.example_models import CarWash, Dice, sample_normal
from support.inline_models import create_model
from support.queue_models import SingleQueue, compute_transient_mm1_wait

import tickwise as tw
from tickwise.models import Bank


def sample_around_ten(seed):
    return sample_normal(seed, mean=10)


@pytest.fixture(scope="module")
def bank_estimate():
    return tw.estimate(Bank(), "time_in_bank", within=0.5)


def test_estimate_stops_at_absolute_tolerance():
    expected_run_count = (1.96 / 0.05) ** 2

    result = tw.estimate(sample_around_ten, within=0.05)

    assert result.reached
    assert result.high - result.low <= 0.1
    assert result.n == pytest.approx(expected_run_count, rel=0.2)


def test_estimate_scales_percentage_tolerance_by_mean():
    expected_run_count = tw.estimate(sample_around_ten, within=0.05).n

    assert tw.estimate(sample_around_ten, within="0.5%").n == pytest.approx(expected_run_count, rel=0.1)


def test_estimate_reduces_variance_of_bank(bank_estimate):
    assert bank_estimate.gain > 120
    assert bank_estimate.low < 87.08 < bank_estimate.high


def test_estimate_reduces_variance_of_user_model():
    assert tw.estimate(CarWash(), within=1).gain > 1.3


def test_estimate_omits_control_variates_from_runs(bank_estimate):
    assert list(bank_estimate.runs) == list(Bank().run().metrics)


def test_estimate_covers_exact_mean_with_control_variates():
    expected_maximum_of_ten_throws = sum(1 - (value / 6) ** 10 for value in range(6))

    results = [tw.estimate(Dice(), "score", within=1, seed=seed) for seed in range(40)]

    assert sum(result.low <= expected_maximum_of_ten_throws <= result.high for result in results) >= 35


def test_estimate_is_independent_of_jobs():
    assert tw.estimate(Dice(), within=0.04, jobs=2) == tw.estimate(Dice(), within=0.04)


@pytest.mark.parametrize("draws_on_arrival", [False, True])
def test_estimate_covers_exact_wait_of_monitored_queue_with_few_runs(draws_on_arrival):
    result = tw.estimate(
        SingleQueue(draws_on_arrival=draws_on_arrival), "desk.wait", within=0.1, confidence=0.99
    )

    assert result.low < compute_transient_mm1_wait(0.9, job_count=40) < result.high
    assert result.gain > 10


def test_estimate_reduces_variance_with_level():
    def process(env, run):
        position, steps = run.level("position"), run.draws("step", tw.Normal(0, 1))
        for _ in range(20):
            yield env.timeout(1)
            position.add(next(steps))

    model = create_model(process, lambda run: {"square": run.level("position").value ** 2})

    result = tw.estimate(model, within=1)

    assert result.mean == pytest.approx(20, abs=1e-3)  # the square is a sum of two control variates


def test_estimate_corrects_runs_after_regression_is_final(monkeypatch):
    monkeypatch.setattr("tickwise.analysis.control_variates.study.MAX_FITTED_RUN_COUNT", 200)

    result = tw.estimate(SingleQueue(job_count=3), "desk.wait", within=0.02, confidence=0.99)

    assert result.n > 300
    assert result.low < compute_transient_mm1_wait(0.9, job_count=3) < result.high
    assert result.gain > 3


def test_estimate_treats_metric_named_like_a_control_variate_as_a_metric():
    def simulate_plant(seed):
        cost = random.gauss(10, 5)
        return {"total cost": 100 + cost, "control cost": cost}

    result = tw.estimate(simulate_plant, within=0.5)

    assert result.mean == pytest.approx(result.runs["total cost"].mean())
    assert "control cost" in result.runs


def test_estimate_keeps_positive_width_when_no_event_is_observed():
    result = tw.estimate(lambda seed: random.random() < 1e-9, within=0.002)

    assert result.n > 1500
    assert result.high > 0.001


def test_estimate_stops_when_constant_metric_has_a_known_range():
    result = tw.estimate(Bank(close=10), "balked", within=0.01)

    assert (result.reached, result.low) == (True, 0)
    assert 0.004 < result.high <= 0.01


def test_estimate_gives_no_interval_while_unbounded_metric_is_constant():
    with pytest.warns(UserWarning, match="no interval: all values equal"):
        result = tw.estimate(lambda seed: 100 + 1000 * (random.random() < 1e-9), within=5, max_reps=1000)

    assert (result.reached, result.n) == (False, 1000)


def test_estimate_is_exact_when_no_random_number_is_drawn():
    result = tw.estimate(lambda seed: 3.0, within=0.1)

    assert (result.low, result.high, result.reached) == (3, 3, True)


def test_estimate_continues_until_rare_cost_has_occurred_often():
    result = tw.estimate(lambda seed: 100 + 1000 * (random.random() < 0.005), within="5%")

    assert (result.runs["value"] > 100).sum() >= 10


def test_estimate_continues_until_rare_value_of_stream_is_drawn():
    def measure(run):
        loss = 1000 * next(run.draws("loss", tw.Bernoulli(0.002)))
        return {"cost": loss + next(run.draws("noise", tw.Normal(0, 1)))}

    model = create_model(lambda *_: None, measure)
    seed = next(seed for seed in range(20) if tw.sweep(model, reps=200, seed=seed)["cost"].max() < 10)

    result = tw.estimate(model, within=3, seed=seed)

    assert result.low < 2 < result.high


@pytest.mark.parametrize(
    ("demand", "stock", "expected_sales"),
    [
        (tw.Exponential(10), 60, 10 * (1 - exp(-6))),
        (tw.Empirical({1: 0.5, 2: 0.4999, 1000: 0.0001}), 3, 1.5002),
    ],
)
def test_estimate_covers_mean_of_sample_with_rarely_reached_limit(demand, stock, expected_sales):
    model = create_model(
        lambda *_: None, lambda run: {"sales": min(next(run.draws("demand", demand)), stock)}
    )

    results = [tw.estimate(model, within=1, seed=seed) for seed in range(3)]

    assert all(result.low < expected_sales < result.high for result in results)


def test_estimate_stops_early_when_skewed_metric_is_far_below_tolerance():
    result = tw.estimate(lambda: random.expovariate(1) * (random.random() < 0.02), within=3)

    assert result.n <= 1000  # the skewness alone would require about 5,000
    assert result.low < 0.02 < result.high


def test_estimate_accepts_two_equally_likely_values_as_control_variate():
    model = create_model(
        lambda *_: None, lambda run: {"size": next(run.draws("size", tw.Empirical([0.1, 0.3])))}
    )

    result = tw.estimate(model, within=0.002)

    assert (result.n, result.mean) == (200, pytest.approx(0.2))


def test_estimate_accepts_distribution_of_labels():
    class Colours(tw.Distribution):
        is_numeric = False
        support = moments = property(lambda _: 1 / 0)

        def sample(self, rng, size):
            return rng.choice(["red", "blue"], size)

    model = create_model(
        lambda *_: None, lambda run: {"is_red": next(run.draws("colour", Colours())) == "red"}
    )

    assert tw.estimate(model, within=0.1).mean == pytest.approx(0.5, abs=0.15)


def test_estimate_accepts_bank_with_days_without_customers():
    bank = Bank(rate=30, close=20, busyness=tw.Empirical([0, 2]))

    assert tw.estimate(bank, "customers", within=0.5).mean == pytest.approx(10, abs=1)


def test_estimate_warns_when_max_reps_is_reached():
    with pytest.warns(UserWarning, match="max_reps=300"):
        result = tw.estimate(sample_normal, within="1%", max_reps=300)

    assert (result.reached, result.n) == (False, 300)


def test_estimate_counts_missing_values():
    result = tw.estimate(Dice(), "optional_integer", within=0.2)

    assert result.missing == len(result.runs) - result.n > 0


def test_estimate_covers_conditional_mean_with_control_variates():
    def measure(run):
        sample = next(run.draws("sample", tw.Uniform(0, 1)))
        return {"large_sample": sample if sample > 0.2 else None}

    result = tw.estimate(create_model(lambda *_: None, measure), within=0.005, confidence=0.99)

    assert result.low < 0.6 < result.high
    assert result.gain > 2
    assert "in the runs that have a value" in repr(result)


@pytest.mark.parametrize("within", [0, -1, "soon", None, float("nan")])
def test_estimate_rejects_invalid_tolerance(within):
    with pytest.raises(tw.InputError, match=f"within must .* got {within!r}"):
        tw.estimate(Dice(), within=within)
