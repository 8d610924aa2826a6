"""Runs repeat, and replications differ."""

import random
import time
from functools import partial

import numpy as np
import pytest
from scipy import stats

import tickwise as tw
from tickwise.models import Bank

parametrize_jobs = pytest.mark.parametrize("jobs", [1, 2])


class GlobalRandomModel(tw.Model):
    mean: float = 10

    def process(self, env, run):
        yield env.timeout(random.expovariate(1 / self.mean))
        run.state.noise = np.random.normal()

    def measure(self, run):
        return {"time": run.end, "noise": run.state.noise}


class ReseedingModel(GlobalRandomModel):
    def process(self, env, run):
        random.seed(run.seed)
        yield from super().process(env, run)


def create_accumulating_function():
    history = []

    def simulate_day(seed):
        history.append(random.Random(seed).random())
        return sum(history) / len(history)

    return simulate_day


def test_sweep_pairs_scenarios_when_model_uses_global_generators():
    runs = tw.sweep(GlobalRandomModel(), {"mean": [10, 20]}, reps=300)

    assert runs.loc[10, "time"].nunique() == 300
    assert runs.loc[20, "time"].tolist() == pytest.approx(2 * runs.loc[10, "time"])
    assert stats.kstest(runs.loc[10, "time"], stats.expon(scale=10).cdf).pvalue > 0.001


@parametrize_jobs
def test_run_replays_sweep_row_when_model_uses_global_generators(jobs):
    runs = tw.sweep(GlobalRandomModel(), reps=8, seed=3, jobs=jobs)

    assert runs.loc[5].to_dict() == GlobalRandomModel().run(seed=3, rep=5).metrics


@pytest.mark.parametrize(
    "simulate", [GlobalRandomModel().run, partial(tw.sweep, GlobalRandomModel(), reps=3)]
)
def test_global_generators_are_restored(simulate):
    def sample_around(action):
        random.seed(1)
        np.random.seed(1)
        random.gauss(), np.random.normal()  # each leaves a second normal sample in its state
        action()
        return random.gauss(), np.random.normal(), random.random(), np.random.random()

    assert sample_around(simulate) == sample_around(lambda: None)


def test_global_generator_differs_from_generator_of_same_seed():
    runs = tw.sweep(lambda seed: random.random() == random.Random(seed).random(), reps=5)

    assert not runs["value"].any()


def test_replications_differ_when_function_runs_model_with_global_generators():
    assert tw.sweep(lambda: GlobalRandomModel().run().metrics, reps=5)["time"].nunique() == 5


@pytest.mark.parametrize(
    "model",
    [
        ReseedingModel(),
        lambda seed: random.seed(42) or random.random() + random.Random(seed).random(),
        lambda seed: np.random.seed(42) or np.random.random(),
        lambda seed: random.Random(42).random(),
        lambda seed: random.seed(seed) or np.random.default_rng(42).random(),
        lambda seed: np.random.seed(seed) or np.random.seed(42) or np.random.random(),
        lambda seed: np.random.default_rng(seed=42).random(),
        lambda seed: stats.norm.rvs(random_state=42),
        lambda seed: Bank(close=30).run().metrics,
    ],
)
@parametrize_jobs
def test_sweep_rejects_constant_seed(model, jobs):
    with pytest.raises(tw.InputError, match=r"needs another seed, got .* \(test_replay.py, line \d+\)"):
        tw.sweep(model, reps=4, jobs=jobs)


def test_estimate_rejects_constant_seed():
    with pytest.raises(tw.InputError, match="needs another seed"):
        tw.estimate(ReseedingModel(), within=0.1)


@pytest.mark.parametrize(
    "function",
    [
        lambda seed: 1,
        lambda seed: random.seed(seed) or random.random() < 1e-9,
        lambda seed: np.random.default_rng(0).random() + random.random(),
        lambda seed: np.random.default_rng(0).random() + (np.random.default_rng(seed + 1).random() < 1e-9),
        lambda seed: Bank(close=30).run(seed).metrics,
        lambda seed: np.random.default_rng(0).random() + (random.random() < 1e-9),
        lambda seed: np.random.seed(0) or np.random.seed(seed) or np.random.random(),
        lambda seed: random.seed(0) or np.random.random(),
    ],
    ids=[
        "deterministic",
        "rare event",
        "fixed input",
        "fixed input and rare event",
        "inner run",
        "fixed input and rare event of a global generator",
        "constant seed that is replaced",
        "constant seed of an unused generator",
    ],
)
def test_sweep_accepts_valid_seeding(function):
    assert len(tw.sweep(function, reps=4)) == 4


@parametrize_jobs
def test_sweep_rejects_state_that_carries_over(jobs):
    with pytest.raises(
        tw.InputError, match=r"runs must repeat, but the run with seed=0, rep=\d+ gave value="
    ):
        tw.sweep(create_accumulating_function(), reps=200, jobs=jobs)


@parametrize_jobs
def test_sweep_rejects_unseeded_generator(jobs):
    with pytest.raises(tw.InputError, match="runs must repeat"):
        tw.sweep(lambda seed: np.random.default_rng().random(), reps=4, jobs=jobs)


def test_sweep_accepts_wall_time_when_function_is_declared_non_repeatable():
    def read_clock(seed):
        return time.perf_counter_ns() % 10**6

    with pytest.raises(tw.InputError, match="is_repeatable = False"):
        tw.sweep(read_clock, reps=3)
    read_clock.is_repeatable = False

    assert len(tw.sweep(read_clock, reps=3)) == 3


def test_sweep_accepts_wall_time_when_model_is_declared_non_repeatable():
    class TimedModel(GlobalRandomModel):
        is_repeatable = False

        def measure(self, run):
            return {"clock": time.perf_counter_ns() % 10**6}

    assert len(tw.sweep(TimedModel(), reps=3)) == 3


@pytest.mark.parametrize(("rep_count", "expected_call_count"), [(1, 1), (2, 3), (50, 51)])
def test_replay_costs_at_most_one_run(rep_count, expected_call_count):
    seeds = []

    tw.sweep(lambda seed: seeds.append(seed) or {"missing": None, "word": "a", "flag": True}, reps=rep_count)

    assert len(seeds) == expected_call_count
