"""The bank with cyclic and unequal schedules, and the growth of its work."""

import pandas as pd
import pytest
from support.call_counts import count_calls

import tickwise as tw
from tickwise.models import Bank

LAYOUTS = [{"line": "shared"}, {"line": "shortest"}, {"line": "shortest", "jockey": True}, {"line": "random"}]


def assert_banks_equal(bank, expected_bank):
    run, expected_run = bank.run(seed=4), expected_bank.run(seed=4)
    assert run.metrics == pytest.approx(expected_run.metrics)
    assert run.end == pytest.approx(expected_run.end)
    pd.testing.assert_frame_equal(run["customers"], expected_run["customers"])


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize("timeout", [None, tw.Exponential(40)])
@pytest.mark.parametrize(
    ("schedule", "period_values"),
    [
        (tw.Schedule([4, 0, 6], every=20, cyclic=True), [4, 0, 6] * 40),
        (tw.Schedule({0: 0, 20: 6, 80: 2}, cycle_length=120), [0, 6, 6, 6, 2, 2] * 20),
        (tw.Schedule({0: 2, 60: 0, 80: 5}), [2, 2, 2, 0, 5]),
    ],
    ids=["cyclic", "unequal cyclic", "unequal"],
)
def test_window_schedule_matches_equal_periods(layout, timeout, schedule, period_values):
    bank = Bank(windows=schedule, close=240, patience=timeout, warm_up=30, **layout)

    assert_banks_equal(bank, bank.replace(windows=tw.Schedule(period_values, every=20)))


@pytest.mark.parametrize(
    ("schedule", "period_values"),
    [
        (tw.Schedule([30, 0, 10], every=20, cyclic=True), [30, 0, 10] * 4),
        (tw.Schedule({0: 0, 20: 30}, cycle_length=80), [0, 30, 30, 30] * 3),
        (tw.Schedule({0: 30, 60: 0, 80: 12}), [30, 30, 30, 0, 12]),
    ],
    ids=["cyclic", "unequal cyclic", "unequal"],
)
def test_rate_schedule_matches_equal_periods(schedule, period_values):
    bank = Bank(rate=schedule, close=240)

    assert_banks_equal(bank, bank.replace(rate=tw.Schedule(period_values, every=20)))


@pytest.mark.parametrize(
    "create_bank",
    [
        lambda size: Bank(windows=1, close=12 * size, line="shared", patience=tw.Exponential(4 * size)),
        lambda size: Bank(windows=size, rate=3.6 * size, close=100),
        lambda size: Bank(windows=size, rate=4.5 * size, close=100, jockey=True),
        lambda size: Bank(windows=tw.Schedule([8, 4], every=10, cyclic=True), close=12 * size),
    ],
    ids=["abandonment", "windows", "jockeying", "shifts"],
)
def test_bank_call_count_is_not_quadratic(create_bank):
    create_bank(5).run()  # Excludes the calls of lazy imports.

    small_count, large_count = (count_calls(create_bank(size).run)[0] for size in (100, 400))

    assert large_count < 6 * small_count
