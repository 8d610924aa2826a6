import pytest
import simpy
from support.example_models import Dice
from support.inline_models import create_model

import tickwise as tw


def test_run_returns_current_rows_when_simulation_is_paused():
    env = simpy.Environment()
    run = Dice().start(env)

    env.run(3.5)
    assert len(run["throws"]) == 3

    env.run()
    assert len(run["throws"]) == 10


def test_column_is_empty_when_declared_table_has_no_rows():
    run = Dice().start(simpy.Environment())

    run.declare("faults", "cost")

    assert run.column("faults", "cost").size == 0


def test_run_suggests_close_match_when_table_is_unknown():
    with pytest.raises(KeyError, match="did you mean 'throws'"):
        Dice().run()["throw"]


def create_stock(env, run):
    run.level("stock", 3)
    yield env.timeout(5)


def test_level_rejects_unknown_name_in_measure():
    model = create_model(create_stock, lambda run: {"mean": run.level("stok").mean()})
    env = simpy.Environment()
    started_run = model.start(env)
    env.run(2)

    for run in (model.run(), started_run):
        with pytest.raises(KeyError, match="did you mean 'stock'"):
            _ = run.metrics


def test_level_rejects_unknown_name_when_run_has_finished():
    with pytest.raises(KeyError, match="did you mean 'stock'"):
        create_model(create_stock).run().level("stok")


def test_level_rejects_unknown_name_when_started_run_has_stopped():
    env = simpy.Environment()
    run = create_model(create_stock).start(env)
    env.run(10)

    with pytest.raises(KeyError, match="did you mean 'stock'"):
        run.level("stok")


def test_observation_window_applies_to_levels_and_records():
    def process(env, run):
        run.set_observation_window(2, 6)
        while True:
            run.level("time").set(env.now)
            run.record("ticks", time=env.now)
            yield env.timeout(1)

    run = create_model(process).run()

    assert run["ticks"]["time"].tolist() == [2, 3, 4, 5]
    assert (run.level("time").mean(), run.level("time").mean(since=0)) == (3.5, 2.5)


@pytest.mark.parametrize(
    ("window", "until", "parameter_name"),
    [((-1,), None, "start"), ((5, 5), None, "end"), ((0, float("nan")), None, "end"), ((5, 9), 5, "until")],
)
def test_observation_window_rejects_invalid_times(window, until, parameter_name):
    with pytest.raises(tw.InputError, match=f"{parameter_name} must"):
        create_model(lambda env, run: run.set_observation_window(*window)).run(until=until)


def test_add_resource_rejects_duplicate_name():
    def process(env, run):
        run.add_resource("desk")
        run.add_resource("desk")

    with pytest.raises(tw.InputError, match="'desk'"):
        create_model(process).run()
