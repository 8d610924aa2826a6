from itertools import islice

import numpy as np
import pytest
import simpy
from scipy import stats
from support.example_models import CarWash, Dice

import tickwise as tw
from tickwise.analysis.control_variates.extraction import extract_layout


def draw_samples(model, name="a", seed=1, rep=2):
    """Draw enough samples from a stream to span several blocks."""
    run = model.start(simpy.Environment(), seed=seed, rep=rep)
    return list(islice(run.draws(name, tw.Uniform(0, 1)), 600))


def test_draws_are_independent_of_model_and_parameters():
    assert draw_samples(CarWash()) == draw_samples(Dice(sides=3))


@pytest.mark.parametrize("key", [{"name": "b"}, {"seed": 0}, {"rep": 0}, {"seed": 2, "rep": 1}], ids=str)
def test_draws_differ_when_name_seed_or_rep_differs(key):
    assert set(draw_samples(Dice(), **key)).isdisjoint(draw_samples(Dice()))


def test_draws_continue_stream_when_requested_again():
    run = Dice().start(simpy.Environment())

    samples = [next(run.draws("a", tw.Exponential(1 + index % 3))) for index in range(300)]

    assert len(set(samples)) == 300


def test_rng_spawns_distinct_children():
    parent = Dice().run().rng("a")

    generators = [parent, *parent.spawn(2), *parent.spawn(1)]

    assert len({generator.random() for generator in generators}) == 4


def test_rng_is_accepted_by_scipy():
    sampler = stats.qmc.LatinHypercube(2, rng=Dice().run().rng("a"))

    assert sampler.random(5).shape == (5, 2)


def test_control_variates_sum_only_consumed_samples():
    run, (_, controls) = extract_layout(Dice().run)
    deviations = run.column("throws", "value") - 3.5
    indices = np.arange(10)
    expected_sums = [deviations.sum(), deviations @ indices, deviations @ indices**2]

    assert controls["throw"][:3] == pytest.approx(expected_sums)
