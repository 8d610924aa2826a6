"""`Model.start`, on an environment that the caller runs, against `Model.run`."""

from functools import partial

import pandas as pd
import pytest
import simpy
import simpy.rt
from support.inline_models import create_model

import tickwise as tw

parametrize_environment = pytest.mark.parametrize(
    "create_environment",
    [
        simpy.Environment,
        tw.Environment,
        partial(tw.Environment, initial_time=17.3),
        partial(simpy.rt.RealtimeEnvironment, initial_time=1000, factor=1e-7, strict=False),
    ],
    ids=["simpy", "tickwise", "initial time", "real time"],
)


class Workshop(tw.Model):
    window_start: float = 0
    window_end: float | None = None

    def process(self, env, run):
        run.set_observation_window(self.window_start, self.window_end)
        breakdowns = {"time_to_failure": tw.Exponential(15), "repair_time": tw.Exponential(2)}
        shifts = tw.Schedule([2, 0, 3], every=9, cyclic=True)
        machine = run.add_resource("machine", shifts, preemptive=True, **breakdowns)
        crane = tw.Resource(env, 2, **breakdowns)
        durations = run.draws("service", tw.Exponential(2))
        job_count = run.level("job_count")

        def process_job(index):
            job_count.add(1)
            if (yield from machine.serve_entity(next(durations), index % 3, queue_timeout=8)):
                yield from crane.serve_entity(next(durations))
                run.record("finished", index=index)
            job_count.add(-1)

        run.start_arrivals("job", process_job, rate=tw.Schedule([1, 0.3], every=11, cyclic=True), end=80)

    def measure(self, run):
        return run.get_monitor_metrics() | {"job_count": run.level("job_count").mean(), "end": run.end}


def assert_runs_equal(run, expected_run):
    assert run.metrics == pytest.approx(expected_run.metrics)
    for table in expected_run.tables:
        pd.testing.assert_frame_equal(run[table], expected_run[table])


@parametrize_environment
@pytest.mark.parametrize("until", [None, 40, 500])
def test_start_matches_run_when_models_share_environment(create_environment, until):
    models = [
        Workshop(),
        Workshop(window_start=10),
        Workshop(window_start=10, window_end=50),
        Workshop(window_end=300),
    ]
    env = create_environment()

    runs = [model.start(env, seed=2, rep=rep) for rep, model in enumerate(models)]
    env.run(until and env.now + until)

    for rep, (model, run) in enumerate(zip(models, runs)):
        assert_runs_equal(run, model.run(seed=2, rep=rep, until=until))


@parametrize_environment
def test_start_matches_run_when_results_are_read_between_stages(create_environment):
    env = create_environment()
    run = Workshop().start(env)

    for until in (20, 45):
        env.run(run.start_time + until)
        assert_runs_equal(run, Workshop().run(until=until))
    env.run()

    assert_runs_equal(run, Workshop().run())


@parametrize_environment
def test_start_leaves_environment_attributes_and_class_unchanged(create_environment):
    def get_signature(env):
        methods = {name: value for name, value in vars(env).items() if callable(value)}
        return type(env), set(vars(env)), methods, [dict(vars(base)) for base in type(env).__mro__]

    env = create_environment()
    expected_signature = get_signature(env)

    Workshop(window_end=30).start(env)
    assert get_signature(env) == expected_signature

    env.run()
    assert get_signature(env) == expected_signature


def test_start_attributes_events_to_resumed_model_when_store_is_shared():
    env = simpy.Environment()
    store = simpy.Store(env)

    def consume_item(env, run):
        yield store.get()
        yield env.timeout(10)

    def produce_item(env, run):
        yield env.timeout(5)
        yield store.put("item")

    runs = [create_model(process).start(env) for process in (consume_item, produce_item)]
    env.run()

    assert [run.end for run in runs] == [15, 5]
