"""Detection of a puzzle file's format from its content."""

import re

from ....sim.errors import InputError
from ..board_state import MAX_SIZE
from .amsterdam import is_amsterdam_csv, parse_amsterdam_board
from .grid import parse_grids
from .princeton import is_princeton_file, parse_princeton_file
from .records import Line, ParsedPuzzle

MAX_LINE_COUNT = 250_000
MAX_LINE_LENGTH = 5000
ROW_SEPARATOR_PATTERN = re.compile(r"(?<=\S{3})/(?=\S{3})")  # the slashes in "XX./.../..."


def parse_puzzles(text: str, size: int | None, origin: int | None) -> list[ParsedPuzzle]:
    """Parse every puzzle in `text`. `size` and `origin` apply to an Amsterdam CSV only."""
    if is_amsterdam_csv(text):
        return [ParsedPuzzle(parse_amsterdam_board(text, size, origin))]
    lines = _split_lines(ROW_SEPARATOR_PATTERN.sub(" ", text))
    return parse_princeton_file(lines) if is_princeton_file(lines) else parse_grids(lines)


def _split_lines(text: str) -> list[Line]:
    """Return the non-empty lines of `text`, and enforce the limits on their number and length."""
    raw_lines = text.splitlines()
    if len(raw_lines) > MAX_LINE_COUNT:
        raise InputError(f"a puzzle file must have at most {MAX_LINE_COUNT:,} lines, got {len(raw_lines):,}")
    stripped_lines = enumerate(map(str.strip, raw_lines), start=1)
    lines = [Line(line_number, line_text) for line_number, line_text in stripped_lines if line_text]
    for line in lines:
        if len(line.text) > MAX_LINE_LENGTH:
            raise InputError(
                f"line {line.number}: must have at most {MAX_LINE_LENGTH:,} characters, "
                f"got {len(line.text):,}. The largest board is {MAX_SIZE}x{MAX_SIZE}."
            )
    return lines
