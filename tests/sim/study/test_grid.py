"""Named scenarios and dotted names, in sweeps and in stores."""

from functools import partial

import pandas as pd
import pytest

import tickwise as tw
from tickwise.models import Bank

BANK = Bank(service=tw.Gamma(9, 3), close=30)
SCENARIOS = {"base": {}, "extra window": {"windows": 5}}
DEFAULT_SERVICE = tw.Gamma(3, 1)


def compute_cost(seed, service=DEFAULT_SERVICE, count=1, scenario="low"):
    return {"cost": count * service.mean + service.sd + 100 * (scenario == "high")}


class Demand(tw.Model):
    scenario: str = "low"
    count: int = 1

    def process(self, env, run):
        pass

    def measure(self, run):
        return {"cost": self.count + 100 * (self.scenario == "high")}


@pytest.mark.parametrize("jobs", [1, 2])
def test_sweep_crosses_named_scenarios_with_grid(jobs):
    runs = tw.sweep(BANK, {"service.mean": [8, 12]}, reps=2, jobs=jobs, scenarios=SCENARIOS)

    expected = Bank(service=tw.Gamma(12, 3), close=30, windows=5).run(rep=1).metrics
    assert runs.index.names == ["scenario", "service.mean", "rep"]
    assert runs.loc["extra window", 12, 1].to_dict() == expected


def test_sweep_crosses_named_scenarios_with_list_of_points():
    runs = tw.sweep(compute_cost, [{"service.mean": 5}, {}], scenarios={"one": {}, "two": {"count": 2}})

    assert runs["cost"].to_dict() == {("one", 5, 0): 6, ("one", 3, 0): 4, ("two", 5, 0): 11, ("two", 3, 0): 7}


@pytest.mark.parametrize("target", [Demand, compute_cost])
def test_sweep_keeps_parameter_named_scenario(target):
    swept = tw.sweep(target, {"scenario": ["low", "high"]})
    named = tw.sweep(target, scenarios={"calm": {}, "peak": {"scenario": "high"}})

    assert named.index.tolist() == [("calm", 0), ("peak", 0)]
    assert named["cost"].tolist() == swept["cost"].tolist()
    assert named["cost"].diff().iloc[1] == 100


def test_sweep_labels_parent_before_its_part_is_set():
    runs = tw.sweep(BANK, {"service": ["exponential(1)", tw.Gamma(1, 2)], "service.mean": [8, 12]})

    assert runs.index.unique("service").tolist() == ["exponential(1)", "gamma(1, 2)"]
    assert runs.loc["gamma(1, 2)", 8, 0].to_dict() == BANK.replace(service=tw.Gamma(8, 2)).run().metrics


def test_sweep_passes_dotted_name_without_parent_to_variable_keywords():
    assert tw.sweep(lambda **params: params["a.b"], {"a.b": [1, 2]})["value"].tolist() == [1, 2]


def test_compare_takes_name_and_dotted_name_as_baseline():
    runs = tw.sweep(compute_cost, {"service.mean": [4, 7]}, 2, scenarios={"one": {}, "two": {"count": 2}})

    assert tw.compare(runs, scenario="one")["mean"].tolist() == [4, 7]
    assert tw.compare(runs, **{"service.mean": 4})["mean"].tolist() == [3, 6]


@pytest.mark.parametrize(
    ("grid", "scenarios", "expected_message"),
    [
        ({"windows": [4]}, SCENARIOS, "both grid and scenarios, got windows in 'extra window'"),
        ({"scenario": [4]}, SCENARIOS, "grid must not sweep 'scenario'"),
        (None, {}, "scenarios must be a non-empty dict"),
        (None, {1: {}}, "must be a non-empty string, got 1"),
        (None, {"windows": [4, 5]}, r"scenarios\['windows'\] must be a dict"),
        (None, {"a": {}, "b": {"window": 4}}, "scenario 'b': Bank: unknown parameter 'window'"),
        (None, {"a": {"seed": 4}}, "'seed' is reserved"),
    ],
)
def test_sweep_rejects_invalid_scenarios(grid, scenarios, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.sweep(BANK, grid, scenarios=scenarios)


def test_sweep_rejects_metric_named_like_index_level():
    with pytest.raises(tw.InputError, match="index level, got 'scenario'"):
        tw.sweep(lambda: {"scenario": 1}, scenarios={"base": {}})


def test_run_error_names_scenario_and_replays_its_parameters():
    with pytest.raises(tw.RunError, match=r"(?s)scenario=empty, seed=0.*\(count=0\)") as raised:
        tw.sweep(lambda count=1: 1 / count, scenarios={"base": {}, "empty": {"count": 0}})

    assert raised.value.params == {"count": 0}


@pytest.mark.parametrize(("target", "changes"), [(BANK, {"line": "shared"}), (compute_cost, {"count": 2})])
def test_store_is_extended_by_new_name_and_new_part_value(tmp_path, target, changes):
    scenarios = {"base": {}, "new": changes | {"service.sd": 2}}
    tw.sweep(target, {"service.mean": [4]}, scenarios={"base": {}}, store=tmp_path)
    tw.sweep(target, {"service.mean": [5]}, scenarios={"new": scenarios["new"]}, store=tmp_path)

    resumed = tw.sweep(target, {"service.mean": [4, 5]}, scenarios=scenarios, store=tmp_path)

    expected = tw.sweep(target, {"service.mean": [4, 5]}, scenarios=scenarios)
    pd.testing.assert_frame_equal(resumed, expected)
    pd.testing.assert_frame_equal(tw.load(tmp_path), expected)


@pytest.mark.parametrize(
    ("model", "grid", "scenarios", "expected_message"),
    [
        (BANK, {"room": [9]}, {"extra window": {"windows": 6}}, "'extra window' had other parameter values"),
        (BANK, {"room": [8]}, {"base": {"jockey": True}}, "'base' had other parameter values"),
        (BANK.replace(windows=3), {"room": [9]}, {"new": {"windows": 6}}, "windows has changed from 4 to 3"),
        (BANK, None, {"a": {"room": 9}, "b": {"room": 8}}, "swept parameters"),
        (BANK, {"room": [9]}, None, "swept parameters"),
    ],
)
def test_store_refuses_other_meaning_of_names(tmp_path, model, grid, scenarios, expected_message):
    tw.sweep(BANK, {"room": [9]}, scenarios=SCENARIOS, store=tmp_path)

    with pytest.raises(tw.InputError, match=expected_message):
        tw.sweep(model, grid, scenarios=scenarios, store=tmp_path)


@pytest.mark.parametrize("create_target", [BANK.replace, partial(partial, compute_cost)])
def test_store_compares_only_parts_that_are_not_swept(tmp_path, create_target):
    tw.sweep(create_target(service=tw.Gamma(1, 2)), {"service.mean": [4, 5]}, store=tmp_path)
    tw.sweep(create_target(service=tw.Gamma(6, 2)), store=tmp_path)

    assert tw.load(tmp_path).index.unique("service.mean").tolist() == [4, 5, 6]
    for service in (tw.Gamma(1, 3), tw.LogNormal(1, 2)):
        with pytest.raises(tw.InputError, match="service has changed"):
            tw.sweep(create_target(service=service), {"service.mean": [7]}, store=tmp_path)


@pytest.mark.parametrize(
    "arguments",
    [
        {"grid": {"service": [tw.Gamma(5, 1)], "service.mean": [7]}},
        {"grid": {"service": [tw.Gamma(5, 1)]}, "scenarios": {"larger": {"windows": 5}}},
    ],
)
def test_store_refuses_change_that_its_index_would_hide(tmp_path, arguments):
    tw.sweep(BANK, {"service": [tw.Gamma(4, 1)]}, store=tmp_path)

    with pytest.raises(tw.InputError, match="swept parameters"):
        tw.sweep(BANK, store=tmp_path, **arguments)
