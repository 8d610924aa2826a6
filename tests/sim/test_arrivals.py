from math import nan

import numpy as np
import pytest
from scipy import stats
from support.call_counts import call_with_limit
from support.inline_models import create_model

import tickwise as tw


def simulate_arrival_times(delay=0, until=None, **options):
    def process(env, run):
        yield env.timeout(delay)
        run.start_arrivals("job", lambda index: None, **options)

    return create_model(process).run(seed=1, until=until).column("job", "arrival_time")


@pytest.mark.parametrize(
    ("rate", "period_starts", "expected_means"),
    [
        (12, [0, 10], [2, 4]),
        (tw.Schedule([6, 0, 30], every=10, cyclic=True), [0, 10, 20], [1, 0, 5]),
        (tw.Schedule({0: 0, 5: 36, 10: 3}, cycle_length=30), [0, 5, 10], [0, 3, 1]),
    ],
    ids=str,
)
def test_arrival_counts_are_poisson_in_each_period(rate, period_starts, expected_means):
    cycle_count = 1500
    edges = np.append(np.add.outer(30 * np.arange(cycle_count), period_starts), 30 * cycle_count)

    times = simulate_arrival_times(rate=rate, per=60, end=edges[-1])

    counts_by_period = np.histogram(times, edges)[0].reshape(cycle_count, -1).T
    for counts, expected_mean in zip(counts_by_period, expected_means):
        if expected_mean == 0:
            assert not counts.any()
            continue
        limit = expected_mean + 3
        distribution = stats.poisson(expected_mean)
        probabilities = np.append(distribution.pmf(range(limit)), distribution.sf(limit - 1))
        frequencies = np.bincount(np.minimum(counts, limit))
        assert stats.chisquare(frequencies, probabilities * cycle_count).pvalue > 0.001


@pytest.mark.parametrize(
    ("options", "expected_times"),
    [
        ({"interarrival_time": 2, "end": 6}, [2, 4]),
        ({"interarrival_time": 2, "until": 6}, [2, 4]),
        ({"interarrival_time": 0.1, "end": 0.4}, [0.1, 0.2, 0.3]),
        ({"interarrival_time": 2, "max_count": 3}, [2, 4, 6]),
        ({"interarrival_time": 0, "max_count": 2}, [0, 0]),
        ({"interarrival_time": 2, "max_count": 0}, []),
        ({"interarrival_time": 2, "max_count": 5, "batch_size": 3}, [2, 2, 2, 4, 4]),
        ({"interarrival_time": 2, "end": 10, "delay": 5}, [7, 9]),
        ({"rate": 5, "end": 3, "delay": 5}, []),
        ({"rate": 0}, []),
        ({"rate": tw.Schedule([0, 0], cyclic=True)}, []),
        ({"rate": tw.Schedule([5, 0], every=10), "delay": 10}, []),
    ],
    ids=str,
)
def test_arrival_times_follow_options(options, expected_times):
    assert simulate_arrival_times(**options).tolist() == expected_times


def test_late_arrivals_follow_schedule_from_start_of_run():
    times = simulate_arrival_times(delay=15, rate=tw.Schedule([500, 100, 0], every=10))

    assert stats.kstest(times, stats.uniform(15, 5).cdf).pvalue > 0.001
    assert len(times) == pytest.approx(500, abs=4 * 500**0.5)


def test_batch_sizes_follow_distribution():
    times = simulate_arrival_times(interarrival_time=1, end=1000.5, batch_size=tw.Empirical({0: 0.2, 3: 0.8}))

    batch_sizes = np.unique(times, return_counts=True)[1]
    assert set(batch_sizes) == {3}
    assert stats.binomtest(len(batch_sizes), 1000, 0.8).pvalue > 0.001


@pytest.mark.parametrize(
    "options",
    [{"rate": 1}, {"interarrival_time": 1, "batch_size": 7}, {"rate": tw.Schedule([1, 0], cyclic=True)}],
    ids=str,
)
def test_run_rejects_endless_arrivals(options):
    with pytest.raises(tw.InputError, match="'job' never end"):
        call_with_limit(lambda: simulate_arrival_times(**options), max_count=2_000_000)


@pytest.mark.parametrize(
    ("options", "parameter_name"),
    [
        ({}, "rate"),
        ({"rate": 1, "interarrival_time": 1}, "interarrival_time"),
        ({"rate": -1}, "rate"),
        ({"rate": nan}, "rate"),
        ({"rate": tw.Schedule([1, -1])}, "rate"),
        ({"rate": 1, "per": 0}, "per"),
        ({"rate": 1, "end": -1}, "end"),
        ({"rate": 1, "max_count": 1.5}, "max_count"),
        ({"rate": 1, "batch_size": 0}, "batch_size"),
        ({"rate": 1, "batch_size": 1.5}, "batch_size"),
        ({"interarrival_time": 0}, "interarrival_time"),
        ({"interarrival_time": tw.Normal(5, 1)}, "interarrival_time"),
    ],
    ids=str,
)
def test_start_arrivals_rejects_invalid_option(options, parameter_name):
    with pytest.raises(tw.InputError, match=parameter_name):
        simulate_arrival_times(until=10, **options)


def create_visits(visit_desk, window=()):
    """Create a model in which `visit_desk(env, desk)` runs at the times 2, 4 and 6."""

    def process(env, run):
        run.set_observation_window(*window)
        desk = run.add_resource("desk")
        run.start_arrivals("job", lambda index: visit_desk(env, desk), interarrival_time=2, end=7)

    return create_model(process)


def test_run_lasts_until_all_entities_have_left():
    assert create_visits(lambda env, desk: desk.serve_entity(5)).run().end == 17


def test_time_in_system_is_censored_by_window():
    run = create_visits(lambda env, desk: desk.serve_entity(5), window=(3, 13)).run()

    assert (run.metrics["job.count"], run.metrics["job.time_in_system"]) == (2, (8 + 7) / 2)
    np.testing.assert_array_equal(run["job"]["exit_time"], [7, 12, nan])


def test_exception_of_entity_stops_run():
    def visit_desk(env, desk):
        yield env.timeout(1)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        create_visits(visit_desk).run()


def test_entity_number_is_inherited_by_awaited_processes():
    def visit_desk(env, desk):
        yield env.process(desk.serve_entity(0.25))
        yield env.process(desk.serve_entity(0.25)) & env.process(desk.serve_entity(0.25))

    assert create_visits(visit_desk).run()["desk"]["entity"].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_entity_number_is_inherited_when_parent_stops_waiting():
    def visit_desk(env, desk):
        yield env.process(desk.serve_entity(1)) | env.timeout(0.5)

    assert create_visits(visit_desk).run()["desk"]["entity"].tolist() == [0, 1, 2]


def test_entity_numbers_are_unique_across_sources_and_join_tables():
    def process(env, run):
        desk = run.add_resource("desk")
        for name in ("first", "second"):
            run.start_arrivals(name, lambda index: desk.serve_entity(1), rate=1, max_count=5)
        yield from desk.serve_entity(1)

    run = create_model(process).run()

    request_times = run["desk"].set_index("entity")["request_time"]
    assert sorted(request_times.index) == list(range(11))
    for name in ("first", "second"):
        assert request_times[run[name]["entity"]].tolist() == run[name]["arrival_time"].tolist()
