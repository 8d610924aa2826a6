import os
import signal
import sys
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal
from support.example_models import Dice

import tickwise as tw


def test_parallel_sweep_matches_serial_sweep():
    expected_runs = tw.sweep(Dice(), {"sides": [2, 6]}, reps=30)

    runs = tw.sweep(Dice(), {"sides": [2, 6]}, reps=30, jobs=2)

    assert_frame_equal(runs, expected_runs, check_exact=True)


def test_reused_workers_follow_directory_environment_and_search_path(tmp_path, monkeypatch):
    def read_inputs(seed):
        return {
            "file": int(Path("demand.txt").read_text()),
            "variable": int(os.environ["DEMAND"]),
            "search_path": int(Path(sys.path[0]).name),
        }

    for expected_value in (1, 200):
        directory = tmp_path / str(expected_value)
        directory.mkdir()
        (directory / "demand.txt").write_text(str(expected_value))
        monkeypatch.chdir(directory)
        monkeypatch.setenv("DEMAND", str(expected_value))
        monkeypatch.syspath_prepend(directory)

        runs = tw.sweep(read_inputs, reps=4, jobs=2)

        assert (runs == expected_value).all(axis=None)


@pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals")
def test_sweep_names_crashing_replication_and_keeps_earlier_runs():
    def crash_at_size_37(seed, size):
        if size == 37:
            os.kill(os.getpid(), signal.SIGKILL)
        return size

    with pytest.raises(tw.RunError, match=r"size=37, seed=0, rep=0 .*died .*out of memory") as caught:
        tw.sweep(crash_at_size_37, {"size": range(200)}, jobs=2)

    assert caught.value.params == {"size": 37}
    assert caught.value.runs["value"].tolist()[:37] == list(range(37))
