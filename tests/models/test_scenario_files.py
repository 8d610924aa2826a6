from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
import pytest
from scipy import stats
from support.example_models import CarWash

import tickwise as tw
from tickwise.models import Bank, Board, CatAndMouse, Micromouse, Motion, RushHour

MODELS = [
    Bank(
        rate=tw.Schedule([20, 35.5], 30),
        windows=tw.Schedule([2, 3]),
        patience=None,
        service=stats.gamma(2, scale=3),
    ),
    Bank(classes=[{"name": 'say "hi"', "share": 1, "service": tw.Empirical([1, 2.5])}], jockey=True),
    Bank(log={"arrival": [0, 1 / 3], "duration": [5, 2]}),
    CatAndMouse(board=Board.random(seed=2), sight=None),
    Micromouse(size=8, motion=Motion(turn=0.2)),
    RushHour(puzzle="..............XX.A.....A............", count="slides"),
    CarWash(bays=3),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scenario.toml"


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_loaded_scenario_reproduces_metrics_of_saved_model(path, model):
    model_class = CarWash if isinstance(model, CarWash) else None
    expected_metrics = model.run(seed=1).metrics

    tw.save_scenario(model, path)
    loaded_model = tw.load_scenario(path, model_class)

    assert loaded_model.run(seed=1).metrics == expected_metrics


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_load_scenario_reads_format_1_when_file_has_bom_and_crlf(path, encoding):
    text = 'format = 1\r\nmodel = "Bank"\r\n[parameters]\r\n'
    text += 'windows = "schedule([2, 3], every=30)"\r\nservice = 4\r\n'
    path.write_bytes(text.encode(encoding))
    expected_model = Bank(windows=tw.Schedule([2, 3], 30), service=4)

    assert tw.load_scenario(path) == expected_model


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ('model = "Bank"\n[parameters\n', "line 2"),
        ('model = "Bank"\nwindows = 3', r"unknown top-level key 'windows'.*\[parameters\]"),
        ('model = "Bank"\n[parameters]\nwidows = 3', "did you mean 'windows'"),
        ('model = "user_model.py:Model"', "built-in model 'user_model.py:Model'"),
        ('format = 3\nmodel = "Bank"', "format must be from 1 to 2 in this release, got 3"),
    ],
)
def test_load_scenario_reports_path_and_cause_when_file_is_invalid(path, text, expected_message):
    path.write_text(text)

    with pytest.raises(tw.InputError, match=f"scenario.toml: .*{expected_message}"):
        tw.load_scenario(path)


def test_save_scenario_raises_when_parameter_is_function(path):
    model = CatAndMouse(mouse=lambda view: view.options[0])

    with pytest.raises(tw.InputError, match="mouse cannot be saved"):
        tw.save_scenario(model, path)


class Route(Enum):
    HOME = "home"


class ConfigurableCarWash(CarWash):
    distribution: tw.Distribution = tw.Constant(1)
    untyped: Any = 0
    weight_by_size: dict[int, float] | None = None
    weight_by_route: dict[Route, float] | None = None


@dataclass(frozen=True)
class Exponential(tw.Exponential):
    """A subclass with the text notation of its base class."""

    def sample(self, rng, size):
        return 2 * super().sample(rng, size)


@dataclass(frozen=True)
class UserDistribution(tw.Distribution):
    support = (1, 1)
    moments = (1, 0)

    def sample(self, rng, size):
        return np.ones(size)


@pytest.mark.parametrize(
    "params",
    [
        {"distribution": stats.rv_histogram(np.histogram(np.arange(30.0)), density=False)()},
        {"distribution": stats.rv_histogram(([1, 3], [0, 0.5, 1]), name="uniform")()},
        {"distribution": stats.rv_discrete(values=([1, 2], [0.5, 0.5]), name="norm")()},
        {"distribution": stats.Normal(mu=5, sigma=2)},
        {"distribution": UserDistribution()},
        {"distribution": Exponential(3)},
        {"distribution": tw.Categorical({Route.HOME: 1})},
        {"untyped": {1: 2}},
        {"untyped": {1: 2, "1": 2}},
        {"untyped": [None]},
        {"untyped": {1, 2}},
        {"untyped": tw.Exponential(3)},
        {"untyped": "\ud800"},
    ],
)
def test_save_scenario_raises_and_keeps_file_when_value_does_not_round_trip(path, params):
    path.write_text("previous content")

    with pytest.raises(tw.InputError, match="cannot be saved"):
        tw.save_scenario(ConfigurableCarWash(**params), path)

    assert path.read_text() == "previous content"


@pytest.mark.parametrize(
    "params",
    [
        {"distribution": tw.Categorical({1: 1, "1": 2, (2, "a"): 3, None: 4})},
        {"distribution": tw.TruncatedNormal(16, 2, low=0.5)},
        {"distribution": tw.Empirical({1: 0.7, 10: 0.3})},
        {"untyped": {"table": {"a": 1}, "number": np.float64(0.5)}},
        {"weight_by_size": {1: 0.5}},
        {"weight_by_route": {Route.HOME: 0.5}},
    ],
)
def test_load_scenario_returns_equal_model(path, params):
    model = ConfigurableCarWash(**params)

    tw.save_scenario(model, path)

    assert tw.load_scenario(path, ConfigurableCarWash) == model


def test_save_scenario_accepts_scipy_distribution_with_numpy_arguments(path):
    tw.save_scenario(Bank(service=stats.gamma(np.float64(2.5), scale=np.int64(2))), path)

    assert tw.load_scenario(path).service.mean == 5
