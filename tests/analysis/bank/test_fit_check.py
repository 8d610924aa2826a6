"""Comparison of a fitted bank with its log."""

import pandas as pd
import pytest

import tickwise as tw
from tickwise.models import Bank

REFERENCE_BANK = Bank(
    rate=tw.Schedule([30, 55, 25]),
    close=180,
    busyness=tw.Gamma(1, 0.3),
    service=tw.LogNormal(5, 4),
    patience=tw.Exponential(12),
    windows=tw.Schedule([3, 5, 2]),
    line="shared",
    opens=540,
)


@pytest.fixture(scope="module")
def runs():
    return [REFERENCE_BANK.run(seed=1, rep=day) for day in range(40)]


@pytest.fixture(scope="module")
def log(runs):
    customers = pd.concat(
        [run["customers"].assign(day=day) for day, run in enumerate(runs)], ignore_index=True
    )
    offsets = pd.to_timedelta(1440 * customers["day"] + customers["arrival"], unit="min").dt.floor("s")
    return customers[["wait", "outcome"]].assign(
        arrival=pd.Timestamp("2026-03-02 09:00") + offsets, duration=customers["end"] - customers["start"]
    )


@pytest.fixture(scope="module")
def fit_result(log):
    return tw.fit(log)


@pytest.fixture(scope="module")
def table(fit_result):
    return fit_result.check(reps=60)


def test_check_infers_windows_from_concurrent_services(table):
    assert table.attrs == {"windows": str(REFERENCE_BANK.windows), "windows_source": "inferred"}


def test_check_agrees_when_model_is_correct(table):
    assert table["agrees"].tolist() == [True] * 8


def test_check_disagrees_only_in_period_with_wrong_windows(fit_result):
    table = fit_result.check(tw.Schedule([3, 5, 4]), reps=60)

    assert table.loc["wait", "agrees"].iloc[[0, 2]].tolist() == [True, False]
    assert table.attrs["windows_source"] == "given"


def test_check_averages_both_sides_as_by_period_does(runs, fit_result, table):
    periods = table.drop("all", level="period").swaplevel()
    expected_observed = tw.by_period(runs)["mean"]
    expected_simulated = tw.by_period(fit_result.bank.replace(windows=REFERENCE_BANK.windows), reps=60)[
        "mean"
    ]

    assert periods["observed"].tolist() == pytest.approx(expected_observed[periods.index].tolist())
    assert periods["simulated"].tolist() == pytest.approx(expected_simulated[periods.index].tolist())


def test_fit_reports_mean_of_daily_mean_waits(runs, fit_result):
    expected_mean = pd.Series([run.metrics["wait"] for run in runs]).mean()

    assert f"{expected_mean:.2f} min as a mean of daily means" in repr(fit_result)


def test_check_raises_when_log_has_no_waits(log):
    with pytest.raises(tw.InputError, match="requires a log with waiting times"):
        tw.fit(log[["arrival", "duration"]]).check()


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"reps": 1}, "reps must be"),
        ({"windows": 0}, "windows"),
        ({"metric": "x", "reps": 20}, "metric must be"),
    ],
)
def test_plot_check_raises_when_option_is_invalid(fit_result, options, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        fit_result.plot_check(**options)


def test_plot_check_draws_observed_means_and_intervals(fit_result, table):
    expected_rows = table.loc["abandoned"].drop("all")

    ax = fit_result.plot_check("abandoned", reps=60)

    assert ax.lines[0].get_ydata().tolist() == expected_rows["observed"].tolist()
    assert [bar.get_y() for bar in ax.patches] == expected_rows["low"].tolist()
