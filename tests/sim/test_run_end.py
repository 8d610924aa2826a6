"""The end of a run: `until`, the observation window, and events without an effect."""

from math import inf

import pytest
import simpy
from support.call_counts import call_with_limit
from support.inline_models import create_model, create_station

import tickwise as tw

CYCLIC_CAPACITY = {"capacity": tw.Schedule([1, 2], every=20, cyclic=True)}
BREAKDOWNS = {"time_to_failure": 20, "repair_time": 5}
parametrize_infinite_changes = pytest.mark.parametrize(
    "options", [CYCLIC_CAPACITY, BREAKDOWNS], ids=["cyclic", "breakdowns"]
)


def run_on_own_environment(model, until=None):
    return model.run(until=until)


def run_on_simpy_environment(model, until=None):
    env = simpy.Environment()
    run = model.start(env)
    env.run(until)
    return run


parametrize_runner = pytest.mark.parametrize("run_model", [run_on_own_environment, run_on_simpy_environment])


def create_unawaited_timeout(env, run):
    yield env.timeout(1)
    env.timeout(1000)


def lose_race(env, run):
    yield env.timeout(1) | env.timeout(1000)


def lose_nested_race(env, run):
    yield (env.timeout(500) & env.timeout(1000)) | env.timeout(1)


def interrupt_wait(env, create_event):
    def wait_for_event():
        with pytest.raises(simpy.Interrupt):
            yield create_event()

    process = env.process(wait_for_event())
    yield env.timeout(1)
    process.interrupt()


def interrupt_timeout(env, run):
    return interrupt_wait(env, lambda: env.timeout(1000))


def interrupt_race(env, run):
    return interrupt_wait(env, lambda: env.timeout(500) | env.timeout(1000))


def leave_queue_timeout_unexpired(env, run):
    resource = tw.Resource(env)
    env.process(resource.serve_entity(1, queue_timeout=1000))
    yield env.process(resource.serve_entity(1, queue_timeout=1000))


def win_request_race(env, run):
    with simpy.Resource(env).request() as request:
        yield request | env.timeout(1000)


@parametrize_runner
@pytest.mark.parametrize("options", [{}, CYCLIC_CAPACITY | BREAKDOWNS], ids=["constant", "changing"])
@pytest.mark.parametrize(
    "side_process",
    [
        create_unawaited_timeout,
        lose_race,
        lose_nested_race,
        interrupt_timeout,
        interrupt_race,
        leave_queue_timeout_unexpired,
        win_request_race,
    ],
)
def test_run_is_not_extended_by_event_without_effect(run_model, options, side_process):
    def process(env, run):
        env.process(side_process(env, run))
        yield from run.add_resource("desk", **options).serve_entity(10)

    run = call_with_limit(lambda: run_model(create_model(process)))

    assert (run.end, run.metrics["desk.utilisation"]) == (10, 1)


@parametrize_runner
@pytest.mark.parametrize(
    "options",
    [{"capacity": tw.Schedule({0: 1, 500: 3})}, CYCLIC_CAPACITY, BREAKDOWNS],
    ids=["late shift", "cyclic", "breakdowns"],
)
def test_run_is_not_extended_by_later_capacity_change(run_model, options):
    run = call_with_limit(lambda: run_model(create_station([(0, 10)], **options)))

    assert (run.end, run.metrics["desk.utilisation"]) == (10, 1)


@parametrize_runner
@pytest.mark.parametrize(
    ("entity", "options", "expected_end"),
    [
        ((0, 10), {"capacity": tw.Schedule({0: 0, 500: 1})}, 510),
        ((25, 10), {"capacity": tw.Schedule([1, 0, 0], every=20, cyclic=True)}, 70),
        ((21, 10), BREAKDOWNS, 35),
        ((0, 10, 0, 7), {"capacity": 0}, 7),
    ],
)
def test_run_is_extended_by_change_that_ends_wait(run_model, entity, options, expected_end):
    assert call_with_limit(lambda: run_model(create_station([entity], **options))).end == expected_end


@parametrize_runner
def test_run_is_extended_by_timeout_with_callback(run_model):
    model = create_model(lambda env, run: env.timeout(30).callbacks.append(lambda event: None))

    assert run_model(model).end == 30


@parametrize_runner
@pytest.mark.parametrize(
    ("until", "window", "expected_end"),
    [(100, (), 100), (None, (0, 100), 100), (50, (0, 100), 50), (200, (0, 100), 100), (100, (0, 100), 100)],
)
def test_run_ends_at_earlier_of_until_and_window_when_no_event_is_left(
    run_model, until, window, expected_end
):
    run = run_model(create_station([(0, 20)], window), until)

    assert (run.end, run.metrics["desk.utilisation"]) == (expected_end, 20 / expected_end)


def test_sweep_measures_level_up_to_until():
    def process(env, run):
        is_up = run.level("is_up", 1)
        yield env.timeout(20)
        is_up.set(0)

    model = create_model(process, lambda run: {"availability": run.level("is_up").mean()})

    assert tw.sweep(model, {}, reps=2, until=100, progress=False)["availability"].tolist() == [0.2, 0.2]


def test_calendar_of_idle_resource_resumes_when_another_resource_delays_request():
    def process(env, run):
        gate = run.add_resource("gate", tw.Schedule({0: 0, 1010: 1}))
        desk = run.add_resource("desk", tw.Schedule([1, 0], every=30, cyclic=True))
        yield from gate.serve_entity(0)
        yield from desk.serve_entity(5)

    assert create_model(process).run()["desk"]["start_time"].tolist() == [1020]


@parametrize_infinite_changes
def test_environment_run_returns_when_bare_resource_is_idle(options):
    env = simpy.Environment()
    process = env.process(tw.Resource(env, **options).serve_entity(10))

    call_with_limit(env.run)

    assert process.value is True


@parametrize_infinite_changes
@pytest.mark.parametrize("delay", [1e9, inf])
def test_run_returns_when_lost_race_has_distant_timeout(options, delay):
    def process(env, run):
        with run.add_resource("desk", **options).request() as request:
            yield request | env.timeout(delay)
            yield env.timeout(10)

    assert call_with_limit(create_model(process).run).end == 10


def test_run_returns_when_entity_waits_after_last_shift_with_breakdowns():
    model = create_station([(0, 5), (15, 5)], capacity=tw.Schedule({0: 1, 10: 0}), **BREAKDOWNS)

    run = call_with_limit(model.run)

    assert (run.end, run.metrics["desk.still_waiting"]) == (15, 1)


def test_run_returns_when_cyclic_capacity_never_exceeds_unreleased_servers():
    def process(env, run):
        desk = run.add_resource("desk", **CYCLIC_CAPACITY)
        for _ in range(3):
            yield desk.request()

    run = call_with_limit(create_model(process).run)

    assert (run.end, run.metrics["desk.still_waiting"]) == (20, 1)


def test_capacity_is_that_at_end_of_run_when_shift_changes_later():
    run = create_station([(0, 10)], capacity=tw.Schedule({0: 1, 500: 3})).run()

    assert run.state.desk.capacity == 1


def trace_steps(env):
    """Patch `env.step`, as SimPy's guide to monitoring does. Return the list of event times."""
    step, times = env.step, []
    env.step = lambda: (step(), times.append(env.now))
    return times


def test_run_is_not_extended_by_lost_race_when_step_is_traced():
    def process(env, run):
        trace_steps(env)
        return lose_race(env, run)

    assert create_model(process).run().end == 1


def test_run_calls_step_that_is_traced_by_running_process():
    def process(env, run):
        run.state.times = trace_steps(env)
        yield env.timeout(1)

    assert 1 in create_model(process).run().state.times


def test_run_includes_service_start_of_request_that_no_process_awaits():
    def process(env, run):
        run.add_resource("desk", tw.Schedule({0: 0, 50: 1})).request()
        yield env.timeout(10)

    run = create_model(process).run()

    assert run.metrics["desk.busy_servers"] >= 0
    assert not (run["desk"]["start_time"] > run.end).any()


def test_table_omits_breakdown_after_end_when_server_is_never_released():
    def process(env, run):
        yield run.add_resource("desk", **BREAKDOWNS).request()
        yield env.timeout(10)

    run = create_model(process).run()

    assert run.end == 10
    assert run["desk"]["outcome"].tolist() == ["in service"]
