"""The commands `estimate` and `best`."""

import pandas as pd

import tickwise as tw
from tickwise.models import Bank


def test_estimate_matches_python_api(run_cli):
    expected_result = tw.estimate(Bank(), within="5%")

    assert run_cli("estimate bank --within 5%") == f"{expected_result}\n"


def test_estimate_forwards_study_options_for_each_scenario(run_cli):
    arguments = {"within": 0.01, "confidence": 0.8, "max_reps": 40, "seed": 3, "until": 200}
    expected_stdout = "".join(
        f"windows={windows}: {tw.estimate(Bank(windows=windows), 'max_wait', **arguments)}\n"
        for windows in (4, 5)
    )

    stdout = run_cli(
        "estimate bank --windows 4 5 --metric max_wait"
        " --within 0.01 --confidence 0.8 --max-reps 40 --seed 3 --until 200"
    )

    assert stdout == expected_stdout


def test_best_matches_python_api(run_cli):
    expected_result = tw.best(Bank(), {"windows": [4, 6]}, within=1, seed=2)

    stdout = run_cli("best bank --windows 4 6 --within 1 --seed 2 --out runs.csv")

    assert "windows=6 has the lowest wait" in stdout
    assert stdout == f"{expected_result}\n"
    expected_runs = expected_result.runs.reset_index()
    pd.testing.assert_frame_equal(pd.read_csv("runs.csv"), expected_runs, check_dtype=False)


def test_best_selects_largest_mean_when_goal_is_max(run_cli):
    assert run_cli("best counter.py --start-value 1 5 3 --within 1 --goal max").startswith("start_value=5 ")
