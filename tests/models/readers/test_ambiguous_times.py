"""Placeholder timestamps, unnamed date columns, and times in an unstated unit or clock."""

import pandas as pd
import pytest

import tickwise as tw
from tickwise.models import Log

EXPECTED_ARRIVALS = list(range(540, 1020, 9))
TIMES = pd.Timestamp("2026-03-02") + pd.to_timedelta(EXPECTED_ARRIVALS, unit="min")
TIMESTAMPS = list(TIMES.strftime("%Y-%m-%d %H:%M:%S"))


def read_log(arrivals, durations=5, **options):
    return Log.read(pd.DataFrame({"arrival": arrivals, "duration": durations}), **options)


@pytest.mark.parametrize(
    "timestamp", ["2026-03-02 00:00:00", "1900-01-01 00:00:00", "1970-01-01 01:00:00", "2025-03-02 10:00:00"]
)
def test_read_rejects_placeholder_timestamp(timestamp):
    with pytest.raises(tw.InputError, match=f"placeholder.*{timestamp}"):
        read_log([*TIMESTAMPS, timestamp])


def test_read_accepts_midnight_when_time_format_is_set():
    log = read_log([*TIMESTAMPS, "2026-03-02 00:00:00"], time_format="%Y-%m-%d %H:%M:%S")

    assert log.arrival.tolist() == [0, *EXPECTED_ARRIVALS]


@pytest.mark.parametrize(("column", "dates"), [("Day", [1, 2]), ("opened", ["2026-03-02", "2026-03-03"])])
def test_read_requires_date_when_another_column_has_dates(column, dates):
    frame = pd.DataFrame({"id": [46083, 46084], "arrival": ["9:00", "9:05"], "duration": 1, column: dates})

    with pytest.raises(tw.InputError, match=f"date='{column}'"):
        Log.read(frame)
    assert Log.read(frame, date=column).arrival.tolist() == [540, 1985]
    assert Log.read(frame, date="").arrival.tolist() == [540, 545]


@pytest.mark.parametrize("expected_arrivals", [EXPECTED_ARRIVALS, list(range(480, 1020, 60))])
def test_read_requires_time_format_for_hours(expected_arrivals):
    hours = [minute / 60 for minute in expected_arrivals]

    with pytest.raises(tw.InputError, match="time_format='hours'"):
        read_log(hours)
    log = read_log(hours, time_format="hours")
    assert log.arrival.tolist() == expected_arrivals
    assert set(log.duration) == {5}


@pytest.mark.parametrize("time_format", ["%I:%M", "%Y-%m-%d %I:%M"])
def test_read_requires_time_format_for_twelve_hour_times(time_format):
    arrivals = TIMES.strftime(time_format)

    with pytest.raises(tw.InputError, match="time_format='12h'"):
        read_log(arrivals)
    assert read_log(arrivals, time_format="12h").arrival.tolist() == EXPECTED_ARRIVALS


def test_read_requires_unit_for_day_fractions_that_are_not_whole_seconds():
    with pytest.raises(tw.InputError, match="unit='d'"):
        read_log(TIMESTAMPS, 6.96 / 1440)
    assert read_log(TIMESTAMPS, 6.96 / 1440, unit="d").duration == pytest.approx(6.96)


@pytest.mark.parametrize(("unit", "expected_durations"), [("mm:ss", [3.25, 62.5]), ("h:mm", [195, 62.5])])
def test_read_requires_unit_for_two_field_durations(unit, expected_durations):
    arrivals, durations = ["9:00", "9:05"], ["03:15", "1:02:30"]

    with pytest.raises(tw.InputError, match=f"unit='{unit}'"):
        read_log(arrivals, durations)
    assert read_log(arrivals, durations, unit=unit).duration.tolist() == expected_durations
