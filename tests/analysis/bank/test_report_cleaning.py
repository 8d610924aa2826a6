"""Fitting of a bank to an interval report."""

import pandas as pd
import pytest

import tickwise as tw
from tickwise.cli import main

REPORT = pd.DataFrame(
    {"slot": ["09:00", "09:30", "10:00", "10:30"], "offered": [30, 50, 0, 20], "aht": [200, 220, None, 195]}
)
COLUMNS = {"arrival": "slot", "duration": "aht", "unit": "s"}
EXPECTED_RATES = {"09:00": 60, "09:30": 100, "10:00": 0, "10:30": 40}
RANGE_LABELS = ["09:00-09:30", "09:30-10:00", "10:00-10:30", "10:30-11:00"]


def fit_report(report, **options):
    return tw.fit(report, **COLUMNS, **{"count": "offered", **options})


@pytest.mark.parametrize(
    "report",
    [
        REPORT,
        REPORT.assign(slot=RANGE_LABELS),
        REPORT.assign(slot=["9:00 - 9:29", "9:30 - 9:59", "10:00 - 10:29", "10:30 - 10:59"]),
        REPORT.assign(slot=[f"2026-03-02 {label}" for label in RANGE_LABELS]),
        REPORT.assign(offered=["30", "50", "-", "20"], aht=["0:03:20", "0:03:40", "0:00:00", "0:03:15"]),
        REPORT.drop(2),
        pd.concat([REPORT, pd.DataFrame({"slot": ["Total"], "offered": [100], "aht": [209]})]),
    ],
    ids=["starts", "ranges", "inclusive-ranges", "dated-ranges", "dashes", "omitted-interval", "total-row"],
)
def test_fit_reads_counts_and_weighted_mean_service_time(report):
    result = fit_report(report)

    assert result.rates.to_dict() == EXPECTED_RATES
    assert (result.days.tolist(), result.bank.opens, result.bank.close) == ([100], 540, 120)
    assert 60 * result.bank.service.mean == pytest.approx(209, rel=1e-4)
    assert "assumed exponential" in repr(result)


def test_fit_averages_open_days_of_report():
    counts_by_date = {"2026-03-06": [30, 50, 40, 20], "2026-03-07": [0] * 4, "2026-03-09": [50, 70, 0, 40]}
    report = pd.concat(
        REPORT.assign(date=date, offered=counts, aht=200) for date, counts in counts_by_date.items()
    )

    result = fit_report(report)

    assert result.rates.tolist() == [80, 120, 40, 60]
    assert result.days.tolist() == [140, 160]


def test_fit_merges_intervals_into_longer_periods():
    assert fit_report(REPORT, every=60).rates.tolist() == [80, 20]


def test_fit_sets_service_factor_from_mean_handle_times():
    bank = fit_report(REPORT.assign(offered=[900, 1000, 950, 800], aht=[200, 200, 400, 200])).bank

    mean_seconds = [60 * bank.service.mean * factor for factor in bank.service_factor.values]

    assert mean_seconds == pytest.approx([200, 200, 400, 200], rel=0.02)


@pytest.mark.parametrize(
    ("report", "options", "expected_message"),
    [
        (REPORT, {"count": None}, "every 30 minutes and a column 'offered'.*--count"),
        (REPORT.rename(columns={"offered": "anrufe"}), {"count": None}, "column 'anrufe'.*--count"),
        (REPORT.assign(slot=RANGE_LABELS), {"count": None}, "got intervals.*--count"),
        (REPORT, {"every": 45}, "every must be a multiple of the interval of 30 minutes, got 45"),
        (REPORT, {"wait": "aht"}, "wait requires one row per customer"),
        (REPORT, {"empty_days": "yes"}, "empty_days must be 'open' or 'closed', got 'yes'"),
        (REPORT.assign(offered=[30, -1, 0, 20]), {}, "non-negative integer, got '-1'"),
        (pd.concat([REPORT, REPORT]), {}, "must not repeat.*set date"),
        (REPORT.assign(slot=[*RANGE_LABELS[:3], "10:30-12:00"]), {}, "must be 30 minutes long"),
    ],
)
def test_fit_raises_when_report_is_invalid(report, options, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        fit_report(report, **options)


@pytest.mark.parametrize(
    ("other_columns", "count"), [({"window": [1, 2] * 6}, None), ({"age": [40, 31] * 6}, 1)]
)
def test_fit_reads_regular_appointments_as_customers(other_columns, count):
    log = pd.DataFrame({"arrival": range(0, 180, 15), "duration": 10, **other_columns})

    assert tw.fit(log, count=count).rates.tolist() == [4, 4, 4]


def test_plot_services_raises_for_report():
    with pytest.raises(tw.InputError, match="requires individual service times"):
        fit_report(REPORT).plot_services()


def test_fit_command_reads_and_plots_report(tmp_path, capsys):
    REPORT.to_csv(tmp_path / "report.csv", index=False)
    options = ["--arrival", "slot", "--duration", "aht", "--unit", "s", "--count", "offered"]

    assert main(["fit", str(tmp_path / "report.csv"), *options, "--plot", str(tmp_path / "fit.png")]) == 0
    assert "100 arrivals" in capsys.readouterr().out


@pytest.mark.parametrize(
    "factors_by_queue",
    [
        {"A": 1, "B": 2, "Total": 3},
        {"A": 1, "B": 2, "A Total": 1, "B Total": 2, "GRAND TOTAL:": 3},
        {"A": 1, "Total Care": 2, "Total": 3},
        {"Total": 3},
    ],
    ids=["total", "subtotals", "queue-name", "only-totals"],
)
def test_fit_counts_calls_once_when_queue_column_has_totals(factors_by_queue):
    report = pd.concat(
        REPORT.assign(date="2026-03-02", channel="Total", queue=queue, offered=factor * REPORT["offered"])
        for queue, factor in factors_by_queue.items()
    )

    assert fit_report(report).rates.tolist() == [180, 300, 0, 120]
