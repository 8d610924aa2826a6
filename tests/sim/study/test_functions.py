import random
from functools import partial, wraps

import pandas as pd
import pytest

import tickwise as tw


def sweep_seeds(function, grid=None):
    return tw.sweep(function, grid, reps=3)["value"].tolist()


@pytest.mark.parametrize(
    "function",
    [
        lambda desks=1, seed=0: seed * desks,
        lambda *, seed: seed,
        lambda seed, /: seed,
        lambda random_seed=42, desks=1: random_seed,
        lambda _: _,
        lambda *args, **kwargs: (lambda desks=1, seed=0: seed)(*args, **kwargs),
        partial(lambda desks, seed: seed * desks, desks=1),
    ],
)
def test_sweep_passes_seed_to_its_parameter(function):
    assert sweep_seeds(function) == sweep_seeds(lambda seed: seed)


def test_sweep_passes_no_seed_when_function_has_no_seed_parameter():
    def simulate_day(desks=1):
        return desks + random.random()

    values = sweep_seeds(simulate_day)

    assert len(set(values)) == 3
    assert all(1 <= value < 2 for value in values)
    assert sweep_seeds(simulate_day, {"desks": [1]}) == values


@pytest.mark.parametrize(
    ("function", "expected_message"),
    [
        (lambda desks: desks, "'desks'. If that parameter should receive the seed, name it seed"),
        (lambda desks=1, random_seed=4: desks, "must be named seed, got 'random_seed'"),
        (lambda arrival_seed, service_seed: 1, "must be named seed, got 'arrival_seed'"),
        (lambda *args: args[0], r"must be named seed, got \*args"),
        (partial(lambda seed: seed, seed=3), "seed must not be fixed"),
    ],
)
def test_sweep_rejects_ambiguous_signature(function, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.sweep(function)


def test_sweep_passes_no_default_that_a_wrapper_does_not_accept():
    def add_items(seed, items=[1, 2]):  # noqa: B006
        return sum(items)

    assert sweep_seeds(wraps(add_items)(lambda seed: add_items(seed))) == [3, 3, 3]


@pytest.mark.parametrize("convert", [pd.Series, lambda metrics: pd.DataFrame([metrics])])
def test_sweep_accepts_pandas_metrics(convert):
    metrics = {"wait": 1.5, "count": 2, "is_full": True}

    runs = tw.sweep(lambda seed: convert(metrics), reps=2)

    pd.testing.assert_frame_equal(runs, tw.sweep(lambda seed: metrics, reps=2))


@pytest.mark.parametrize(
    ("result", "expected_message"),
    [(pd.DataFrame({"wait": [1, 2]}), "one row, got 2"), (pd.Series([1, 2], ["a", "a"]), "unique, got 'a'")],
)
def test_sweep_rejects_pandas_metrics_that_are_not_one_row(result, expected_message):
    with pytest.raises(tw.RunError, match=expected_message):
        tw.sweep(lambda seed: result)
