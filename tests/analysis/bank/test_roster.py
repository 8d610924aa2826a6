"""Rosters for shrinkage and shifts, and their confirmation by `staff`."""

from itertools import product

import numpy as np
import pytest

import tickwise as tw
from tickwise.analysis.bank.roster import RosterSolver
from tickwise.analysis.bank.service_levels import DaySimulator
from tickwise.analysis.bank.shifts import parse_shifts
from tickwise.models import Bank

DETERMINISTIC_BANK = Bank(gap=10, service=15, close=120, opens=540, line="shared")


def solve_roster(plan, shifts=None, shrinkage=0, max_windows=100, **params):
    bank = Bank(**{"close": 60 * len(plan)} | params)
    return RosterSolver(bank, 60, shrinkage, shifts and parse_shifts(shifts), max_windows).solve_roster(plan)


@pytest.mark.parametrize("seed", range(12))
def test_roster_cost_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    plan = tuple(rng.integers(1, 4, size=3).tolist())
    spans = [(500, 150), (640, 120), *rng.integers([510, 20], [700, 200], size=(3, 2)).tolist()]
    costs = rng.integers(1, 20, size=len(spans))
    minutes = np.arange(540, 720)
    is_on_duty = np.array([(start <= minutes) & (minutes < start + length) for start, length in spans])
    all_counts = np.array(list(product(range(5), repeat=len(spans))))
    is_feasible = ((all_counts @ is_on_duty) * 3 // 4 >= np.repeat(plan, 60)).all(axis=1)
    expected_cost = (all_counts[is_feasible] @ costs).min()

    roster = solve_roster(plan, [(*span, cost) for span, cost in zip(spans, costs)], 0.25, opens=540)

    expected_windows = roster.shifts["count"].to_numpy() @ is_on_duty * 3 // 4
    assert roster.cost == expected_cost
    assert [roster.windows.at(minute) for minute in range(180)] == expected_windows.tolist()
    assert (expected_windows >= np.repeat(plan, 60)).all()


@pytest.mark.parametrize("percent", [0, 10, 30, 35, 80])
def test_roster_people_match_integer_arithmetic(percent):
    plan = tuple(range(70))
    expected_people = tuple(-(-100 * window_count // (100 - percent)) for window_count in plan)

    roster = solve_roster(plan, shrinkage=percent / 100)

    assert (roster.people.values, roster.windows.values) == (expected_people, plan)
    assert roster.paid_hours == sum(expected_people)


def test_roster_pays_whole_shift_outside_opening_hours():
    roster = solve_roster((2, 1), ["08:00-12:30", "11:00-12:00"], opens=540)

    assert roster.shifts["count"].tolist() == [2, 0]
    assert (roster.hours, roster.paid_hours) == (4, 9)


def test_roster_covers_morning_with_night_shift_when_always_open():
    roster = solve_roster((3,) + (1,) * 23, ["06:00-22:00", "22:00-06:00"])

    assert roster.windows.values == (3,) * 6 + (1,) * 16 + (3,) * 2


def test_roster_uses_shift_after_midnight_when_bank_opens_before():
    assert solve_roster((1, 2), ["23:00-00:00", "00:00-01:00"], opens=1380).windows.values == (1, 2)


def test_roster_does_not_repeat_shifts_when_bank_is_open_for_several_days():
    roster = solve_roster((1,) * 24 + (2,) * 24, [(0, 1440), (1440, 1440)])

    assert roster.shifts["count"].tolist() == [1, 2]


def test_roster_limits_windows_to_max_windows():
    roster = solve_roster((2, 2), ["00:00-01:30", "00:30-02:00"], max_windows=3)

    assert roster.windows == tw.Schedule({0: 2, 30: 3, 90: 2})


def test_roster_needs_no_shift_in_period_without_arrivals():
    roster = solve_roster((1, 1, 1), ["00:00-01:00", "02:00-03:00"], rate=tw.Schedule([5, 0, 5]))

    assert roster.windows.values == (1, 0, 1)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"shifts": ["09:00-10:15", "10:30-11:00"]}, r"covers 10:15-10:30 \(the period from 10:00\)"),
        ({"shifts": [(0, 120)]}, r"covers 09:00-11:00 \(the periods from 09:00, 10:00\).*opens=540"),
        ({"shrinkage": 30}, r"shrinkage must be in \[0, 1\), such as 0.3, got 30"),
        ({"shrinkage": -0.1}, "shrinkage must be in"),
    ],
)
def test_staff_rejects_invalid_roster_options_before_simulating(monkeypatch, options, expected_message):
    monkeypatch.delattr(DaySimulator, "simulate_days")

    with pytest.raises(tw.InputError, match=expected_message):
        tw.staff(DETERMINISTIC_BANK, **options)


def test_staff_reports_people_beside_windows_with_shrinkage():
    plan = tw.staff(DETERMINISTIC_BANK, shrinkage=0.3)

    assert plan.service_level[["windows", "people"]].to_numpy().tolist() == [[2, 3], [2, 3]]
    assert (plan.hours, plan.paid_hours) == (4, 6)


@pytest.fixture(scope="module")
def shift_plan():
    bank = Bank(rate=tw.Schedule([6, 24], every=30), close=60, service=tw.Exponential(4), line="shared")
    return tw.staff(bank, share=0.6, shifts=["00:00-01:00", "00:10-01:30=0.5"])


def test_staff_reports_service_level_of_provided_windows(shift_plan):
    table = tw.by_period(shift_plan.bank, reps=400, seed=7)
    expected_levels = table.xs("service_level", level="metric")["mean"].to_numpy()

    assert shift_plan.bank.windows == shift_plan.windows == tw.Schedule({0: 1, 10: 2})
    assert shift_plan.service_level["mean"].to_numpy() == pytest.approx(expected_levels, abs=0.04)


def test_plot_shows_required_and_provided_windows(shift_plan):
    steps = {patch.get_label(): patch.get_data() for patch in shift_plan.plot().patches}

    assert steps["windows required"].edges.tolist() == [0, 30, 60]
    assert steps["windows provided"].edges.tolist() == [0, 10, 60]


def test_staff_raises_requirement_when_roster_misses_target(monkeypatch):
    solve_exact_roster = RosterSolver.solve_roster

    def solve_understaffed_roster(solver, plan):
        return solve_exact_roster(solver, tuple(window_count - 1 for window_count in plan))

    monkeypatch.setattr(RosterSolver, "solve_roster", solve_understaffed_roster)

    plan = tw.staff(DETERMINISTIC_BANK, shifts=["09:00-11:00"])

    assert (plan.required.values, plan.windows.values) == ((3, 3), (2, 2))
