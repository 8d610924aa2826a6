"""No output replaces an input, and a failing command keeps its finished runs."""

import errno
import io
import os
import py_compile
import signal
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import tickwise as tw
from tickwise.cli import main, output_files
from tickwise.models import Bank
from tickwise.models.micromouse import Maze

requires_posix = pytest.mark.skipif(os.name != "posix", reason="requires POSIX links and signals")

READER_SOURCE = """
import os, signal
from pathlib import Path
import helper
import tickwise as tw

class Reader(tw.Model):
    reading_rep: int = 0
    size: int = 1
    terminating_size: int = 0

    def process(self, env, run):
        with open("run_count.txt", "a") as file:
            file.write(".")
        if run.rep == self.reading_rep:
            Path("calls.csv").read_text()
        if run.rep == 3 and self.size == self.terminating_size:
            signal.raise_signal(signal.SIGTERM)

    def measure(self, run):
        return {"total": self.size + run.rep}
"""
INPUT_FILES = {
    "reader.py": READER_SOURCE,
    "helper.py": "",
    "calls.csv": "arrival,duration\n0,3\n1,4\n",
    "bank.toml": 'model = "Bank"\n[parameters]\nlog = "calls.csv"\n',
}


@pytest.fixture(autouse=True)
def input_files(working_directory, monkeypatch):
    for name, text in INPUT_FILES.items():
        Path(name).write_text(text)
    Path("run_count.txt").touch()
    Path("temporary").mkdir()
    monkeypatch.setenv("HOME", str(working_directory))
    monkeypatch.setattr(tempfile, "tempdir", str(working_directory / "temporary"))


def count_runs():
    return Path("run_count.txt").stat().st_size


def read_rescued_runs():
    return pd.concat(map(pd.read_csv, Path().rglob("*-partial-*.csv")))


def fail_writes(monkeypatch, get_error_number):
    """Make a write fail if `get_error_number(path, data)` is not 0."""
    write_atomically = output_files.write_atomically

    def write_or_fail(path, data):
        error_number = get_error_number(path, data)
        if error_number:
            raise OSError(error_number, os.strerror(error_number))
        write_atomically(path, data)

    monkeypatch.setattr(output_files, "write_atomically", write_or_fail)


@pytest.mark.parametrize(
    "command_line",
    [
        "run reader.py --save reader.py",
        "run reader.py --save helper.py",
        "run reader.py --reps 9 --out calls.csv",
        "run reader.py --reps 9 --save calls.csv",
        "run reader.py --reps 9 --jobs 2 --out calls.csv",
        "best reader.py --size 1 2 --within 1 --out calls.csv",
        "bank --scenario bank.toml --out calls.csv",
        "bank --scenario bank.toml --save temporary/../calls.csv",
        "bank --log log('~/calls.csv') --table calls.csv",
        "staff --scenario bank.toml --plan bank.toml",
        "fit calls.csv --set-aside ~/calls.csv",
    ],
)
def test_output_is_rejected_when_it_is_an_input(run_failing_cli, command_line):
    py_compile.compile("helper.py")  # an import then does not open the source

    stderr = run_failing_cli(command_line)

    assert "it is an input of this command" in stderr
    assert {name: Path(name).read_text() for name in INPUT_FILES} == INPUT_FILES
    assert count_runs() <= 1


@requires_posix
@pytest.mark.parametrize("create_link", [os.symlink, os.link])
def test_output_is_rejected_when_it_is_a_link_to_an_input(run_failing_cli, create_link):
    create_link("calls.csv", "link.csv")

    assert "it is an input" in run_failing_cli("bank --scenario bank.toml --out link.csv")


@pytest.mark.parametrize("command", ["load store", "run counter.py --store store"])
def test_output_is_rejected_when_it_is_a_chunk_of_the_store(run_cli, run_failing_cli, command):
    run_cli("run counter.py --store store")
    [chunk_path] = Path("store").glob("*.parquet")

    assert "it is an input" in run_failing_cli(f"{command} --out {chunk_path}")


@requires_posix
@pytest.mark.parametrize("input_path", ["mazes/first.txt", "helper.py"])
def test_mms_output_is_rejected_when_it_is_a_maze_or_the_solver(run_failing_cli, input_path):
    Path("mazes").mkdir()
    Maze.generate(seed=0).write("mazes/first.txt")
    Path("link.csv").symlink_to(input_path)

    assert "it is an input" in run_failing_cli(f"mms mazes --out link.csv -- {sys.executable} helper.py")


def test_runs_are_kept_elsewhere_when_later_replication_reads_the_output(run_failing_cli):
    stderr = run_failing_cli("run reader.py --reading-rep 2 --reps 4 --out calls.csv", expected_exit_status=1)

    assert "it is an input" in stderr
    assert Path("calls.csv").read_text() == INPUT_FILES["calls.csv"]
    assert read_rescued_runs()["total"].tolist() == [1, 2, 3, 4]


def test_save_keeps_data_file_when_single_run_reads_it(run_failing_cli):
    run_failing_cli("run reader.py --save calls.csv", expected_exit_status=1)

    assert Path("calls.csv").read_text() == INPUT_FILES["calls.csv"]
    [new_path] = Path().glob("calls-partial-*")
    assert 'model = "Reader"' in new_path.read_text()


def test_outputs_are_rejected_when_they_name_one_file(run_failing_cli):
    stderr = run_failing_cli("bank --out day.csv --table temporary/../day.csv")

    assert "--out and --table must be different files" in stderr


def test_output_replaces_file_that_is_not_read(run_cli):
    run_cli("run counter.py --reps 2 --out calls.csv")

    assert pd.read_csv("calls.csv")["total"].tolist() == [0, 1]


def test_save_updates_scenario_file(run_cli):
    run_cli("bank --windows 3 --save saved.toml")

    run_cli("bank --scenario saved.toml --close 60 --save ./saved.toml")

    assert tw.load_scenario("saved.toml") == Bank(windows=3, close=60)


@pytest.mark.parametrize(
    ("command_line", "expected_text", "expected_run_count"),
    [
        ("run reader.py --size 1 2 --reps 3 --metric totl", "'total'", 1),
        ("best reader.py --size 1 2 --within 1 --metric totl", "'total'", 1),
        ("run reader.py --size 1 2 --reps 3 --compare size=7", "size: ", 0),
        ("breakdown --reps 100000000 --metric wiat", "'wait'", 0),
    ],
)
def test_misspelt_option_is_rejected_before_study(
    run_failing_cli, command_line, expected_text, expected_run_count
):
    assert expected_text in run_failing_cli(command_line)
    assert count_runs() == expected_run_count


def test_store_resumes_when_output_exists_and_runs_change_a_global(run_cli):
    Path("tally.py").write_text("CALLS = []\ndef simulate(seed):\n    CALLS.append(seed)\n    return seed\n")
    run_cli("run tally.py:simulate --reps 3 --store store --out runs.csv")
    del sys.modules["tally"]

    run_cli("run tally.py:simulate --reps 5 --store store --out runs.csv")

    assert len(pd.read_csv("runs.csv")) == 5


def test_runs_are_kept_when_plot_fails(monkeypatch):
    monkeypatch.setattr("tickwise.analysis.plots.sweep.plot", lambda *_, **__: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        main(["run", "counter.py", "--reps", "3", "--plot", "total.png"])

    assert read_rescued_runs()["total"].tolist() == [0, 1, 2]


@requires_posix
def test_runs_are_kept_when_sigterm_arrives_after_sweep(run_failing_cli, monkeypatch):
    monkeypatch.setattr("tickwise.cli.run.summarize", lambda *_: signal.raise_signal(signal.SIGTERM))

    run_failing_cli("run counter.py --reps 3", expected_exit_status=143)

    assert read_rescued_runs()["total"].tolist() == [0, 1, 2]


@requires_posix
@pytest.mark.parametrize("command", ["run reader.py --reps 5", "estimate reader.py --within 9 --max-reps 5"])
def test_runs_of_all_scenarios_are_kept_when_sigterm_arrives(run_failing_cli, command):
    expected_rows = [[1, rep, 1 + rep] for rep in range(5)] + [[2, rep, 2 + rep] for rep in range(3)]

    run_failing_cli(f"{command} --size 1 2 --terminating-size 2", expected_exit_status=143)

    assert read_rescued_runs()[["size", "rep", "total"]].to_numpy().tolist() == expected_rows


def test_runs_are_written_to_another_directory_when_disk_is_full(run_failing_cli, monkeypatch):
    fail_writes(monkeypatch, lambda path, _: 0 if path.parent.name == "temporary" else errno.ENOSPC)

    stderr = run_failing_cli("run counter.py --reps 3 --out runs.csv", expected_exit_status=1)

    [new_path] = Path("temporary").iterdir()
    assert str(new_path) in stderr
    assert pd.read_csv(new_path)["total"].tolist() == [0, 1, 2]


def test_runs_are_split_when_file_size_is_limited(run_failing_cli, monkeypatch):
    fail_writes(monkeypatch, lambda _, data: errno.EFBIG if len(data) > 100 else 0)

    run_failing_cli("run counter.py --reps 50 --out runs.csv", expected_exit_status=1)

    assert sorted(read_rescued_runs()["total"]) == list(range(50))


def test_runs_are_printed_when_every_disk_is_full(monkeypatch, capsys):
    fail_writes(monkeypatch, lambda *_: errno.ENOSPC)

    exit_status = main(["run", "counter.py", "--reps", "3", "--out", "runs.csv"])

    stdout = capsys.readouterr().out
    assert exit_status == 1
    assert pd.read_csv(io.StringIO(stdout[stdout.index("rep,total") :]))["total"].tolist() == [0, 1, 2]


def test_command_fails_when_model_file_calls_sys_exit(run_failing_cli):
    Path("script.py").write_text("import sys\nsys.exit()")

    assert "sys.exit" in run_failing_cli("run script.py", expected_exit_status=1)


def test_output_is_rejected_when_only_worker_reads_it(run_failing_cli):
    Path("late.py").write_text(
        "def read(seed, size=1):\n    return len(open('calls.csv').read()) if size == 2 else 0\n"
    )

    run_failing_cli("run late.py:read --size 1 2 --reps 2 --jobs 2 --out calls.csv", expected_exit_status=1)

    assert Path("calls.csv").read_text() == INPUT_FILES["calls.csv"]
    assert len(read_rescued_runs()) == 4
