import pandas as pd
import pytest
import simpy
from support.example_models import Dice

import tickwise as tw


class Tank(tw.Model):
    """The level is 2 until time 4, and 5 until time 5. It is then 100 for a duration of 0."""

    def process(self, env, run):
        env.process(self.change_level(env, run.level("water", initial=2)))

    def change_level(self, env, water):
        yield env.timeout(4) | env.timeout(5)
        water.add(3)
        yield env.timeout(1)
        water.set(100)
        water.set(0)

    def measure(self, run):
        return {"mean": run.level("water").mean(), "max": run.level("water").max()}


@pytest.mark.parametrize(("until", "expected_mean"), [(None, (2 * 4 + 5) / 5), (4.5, (2 * 4 + 2.5) / 4.5)])
def test_level_mean_is_weighted_by_time(until, expected_mean):
    assert Tank().run(until=until).metrics["mean"] == expected_mean


def test_level_mean_excludes_time_before_since():
    assert Tank().run().level("water").mean(since=3) == (2 + 5) / 2


def test_level_max_ignores_value_of_zero_duration():
    assert Tank().run().metrics["max"] == 5


def test_level_records_every_change():
    assert Tank().run()["water"]["time"].tolist() == [0, 4, 5, 5]


@pytest.mark.parametrize("until", [None, 3, 4.5, 50])
def test_level_ignores_unrelated_events_when_environment_is_shared(until):
    expected_metrics = Tank().run(until=until).metrics
    env = simpy.Environment()
    env.timeout(1000)

    run = Tank().start(env)
    env.run(until)

    assert run.metrics == expected_metrics


def test_table_fills_missing_values_when_rows_have_different_columns():
    run = Dice().start(simpy.Environment())

    run.record("notes", a=1)
    run.record("notes", b=2)

    pd.testing.assert_frame_equal(run["notes"], pd.DataFrame([{"a": 1}, {"b": 2}]))
