"""The input and output records of the puzzle parsers."""

from typing import NamedTuple

from ..board_state import BoardState


class Line(NamedTuple):
    """A non-empty line without surrounding whitespace, and its 1-based line number."""

    number: int
    text: str


class ParsedPuzzle(NamedTuple):
    """A validated board, and its name if the file has one."""

    state: BoardState
    name: str = ""
