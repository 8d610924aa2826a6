"""The ranges of metrics, from their declaration to the runs of a sweep."""

import json
from math import inf, nan
from typing import ClassVar

import pytest

import tickwise as tw
from tickwise.analysis.runs_frame import get_value_range
from tickwise.models import Bank


class Desk(tw.Model):
    metric_ranges: ClassVar = {"profit": (-inf, 10)}

    def process(self, env, run):
        with run.add_resource("clerk", 1).request() as request:
            yield request
            yield env.timeout(1)

    def measure(self, run):
        return {"profit": 3, "wait": 0, **run.get_monitor_metrics()}


@pytest.mark.parametrize(
    ("metric", "expected_range"),
    [("profit", (-inf, 10)), ("wait", (-inf, inf)), ("clerk.wait", (0, inf)), ("clerk.utilisation", (0, 1))],
)
def test_sweep_records_declared_and_monitor_ranges(metric, expected_range):
    assert get_value_range(tw.sweep(Desk()), metric) == expected_range


def test_sweep_records_ranges_as_standard_json():
    ranges = tw.sweep(Desk()).attrs["metric_ranges"]

    assert json.loads(json.dumps(ranges, allow_nan=False)) == ranges


def test_load_restores_ranges(tmp_path):
    tw.sweep(Bank(close=20), store=tmp_path)

    assert get_value_range(tw.load(tmp_path), "balked") == (0, 1)


@pytest.mark.parametrize("ranges", [{"x": (1, 0)}, {"x": (0, nan)}, {"x": 1}, {"x": ("0", "1")}, [0, 1]])
def test_sweep_rejects_invalid_ranges_of_function(ranges):
    def simulate_day(seed):
        return {"x": seed}

    simulate_day.metric_ranges = ranges

    with pytest.raises(tw.InputError, match=r"metric_ranges.* must .*\(minimum, maximum\)"):
        tw.sweep(simulate_day)
