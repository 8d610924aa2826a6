"""The data files that stored runs have read."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import tickwise as tw


def read_first_line(seed, path):
    return seed + int(Path(path).read_text().splitlines()[0])


def write_and_read(seed, path):
    Path(path).write_text(str(seed))
    return int(Path(path).read_text())


def read_solver_output(seed, path):
    subprocess.run([sys.executable, "-Sc", f"open({path!r}, 'w').write('{seed}')"], check=True)
    return int(Path(path).read_text())


@pytest.fixture(autouse=True)
def data_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.txt").write_text("1\n2\n")


@pytest.mark.parametrize("jobs", [1, 2])
def test_sweep_rejects_store_when_replay_would_not_reveal_changed_file(tmp_path, jobs):
    grid = {"path": [str(tmp_path / "data.txt")]}
    tw.sweep(read_first_line, grid, reps=4, jobs=jobs, store="store")
    Path("data.txt").write_text("1\n3\n")

    with pytest.raises(tw.InputError, match=r"data\.txt, which its runs read, has changed"):
        tw.sweep(read_first_line, grid, reps=5, store="store")


def test_sweep_rejects_store_when_changed_file_was_cached_before_the_sweep():
    read_cached_line = cache(read_first_line)

    def read_data(seed):
        return read_cached_line(0, "data.txt")

    read_data(seed=0)
    tw.sweep(read_data, reps=4, store="store")
    Path("data.txt").write_text("1\n3\n")

    with pytest.raises(tw.InputError, match=r"data\.txt, which its runs read, has changed"):
        tw.sweep(read_data, reps=5, store="store")


def test_store_resumes_when_file_is_rewritten_with_same_content():
    tw.sweep(read_first_line, {"path": ["data.txt"]}, store="store")
    Path("data.txt").write_text("1\n2\n")

    assert len(tw.sweep(read_first_line, {"path": ["data.txt"]}, reps=2, store="store")) == 2


@pytest.mark.parametrize("function", [write_and_read, read_solver_output])
def test_store_ignores_file_that_runs_write(function):
    tw.sweep(function, {"path": ["data.txt"]}, store="store")
    Path("data.txt").write_text("0")

    assert len(tw.sweep(function, {"path": ["data.txt"]}, reps=2, store="store")) == 2
