"""Parsing and validation of shifts."""

from datetime import time

import pandas as pd
import pytest

import tickwise as tw
from tickwise.analysis.bank.shifts import parse_shifts


@pytest.mark.parametrize(
    ("source", "expected_fields"),
    [
        ([tw.Shift("09:00", 240)], (540, 240, 4)),
        ([(540, 90)], (540, 90, 1.5)),
        ([(time(9, 30), 240, 80)], (570, 240, 80)),
        ([{"start": "9:00", "length": 240, "cost": None}], (540, 240, 4)),
        ([{"start": "09:00", "end": "13:00", "cost": 80}], (540, 240, 80)),
        (["09:00 - 13:00=80.5"], (540, 240, 80.5)),
        ("22:00-06:00", (1320, 480, 8)),
        ("00:00-24:00", (0, 1440, 24)),
        (pd.DataFrame({"Start": ["09:00"], "length": [240], "cost": [float("nan")]}), (540, 240, 4)),
    ],
)
def test_parse_shifts_reads_each_form(source, expected_fields):
    (shift,) = parse_shifts(source)

    assert (shift.start, shift.length, shift.cost) == expected_fields


@pytest.mark.parametrize(
    "text",
    [
        "start,length,cost\n09:00,240,80.5\n780,120,\n",
        "Name;Start;End;Cost\nearly;09:00:00;13:00:00;80,5\nlate;13:00;15:00;\n",
    ],
)
def test_parse_shifts_reads_csv_file(tmp_path, text):
    path = tmp_path / "shifts.csv"
    path.write_text(text)

    assert parse_shifts(path) == (tw.Shift(540, 240, 80.5), tw.Shift(780, 120, 2))


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        ([], "at least one shift"),
        (("09:00", 240), r"shifts\[0\]: must be a Shift"),
        ([(0, 60), ("9h", 60)], r"shifts\[1\]: start must be a time of day.* got '9h'"),
        ([(-5, 60)], "start must be .* got -5"),
        ([("09:00", "13:00")], "length must be a number of minutes, got '13:00'"),
        ([("09:00", 0)], "length must be greater than 0, got 0"),
        (["09:00-13:00=0"], "cost must be greater than 0, got 0"),
        ([{"start": 0, "length": 60, "price": 3}], "price"),
        ([{"start": 0}], "must have start, and length or end"),
        ([{"start": "09:00", "end": "13:00", "length": 4}], r"length must equal .*240 minutes\), got 4"),
        ("09:00-09:00", "end must differ from start"),
        ("missing.csv", "existing file.* got 'missing.csv'"),
        (pd.DataFrame({"start": ["0900"], "length": [60]}), "hh:mm, got '0900'"),
        (pd.DataFrame({"start": [0], "length": [60], "cost": ["high"]}), "row 0: cost .* got 'high'"),
    ],
)
def test_parse_shifts_rejects_invalid_input(source, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        parse_shifts(source)
