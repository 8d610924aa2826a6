"""Fixtures that call the command line in this process, in a temporary working directory."""

import sys
from pathlib import Path

import pytest

from tickwise.cli import main

USER_MODELS_SOURCE = '''
import tickwise as tw


class Counter(tw.Model):
    """A model whose metric is its parameter plus the replication index."""

    start_value: int = 0
    failing_rep: int | None = None

    def process(self, env, run):
        if run.rep == self.failing_rep:
            raise ZeroDivisionError("failure requested by the test")

    def measure(self, run):
        return {"total": self.start_value + run.rep}
'''


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Enter a directory that contains counter.py, and undo the changes that loading a user's file makes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("counter.py").write_text(USER_MODELS_SOURCE)
    yield tmp_path
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)
        sys.modules.pop(f"{path.stem}_", None)


@pytest.fixture
def run_cli(capsys):
    """Provide a function that runs a command, asserts that it succeeds, and returns stdout."""

    def run_command(command_line):
        exit_status = main(command_line.split())
        stdout, stderr = capsys.readouterr()
        assert exit_status == 0, stderr
        return stdout

    return run_command


@pytest.fixture
def run_failing_cli(capsys):
    """Provide a function that runs a command, asserts its exit status, and returns stderr."""

    def run_command(command_line, expected_exit_status=2):
        exit_status = main(command_line.split())
        stderr = capsys.readouterr().err
        assert exit_status == expected_exit_status, stderr
        return stderr

    return run_command
