"""The `command` parameter."""

import sys
from hashlib import sha256

import pytest

import tickwise as tw
from tickwise.models import MmsSolver


def test_command_runs_without_shell_expansion():
    source = "import sys; print(*sys.argv[1:], file=sys.stderr)"

    run = MmsSolver(command=f"'{sys.executable}' -c '{source}' $HOME * ; true").run()

    assert run["log"]["line"].tolist() == ["$HOME * ; true"]


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("./no-such-solver", "must start with an existing, executable program, got './no-such-solver'"),
        ([], r"must be a non-empty string or list, .* got \[\]"),
        (["python", "a\0"], "must not contain a null character"),
        ("python 'a", "must have valid shell quoting, .* No closing quotation"),
    ],
)
def test_command_raises_input_error_when_invalid(command, expected_message):
    with pytest.raises(tw.InputError, match=expected_message):
        MmsSolver(command=command)


def test_command_error_suggests_relative_path_when_program_is_in_working_directory(tmp_path, monkeypatch):
    (tmp_path / "local-solver").touch(mode=0o755)
    monkeypatch.chdir(tmp_path)

    with pytest.raises(tw.InputError, match=r"got 'local-solver'\. Use \./local-solver"):
        MmsSolver(command="local-solver")


def test_serialize_returns_argv_and_file_digests(tmp_path, monkeypatch):
    source = b"print('mazeWidth')"
    (tmp_path / "solver.py").write_bytes(source)
    monkeypatch.chdir(tmp_path)
    expected = {"words": ["env", "solver.py"], "digests": [sha256(source).hexdigest()]}

    command = MmsSolver(command="env solver.py").command

    assert command.serialize() == expected
    assert MmsSolver(command=expected).command == command
