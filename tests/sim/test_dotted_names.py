from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pytest
from pydantic import model_validator
from scipy import stats

import tickwise as tw
from tickwise.models import Bank, CustomerClass

CLASSES = [CustomerClass(name="business", share=0.2), CustomerClass(name="private", share=0.8)]


@dataclass(frozen=True)
class Limits:
    low: int = 1
    high: int = 2

    def __post_init__(self):
        if self.low > self.high:
            raise ValueError("low must be at most high")


class Position(NamedTuple):
    x: float
    y: float


class Holder(tw.Model):
    value: Any = None

    def process(self, env, run):
        pass


@pytest.mark.parametrize(
    ("value", "changes", "expected"),
    [
        (tw.Gamma(3, 1), {"mean": 4}, tw.Gamma(4, 1)),
        (tw.Uniform(1, 2), {"low": 5, "high": 6}, tw.Uniform(5, 6)),
        (tw.TruncatedNormal(1, 2, high=9), {"mean": 3}, tw.TruncatedNormal(3, 2, high=9)),
        (tw.Categorical({"a": 1, "b": 1}), {"weights.b": 3}, tw.Categorical({"a": 1, "b": 3})),
        (tw.Empirical({1: 2, 5: 2}), {"values.5": 7}, tw.Empirical({1: 2, 5: 7})),
        (tw.Schedule([1, 2], cyclic=True), {"every": 5, "values.1": 3}, tw.Schedule([1, 3], 5, cyclic=True)),
        (tw.Schedule({0: 1, 7.5: 2}), {"values.7.5": 4}, tw.Schedule({0: 1, 7.5: 4})),
        (Limits(), {"low": 5, "high": "6"}, Limits(5, 6)),
        (Position(1, 2), {"y": 3}, Position(1, 3)),
        ({"walk-in": 1, "b": [2, 3]}, {"walk_in": 4, "b.0": 5}, {"walk-in": 4, "b": [5, 3]}),
        ({"a": tw.Constant(1)}, {"a": "gamma(3, 1)", "a.sd": 2}, {"a": tw.Gamma(3, 2)}),
    ],
)
def test_replace_sets_parts_of_nested_value(value, changes, expected):
    original_text = repr(value)

    model = Holder(value=value).replace(**{f"value.{name}": item for name, item in changes.items()})

    assert model.value == expected
    assert repr(value) == original_text


def test_replace_does_not_truncate_item_of_integer_array():
    assert Holder(value=np.array([1, 2])).replace(**{"value.0": 0.5}).value.tolist() == [0.5, 2]


def test_replace_sets_keyword_of_partial():
    assert Holder(value=partial(round, ndigits=1)).replace(**{"value.ndigits": 2}).value(0.126) == 0.13


@pytest.mark.parametrize(
    ("distribution", "changes", "expected_mean"),
    [
        (stats.gamma(2, 1, 3), {"service.scale": 5}, 1 + 2 * 5),
        (stats.gamma(a=2), {"service.a": 4, "service.loc": 1}, 5),
        (stats.poisson(2), {"service.mu": 3}, 3),
        (stats.Uniform(a=0, b=2), {"service.b": 8}, 4),
    ],
)
def test_replace_sets_parameter_of_scipy_distribution(distribution, changes, expected_mean):
    assert Bank(service=distribution).replace(**changes).service.mean == pytest.approx(expected_mean)


def test_replace_finds_items_by_name_and_index():
    bank = Bank(classes=CLASSES).replace(**{"classes.business.share": 0.4, "classes.1.share": 0.6})

    assert [item.share for item in bank.classes] == [0.4, 0.6]


def test_replace_parses_parent_before_its_part():
    changes = {"classes.business.service.mean": 4, "classes.business.service": "gamma(3, 1)"}

    assert Bank(classes=CLASSES).replace(**changes).classes[0].service == tw.Gamma(4, 1)


def test_replace_validates_model_only_after_all_changes():
    class Shelf(Holder):
        capacity: int = 2
        limits: Limits = Limits()

        @model_validator(mode="after")
        def check_capacity(self):
            assert self.limits.high == self.capacity
            return self

    assert Shelf().replace(capacity=5, **{"limits.high": 5}).limits == Limits(1, 5)


@pytest.mark.parametrize(
    ("model", "changes", "expected_message"),
    [
        (Bank(), {"service.mean": 4}, "unknown part 'mean'; valid names: low, high"),
        (Bank(), {"servce.low": 4}, "did you mean 'service'"),
        (Bank(), {"patience.mean": 4}, "requires patience to have parts, got patience=None"),
        (Bank(), {"service.low": 40}, "service.low=40: low must be at most high"),
        (Bank(), {"service.low": True}, "low must be a finite number, got True"),
        (Bank(), {"service.low": -1}, "service must have non-negative support"),
        (Bank(classes=CLASSES), {"classes.vip.share": 1}, "valid names: 0, 1, business, private"),
        (Bank(classes=CLASSES), {"classes.0.share": 2}, "classes.0.share=2: .*less than or equal to 1"),
        (Bank(classes=CLASSES), {"classes.0.share": 1, "classes.business.share": 1}, "must have one name"),
        (Holder(value=Limits()), {"value.low": 3}, "value.low=3: low must be at most high"),
        (Holder(value=Limits()), {"value.low": 0.5}, "value.low=0.5: .*integer"),
        (Holder(value=stats.expon()), {"value.scale": -1}, "must be valid in scipy.stats"),
    ],
)
def test_replace_rejects_invalid_dotted_name_or_value(model, changes, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        model.replace(**changes)
