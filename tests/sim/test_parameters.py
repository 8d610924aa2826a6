import copy

import numpy as np
import pytest
from support.example_models import CarWash, Dice

import tickwise as tw

CONSTRUCTORS = {
    "init": lambda params: CarWash(**params),
    "replace": lambda params: CarWash().replace(**params),
    "copy.replace": lambda params: copy.replace(CarWash(), **params),
    "model_copy": lambda params: CarWash().model_copy(update=params),
}


@pytest.mark.parametrize("construct", CONSTRUCTORS.values(), ids=CONSTRUCTORS)
@pytest.mark.parametrize(
    ("name", "value"),
    [("widht", 3), ("bays", 0), ("bays", True), ("bays", 1.5), ("gap", float("nan")), ("gap", [1])],
)
def test_parameters_reject_invalid_value_by_name(construct, name, value):
    with pytest.raises(tw.InputError, match=name):
        construct({name: value})


@pytest.mark.parametrize(("bays", "gap"), [(np.int64(3), np.float64(2)), ("3", "2")], ids=["numpy", "text"])
def test_parameters_coerce_value_to_field_type(bays, gap):
    assert CarWash(bays=bays, gap=gap) == CarWash(bays=3, gap=2)


def test_parameters_parse_none_from_text():
    assert Dice(failing_rep="None").failing_rep is None
