import pandas as pd
import pytest
import simpy
import simpy.rt
from support.example_models import CarWash, Dice

import tickwise as tw
from tickwise.models import Bank, CatAndMouse, Micromouse, RushHour


class Machine:
    """Is up for 90 and down for 10 time units per cycle, then up for 50. It has no reference to the run."""

    def __init__(self, env, is_down, cycle_count):
        env.process(self.run_cycles(env, is_down, cycle_count))

    def run_cycles(self, env, is_down, cycle_count):
        for _ in range(cycle_count):
            yield env.timeout(90)
            is_down.set(1)
            yield env.timeout(10)
            is_down.set(0)
        yield env.timeout(50)


class MachineShop(tw.Model):
    cycle_count: int = 2

    def process(self, env, run):
        Machine(env, run.level("is_down"), self.cycle_count)

    def measure(self, run):
        return {"downtime_fraction": run.level("is_down").mean(), "end_time": run.end}


@pytest.mark.parametrize("name", ["seed", "rep", "run", "start"])
def test_model_rejects_reserved_parameter_name(name):
    with pytest.raises(tw.InputError, match=f"{name!r} is reserved"):
        type("InvalidModel", (tw.Model,), {"__annotations__": {name: int}, "__module__": __name__})


def test_run_warns_and_continues_when_event_count_exceeds_threshold(monkeypatch, caplog):
    expected_total = Dice().run().metrics["total"]
    monkeypatch.setattr("tickwise.sim.model.EVENT_COUNT_WARNING_THRESHOLD", 5)

    total = Dice().run().metrics["total"]

    assert total == expected_total
    assert [record.levelname for record in caplog.records] == ["WARNING"]
    assert "until" in caplog.text


parametrize_until = pytest.mark.parametrize(
    ("until", "expected_metrics"),
    [
        (99, {"downtime_fraction": 9 / 99, "end_time": 99}),
        (180, {"downtime_fraction": 10 / 180, "end_time": 180}),
        (None, {"downtime_fraction": 20 / 250, "end_time": 250}),
        (999, {"downtime_fraction": 20 / 999, "end_time": 999}),
    ],
)


@parametrize_until
def test_run_ends_at_last_event_or_until(until, expected_metrics):
    assert MachineShop().run(until=until).metrics == expected_metrics


@parametrize_until
def test_start_ignores_events_of_longer_run(until, expected_metrics):
    env = simpy.Environment()
    run = MachineShop().start(env)
    MachineShop(cycle_count=50).start(env)

    env.run(until)

    assert run.metrics == expected_metrics


def test_start_matches_separate_runs_when_models_share_environment():
    scheduled_bank = Bank(windows=tw.Schedule([2, 0, 6]), patience=30)
    models = [Bank(), scheduled_bank, CarWash(), CatAndMouse(), Micromouse(), RushHour()]
    env = simpy.Environment()

    runs = [model.start(env, seed=3) for model in models]
    env.run()

    for model, run in zip(models, runs):
        expected_run = model.run(seed=3)
        assert run.metrics == expected_run.metrics
        pd.testing.assert_frame_equal(run[run.tables[0]], expected_run[expected_run.tables[0]])


@pytest.mark.parametrize("model", [Bank(close=60), CatAndMouse(horizon=30)], ids=repr)
def test_start_matches_run_when_realtime_environment_has_initial_time(model):
    env = simpy.rt.RealtimeEnvironment(initial_time=17.3, factor=1e-5, strict=False)

    run = model.start(env)
    env.run()

    assert run.metrics == pytest.approx(model.run().metrics)
