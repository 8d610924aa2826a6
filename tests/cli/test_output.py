"""Output files when a command fails, is interrupted or loses its reader."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import tickwise as tw
from tickwise.cli.output import print_table
from tickwise.models import Bank

TICKWISE_COMMAND = [sys.executable, "-m", "tickwise"]


def test_table_is_written_when_stdout_is_closed():
    with subprocess.Popen(
        [*TICKWISE_COMMAND, "bank", "--table", "day.csv"], stdout=subprocess.PIPE
    ) as process:
        process.stdout.close()

    assert process.returncode == 0
    assert len(pd.read_csv("day.csv")) == Bank().run().metrics["customers"]


def test_finished_runs_are_written_to_new_file_when_sweep_fails(run_failing_cli):
    Path("runs.csv").write_text("previous content")

    run_failing_cli("run counter.py --failing-rep 5 --reps 9 --out runs.csv", expected_exit_status=1)

    [partial_path] = Path().glob("runs-partial-*.csv")
    assert pd.read_csv(partial_path)["rep"].tolist() == [0, 1, 2, 3, 4]
    assert Path("runs.csv").read_text() == "previous content"


@pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_finished_runs_are_written_when_sweep_is_interrupted(jobs):
    tokens = ["bank", "--reps", "1000000", "--jobs", jobs, "--store", "store", "--out", "runs.csv"]

    with subprocess.Popen(
        [*TICKWISE_COMMAND, *tokens], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        while process.poll() is None and not list(Path().glob("store/*.parquet")):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        _, stderr = process.communicate(timeout=30)

    assert "Traceback" not in stderr
    assert process.returncode == 130
    [partial_path] = Path().glob("runs-partial-*.csv")
    assert len(pd.read_csv(partial_path)) == len(tw.load("store")) > 0


def test_print_table_aligns_reasons_on_the_left(capsys):
    index = pd.Index(["a", "b", "c"], name="metric")

    print_table(pd.DataFrame({"n": [1, 2, 0], "reason": ["only 1 run", "", "no values"]}, index))

    assert capsys.readouterr().out.splitlines()[2:] == [
        "a       1  only 1 run",
        "b       2",
        "c       0  no values",
    ]
