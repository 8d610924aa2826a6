"""The commands `run` and `load`, and the commands of the built-in models."""

from pathlib import Path

import pandas as pd

import tickwise as tw
from tickwise.models import Bank


def test_run_prints_metrics_of_requested_replication(run_cli):
    expected_metrics = Bank().run(seed=2, rep=3).metrics

    stdout = run_cli("bank --seed 2 --rep 3")

    for name in ("customers", "wait", "time_in_bank"):
        assert f"{expected_metrics[name]:.6g}" in stdout


def test_run_writes_table_and_picture(run_cli):
    expected_row_count = Bank().run(seed=2, rep=3).metrics["customers"]

    run_cli("bank --seed 2 --rep 3 --table day.csv --picture day.png")

    assert len(pd.read_csv("day.csv")) == expected_row_count
    assert Path("day.png").read_bytes().startswith(b"\x89PNG")


def test_sweep_matches_python_api(run_cli):
    expected_runs = tw.sweep(Bank(line="shared", service=tw.Exponential(15)), {"windows": [4, 5]}, reps=5)

    stdout = run_cli(
        "bank --windows 4 5 --line SHARED --service exponential(15) --reps 5"
        " --out runs.csv --plot wait.svg --metric=max_wait"
    )

    pd.testing.assert_frame_equal(pd.read_csv("runs.csv"), expected_runs.reset_index(), check_dtype=False)
    assert f"{expected_runs.loc[5, 'max_wait'].mean():.6g}" in stdout
    assert "max wait (min)" in Path("wait.svg").read_text()


def test_sweep_comparison_matches_python_api(run_cli):
    runs = tw.sweep(Bank(), {"jockey": [False, True]}, reps=9)
    expected_lower_bound = tw.compare(runs, "wait", jockey=False)["low"].item()

    stdout = run_cli(
        "bank --no-jockey --jockey --reps 9 --compare jockey=false --metric wait --plot gain.svg"
    )

    assert f"{expected_lower_bound:.6g}" in stdout
    assert "Minus jockey=false" in Path("gain.svg").read_text()


def test_sweep_resumes_from_store(run_cli):
    expected_stdout = run_cli("bank --windows 4 5 --reps 4")
    run_cli("bank --windows 4 5 --reps 2 --store store")

    assert run_cli("bank --windows 4 5 --reps 4 --store store") == expected_stdout
    assert run_cli("load store") == expected_stdout


def test_run_writes_event_log(run_cli):
    expected_log = Bank().run().get_event_log()

    run_cli("bank --trace log.parquet")

    pd.testing.assert_frame_equal(pd.read_parquet("log.parquet"), expected_log)


def test_trace_is_rejected_when_model_has_no_monitor(run_failing_cli):
    assert "--trace requires a model that calls" in run_failing_cli("run counter.py:Counter --trace log.csv")


def test_trace_is_rejected_for_sweep(run_failing_cli):
    assert "--trace requires a single run" in run_failing_cli("bank --reps 2 --trace log.csv")


def test_run_writes_default_picture(run_cli):
    Path("shop.py").write_text(
        "import tickwise as tw\n"
        "class Shop(tw.Model):\n"
        "    def process(self, env, run):\n"
        "        run.add_resource('checkout')\n"
    )

    run_cli("run shop.py:Shop --picture shop.svg")

    assert "checkout" in Path("shop.svg").read_text()


def test_within_prints_table_of_estimate_grid_and_writes_its_runs(run_cli):
    expected_table = tw.estimate_grid(
        Bank(close=30), {"windows": [1, 2]}, "wait", within=0.5, baseline={"windows": 1}
    )

    stdout = run_cli(
        "bank --close 30 --windows 1 2 --metric wait --within 0.5 --compare windows=1 --out runs.csv"
    )

    assert "minus windows=1" in stdout
    assert f"{expected_table['mean'].item():.6g}" in stdout
    assert len(pd.read_csv("runs.csv")) == 2 * expected_table["n"].item()


def test_simultaneous_widens_intervals_of_compare(run_cli):
    runs = tw.sweep(Bank(close=30), {"windows": [1, 2, 3]}, reps=10)
    expected_high = tw.compare(runs, "wait", windows=1, simultaneous=True)["high"].iloc[0]

    stdout = run_cli(
        "bank --close 30 --windows 1 2 3 --metric wait --reps 10 --compare windows=1 --simultaneous"
    )

    assert f"{expected_high:.6g}" in stdout
