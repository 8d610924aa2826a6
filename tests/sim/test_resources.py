import random
from functools import partial
from math import inf, nan
from typing import NamedTuple

import pytest
import simpy
from hypothesis import given
from hypothesis import strategies as st
from support.call_counts import count_calls
from support.inline_models import create_model, create_station, serve_after_delay
from support.oracles.preemption import simulate_preemptive_resume

import tickwise as tw


class Customer(NamedTuple):
    arrival_time: float
    service_time: float
    priority: int = 0


def simulate_start_times(create_resource, customers, **request_options):
    """Return each customer's service start time, or None if the customer abandoned the queue."""
    env = simpy.Environment()
    resource = create_resource(env)
    start_times = [None] * len(customers)

    def serve_customer(index, customer):
        yield env.timeout(customer.arrival_time)
        with resource.request(priority=customer.priority, **request_options) as request:
            server_index = yield request
            if "patience" in request_options and server_index is None:
                return
            start_times[index] = env.now
            yield env.timeout(customer.service_time)

    for index, customer in enumerate(customers):
        env.process(serve_customer(index, customer))
    env.run()
    return start_times


@given(
    customers=st.lists(
        st.builds(Customer, st.integers(0, 30), st.integers(1, 9), st.integers(0, 2)), max_size=25
    ),
    capacity=st.integers(1, 3),
)
def test_resource_matches_simpy_priority_resource(customers, capacity):
    # Unique offsets prevent simultaneous events, which the two classes order differently.
    customers = [
        customer._replace(arrival_time=customer.arrival_time + 2 ** -(index + 1))
        for index, customer in enumerate(customers)
    ]
    expected_start_times = simulate_start_times(partial(simpy.PriorityResource, capacity=capacity), customers)

    assert simulate_start_times(partial(tw.Resource, capacity=capacity), customers) == expected_start_times


def test_resource_applies_capacity_change_before_release_and_without_preemption():
    schedule = tw.Schedule([2, 1, 0, 3], every=10)
    customers = [Customer(0, 10), Customer(0, 15), Customer(1, 5), Customer(2, 1)]
    expected_start_times = [0, 0, 15, 30]

    assert simulate_start_times(partial(tw.Resource, capacity=schedule), customers) == expected_start_times


def test_resource_grants_request_when_release_and_patience_expiry_coincide():
    customers = [Customer(arrival_time=0, service_time=5), Customer(arrival_time=0, service_time=5)]
    expected_start_times = [0, 5]

    assert simulate_start_times(tw.Resource, customers, patience=5) == expected_start_times


def test_resource_returns_none_when_patience_expires():
    customers = [Customer(arrival_time=0, service_time=10), Customer(arrival_time=4, service_time=1)]
    expected_start_times = [0, None]

    assert simulate_start_times(tw.Resource, customers, patience=5) == expected_start_times


def test_resource_dequeues_request_when_process_is_interrupted():
    env = simpy.Environment()
    resource = tw.Resource(env, 0)

    def wait_for_server():
        with pytest.raises(simpy.Interrupt), resource.request() as request:
            yield request

    process = env.process(wait_for_server())
    env.run(1)

    process.interrupt()
    env.run()
    resource.capacity = 1

    assert (resource.count, len(resource.queue)) == (0, 0)


parametrize_resource_class = pytest.mark.parametrize("resource_class", [simpy.Resource, tw.Resource])


@parametrize_resource_class
def test_cancel_removes_only_queued_request(resource_class):
    env = tw.Environment()
    resource = resource_class(env, 1)
    first, second, third = (resource.request() for _ in range(3))

    first.cancel()
    second.cancel()
    assert (resource.users, list(resource.queue)) == ([first], [third])

    resource.release(first)
    env.run()
    assert (resource.users, second.triggered, third.triggered) == ([third], False, True)


@parametrize_resource_class
def test_request_has_proc_and_usage_since(resource_class):
    env = tw.Environment()
    resource = resource_class(env, 1)

    def hold_server():
        request = resource.request()
        yield request
        yield env.timeout(4)
        yield resource.release(request)
        return request.proc, request.usage_since, request.resource

    first, second = env.process(hold_server()), env.process(hold_server())
    env.run()

    assert (first.value, second.value) == ((first, 0, resource), (second, 4, resource))


@parametrize_resource_class
def test_request_is_not_triggered_after_lost_race(resource_class):
    env = tw.Environment()
    resource = resource_class(env, 1)
    resource.request()

    def wait_for_server():
        with resource.request() as request:
            result = yield request | env.timeout(3)
        return request in result, request.triggered, len(resource.queue)

    assert env.run(env.process(wait_for_server())) == (False, False, 0)


@pytest.mark.parametrize("timeout", [-1, -inf, nan, "5"])
@pytest.mark.parametrize("capacity", [0, 1])
def test_request_rejects_invalid_timeout_without_side_effect(timeout, capacity):
    resource = tw.Resource(simpy.Environment(), capacity)

    with pytest.raises(tw.InputError, match="patience must be"):
        resource.request(patience=timeout)
    with pytest.raises(tw.InputError, match="queue_timeout must be"):
        next(resource.serve_entity(1, queue_timeout=timeout))
    with pytest.raises(tw.InputError, match="duration must be"):
        next(resource.serve_entity(timeout))

    assert (resource.count, len(resource.queue)) == (0, 0)


@pytest.mark.parametrize(
    ("options", "parameter_name"),
    [
        ({"capacity": -1}, "capacity"),
        ({"capacity": 1.5}, "capacity"),
        ({"capacity": tw.Schedule([1, -1])}, "capacity"),
        ({"capacity": inf, "time_to_failure": 1, "repair_time": 1}, "capacity"),
        ({"time_to_failure": 5}, "repair_time"),
        ({"time_to_failure": 0, "repair_time": 0}, "time_to_failure"),
        ({"time_to_failure": 5, "repair_time": tw.Normal(5, 1)}, "repair_time"),
    ],
)
def test_resource_rejects_invalid_option(options, parameter_name):
    with pytest.raises(tw.InputError, match=parameter_name):
        tw.Resource(simpy.Environment(), **options)


@pytest.mark.parametrize("capacity", [1, 2, 3])
@pytest.mark.parametrize("environment_class", [simpy.Environment, tw.Environment])
def test_serve_entity_matches_simpy_preemptive_resource(capacity, environment_class):
    rng = random.Random(capacity)
    entities = sorted(
        (rng.uniform(0, 300), rng.expovariate(1 / capacity), rng.randrange(4)) for _ in range(300)
    )
    expected_end_times = simulate_preemptive_resume(entities, capacity)
    env = environment_class()

    run = create_station(entities, capacity=capacity, preemptive=True).start(env)
    env.run()

    assert run["desk"]["end_time"].tolist() == pytest.approx(expected_end_times)


@pytest.mark.parametrize(
    ("options", "is_preempted"),
    [({"priority": 0}, True), ({"priority": 1}, False), ({"priority": 0, "preempt": False}, False)],
)
def test_preemption_interrupts_user_with_simpy_cause(options, is_preempted):
    env = tw.Environment()
    resource = tw.Resource(env, preemptive=True)
    causes = []

    def hold_server(delay, **request_options):
        yield env.timeout(delay)
        with resource.request(**request_options) as request:
            yield request
            try:
                yield env.timeout(10)
            except simpy.Interrupt as interrupt:
                assert isinstance(interrupt.cause, simpy.resources.resource.Preempted)
                causes.append(interrupt.cause)

    env.process(hold_server(1, priority=1))
    second = env.process(hold_server(3, **options))
    env.run()

    expected_causes = [(second, 1, resource)] if is_preempted else []
    assert [(cause.by, cause.usage_since, cause.resource) for cause in causes] == expected_causes


@pytest.mark.parametrize(
    ("interrupt_time", "expected_outcome"), [(2, "interrupted"), (7, "abandoned")], ids=["busy", "evicted"]
)
def test_serve_entity_propagates_other_interrupt(interrupt_time, expected_outcome):
    def process(env, run):
        desk = run.add_resource("desk", time_to_failure=5, repair_time=5)

        def serve_until_interrupt():
            with pytest.raises(simpy.Interrupt, match="stop"):
                yield from desk.serve_entity(20)

        entity = env.process(serve_until_interrupt())
        yield env.timeout(interrupt_time)
        entity.interrupt("stop")

    table = create_model(process).run()["desk"]

    assert table[["end_time", "outcome"]].to_numpy().tolist() == [[interrupt_time, expected_outcome]]


def test_serve_entity_discards_eviction_when_interrupted_at_same_time():
    env = tw.Environment()
    resource = tw.Resource(env, preemptive=True)

    def serve_until_interrupt():
        with pytest.raises(simpy.Interrupt, match="stop"):
            yield from resource.serve_entity(10, priority=1)
        yield env.timeout(1)
        return env.now

    def interrupt_and_preempt():
        yield env.timeout(2)
        entity.interrupt("stop")
        yield from resource.serve_entity(1)

    entity = env.process(serve_until_interrupt())
    env.process(interrupt_and_preempt())

    assert env.run(entity) == 3


def test_serve_entity_resumes_before_queue_when_repair_time_is_zero():
    run = create_station([(0, 10), (0, 2)], time_to_failure=7, repair_time=0).run()

    assert run["desk"]["end_time"].tolist() == [10, 12]


def test_serve_entity_completes_when_failure_coincides_with_end():
    assert create_station([(0, 5)], time_to_failure=5, repair_time=100).run().end == 5


def test_serve_entity_applies_queue_timeout_only_before_first_start():
    env = tw.Environment()
    resource = tw.Resource(env, preemptive=True)
    entities = [(0, 5, 1, 1), (1, 10, 0), (2, 1, 1, 1)]

    processes = [env.process(serve_after_delay(env, resource, *entity)) for entity in entities]
    env.run()

    assert [process.value for process in processes] == [True, True, False]


def test_bare_resource_breakdowns_depend_on_seed_replication_and_resource():
    def process(env, run):
        run.state.end_times = []
        for _ in range(2):
            resource = tw.Resource(env, time_to_failure=tw.Exponential(5), repair_time=tw.Exponential(1))
            service = env.process(resource.serve_entity(50))
            service.callbacks.append(lambda _: run.state.end_times.append(env.now))

    model = create_model(process)
    end_times = [model.run(seed, rep).state.end_times for seed, rep in [(0, 0), (0, 1), (1, 0)]]

    assert len({time for times in end_times for time in times}) == 6
    assert model.run(0, 1).state.end_times == end_times[1]


def test_bare_resource_breakdowns_repeat_for_seed_outside_model():
    def compute_end_time(seed):
        env = simpy.Environment()
        resource = tw.Resource(
            env, time_to_failure=tw.Exponential(5), repair_time=tw.Exponential(1), seed=seed
        )
        env.run(env.process(resource.serve_entity(50)))
        return env.now

    assert compute_end_time(1) == compute_end_time(1) != compute_end_time(2)


class CountedPriority(float):
    """A priority whose comparisons are Python calls, which `count_calls` sees."""

    def __lt__(self, other):
        return float(self) < float(other)


@pytest.mark.parametrize("preemptive", [False, True])
def test_request_and_cancel_call_count_is_not_quadratic(preemptive):
    def request_and_cancel(request_count):
        rng = random.Random(0)
        resource = tw.Resource(tw.Environment(), request_count // 4, preemptive=preemptive)
        requests = [resource.request(CountedPriority(rng.random())) for _ in range(request_count)]
        for request in rng.sample(requests, request_count // 2):
            request.cancel()
        for request in requests:
            resource.release(request)

    small_count, large_count = (count_calls(partial(request_and_cancel, size))[0] for size in (400, 1600))

    assert large_count < 6 * small_count
