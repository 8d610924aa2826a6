"""The estimates of each period's service level, with control variates."""

import numpy as np
import pytest

import tickwise as tw
from tickwise.analysis.bank.period_controls import PeriodControls
from tickwise.analysis.bank.service_levels import DaySimulator, PeriodSample, SampleCache
from tickwise.models import Bank
from tickwise.sim.study.progress import ProgressBar

PERIOD_MINUTES = 30
PLAN = (3, 5, 3)
BANK = Bank(
    rate=tw.Schedule([25, 50, 25], PERIOD_MINUTES),
    close=90,
    busyness=tw.Gamma(1, 0.3),
    service=tw.Exponential(4),
    patience=tw.Exponential(20),
    classes=[{"share": 0.3, "service": tw.Gamma(6, 3)}, {"share": 0.7, "priority": 1}],
    line="shared",
    target_wait=2,
)


def create_simulator(bank=BANK, jobs=1):
    controls = PeriodControls.from_bank(bank, PERIOD_MINUTES, seed=0)
    return DaySimulator(bank, controls, 0, jobs, None, ProgressBar(enabled=False))


@pytest.fixture(scope="module")
def days():
    return create_simulator().simulate_days(PLAN, range(1000), last_period=2)[0]


def test_period_controls_have_mean_zero(days):
    controls = days[:, :, 2:]

    standard_scores = controls.mean(axis=0) / controls.std(axis=0) * np.sqrt(len(days))

    assert np.abs(standard_scores).max() < 4


def test_period_sample_narrows_interval_around_plain_ratio(days):
    rows = days[:, 1]
    bank = BANK.replace(windows=tw.Schedule(PLAN, PERIOD_MINUTES))
    plain = tw.by_period(bank, reps=1000, seed=1).loc["00:30", "service_level"]

    sample = PeriodSample(rows, create_simulator().controls.column_counts, is_exact=False)
    mean, low, high, _ = sample.estimate_service_level(0.95)

    assert plain["low"] < mean < plain["high"]
    assert high - low < (plain["high"] - plain["low"]) / 1.7


@pytest.mark.parametrize("line", ["shared", "shortest", "random"])
def test_simulate_days_matches_complete_runs_when_stopped_early(line):
    bank = BANK.replace(line=line, windows=tw.Schedule((1, 5, 3), PERIOD_MINUTES), target_wait=10)
    simulator = create_simulator(bank)
    tables = [bank.run(rep=rep)["customers"].query("arrival < 30") for rep in range(10)]
    expected_counts = [[len(table), (table["start"] - table["arrival"] <= 10).sum()] for table in tables]
    complete_days, _ = simulator.simulate_days((1, 5, 3), range(10), last_period=2)

    stopped_days, _ = simulator.simulate_days((1, 5, 3), range(10), last_period=0)

    assert stopped_days[:, 0, :2].tolist() == expected_counts
    assert stopped_days[:, 0] == pytest.approx(complete_days[:, 0])


def test_sample_cache_shares_period_only_when_plans_agree_through_target_wait():
    cache = SampleCache(create_simulator())
    [sample] = cache.extend_samples((3, 5, 3), [0], 5)

    assert cache.extend_samples((3, 5, 1), [0], 5)[0] is sample
    assert cache.extend_samples((3, 4, 3), [0], 5)[0] is not sample


def test_sample_cache_extends_samples_of_different_sizes(days):
    cache = SampleCache(create_simulator())
    cache.extend_samples(PLAN, [1], 4)

    samples = cache.extend_samples(PLAN, [0, 1], 9)

    assert np.stack([sample.rows for sample in samples], axis=1) == pytest.approx(days[:9, :2])


def test_simulate_days_is_independent_of_jobs(days):
    parallel_days, _ = create_simulator(jobs=2).simulate_days(PLAN, range(20), last_period=2)

    assert np.array_equal(parallel_days, days[:20])
