"""The staffing search. benchmarks/staffing.py has the full-size case."""

import numpy as np
import pytest
from matplotlib.text import Text

import tickwise as tw
from tickwise.analysis.bank import staffing_search
from tickwise.analysis.bank.staffing import compute_erlang_c_staffing
from tickwise.models import Bank

PERIOD_MINUTES = 30
TARGET_SHARE = 0.8
BANK = Bank(
    rate=tw.Schedule([20, 60, 0, 25], PERIOD_MINUTES), close=120, service=tw.LogNormal(5, 5), line="shared"
)


@pytest.fixture(scope="module")
def plan():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(staffing_search, "MAX_DAY_COUNT", 800)
        return tw.staff(BANK, share=TARGET_SHARE)


def simulate_min_service_level(window_counts):
    bank = BANK.replace(windows=tw.Schedule(window_counts, PERIOD_MINUTES))
    return tw.by_period(bank, reps=800, seed=77).xs("service_level", level="metric")["mean"].min()


def test_erlang_c_staffing_matches_textbook_plan():
    bank = Bank(rate=tw.Schedule([20, 35, 50, 75, 80, 45, 30, 40]), service=tw.LogNormal(5, 5))

    assert compute_erlang_c_staffing(bank, share=0.8, every=60) == (3, 4, 6, 8, 8, 5, 4, 5)


def test_staff_meets_target_on_independent_days(plan):
    assert plan.service_level["mean"].min() >= TARGET_SHARE
    assert simulate_min_service_level(plan.windows.values) >= TARGET_SHARE


def test_staff_leaves_no_removable_window(plan):
    for period in np.flatnonzero(plan.windows.values):
        window_counts = list(plan.windows.values)
        window_counts[period] -= 1
        assert simulate_min_service_level(window_counts) < 0.82


def test_staff_reports_teller_hours(plan):
    assert plan.hours == sum(plan.windows.values) * PERIOD_MINUTES / 60


def test_plot_labels_each_period_with_window_count(plan):
    expected_labels = [str(window_count) for window_count in plan.windows.values]

    labels = [text.get_text() for text in plan.plot().texts]

    assert len(labels) == 4
    assert labels == expected_labels


def test_staff_explains_period_without_arrivals(plan):
    figure = plan.plot_service_level().figure

    assert plan.service_level["reason"].tolist() == ["", "", "no arrivals", ""]
    assert any("no arrivals" in text.get_text() for text in figure.findobj(Text))


def test_staff_is_exact_when_bank_is_deterministic():
    # With one window, the waits are 0, 2, 4, 6 and 8, so exactly 60% are within 5 minutes.
    bank = Bank(gap=10, service=12, close=40, line="shared")

    table = tw.staff(bank, share=0.6, max_windows=1).service_level

    assert table[["windows", "mean", "low", "high"]].to_numpy().tolist() == [
        pytest.approx([1, 0.6, 0.6, 0.6])
    ]


def test_staff_opens_window_when_arrivals_are_rare():
    bank = Bank(rate=tw.Schedule([0.02, 0, 6]), close=180, service=2, line="shared")

    assert tw.staff(bank, share=0.5).windows.values == (1, 0, 1)


@pytest.mark.parametrize(
    ("params", "options", "expected_message"),
    [
        ({"room": 3}, {}, "infeasible.* Increase room"),
        ({}, {"max_windows": 2}, "infeasible with at most 2 windows"),
        ({}, {"share": 1}, r"share must be in \(0, 1\).* got 1"),
        ({}, {"every": 1}, "every must give at most 100 periods, got 1"),
    ],
)
def test_staff_rejects_infeasible_or_invalid_request(params, options, expected_message):
    bank = Bank(rate=60, close=120, service=5, line="shared", **params)

    with pytest.raises(tw.InputError, match=expected_message):
        tw.staff(bank, **options)
