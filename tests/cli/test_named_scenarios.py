"""--scenarios, and options with a dotted name."""

from pathlib import Path

import pandas as pd
import pytest

import tickwise as tw
from tickwise.models import Bank

SCENARIOS_TEXT = """
[base]

["extra window"]
windows = 5
service = "gamma(9, 3)"
service.sd = 2
"""
SCENARIOS = {"base": {}, "extra window": {"windows": 5, "service": tw.Gamma(9, 3), "service.sd": 2}}
FUNCTION_SOURCE = """
def add_rates(seed, factor, rates={"walk-in": 1, "booked": 2}):
    return factor * sum(rates.values())
"""


def test_scenarios_option_shares_store_with_python(run_cli):
    Path("plans.toml").write_text(SCENARIOS_TEXT)
    arguments = {"model": Bank(close=30, service=tw.Exponential(5)), "grid": {"service.mean": [8, 12]}}
    expected = tw.sweep(**arguments, reps=2, scenarios=SCENARIOS)
    tw.sweep(**arguments, scenarios=SCENARIOS, store="runs")

    output = run_cli(
        "bank --close 30 --service exponential(5) --service.mean 8 12 --scenarios plans.toml --reps 2 "
        "--store runs --compare scenario=base"
    )

    assert "minus scenario=base" in output
    pd.testing.assert_frame_equal(tw.load("runs"), expected)


def test_scenarios_option_distinguishes_dotted_key_from_table(run_cli):
    Path("rates.py").write_text(FUNCTION_SOURCE)
    Path("plans.toml").write_text(
        "[part]\nfactor = 1\nrates.booked = 5\n[whole]\nfactor = 10\nrates = {booked = 5}\n"
    )

    run_cli("run rates.py:add_rates --scenarios plans.toml --out runs.csv")

    assert pd.read_csv("runs.csv", index_col="scenario")["value"].to_dict() == {"part": 6, "whole": 50}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "plans.toml: must have a table for each scenario"),
        ("windows = 4", "got windows = 4"),
        ("[base", "is not valid TOML"),
        ("[base]\nwindows = -1", "scenario 'base': Bank: windows"),
        ("[base]\nroom = 7", "both grid and scenarios, got room"),
    ],
)
def test_scenarios_option_rejects_invalid_file(run_failing_cli, text, expected_message):
    Path("plans.toml").write_text(text)

    assert expected_message in run_failing_cli("bank --scenarios plans.toml --room 8 9")


def test_dotted_option_sweeps_part_of_function_default(run_cli):
    Path("rates.py").write_text(FUNCTION_SOURCE)

    output = run_cli(
        "run rates.py:add_rates --rates.walk-in -1 3 --factor 2 --rates.booked=4 --out runs.csv "
        "--compare rates.walk-in=3"
    )

    assert "minus rates.walk_in=3" in output
    assert pd.read_csv("runs.csv", index_col="rates.walk_in")["value"].to_dict() == {-1: 6, 3: 14}


def test_dotted_option_applies_to_every_value_of_swept_parent(run_cli):
    run_cli("bank --close 30 --service exponential(1) gamma(1,2) --service.mean 9 --out runs.csv")

    services = [tw.Exponential(9), tw.Gamma(9, 2)]
    expected = [Bank(close=30, service=service).run().metrics["time_in_bank"] for service in services]
    assert pd.read_csv("runs.csv")["time_in_bank"].tolist() == pytest.approx(expected)


def test_save_writes_value_with_dotted_options_applied(run_cli):
    run_cli("bank --close 30 --service.low 40 --service.high 50 --save bank.toml")

    assert tw.load_scenario("bank.toml") == Bank(close=30, service=tw.Integers(40, 50))


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [("--service.mean 4 5", "valid names: low, high"), ("--service.low", "requires at least one value")],
)
def test_dotted_option_rejects_invalid_input(run_failing_cli, options, expected_message):
    assert expected_message in run_failing_cli(f"bank {options}")
