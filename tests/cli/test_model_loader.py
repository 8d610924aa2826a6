"""Models and functions in the user's own files."""

from pathlib import Path

import pandas as pd
import pytest

import tickwise as tw

FUNCTION_SOURCE = "def simulate_shop(seed, crew=1, mode='a'):\n    return seed % 7 + crew / {divisor}\n"


@pytest.mark.parametrize("reference", ["counter.py:Counter", "counter.py"])
def test_run_sweeps_model_from_file(run_cli, reference):
    expected_rows = [["total"], ["start_value"], ["1", "1"], ["2", "2"], ["3", "3"]]

    stdout = run_cli(f"run {reference} --start-value 1 2 3")

    assert [line.split() for line in stdout.splitlines()] == expected_rows


def test_run_sweeps_function_from_file(run_cli):
    Path("script.py").write_text(FUNCTION_SOURCE.format(divisor=2))
    expected_runs = tw.sweep(lambda seed, crew: seed % 7 + crew / 2, {"crew": [1, 2.5]}, reps=3)

    run_cli("run script.py:simulate_shop --crew 1 2.5 --reps 3 --jobs 2 --store store")

    pd.testing.assert_frame_equal(tw.load("store"), expected_runs)


def test_run_rejects_store_when_function_was_edited(run_cli, run_failing_cli):
    Path("script.py").write_text(FUNCTION_SOURCE.format(divisor=2))
    run_cli("run script.py:simulate_shop --crew 1 2.5 --reps 3 --store store")
    Path("script.py").write_text(FUNCTION_SOURCE.format(divisor=22))

    assert "edited" in run_failing_cli("run script.py:simulate_shop --crew 1 2.5 --reps 4 --store store")
