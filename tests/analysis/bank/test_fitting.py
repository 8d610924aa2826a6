"""Fitting of a bank to a log, including the cleaning of the log."""

import numpy as np
import pandas as pd
import pytest
from support.corpus import CORPUS, needs_corpus

import tickwise as tw
from tickwise.models import Bank

REFERENCE_BANK = Bank(
    rate=tw.Schedule([30, 70, 45]),
    close=180,
    busyness=tw.Gamma(1, 0.25),
    service=tw.LogNormal(4, 3),
    patience=tw.Exponential(9),
    windows=3,
    line="shared",
)
WEEK_LOG_PATH = CORPUS / "queues/anonymous_bank_week.tsv"
WEEK_LOG_OPTIONS = {"arrival": "vru_exit", "duration": "ser_time", "wait": "q_time", "unit": "s"}


@pytest.fixture(scope="module")
def log():
    """Simulate 150 days of `REFERENCE_BANK`, which opens at 09:00, starting on a Monday."""
    daily_tables = [REFERENCE_BANK.run(rep=day)["customers"].assign(day=day) for day in range(150)]
    customers = pd.concat(daily_tables, ignore_index=True)
    opening_times = pd.Timestamp("2026-01-05 09:00") + pd.to_timedelta(customers["day"], unit="D")
    arrival_times = opening_times + pd.to_timedelta(customers["arrival"], unit="min")
    return customers[["wait", "outcome"]].assign(
        arrival=arrival_times.dt.floor("s"), duration=customers["end"] - customers["start"]
    )


@pytest.fixture(scope="module")
def fit_result(log):
    return tw.fit(log)


# Estimates


def test_fit_recovers_arrival_rates_and_opening_hours(fit_result):
    bank = fit_result.bank

    assert bank.rate.values == pytest.approx(REFERENCE_BANK.rate.values, rel=0.07)
    assert (bank.opens, bank.close) == (540, 180)


def test_fit_recovers_service_distribution(fit_result):
    assert fit_result.services.index[0] == "LogNormal"
    assert fit_result.bank.service.moments == pytest.approx((4, 3), rel=0.04)


def test_fit_recovers_variance_of_daily_counts(fit_result):
    simulated_counts = tw.sweep(fit_result.bank, reps=400)["customers"]

    assert fit_result.bank.busyness.moments == pytest.approx((1, 0.25), rel=0.15)
    assert simulated_counts.std() == pytest.approx(fit_result.days.std(), rel=0.15)


def test_fit_recovers_patience_from_censored_waits(log, fit_result):
    uncensored_mean = log.query("outcome == 'abandoned'")["wait"].mean()

    assert uncensored_mean < 4
    assert fit_result.bank.patience.mean == pytest.approx(9, rel=0.06)


def test_fit_uses_empirical_distribution_when_no_candidate_fits(log):
    bimodal_log = log.assign(duration=np.where(log.index % 2, 1.0, 9.0))

    service = tw.fit(bimodal_log).bank.service

    assert isinstance(service, tw.Empirical)
    assert service.moments == pytest.approx((5, 4), rel=0.03)


def test_fit_returns_same_bank_from_timestamps_as_from_durations(log):
    duration_log = log.head(3000).round({"wait": 2, "duration": 2})
    start_times = duration_log["arrival"] + pd.to_timedelta(duration_log["wait"], unit="min")
    end_times = start_times + pd.to_timedelta(duration_log["duration"].fillna(0), unit="min")
    is_served = duration_log["outcome"] == "served"
    timestamp_log = duration_log[["arrival", "outcome"]].assign(
        called=start_times.where(is_served), left=end_times
    )

    assert tw.fit(timestamp_log, start="called", end="left").bank == tw.fit(duration_log).bank


def test_fit_counts_night_shift_as_one_day(log, fit_result):
    night_log = log.assign(arrival=log["arrival"] + pd.Timedelta(hours=14))
    expected_bank = fit_result.bank.replace(opens=23 * 60)

    assert tw.fit(night_log).bank == expected_bank


@needs_corpus
def test_fit_matches_known_means_of_anonymous_bank_week():
    result = tw.fit(WEEK_LOG_PATH, **WEEK_LOG_OPTIONS)

    assert 60 * result.bank.service.mean == pytest.approx(168, abs=1)
    assert "exponential patience (mean 335 s) does not fit" in repr(result)


@needs_corpus
def test_fit_is_independent_of_locale_and_file_format(tmp_path):
    week_log = pd.read_csv(WEEK_LOG_PATH, sep="\t").astype({"ser_time": float, "q_time": float})
    week_log["date"] = pd.to_datetime(week_log["date"], format="%y%m%d")
    week_log.rename(columns=str.upper).to_csv(
        tmp_path / "german.csv", sep=";", decimal=",", date_format="%d.%m.%Y", encoding="utf-16"
    )
    week_log.to_excel(tmp_path / "week.xlsx", startrow=2)
    expected_bank = tw.fit(WEEK_LOG_PATH, **WEEK_LOG_OPTIONS).bank

    assert tw.fit(tmp_path / "german.csv", **WEEK_LOG_OPTIONS).bank == expected_bank
    assert tw.fit(tmp_path / "week.xlsx", **WEEK_LOG_OPTIONS).bank == expected_bank


# Row selection and invalid input


def test_fit_selects_listed_weekdays(log):
    day_labels = tw.fit(log, days=["Monday", "sat"]).days.index

    assert {label[-3:] for label in day_labels} == {"Mon", "Sat"}


def test_fit_selects_weekday_range_and_hour_range(log):
    is_selected = log["arrival"].dt.dayofweek.isin([5, 6, 0]) & (log["arrival"].dt.hour >= 10)

    result = tw.fit(log, days="sat-mon", hours="10:00-12")

    assert result.days.sum() == is_selected.sum()
    assert (result.bank.opens, result.bank.close) == (600, 120)


def test_fit_reports_invalid_rows(log):
    corrupted_log = log.head(900).astype({"arrival": str})
    row_labels = corrupted_log.index[corrupted_log["outcome"] == "served"][:4]
    corrupted_log.loc[row_labels[0], "duration"] = -3
    corrupted_log.loc[row_labels[1], "arrival"] = "yesterday"
    corrupted_log.loc[row_labels[2], "outcome"] = "test call"
    corrupted_log.loc[row_labels[3], "wait"] = -1
    expected_actions = [
        "kept, but not for service times",
        "left out",
        "left out",
        "kept, but not for patience",
    ]

    result = tw.fit(corrupted_log)

    assert result.set_aside.set_index("row").loc[row_labels, "action"].tolist() == expected_actions
    assert result.days.sum() == 898
    assert "'yesterday'" in repr(result)


@pytest.mark.parametrize(
    ("transform_log", "expected_message"),
    [
        (lambda log: log.drop(columns="wait"), "none of them has a waiting time"),
        (lambda log: log.replace({"abandoned": "left"}), "must be a known outcome, got 'left'"),
        (lambda log: log.head(5), "at least 10"),
        (lambda log: log.assign(duration="n/a"), "column 'duration'"),
        (lambda log: log.assign(wait=log["wait"].where(log["outcome"] == "abandoned")), "column 'wait'"),
    ],
    ids=["no-waits", "unknown-outcome", "too-few-rows", "no-durations", "no-waits-of-served-customers"],
)
def test_fit_raises_when_log_is_invalid(log, transform_log, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.fit(transform_log(log))


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"served": "done"}, "served must occur in column 'outcome'.*value 'done'"),
        ({"abandoned": "left"}, "abandoned must occur in column 'outcome'.*value 'left'"),
        ({"hours": "20-21"}, "days and hours must select an arrival"),
        ({"days": "2020-01-01"}, "days: .*day '2020-01-01'"),
        ({"hours": "9-9"}, "hours must be a non-empty range.*got '9-9'"),
        ({"every": 0}, "every must be from 1 to 1440 minutes, got 0"),
        ({"start": "arrival"}, "start and end must be set together"),
    ],
)
def test_fit_raises_when_option_is_invalid(log, options, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        tw.fit(log.head(900), **options)


# Report and plots


def test_fit_result_warns_when_durations_are_probably_seconds(log):
    assert "counts seconds" in repr(tw.fit(log.assign(duration=60 * log["duration"])))


def test_fit_result_warns_when_outcome_column_is_probably_missing(log):
    assert "If they gave up" in repr(tw.fit(log.drop(columns="outcome")))


def test_fit_result_lists_unusually_short_days(log):
    is_saturday = log["arrival"].dt.dayofweek == 5
    is_after_close = is_saturday & (log["arrival"].dt.strftime("%H:%M") > "10:20")

    assert "shorter than the rest: 2026-01-10 Sat" in repr(tw.fit(log[~is_after_close].head(2000)))


def test_plot_services_draws_one_line_per_candidate(fit_result):
    assert len(fit_result.plot_services().lines) == 3


def test_plot_rates_draws_one_bar_per_period(fit_result):
    assert [bar.get_height() for bar in fit_result.plot_rates().patches] == fit_result.rates.tolist()
    assert len(fit_result.rates) == 3


def test_fitted_bank_closes_at_end_of_replaced_rate(log):
    bank = tw.fit(log).bank

    assert bank.replace(rate=tw.Schedule([20] * 10)).close == 600
