"""Monitored resources against worked examples, exact theory and invariants."""

import random
from math import inf, nan

import numpy as np
import pytest
from support.inline_models import create_model, create_station
from support.oracles.preemption import compute_preemptive_sojourn_times
from support.oracles.queueing import solve_markovian_queue

import tickwise as tw

REPLICATION_COUNT = 30


def assert_desk_metrics(run, **expected_metrics):
    metrics = {name: run.metrics[f"desk.{name}"] for name in expected_metrics}
    assert metrics == pytest.approx(expected_metrics, nan_ok=True)


def assert_means_match(model, expected_metrics):
    """Assert that each mean is within 4 standard errors, and that this tolerance is below 25%."""
    rows = [model.run(seed=1, rep=rep).metrics for rep in range(REPLICATION_COUNT)]
    for name, expected in expected_metrics.items():
        values = [row[name] for row in rows]
        tolerance = 4 * np.std(values, ddof=1) / REPLICATION_COUNT**0.5
        assert abs(np.mean(values) - expected) <= tolerance <= 0.25 * expected, name


def create_markovian_queue(arrival_rate, capacity, mean_timeout=None):
    def process(env, run):
        run.set_observation_window(30, 1500)
        desk = run.add_resource("desk", capacity)
        durations = run.draws("service", tw.Exponential(1))
        timeouts = mean_timeout and run.draws("timeout", tw.Exponential(mean_timeout))
        run.start_arrivals(
            "job",
            lambda index: desk.serve_entity(next(durations), queue_timeout=timeouts and next(timeouts)),
            rate=arrival_rate,
        )

    return create_model(process)


@pytest.mark.parametrize(
    ("arrival_rate", "capacity", "mean_timeout"), [(0.5, 1, None), (2, 3, None), (2.5, 2, 2)]
)
def test_metrics_match_erlang_c_and_erlang_a(arrival_rate, capacity, mean_timeout):
    exact = solve_markovian_queue(arrival_rate, 1, capacity, mean_patience=mean_timeout)
    expected_metrics = {
        f"desk.{name}": exact[name] for name in ("wait", "queue_length", "utilisation", "abandoned")
    }
    expected_metrics["desk.throughput"] = arrival_rate * (1 - exact["abandoned"])
    expected_metrics["job.time_in_system"] = exact["time_in_bank"]

    assert_means_match(create_markovian_queue(arrival_rate, capacity, mean_timeout), expected_metrics)


def test_metrics_match_infinite_server_queue():
    expected_metrics = {"desk.wait": 0, "desk.busy_servers": 2, "job.time_in_system": 1, "job.count": 2940}

    assert_means_match(create_markovian_queue(2, inf), expected_metrics)


def test_metrics_match_preemptive_priority_queue():
    arrival_rates, service_means = [0.3, 0.4], [1, 0.5]
    expected_times = compute_preemptive_sojourn_times(arrival_rates, service_means)

    def process(env, run):
        run.set_observation_window(30, 4000)
        desk = run.add_resource("desk", preemptive=True)

        def start_class(name, priority):
            durations = run.draws(name, tw.Exponential(service_means[priority]))
            run.start_arrivals(
                name, lambda _: desk.serve_entity(next(durations), priority), arrival_rates[priority]
            )

        start_class("high", 0)
        start_class("low", 1)

    expected_metrics = dict(zip(["high.time_in_system", "low.time_in_system"], expected_times))
    assert_means_match(create_model(process), expected_metrics)


def test_completion_time_matches_theory_with_breakdowns():
    # Each unit of work meets 1 / 4 failures, and each of those adds a mean repair time of 2.
    model = create_station([(0, 1000)], time_to_failure=tw.Exponential(4), repair_time=tw.Exponential(2))

    assert_means_match(model, {"desk.utilisation": 4 / 6, "desk.wait": 500})


def test_saturated_servers_fail_independently():
    model = create_station(
        [(0, 1e6)] * 3, (0, 1000), capacity=3, time_to_failure=tw.Exponential(8), repair_time=tw.Uniform(1, 3)
    )
    # One entity is blocked only while all of 2 servers are down.
    redundant_model = create_station(
        [(0, 1e6)], (0, 1000), capacity=2, time_to_failure=tw.Exponential(2), repair_time=tw.Exponential(2)
    )

    assert_means_match(model, {"desk.busy_servers": 3 * 0.8})
    assert_means_match(redundant_model, {"desk.busy_servers": 1 - 0.5**2})


def test_metrics_are_censored_by_window():
    # Services: 0-12, 12-16 and from 16. The fourth entity abandons at 15, and the fifth waits from 17.
    run = create_station([(0, 12), (8, 4), (11, 10), (13, 1, 0, 2), (17, 1)], window=(10, 20)).run()

    assert_desk_metrics(
        run,
        wait=(5 + 2 + 3) / 3,
        queue_length=(2 + 5 + 2 + 3) / 10,
        busy_servers=1,
        utilisation=1,
        throughput=2 / 10,
        abandoned=1 / 3,
        still_waiting=1,
    )
    table = run["desk"]
    assert table["outcome"].tolist() == ["served", "served", "in service", "abandoned", "waiting"]
    assert table["is_observed"].tolist() == [False, False, True, True, True]
    np.testing.assert_array_equal(table["start_time"], [0, 12, 16, nan, nan])
    np.testing.assert_array_equal(table["end_time"], [12, 16, nan, 15, nan])


def test_utilisation_counts_overtime_as_server_time():
    run = create_station([(0, 15), (5, 7)], (0, 20), capacity=tw.Schedule([2, 1], every=10)).run()

    assert_desk_metrics(run, utilisation=22 / (20 + 10 + 2), busy_servers=22 / 20)


def test_metrics_follow_cyclic_shifts():
    # Open 0-10, 30-40 and 60-70. Services: 5-13, 30-34 and 60-65.
    capacity = tw.Schedule({0: 1, 10: 0}, cycle_length=30)

    run = create_station([(5, 8), (6, 4), (40, 5)], capacity=capacity).run()

    assert run.end == 65
    assert_desk_metrics(run, wait=(24 + 20) / 3, utilisation=17 / (13 + 10 + 5))


def test_wait_includes_time_after_preemption():
    run = create_station([(0, 10, 1), (4, 3, 0)], preemptive=True).run()

    assert run["desk"][["start_time", "end_time", "wait"]].to_numpy().tolist() == [[0, 13, 3], [4, 7, 0]]
    assert_desk_metrics(run, throughput=2 / 13, utilisation=1)


def test_metrics_of_unused_resource():
    assert_desk_metrics(create_station([], (0, 10)).run(), wait=nan, utilisation=0, still_waiting=0)


def test_constant_schedule_matches_number_when_resource_is_added_late():
    def process(env, run):
        yield env.timeout(10)
        env.process(run.add_resource("number", 1).serve_entity(10))
        env.process(run.add_resource("schedule", tw.Schedule([1])).serve_entity(10))

    metrics = create_model(process).run().metrics

    assert metrics["schedule.utilisation"] == metrics["number.utilisation"]


def test_table_lists_simultaneous_requests_in_order_of_request():
    run = create_station([(0, 9), (0, 5), (0, 1)], capacity=3).run()

    assert run["desk"]["end_time"].tolist() == [9, 5, 1]


def test_service_does_not_start_when_repair_coincides_with_end_of_shift():
    capacity = tw.Schedule({0: 2, 8: 1, 10: 0, 20: 1})

    run = create_station([(6, 1)], capacity=capacity, time_to_failure=5, repair_time=5).run()

    assert run["desk"]["start_time"].tolist() == [20]


@pytest.mark.parametrize("seed", range(120))
def test_invariants_hold_for_random_combination_of_features(seed):
    rng = random.Random(seed)
    schedule = rng.choice(
        [
            tw.Schedule([rng.randint(1, 3)]),
            tw.Schedule([3, 0, 1, 2], every=7),
            tw.Schedule({0: 0, 2: 3, 7: 1}, cycle_length=11),
        ]
    )
    options = {"capacity": schedule, "preemptive": rng.random() < 0.5}
    if rng.random() < 0.5:
        options |= {"time_to_failure": tw.Integers(1, 9), "repair_time": tw.Integers(0, 3)}
    entities = [
        (arrival_time, rng.randrange(8), rng.randrange(3), rng.choice([None, None, 0, 3]))
        for arrival_time in sorted(rng.sample(range(40), 25))
    ]
    until = rng.choice([None, 45])

    run = create_station(entities, **options).run(seed, until=until)

    table, metrics = run["desk"], run.metrics
    arrival_times, durations, _, timeouts = np.array(entities, dtype=float).T
    service_times = table["end_time"].fillna(run.end) - table["request_time"] - table["wait"]
    is_served, is_abandoned = table["outcome"] == "served", table["outcome"] == "abandoned"
    assert table["request_time"].tolist() == arrival_times.tolist()
    assert service_times[is_served].tolist() == durations[is_served].tolist()
    assert table["wait"][is_abandoned].tolist() == timeouts[is_abandoned].tolist()
    assert not (table["start_time"] - arrival_times > timeouts).any()
    assert all(schedule.at(time) > 0 for time in table["start_time"].dropna())
    assert until or ((is_served | is_abandoned).all() and run.end == table["end_time"].max())
    assert 0 <= metrics["desk.utilisation"] <= 1
    # Little's law, for the queue and for the servers.
    assert metrics["desk.queue_length"] * run.end == pytest.approx(metrics["desk.wait"] * len(table))
    assert metrics["desk.busy_servers"] * run.end == pytest.approx(service_times.sum())
    assert metrics["desk.still_waiting"] == len(run.state.desk.queue)


def test_metrics_raise_when_serve_entity_lacks_yield_from():
    def process(env, run):
        run.add_resource("desk").serve_entity(5)
        yield env.timeout(1)

    run = create_model(process).run()

    with pytest.raises(
        tw.InputError, match="desk: serve_entity must be preceded by `yield from`, got 1 calls"
    ):
        run.get_monitor_metrics()


def test_sweep_raises_when_model_has_neither_measure_nor_monitors():
    class Unmeasured(tw.Model):
        def process(self, env, run):
            yield env.timeout(1)

    with pytest.raises(tw.RunError, match="Unmeasured must define measure"):
        tw.sweep(Unmeasured())
