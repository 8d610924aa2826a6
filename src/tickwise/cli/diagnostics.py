"""Errors, warnings and log records, printed to stderr as "tickwise: <message>"."""

import logging
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def replace_control_characters(text: str) -> str:
    """Replace each control character but newline by "?", so an input file cannot control the terminal."""
    return CONTROL_CHARACTER_PATTERN.sub("?", text)


def print_diagnostic(message: object) -> None:
    """Print `message` to stderr after the program name."""
    print(replace_control_characters(f"tickwise: {message}"), file=sys.stderr, flush=True)


@contextmanager
def redirect_diagnostics() -> Iterator[None]:
    """Print Python warnings and the records of the "tickwise" logger as diagnostics inside the block."""
    logger = logging.getLogger("tickwise")
    handler = _DiagnosticHandler()
    previous_level, previous_propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False  # A root handler installed by the user's model would repeat each record.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print_diagnostic(message)
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
        logger.propagate = previous_propagate


class _DiagnosticHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_diagnostic(record.getMessage())
