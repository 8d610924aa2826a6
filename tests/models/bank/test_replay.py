"""Replays of logs that have unserved customers or several days."""

import numpy as np
import pandas as pd
import pytest

import tickwise as tw
from tickwise.models import Bank, Log

CALLS = pd.DataFrame(
    {
        "arrival": ["9:00", "9:01", "9:02", "9:03", "9:04"],
        "duration": [4, None, 4, 7, None],
        "outcome": ["Answered", "hung up", "served", "abandoned", "blocked"],
    }
)


def build_log(arrivals, duration=30):
    return Log(np.array(arrivals, float), np.full(len(arrivals), float(duration)))


@pytest.mark.parametrize("line", ["shared", "shortest", "random"])
@pytest.mark.parametrize("windows", [1, 9])
def test_replay_keeps_outcome_of_unserved_customers(line, windows):
    customers = Bank(log=CALLS, windows=windows, line=line).run()["customers"]

    assert customers["outcome"].tolist() == ["served", "abandoned", "served", "abandoned", "balked"]
    assert customers["wait"].isna().tolist() == [False, True, False, True, True]


def test_replay_counts_unserved_customers_in_shares_but_not_in_waits():
    expected_metrics = {"customers": 5, "abandoned": 0.4, "balked": 0.2, "service_level": 0.4, "wait": 1}
    run = Bank(log=CALLS, windows=1).run()

    assert {name: run.metrics[name] for name in expected_metrics} == expected_metrics
    assert tw.by_period(run)["mean"].droplevel("period")[list(expected_metrics)].to_dict() == expected_metrics


def test_log_repr_counts_unserved_customers():
    assert repr(Log.read(CALLS)) == "<Log of a frame: 5 customers, 2 abandoned, 1 balked>"


def test_log_read_accepts_other_outcome_column_and_labels():
    frame = pd.DataFrame({"arrival": [5, 1], "duration": [2, 0], "result": ["ok", "left"]})

    log = Log.read(frame, outcome="result", served="ok", abandoned="left")

    assert log.serialize() == {"arrival": [1, 5], "duration": [0, 2], "outcome": ["abandoned", "served"]}


def test_log_read_rejects_frequent_unknown_outcome_unless_outcome_is_false():
    frame = pd.DataFrame({"arrival": [1, 5], "duration": [2, 2], "outcome": ["served", "loan"]})

    assert len(Log.read(frame, outcome=False)) == 2
    with pytest.raises(tw.InputError, match="must be a known outcome, got 'loan'"):
        Log.read(frame)


def test_log_read_warns_when_it_excludes_rare_unknown_outcome():
    frame = pd.DataFrame({"arrival": range(60), "duration": 1, "outcome": ["phantom"] + ["agent"] * 59})

    with pytest.warns(UserWarning, match=r"in 1 of the rows.*phantom"):
        assert len(Log.read(frame)) == 59


@pytest.mark.parametrize(
    "log", [Log.read(CALLS), *map(build_log, [[904, 1015, 1130], [8.41, 9.04, 9.59], [46000.4, 46000.5]])]
)
def test_scenario_file_restores_embedded_log(tmp_path, log):
    tw.save_scenario(Bank(log=log), tmp_path / "bank.toml")

    assert tw.load_scenario(tmp_path / "bank.toml").log == log


@pytest.mark.parametrize(
    ("arrivals", "expected_open_time"),
    [
        pytest.param([540, 570, 1980, 2010], 120, id="two days"),
        pytest.param([540, 570, 4860], 90, id="weekend"),
        pytest.param([1380, 1500, 2820, 2940], 300, id="night shifts"),
        pytest.param([480, 900], 450, id="midday break"),
        pytest.param(range(0, 3001, 100), 3030, id="always open"),
    ],
)
def test_replay_utilisation_excludes_time_between_days(arrivals, expected_open_time):
    metrics = Bank(log=build_log(arrivals), windows=1).run().metrics

    assert metrics["utilisation"] == pytest.approx(30 * len(arrivals) / expected_open_time)


@pytest.mark.parametrize("windows", [1, tw.Schedule({0: 3, 500: 1, 580: 2}, cycle_length=1440)])
@pytest.mark.parametrize("warm_up", [0, 1000])
def test_replay_of_equal_days_has_time_averages_of_one_day(windows, warm_up):
    day = np.array([540, 545, 550, 640])
    expected_metrics = Bank(log=build_log(day), windows=windows).run().metrics
    log = build_log([*day, *day + 1440, *day + 2880])

    metrics = Bank(log=log, windows=windows, warm_up=warm_up).run().metrics

    for name in ("utilisation", "queue_length"):
        assert metrics[name] == pytest.approx(expected_metrics[name])


def test_replay_stays_closed_when_calls_are_missed_at_night():
    outcomes = ["abandoned", "served", "abandoned", "served", "abandoned"]
    log = {"arrival": [100, 540, 1300, 1980, 2700], "duration": [30] * 5, "outcome": outcomes}

    assert Bank(log=log, windows=1).run().metrics["utilisation"] == 1


def test_replay_counts_nights_when_min_closed_time_is_none():
    bank = Bank(log=build_log([540, 1980]), windows=1, min_closed_time=None)

    assert bank.run().metrics["utilisation"] == pytest.approx(60 / 1470)


def test_replay_rejects_interval_report_unless_each_row_is_one_customer():
    report = pd.DataFrame(
        {"arrival": ["09:00", "09:30", "10:00", "10:30"], "duration": 3, "calls": [40, 55, 38, 61]}
    )

    with pytest.raises(tw.InputError, match="column 'calls' of counts"):
        Log.read(report)
    assert len(Log.read(report, count=1)) == 4
