"""Defaults and validation of the bank's parameters."""

import pytest

import tickwise as tw
from tickwise.models import Bank

LOG_FROM_0900 = {"arrival": [540, 550], "duration": [1, 1]}
TWO_DAY_LOG = {"arrival": [540, 2000], "duration": [1, 1]}


def test_close_defaults_to_end_of_rate_schedule_when_longer_than_eight_hours():
    assert Bank(rate=tw.Schedule([10] * 12)).close == 720


def test_replace_drops_sampling_parameters_when_log_is_set():
    assert Bank(rate=20, service=3, windows=2).replace(log=LOG_FROM_0900) == Bank(
        windows=2, log=LOG_FROM_0900
    )


@pytest.mark.parametrize(
    ("params", "expected_message"),
    [
        ({"widht": 3}, "widht"),
        ({"windows": 0}, "windows.* at least 1, got 0"),
        ({"windows": 2.5}, "windows.* integer.* got 2.5"),
        ({"windows": True}, "windows"),
        ({"windows": [3, 4]}, r"windows.* Use Schedule\(\[3, 4\], every=60\)"),
        ({"windows": 10**6}, "windows.* at most 10,000.* got 1000000"),
        ({"windows": tw.Schedule([3, 0])}, "windows.* at least 1 in the last period"),
        ({"gap": 0}, "gap must have a positive mean"),
        ({"gap": tw.Integers(0, 0)}, "gap must have a positive mean"),
        ({"gap": 1e-9}, "gap must give at most 20,000,000 customers"),
        ({"service": -1}, "service"),
        ({"service": tw.Uniform(-1, 5)}, "service"),
        ({"close": -1}, "close"),
        ({"line": "longest"}, "line"),
        ({"rate": -1}, "rate.* non-negative, got -1"),
        ({"rate": 20, "gap": 3}, "gap and rate are mutually exclusive"),
        ({"busyness": 2}, "busyness requires rate"),
        ({"room": 0}, "room"),
        ({"warm_up": 500}, r"warm_up must be at most close \(480\), got 500"),
        ({"classes": [{"share": 0.5}]}, "classes.* sum to 1, got 0.5"),
        ({"classes": [{"share": 1, "servce": 3}]}, "classes"),
        ({"classes": [{"name": "a", "share": 0.5}] * 2}, "classes.* unique names, got 'a' 2 times"),
        ({"service": 3, "log": LOG_FROM_0900}, "service must be omitted when log"),
        ({"opens": 600, "log": LOG_FROM_0900}, r"opens must not be after .*\(09:00\), got 600"),
        ({"windows": tw.Schedule([1, 2]), "log": LOG_FROM_0900}, "windows must overlap log.* 120 minutes"),
        ({"windows": tw.Schedule([1, 2]), "opens": 540, "log": TWO_DAY_LOG}, "windows must cover every day"),
    ],
    ids=str,
)
def test_bank_rejects_invalid_parameters(params, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        Bank(**params)
