"""Warnings and log records on stderr."""

import logging
from pathlib import Path

import pytest

from tickwise.cli import main
from tickwise.cli.diagnostics import print_diagnostic


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize(
    "statement",
    [
        "logging.getLogger('tickwise.sim').info('queue is %d long', 3)",
        "logging.getLogger('tickwise').warning('queue is 3 long')",
        "warnings.warn('queue is 3 long')",
    ],
)
def test_main_prints_message_once_with_program_name(capsys, statement):
    source = f"import logging, warnings\ndef simulate_queue(seed):\n    {statement}\n    return 1\n"
    Path("script.py").write_text(source)

    assert main(["run", "script.py:simulate_queue"]) == 0
    assert capsys.readouterr().err == "tickwise: queue is 3 long\n"


def test_main_restores_logger_when_command_fails(run_failing_cli):
    logger = logging.getLogger("tickwise")
    expected_configuration = (list(logger.handlers), logger.level, logger.propagate)

    run_failing_cli("bank --windows 0")

    assert (logger.handlers, logger.level, logger.propagate) == expected_configuration


def test_print_diagnostic_replaces_control_characters(capsys):
    print_diagnostic("first\x1b[2J\nsecond")

    assert capsys.readouterr().err == "tickwise: first?[2J\nsecond\n"
