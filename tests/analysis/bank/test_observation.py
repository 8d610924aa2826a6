"""Rates over the time observed: sessions, short days and days without arrivals."""

import numpy as np
import pandas as pd
import pytest

import tickwise as tw

MONDAY = pd.Timestamp("2026-03-02")


def build_log(days, start_hour, end_hour, rate, seed=None):
    """Build a log with evenly spaced arrivals, or with Poisson arrivals if `seed` is set."""
    rng = np.random.default_rng(seed)
    expected_count = rate * (end_hour - start_hour)
    hours = []
    for day in days:
        if seed is None:
            day_hours = np.linspace(start_hour, end_hour, round(expected_count), endpoint=False)
        else:
            day_hours = rng.uniform(start_hour, end_hour, rng.poisson(expected_count))
        hours.extend(24 * day + day_hours)
    arrivals = MONDAY + pd.to_timedelta(np.round(3600 * np.array(hours)), unit="s")
    return pd.DataFrame({"arrival": arrivals, "duration": 1.0})


def list_weekdays(week_count):
    return [day for day in range(7 * week_count) if day % 7 < 5]


def test_fit_measures_rates_within_short_sessions():
    log = pd.concat([build_log([0, 1], 8.5, 9, rate=120), build_log([2, 3], 17, 17.5, rate=120)])

    result = tw.fit(log)

    assert result.rates[result.rates > 0].to_dict() == {"08:30": 120, "17:00": 120}
    assert result.bank.busyness is None
    assert "never observed" in repr(result)


@pytest.mark.parametrize("hours", [None, "08:30-11:15"])
def test_fit_opens_and_closes_within_hours(hours):
    log = build_log(range(3), 8.5, 11.25, rate=60) if hours is None else build_log(range(3), 7, 13, rate=60)

    bank = tw.fit(log, hours=hours).bank

    assert (bank.opens, bank.close, bank.rate.values) == (510, 165, (60, 60, 60))


def test_fit_excludes_unobserved_parts_of_first_and_last_day():
    log = build_log(range(4), 9, 13, rate=60).iloc[100:-130]

    result = tw.fit(log)

    assert result.rates.tolist() == [60] * 4
    assert result.bank.busyness is None


def test_fit_excludes_outage_of_one_day():
    log = build_log(range(3), 9, 13, rate=60).reset_index(drop=True).drop(range(300, 390))

    assert tw.fit(log).rates.tolist() == [60] * 4


def test_fit_pools_saturdays_to_detect_shorter_hours():
    log = pd.concat([build_log(list_weekdays(6), 9, 13, rate=4), build_log(range(5, 42, 7), 9, 11, rate=4)])

    assert tw.fit(log).rates.tolist() == [4] * 4


@pytest.mark.parametrize("rate", [2, 10, 100])
def test_fit_returns_mean_counts_when_all_hours_were_observed(rate):
    log = build_log(list_weekdays(2), 9, 17, rate, seed=rate)
    expected_rates = log["arrival"].dt.hour.value_counts().sort_index() / 10

    assert tw.fit(log).rates.tolist() == pytest.approx(expected_rates.tolist())


@pytest.mark.parametrize(
    ("open_days", "rate"),
    [
        (range(60), 0.7),
        (list_weekdays(12), 1),
        ([*range(40), *range(70, 110)], 0.7),
        ([day for day in list_weekdays(3) if day != 9], 30),
    ],
    ids=["quiet-days", "quiet-days-and-weekends", "quiet-days-and-shutdown", "weekends-and-holiday"],
)
def test_fit_counts_only_open_days(open_days, rate):
    log = build_log(open_days, 10, 11, rate, seed=1)

    result = tw.fit(log)

    assert result.rates.tolist() == pytest.approx([len(log) / len(open_days)], rel=0.06)


def test_fit_counts_only_selected_empty_days():
    log = build_log(range(140), 10, 11, rate=0.7, seed=2)

    result = tw.fit(log, days="weekend")

    assert {label[-3:] for label in result.days.index} == {"Sat", "Sun"}
    assert len(result.days) == pytest.approx(40, abs=2)


def test_fit_requires_empty_days_when_they_are_ambiguous():
    log = build_log(range(0, 41, 2), 10, 11, rate=3)

    with pytest.raises(tw.InputError, match=r"20 days have no arrival.*Set empty_days"):
        tw.fit(log)
    assert tw.fit(log, empty_days="closed").rates.tolist() == [3]
    assert tw.fit(log, empty_days="open").rates.tolist() == pytest.approx([63 / 41], rel=1e-4)


def test_fit_counts_each_sheet_as_one_day(tmp_path):
    sheet = pd.DataFrame({"arrival": [f"09:{minute:02}:00" for minute in range(0, 60, 3)], "duration": 2})
    with pd.ExcelWriter(tmp_path / "log.xlsx") as writer:
        for name in ["Mon", "Tue", "Wed"]:
            sheet.to_excel(writer, sheet_name=name, index=False)

    result = tw.fit(tmp_path / "log.xlsx", sheet="all")

    assert (result.rates.tolist(), result.days.tolist()) == ([20], [20, 20, 20])


@pytest.mark.parametrize("start_minutes", [(0, 15), (0, 10, 20, 30), (5, 70, 250, 15)])
def test_fit_measures_rates_within_overlapping_sessions(start_minutes):
    log = pd.concat(
        build_log([day], 9 + minute / 60, 9.5 + minute / 60, rate=120)
        for day, minute in enumerate(start_minutes)
    )

    rates = tw.fit(log).rates

    assert rates[rates > 0].to_numpy() == pytest.approx(120, rel=0.04)


def test_fit_estimates_poisson_rate_of_sessions_ten_minutes_apart():
    rate_ratios = []
    for seed in range(10):
        log = pd.concat(
            build_log([day], 9 + day / 6, 9.5 + day / 6, rate=120, seed=4 * seed + day) for day in range(4)
        )
        expected_rate = len(log) / 2
        rate_ratios.append(tw.fit(log).rates.iloc[0] / expected_rate)

    assert np.mean(rate_ratios) == pytest.approx(1, abs=0.04)
