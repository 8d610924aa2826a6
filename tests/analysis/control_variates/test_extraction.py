from functools import partial

import numpy as np
import pytest
from support.inline_models import create_model
from support.queue_models import SingleQueue

import tickwise as tw
from tickwise.analysis.control_variates.extraction import extract_controls, extract_layout
from tickwise.models import Bank, CustomerClass


def simulate_workshop(env, run):
    """Use pre-emption, breakdowns, abandonment, a warm-up, varying distributions and a late level."""
    run.set_observation_window(5, 30)
    machine = run.add_resource("machine", 2, True, tw.Exponential(10), tw.Exponential(2))
    kinds = run.draws("kind", tw.Categorical({"urgent": 0.2, "normal": 0.5, "bulk": 0.3}))

    def visit_machine(_):
        duration = next(run.draws("service", tw.Exponential(1 + min(machine.count, 2) / 2)))
        priority = int(next(kinds) != "urgent")
        yield from machine.serve_entity(duration, priority, queue_timeout=4)
        if env.now > 15:
            run.level("stock", initial=duration).add(1)

    run.start_arrivals("job", visit_machine, rate=1)


def reveal_first_sample_in_late_level(env, run):
    yield env.timeout(1)
    sample = next(run.draws("size", tw.Uniform(0, 1)))
    yield env.timeout(1)
    run.level("stock", initial=sample).add(1)
    yield env.timeout(1)


FULL_BANK = Bank(
    windows=tw.Schedule([1, 2], every=30),
    rate=tw.Schedule([20, 40], every=30),
    close=60,
    busyness=tw.Gamma(1, 0.2),
    patience=tw.Exponential(10),
    room=8,
    jockey=True,
    line="random",
    classes=[CustomerClass(share=0.3, service=tw.Exponential(6), priority=-1), CustomerClass(share=0.7)],
    service=tw.Integers(1, 6),
)


@pytest.mark.parametrize(
    ("model", "until"),
    [
        (SingleQueue(job_count=15), None),
        (SingleQueue(job_count=15, server_count=2, service=tw.Integers(1, 3), draws_on_arrival=True), None),
        (create_model(simulate_workshop), None),
        (create_model(reveal_first_sample_in_late_level, lambda run: {"end": run.end}), None),
        (Bank(windows=2, close=45), None),
        (FULL_BANK, 50),
    ],
    ids=["single queue", "tied times", "workshop", "late level", "bank", "full bank, stopped early"],
)
def test_every_control_variate_has_mean_zero(model, until):
    run_count = 500
    _, (layout, first_controls) = extract_layout(partial(model.run, 1, 0, until))
    runs = [extract_controls(layout, partial(model.run, 0, rep, until))[1] for rep in range(run_count)]

    for name, first_sums in first_controls.items():
        controls = np.array([run.get(name, 0 * first_sums) for run in runs])
        standard_errors = controls.std(axis=0) / run_count**0.5
        assert standard_errors[0] > 0
        assert (np.abs(controls.mean(axis=0)) <= 5 * standard_errors).all(), name


@pytest.mark.parametrize("draws_on_arrival", [False, True])
def test_layout_finds_service_stream_of_resource(draws_on_arrival):
    _, (layout, _) = extract_layout(SingleQueue(job_count=200, draws_on_arrival=draws_on_arrival).run)

    assert [(resource.name, *resource.service_streams) for resource in layout.resources] == [
        ("desk", "service")
    ]


@pytest.mark.parametrize("model", [FULL_BANK, create_model(simulate_workshop)], ids=["bank", "workshop"])
def test_extraction_does_not_change_metrics(model):
    run, _ = extract_layout(model.run)

    assert run.metrics == model.run().metrics


def test_provide_draw_times_rejects_wrong_count():
    def process(env, run):
        next(run.draws("size", tw.Uniform(0, 1)))
        run.provide_draw_times("size", lambda: [0, 1])

    with pytest.raises(tw.RunError, match=r"each of the 1 samples of the stream 'size', got shape \(2,\)"):
        tw.estimate(create_model(process, lambda run: {"end": run.end}), within=1)
