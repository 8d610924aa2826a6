import gc
import time
import weakref
from math import inf

import pytest

import tickwise as tw
from tickwise.models import Bank, CatAndMouse, Micromouse, RushHour
from tickwise.sim.study import batch, garbage
from tickwise.sim.study.garbage import YOUNG_INTERVAL_SECONDS


@pytest.fixture(autouse=True)
def disable_automatic_garbage_collection():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize(
    "model", [Bank(), CatAndMouse(cat="optimal"), Micromouse(diagonals=True), RushHour()], ids=repr
)
def test_finished_run_is_freed_by_reference_counting(model):
    model.run()  # JIT compilation retains the frames of its callers, so it must happen in another run
    run = model.run()
    assert run.metrics
    run_reference = weakref.ref(run)

    del run

    assert run_reference() is None


def test_sweep_collects_runs_when_they_are_in_reference_cycles():
    live_runs = weakref.WeakSet()

    class NonTerminatingModel(tw.Model):
        def process(self, env, run):
            live_runs.add(run)
            time.sleep(YOUNG_INTERVAL_SECONDS)
            while True:
                yield env.timeout(1)

        def measure(self, run):
            return {"live_run_count": len(live_runs)}

    runs = tw.sweep(NonTerminatingModel(), reps=10, until=3)

    assert runs["live_run_count"].max() <= 2


def test_sweep_collects_runs_when_they_have_reached_old_generation(monkeypatch):
    monkeypatch.setattr(garbage, "FULL_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(garbage, "FULL_COLLECTION_TIME_FRACTION", inf)
    monkeypatch.setattr(batch, "_collector", garbage.RunCollector())
    live_runs = weakref.WeakSet()

    class AgeingModel(tw.Model):
        def process(self, env, run):
            live_runs.add(run)
            run.state.run = run
            gc.collect(0)
            time.sleep(YOUNG_INTERVAL_SECONDS)

        def measure(self, run):
            return {"live_run_count": len(live_runs)}

    assert tw.sweep(AgeingModel(), reps=5)["live_run_count"].max() <= 2
