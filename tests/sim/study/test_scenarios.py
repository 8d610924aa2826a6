import random
from functools import partial

import pandas as pd
import pytest
from support.example_models import CarWash, Dice

import tickwise as tw
from tickwise.sim.study import labels


def sample_uniform(seed, shift=0, scale=1):
    return {"value": shift + scale * random.Random(seed).random()}


def test_sweep_takes_omitted_parameters_from_model():
    runs = tw.sweep(CarWash(bays=3), [{"gap": 5}, {"gap": tw.Exponential(5), "bays": 4}])

    assert runs.index.tolist() == [(5, 3, 0), ("exponential(5)", 4, 0)]


def test_sweep_passes_same_seeds_to_function_in_every_scenario():
    values = tw.sweep(sample_uniform, [{"shift": 10}, {"scale": 1}], reps=50, jobs=2)["value"]

    assert values.loc[10, 1].to_numpy() - values.loc[0, 1].to_numpy() == pytest.approx(10)
    assert values.nunique() == 100


def test_label_of_none_is_kept_by_groupby():
    runs = tw.sweep(Dice(), {"failing_rep": [None, 9]})

    assert len(runs.groupby("failing_rep")) == 2


def test_labels_are_unique_when_values_have_same_name():
    runs = tw.sweep(lambda seed, rule: rule(), {"rule": [lambda: 1, lambda: 2]})

    assert runs["value"].to_dict() == {("<lambda>", 0): 1, ("<lambda> #2", 0): 2}


def test_labels_omit_memory_addresses():
    runs = tw.sweep(lambda seed, rule: 1, {"rule": [partial(sample_uniform, scale=2), object()]})

    assert runs.index.unique("rule").tolist() == ["sample_uniform(scale=2)", "<object object>"]


@pytest.mark.parametrize(
    ("grid", "expected_message"),
    [
        ({"sides": [6, 0]}, "sides"),
        ({"side": [6]}, "did you mean 'sides'"),
        ({"seed": [1, 2]}, "'seed' is reserved"),
        ({"sides": []}, "at least one value for sides"),
        ({"sides": [6, 6]}, "2 times"),
        ({"sides": range(1, 10**12)}, "at most 2,000,000 points"),
        (200, "grid must be a dict .* got 200"),
    ],
)
def test_sweep_rejects_invalid_grid_before_first_run(grid, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.sweep(Dice(failing_rep=0), grid)


def test_sweep_rejects_unknown_parameter_of_function():
    with pytest.raises(tw.InputError, match="did you mean 'shift'"):
        tw.sweep(sample_uniform, {"shfit": [1]})


def test_sweep_rejects_model_name():
    with pytest.raises(tw.InputError, match=r"model must be a Model or a function .* got 'bank'"):
        tw.sweep("bank")


class Policy:
    comparison_count = 0

    def __init__(self, threshold):
        self.threshold = threshold

    def __eq__(self, other):
        Policy.comparison_count += 1
        return self is other

    __hash__ = object.__hash__

    def __str__(self):
        return "policy"


def test_sweep_labels_objects_with_linear_number_of_calls(monkeypatch):
    digested_values = []
    monkeypatch.setattr(Policy, "comparison_count", 0)
    monkeypatch.setattr(labels, "compute_digest", lambda value: digested_values.append(value) or id(value))
    grid = {"policy": [Policy(threshold) for threshold in range(50)], "size": [1, 2]}
    expected_labels = ["policy", *(f"policy #{number}" for number in range(2, 51))]

    runs = tw.sweep(lambda seed, policy, size: 1, grid)

    assert runs.index.unique("policy").tolist() == expected_labels
    assert len(digested_values) + Policy.comparison_count <= 100


def test_sweep_gives_same_label_to_objects_with_same_state():
    grid = [{"policy": Policy(threshold), "size": size} for size, threshold in enumerate([1, 2, 1, 3, 2])]
    expected_labels = ["policy", "policy #2", "policy", "policy #3", "policy #2"]

    runs = tw.sweep(lambda seed, policy, size: 1, grid)

    assert runs.index.get_level_values("policy").tolist() == expected_labels


def test_sweep_passes_data_frame_as_one_value():
    runs = tw.sweep(lambda seed, table: table["a"].sum(), {"table": pd.DataFrame({"a": [1, 2], "b": [3, 4]})})

    assert runs["value"].tolist() == [3]
