"""The options of `staff` for shrinkage and shifts."""

from pathlib import Path

import pandas as pd
import pytest

from tickwise.cli import main

COMMAND = "staff --gap 10 --service 15 --close 120 --opens 540 --line shared"
SHIFTS_CSV = "start,length,cost\n09:00,120,50\n09:00,60,\n10:00,90,20\n"


@pytest.mark.parametrize(
    "shifts",
    ["09:00-11:00=50 09:00-10:00 10:00-11:30=20", "09:00-11:00=50,09:00-10:00,10:00-11:30=20", "in.csv"],
)
def test_staff_writes_shift_table(run_cli, shifts):
    Path("in.csv").write_text(SHIFTS_CSV)

    stdout = run_cli(f"{COMMAND} --shrinkage 0.3 --shifts {shifts} --roster roster.csv")

    assert pd.read_csv("roster.csv")["count"].tolist() == [0, 3, 3]
    assert "6 shifts of 7.5 hours in total cost 63" in stdout


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [("--roster out.csv", "--roster requires --shifts"), ("--shifts in.csv --roster in.csv", "is an input")],
)
def test_staff_rejects_invalid_roster_option(capsys, options, expected_message):
    Path("in.csv").write_text(SHIFTS_CSV)

    exit_status = main(f"{COMMAND} {options}".split())

    assert exit_status == 2
    assert expected_message in capsys.readouterr().err
