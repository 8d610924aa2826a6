import pickle
from math import nan

import numpy as np
import pytest

import tickwise as tw
from tickwise.models import Bank

RATE = tw.Schedule([2, 0, 4], every=10)
SCHEDULES_AND_UNIT_VALUES = [
    (tw.Schedule([2, 0, 4], every=2), [2, 2, 0, 0, 4, 4, 4, 4, 4, 4]),
    (tw.Schedule([2, 0, 4], every=2, cyclic=True), [2, 2, 0, 0, 4, 4, 2, 2, 0, 0]),
    (tw.Schedule({3: 5, 0: 2}), [2, 2, 2, 5, 5, 5, 5, 5, 5, 5]),
    (tw.Schedule({0: 2, 3: 5}, cycle_length=4), [2, 2, 2, 5, 2, 2, 2, 5, 2, 2]),
]
parametrize_values = pytest.mark.parametrize(("schedule", "unit_values"), SCHEDULES_AND_UNIT_VALUES, ids=str)
parametrize_schedule = pytest.mark.parametrize("schedule", dict(SCHEDULES_AND_UNIT_VALUES), ids=str)


def test_integrate_extends_last_value():
    times = np.array([5, 15, 25, 100])
    expected_integrals = [10, 20, 40, 340]

    assert RATE.integrate(times).tolist() == expected_integrals


@parametrize_values
def test_at_returns_value_of_period(schedule, unit_values):
    assert [schedule.at(time) for time in range(10)] == unit_values
    assert [schedule.at(time + 0.999) for time in range(10)] == unit_values


@parametrize_values
def test_integrate_matches_cumulative_sum(schedule, unit_values):
    assert schedule.integrate(np.arange(1, 11)).tolist() == np.cumsum(unit_values).tolist()


def test_at_ignores_rounding_error_at_cyclic_boundaries():
    schedule = tw.Schedule([0, 1, 2], every=0.1, cyclic=True)

    assert [schedule.at(index / 10) for index in range(300)] == [0, 1, 2] * 100


@parametrize_schedule
def test_schedule_round_trips_through_text_and_pickle(schedule):
    assert tw.Schedule.of(str(schedule)) == schedule
    assert pickle.loads(pickle.dumps(schedule)) == schedule


@parametrize_schedule
def test_schedule_round_trips_through_scenario_file(schedule, tmp_path):
    bank = Bank(windows=schedule, rate=schedule, close=60)

    tw.save_scenario(bank, tmp_path / "scenario.toml")

    assert tw.load_scenario(tmp_path / "scenario.toml") == bank


@pytest.mark.parametrize(
    ("values", "options", "expected_message"),
    [
        ([], {}, "values"),
        ([1, nan], {}, "values"),
        ({1, 2}, {}, "ordered"),
        ("12", {}, "values"),
        ([1], {"every": 0}, "every"),
        ([1], {"cyclic": "no"}, "cyclic"),
        ([1], {"cycle_length": 5}, "cycle_length"),
        ({}, {}, "start time"),
        ({5: 1}, {}, "start time"),
        ({0: 1, "5": 2}, {}, "start time"),
        ({0: 1}, {"every": 5}, "every"),
        ({0: 1}, {"cyclic": True}, "cycle_length"),
        ({0: 1, 5: 2}, {"cycle_length": 5}, "cycle_length"),
    ],
)
def test_schedule_rejects_invalid_arguments(values, options, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.Schedule(values, **options)
