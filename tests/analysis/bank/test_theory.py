"""Selection of the formula. tests/models/bank/test_exact.py checks the values against an oracle."""

import pytest

import tickwise as tw
from tickwise.models import Bank

BASE_PARAMS = {"rate": 10, "service": tw.Exponential(4), "line": "shared"}
UNEQUAL_PRIORITY_CLASSES = [{"share": 0.5}, {"share": 0.5, "priority": 1}]


@pytest.mark.parametrize(
    ("params", "expected_name"),
    [
        ({"windows": 6}, "Erlang C"),
        ({"room": 4, "service": tw.LogNormal(4, 4)}, "Erlang B"),
        ({"room": 7}, "M/M/c/K"),
        ({"patience": tw.Exponential(6)}, "Erlang A"),
        ({"patience": tw.Exponential(6), "room": 7}, "Erlang A"),
        ({"windows": 1, "service": tw.Uniform(0, 1.2)}, "Pollaczek-Khinchine"),
    ],
)
def test_theory_selects_formula_that_matches_simulation(params, expected_name):
    bank = Bank(**BASE_PARAMS | {"rate": 60, "close": 3000, "warm_up": 200, "target_wait": 2} | params)
    runs = tw.sweep(bank, reps=15)

    exact = tw.theory(bank)

    assert exact.name == expected_name
    for metric in exact.index.drop("waited"):
        tolerance = 4 * runs[metric].sem() + 0.003 * exact[metric]
        assert abs(runs[metric].mean() - exact[metric]) <= tolerance, metric


@pytest.mark.parametrize(
    ("params", "expected_message"),
    [
        ({"rate": None}, "Poisson arrivals.* got gap="),
        ({"rate": 0}, "rate > 0, got rate=0"),
        ({"line": "shortest"}, "line='shared'.* got line='shortest'"),
        ({"rate": 100}, "load per window below 1, got 1.67"),
        ({"service": 0}, "service with a positive mean"),
        ({"service": 1}, "Exponential service for more than one window"),
        ({"service": 1, "room": 9}, "Exponential service when room or patience is set"),
        ({"patience": 3}, "Exponential patience"),
        ({"room": 9, "classes": UNEQUAL_PRIORITY_CLASSES}, r"equal priority.* got priorities=\[0, 1\]"),
        ({"room": 10**7}, "smaller room or patience"),
        ({"rate": tw.Schedule([1, 2])}, "constant rate"),
        ({"windows": tw.Schedule([1, 2])}, "constant windows"),
        ({"busyness": tw.Gamma(1, 1)}, "constant busyness"),
    ],
)
def test_theory_rejects_unsupported_bank(params, expected_message):
    bank = Bank(**BASE_PARAMS | params)

    with pytest.raises(tw.InputError, match=expected_message):
        tw.theory(bank)
