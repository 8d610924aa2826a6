"""Tests of `steady_state` with `within`, which lengthens the runs."""

from typing import ClassVar

import numpy as np
import pytest

import tickwise as tw
from tickwise.models import Bank


class Clinic(tw.Model):
    """An M/M/1 queue with arrival rate 1. Without `hours` and `end`, its arrivals never end."""

    load: float = 0.5
    hours: int | None = None
    warm_up: float = 0
    end: float | None = None

    def process(self, env, run):
        run.set_observation_window(self.warm_up, self.end)
        nurse, level = run.add_resource("nurse"), run.level("inside")
        service_times = run.draws("service", tw.Exponential(self.load))

        def treat_patient(_):
            level.add(1)
            yield from nurse.serve_entity(next(service_times))
            level.add(-1)

        run.start_arrivals("patient", treat_patient, rate=1, end=self.hours and 60 * self.hours)


class NoisyCycle(tw.Model):
    """Standard normal values plus a sine wave, and so with mean 0."""

    row_count: int = 100
    amplitude: float = 0

    length_parameter: ClassVar = "row_count"

    def process(self, env, run):
        wave = self.amplitude * np.sin(2 * np.pi * np.arange(self.row_count) / 300)
        values = wave + run.rng("noise").normal(size=self.row_count)
        run.provide("rows", lambda: {"value": values})

    def measure(self, run):
        return {"value": run.column("rows", "value").mean()}


@pytest.mark.parametrize(
    ("model", "column", "length_parameter", "expected_mean"),
    [
        (Clinic(), "nurse.wait", None, 0.5),
        (Clinic(warm_up=3000), "inside", None, 1),
        (Clinic(hours=8), "time_in_system", "hours", 1),
        (Clinic(end=480), "inside", "end", 1),
        (Bank(windows=1, rate=30, service=tw.Exponential(1)), "wait", None, 1),
    ],
)
def test_steady_state_reaches_precision_around_mm1_theory(model, column, length_parameter, expected_mean):
    result = tw.steady_state(model, column, within="10%", length_parameter=length_parameter)

    assert result.reached
    assert 0.9 * result.mean <= result.low < expected_mean < result.high <= 1.1 * result.mean


def test_steady_state_simulates_small_multiple_of_necessary_rows(monkeypatch):
    row_counts = []
    run_model = tw.Model.run

    def count_rows(model, *arguments):
        row_counts.append(model.row_count)
        return run_model(model, *arguments)

    monkeypatch.setattr(tw.Model, "run", count_rows)
    necessary_count = (1.96 / 0.005) ** 2

    result = tw.steady_state(NoisyCycle(), within=0.005)

    assert result.n < 3 * necessary_count
    assert result.n <= sum(row_counts) < 3.5 * result.n


def test_steady_state_covers_mean_when_runs_end_in_same_phase_of_cycle():
    model = NoisyCycle(amplitude=3, row_count=1950)

    results = [tw.steady_state(model, within=1, seed=seed) for seed in range(10)]

    assert all(result.low < 0 < result.high for result in results)


@pytest.mark.parametrize("within", [None, "20%"])
def test_steady_state_is_independent_of_jobs(within):
    arguments = {"within": within, "seed": 3, "until": 5000}
    expected = tw.steady_state(Clinic(), "wait", **arguments)

    assert tw.steady_state(Clinic(), "wait", jobs=2, **arguments) == expected


def test_steady_state_depends_on_seed():
    assert len({tw.steady_state(NoisyCycle(), within=0.1, seed=seed).mean for seed in (0, 1)}) == 2


@pytest.mark.parametrize(("model", "expected_name"), [(Clinic(hours=8), "hours"), (Clinic(end=480), "end")])
def test_steady_state_names_length_parameter_when_model_has_fixed_end(model, expected_name):
    with pytest.warns(UserWarning, match=f"Pass length_parameter='{expected_name}' to"):
        result = tw.steady_state(model, "wait", within="1%")

    assert not result.reached


def test_steady_state_stops_when_length_parameter_adds_no_observation():
    with pytest.warns(UserWarning, match="'amplitude' adds no observation"):
        tw.steady_state(NoisyCycle(amplitude=1e-6, row_count=500), within=1e-3, length_parameter="amplitude")


def test_steady_state_stops_at_until():
    with pytest.warns(UserWarning, match="until=2500"):
        result = tw.steady_state(Clinic(), "wait", within="1%", until=2500)

    assert (result.steady, result.reached, result.run_length) == (True, False, 2500)


def test_steady_state_stops_at_max_rows():
    with pytest.warns(UserWarning, match="max_rows=5000"):
        result = tw.steady_state(NoisyCycle(), within=1e-4, max_rows=5000)

    assert not result.reached
    assert 2500 < result.n / result.run_count <= 5000


def test_steady_state_reports_unstable_model_long_before_max_rows():
    result = tw.steady_state(Bank(windows=4), within="5%", max_rows=200_000)

    assert not result.steady
    assert result.reason.startswith("the model is unstable")
    assert result.run_length < 20_000


def test_steady_state_declines_when_each_run_has_its_own_mean():
    bank = Bank(windows=6, rate=12, busyness=tw.Uniform(0.5, 1.5))

    assert not tw.steady_state(bank, within="20%", max_rows=20_000).steady


def test_steady_state_returns_zero_width_when_model_is_exact():
    result = tw.steady_state(Bank(windows=1, gap=2, service=1), within="1%")

    assert (result.reached, result.low, result.high) == (True, 0, 0)


@pytest.mark.parametrize(
    ("source", "arguments", "expected_message"),
    [
        ([1, 2], {"within": 1}, "source must be a model"),
        (Clinic(), {"within": 0}, "within must be greater than 0"),
        (Clinic(), {"within": 1, "max_rows": 5}, "max_rows must be"),
        (Clinic(), {"within": 1, "column": "nurse.wiat"}, "did you mean 'nurse.wait'"),
        (Clinic(), {"within": 1, "length_parameter": "hour"}, "did you mean 'hours'"),
        (Clinic(), {"within": 1, "length_parameter": "hours"}, "got hours=None"),
        (Clinic(), {"length_parameter": "hours"}, "length_parameter requires within"),
        ([1, 2], {"confidence": 95}, "confidence must be"),
    ],
)
def test_steady_state_rejects_invalid_argument(source, arguments, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.steady_state(source, **arguments)
