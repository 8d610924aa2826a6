import copy
import functools
import json
import random

import numpy as np
import pandas as pd
import pytest

import tickwise as tw
from tickwise.analysis.exact_scenarios import find_exact_scenarios
from tickwise.models import Bank

RANDOM_SOURCES = {
    "draws": lambda run: next(run.draws("cost", tw.Exponential(1))),
    "rng": lambda run: run.rng("cost").random(),
    "spawn": lambda run: run.rng("cost").spawn(1)[0].random(),
    "jumped": lambda run: run.rng("cost").bit_generator.jumped().random_raw(),
    "copy": lambda run: copy.deepcopy(run.rng("cost")).random(),
    "seed": lambda run: run.seed,
    "rep": lambda run: run.rep,
    "random": lambda run: random.random(),
    "numpy": lambda run: np.random.normal(),
    "unseeded random": lambda run: random.Random().random(),
    "unseeded numpy": lambda run: np.random.default_rng().random(),
}
CONSTANT_SOURCES = {
    "nothing": lambda run: 1,
    "constant": lambda run: next(run.draws("cost", 3)),
    "unused draws": lambda run: run.draws("cost", tw.Exponential(1)),
    "unused rng": lambda run: run.rng("cost"),
}


class RareCost(tw.Model):
    """A model whose metric is constant, so that only the detection can tell its scenarios apart."""

    source: str = "nothing"
    size: int = 1

    def process(self, env, run):
        (RANDOM_SOURCES | CONSTANT_SOURCES)[self.source](run)

    def measure(self, run):
        return {"cost": 100}


MIXED_GRID = {"source": ["rng", "nothing"], "size": [1, 2]}


def forward_arguments(function):
    @functools.wraps(function)
    def call_wrapped(*args, **kwargs):
        return function(*args, **kwargs) + (args[0] < 0)

    return call_wrapped


@pytest.mark.parametrize("jobs", [1, 2])
def test_find_exact_scenarios_detects_every_source_of_random_numbers(jobs):
    expected = [False] * len(RANDOM_SOURCES) + [True] * len(CONSTANT_SOURCES)

    runs = tw.sweep(RareCost, {"source": [*RANDOM_SOURCES, *CONSTANT_SOURCES]}, reps=3, jobs=jobs)

    assert find_exact_scenarios(runs).tolist() == expected


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda: 1, True),
        (lambda seed: 1, True),
        (lambda _: sum([1 for _ in range(3)]), True),
        (functools.partial(lambda seed, size: size, size=2), True),
        (lambda seed: seed < 0, False),
        (lambda seed, limit=0: seed < limit, False),
        (lambda seed: (lambda: seed < 0)(), False),
        (lambda seed: locals()["seed"] < 0, False),
        (lambda seed: random.random() < 0, False),
        (lambda: np.random.random() < 0, False),
        (lambda *args, **kwargs: kwargs["seed"] < 0, False),
        (forward_arguments(lambda seed: 1), False),
    ],
)
def test_find_exact_scenarios_inspects_plain_function(function, expected):
    assert find_exact_scenarios(tw.sweep(function, reps=2)).tolist() == [expected]


def test_find_exact_scenarios_distinguishes_constant_and_random_banks():
    runs = tw.sweep(Bank(gap=5), {"service": [8, tw.Exponential(8)]}, reps=2)

    assert find_exact_scenarios(runs).tolist() == [True, False]


def test_sweep_records_no_exact_scenario_when_model_is_not_repeatable():
    class Timed(RareCost):
        is_repeatable = False

    assert "exact_scenarios" not in tw.sweep(Timed, reps=2).attrs


def test_find_exact_scenarios_follows_selected_and_reordered_rows():
    runs = tw.sweep(RareCost, MIXED_GRID, reps=2)

    assert find_exact_scenarios(runs.iloc[::-1]).tolist() == [True, True, False, False]
    assert find_exact_scenarios(runs.xs(2, level="size")).tolist() == [False, True]
    assert find_exact_scenarios(runs.xs("rng", level="source")).tolist() == [False, False]


def test_find_exact_scenarios_survives_concat_only_when_both_sweeps_are_exact():
    first, second = (tw.sweep(RareCost, {"size": [size]}) for size in (1, 2))
    random_runs = tw.sweep(RareCost(source="rng"), {"size": [3]})

    assert find_exact_scenarios(pd.concat([first, second])).tolist() == [True, True]
    assert not find_exact_scenarios(pd.concat([first, random_runs]))[1]


def test_find_exact_scenarios_rejects_scenario_whose_runs_differ():
    runs = tw.sweep(RareCost, {"size": [1, 2]}, reps=2).assign(noise=[0, 0, 1, 2])

    assert find_exact_scenarios(runs).tolist() == [True, False]


def test_sweep_keeps_record_of_exact_scenarios_small():
    runs = tw.sweep(RareCost, MIXED_GRID | {"size": range(200)})

    assert len(json.dumps(runs.attrs["exact_scenarios"])) < 100


def test_store_keeps_exact_scenarios(tmp_path):
    tw.sweep(RareCost, {"source": ["nothing"], "size": [1, 2]}, reps=2, store=tmp_path)

    resumed = tw.sweep(RareCost, MIXED_GRID, reps=2, store=tmp_path)

    assert find_exact_scenarios(resumed).tolist() == [False, False, True, True]
    assert tw.load(tmp_path).attrs == resumed.attrs
