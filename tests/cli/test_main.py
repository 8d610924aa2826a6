"""The table of commands, error messages and exit statuses."""

import re
from pathlib import Path

import pytest

import tickwise as tw

COMMAND_NAMES = (
    "bank cat-and-mouse micromouse rush-hour run estimate best steady fit staff breakdown theory load mms"
)
RUN_OPTIONS = (
    "reps seed rep until jobs scheduler store out plot metric compare table picture at animate scenario save"
)
SEQUENTIAL_STUDY_OPTIONS = "within metric confidence max-reps seed until jobs scheduler scenario save"
FIT_OPTIONS = (
    "arrival duration unit start end date wait outcome served abandoned days hours every sheet decimal"
    " dayfirst time-format gaps save plot set-aside"
)


def find_table_entries(help_text):
    """Return the first word of each row in the tables of a help page."""
    return set(re.findall(r"^│ [* ]{0,3}(\S+)", help_text, re.MULTILINE))


def test_help_lists_every_command(run_cli):
    help_text = run_cli("--help")

    assert "Usage: tickwise" in help_text
    assert find_table_entries(help_text) >= set(COMMAND_NAMES.split())


@pytest.mark.parametrize(
    ("command", "expected_options"),
    [
        ("bank", f"windows target-wait {RUN_OPTIONS}"),
        ("cat-and-mouse", f"board break-loops watch pace {RUN_OPTIONS}"),
        ("micromouse", f"maze diagonals {RUN_OPTIONS}"),
        ("rush-hour", f"puzzle heuristic {RUN_OPTIONS}"),
        ("run counter.py", f"start-value {RUN_OPTIONS}"),
        ("estimate bank", f"windows {SEQUENTIAL_STUDY_OPTIONS}"),
        ("best bank", f"windows goal out {SEQUENTIAL_STUDY_OPTIONS}"),
        ("steady bank", "windows column confidence seed until"),
        ("fit", FIT_OPTIONS),
        ("staff", "windows share every max-windows seed jobs plan out plot"),
        ("breakdown", "windows by every reps seed jobs out plot metric"),
        ("theory", "windows reps seed jobs"),
        ("load", "out plot metric"),
        ("mms", "out goal timeout reset motion until jobs picture animate"),
    ],
    ids=lambda text: text.split()[0],
)
def test_command_help_lists_options(run_cli, command, expected_options):
    help_text = run_cli(f"{command} --help")

    assert f"Usage: tickwise {command}" in help_text
    assert find_table_entries(help_text) >= {f"--{name}" for name in expected_options.split()}


def test_command_help_explains_model_argument_when_it_is_missing(run_cli):
    help_text = run_cli("run --help")

    assert "Usage: tickwise run MODEL [OPTIONS]" in help_text
    assert "tickwise run MODEL --help" in help_text


def test_version_option_prints_package_version(run_cli):
    assert run_cli("--version").strip() == tw.__version__


@pytest.mark.parametrize(
    ("command_line", "expected_pattern"),
    [
        ("bank --widht 3", "--widht"),
        ("bank --windows 4 0", "windows"),
        ("bank --windows", "--windows requires at least one value"),
        ("bank --gap 0", "gap"),
        ("bank --seed -1", "seed must be"),
        ("bank --rep -1", "rep must be"),
        ("bank --until -1", "until must be"),
        ("bank --service -3", "service"),
        ("bank --reps many", "--reps"),
        ("bank --log absent.csv", "absent.csv"),
        ("bank --log log.csv", "row 2, column 'duration'"),
        ("bank --out absent/runs.csv", "cannot be written: the directory absent is missing"),
        ("bank --save .", "cannot be written: it is a directory"),
        ("bank --plot wait.doc", "must end in .png.* got 'wait.doc'"),
        ("bank --reps 50 --metric wiat", "[Dd]id you mean 'wait'"),
        ("bank --metric wiat", "[Dd]id you mean 'wait'"),
        ("bank --windows 4 5 --animate a.gif", "--animate requires a single run"),
        ("bank --windows 4 5 --save bank.toml", "--save requires a single scenario, .* windows"),
        ("bank --compare windows=4", "--compare must be NAME=VALUE.* swept parameter"),
        ("bnak", "bnak"),
        ("breakdown --every 1e-320", "every"),
        ("cat-and-mouse --watch --pace 4000", "--pace must be between 0 and 3600 seconds, got 4000"),
        ("staff plan.toml", "got 'plan.toml'.* --scenario"),
        ("rush-hour --puzzle AA.B/RR.B/..../....", "red car"),
        ("micromouse --motion Motion(top_speed=2.5,base_speed=0.5)", "millimetres"),
        ("mms maze.txt", "requires COMMAND"),
        ("run", "run requires MODEL"),
        ("run absent.py:Model", "no such file"),
        ("run broken.py:Model", "broken.py, line 1: NameError"),
        ("run counter.py:counter", "[Dd]id you mean 'Counter'"),
        ("run counter.py --table table.csv", "--table requires a run that records a table"),
        ("load .", "no stored runs"),
        ("fit log.csv", "log.csv"),
        ("theory", "Poisson"),
    ],
)
def test_main_prints_one_message_when_input_is_invalid(run_failing_cli, command_line, expected_pattern):
    Path("log.csv").write_text("arrival,duration\n1,x\n")
    Path("broken.py").write_text("undefined_name")

    stderr = run_failing_cli(command_line, expected_exit_status=2)

    assert re.search(expected_pattern, stderr)
    assert stderr.count("tickwise: ") == 1


def test_main_prints_one_message_when_replication_fails(run_failing_cli):
    stderr = run_failing_cli("run counter.py --failing-rep 0", expected_exit_status=1)

    assert "seed=0, rep=0 failed" in stderr
    assert stderr.count("tickwise: ") == 1
