from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import tickwise as tw
from tickwise.cli import tables
from tickwise.models import Bank

COMMAND = "table bank --close 120 --table customers --reps 20"


def test_table_writes_rows_and_prints_their_statistics(run_cli):
    rows = tw.collect_table(Bank(close=120), "customers", {"windows": [4, 5]}, reps=20)
    expected = tw.estimate_quantile(rows, "wait", 0.5)

    stdout = run_cli(
        f"{COMMAND} --windows 4 5 --out rows.csv --column wait --quantile 0.5 --every 60 --plot p.png"
    )

    assert_frame_equal(tw.estimate_quantile(pd.read_csv("rows.csv"), "wait", 0.5), expected)
    assert f"{expected.loc[4, 'value']:.6g}" in stdout
    assert f"{tw.summarize_by_time(rows, 'wait', 60).loc[(5, 60), 'mean']:.6g}" in stdout
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_table_previews_rows_without_other_output(run_cli):
    assert "time_in_bank" in run_cli(COMMAND)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--quantile 0.9", "--quantile requires --column"),
        ("--column wait --plot p.png", "--plot requires --every"),
        ("--column wait --quantile 95", "quantile must be between 0 and 1"),
        ("--column wiat", "did you mean 'wait'"),
        ("--column wait --every 60 --time ende", "did you mean 'end'"),
    ],
)
def test_table_rejects_invalid_option_before_study(options, message, run_failing_cli, monkeypatch):
    def collect_single_run(*arguments, **keywords):
        assert len(arguments) == 2  # no grid and no reps
        return tw.collect_table(*arguments, **keywords)

    monkeypatch.setattr(tables, "collect_table", collect_single_run)

    assert message in run_failing_cli(f"{COMMAND} {options}")
