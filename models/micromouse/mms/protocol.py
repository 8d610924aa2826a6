"""The mms text protocol: parsing of requests and encoding of responses.

Where the source code of mms and its README differ, this module follows the source code.
"""

import re
from enum import StrEnum, auto
from functools import lru_cache

from .annotations import COLOURS_BY_CODE
from .scoring import STAT_NAMES


class Operation(StrEnum):
    """What a request does. The comments list the arguments; an angle is in clockwise multiples of 45°."""

    GET_WIDTH = auto()
    GET_HEIGHT = auto()
    GET_STAT = auto()  # name
    SENSE_WALL = auto()  # angle, half_steps
    MOVE_FORWARD = auto()  # half_steps
    TURN = auto()  # angle
    POLL_RESET = auto()
    ACKNOWLEDGE_RESET = auto()
    SET_COLOUR = auto()  # cell, colour code or None
    SET_TEXT = auto()  # cell, text or None
    SET_WALL = auto()  # cell, heading, is_present
    CLEAR_COLOURS = auto()
    CLEAR_TEXTS = auto()


type Request = tuple[Operation, tuple[object, ...]]
"""An operation and its arguments."""

ACK_RESPONSE = b"ack\n"
CRASH_RESPONSE = b"crash\n"
TRUE_RESPONSE = b"true\n"
FALSE_RESPONSE = b"false\n"

MAX_TEXT_LENGTH = 10
MAX_CACHED_LINE_BYTES = 100
HEADING_CODES = ("n", "e", "s", "w")

_NO_ARGUMENT_COMMANDS: dict[str, Request] = {
    "mazeWidth": (Operation.GET_WIDTH, ()),
    "mazeHeight": (Operation.GET_HEIGHT, ()),
    "turnRight": (Operation.TURN, (2,)),
    "turnRight90": (Operation.TURN, (2,)),
    "turnRight45": (Operation.TURN, (1,)),
    "turnLeft": (Operation.TURN, (-2,)),
    "turnLeft90": (Operation.TURN, (-2,)),
    "turnLeft45": (Operation.TURN, (-1,)),
    "wasReset": (Operation.POLL_RESET, ()),
    "ackReset": (Operation.ACKNOWLEDGE_RESET, ()),
    "clearAllColor": (Operation.CLEAR_COLOURS, ()),
    "clearAllText": (Operation.CLEAR_TEXTS, ()),
}
_SENSOR_DIRECTIONS = ("Front", "FrontRight", "Right", "BackRight", "Back", "BackLeft", "Left", "FrontLeft")
_ANGLE_BY_SENSOR_COMMAND = {f"wall{direction}": angle for angle, direction in enumerate(_SENSOR_DIRECTIONS)}
_HALF_STEPS_BY_MOVE_COMMAND = {"moveForward": 2, "moveForwardHalf": 1}
_DRAWING_COMMAND_PATTERN = re.compile(
    r" *(?P<action>set|clear)(?P<layer>Wall|Color|Text) +(?P<x>[^ ]+) +(?P<y>[^ ]+)(?: (?P<value>.*))?",
    re.DOTALL,
)
_INTEGER_PATTERN = re.compile(r"\s*(?P<sign>[-+]?)0*(?P<digits>[0-9]{1,10})\s*")
_NOT_PRINTABLE_ASCII_PATTERN = re.compile(r"[^ -~]")


def encode_response(value: int | str) -> bytes:
    """Encode `value` as a response line."""
    return f"{value}\n".encode()


def parse_request(line: bytes) -> Request | None:
    """Parse one line of a solver's stdout. Return None if the command is unknown or malformed.

    >>> parse_request(b"moveForward 3")
    (<Operation.MOVE_FORWARD: 'move_forward'>, (6,))
    >>> parse_request(b"turnLeft 2") is None
    True
    """
    return _parse_uncached(line) if len(line) > MAX_CACHED_LINE_BYTES else _parse_cached(line)


def _parse_uncached(line: bytes) -> Request | None:
    text = line.decode(errors="replace")
    match [token for token in text.split(" ") if token]:
        case [name] if name in _NO_ARGUMENT_COMMANDS:
            return _NO_ARGUMENT_COMMANDS[name]
        case [name, *arguments] if name in _ANGLE_BY_SENSOR_COMMAND and len(arguments) <= 1:
            half_steps = max(1, _parse_step_count(arguments))
            return Operation.SENSE_WALL, (_ANGLE_BY_SENSOR_COMMAND[name], half_steps)
        case [name, *arguments] if name in _HALF_STEPS_BY_MOVE_COMMAND and len(arguments) <= 1:
            half_steps = _HALF_STEPS_BY_MOVE_COMMAND[name] * _parse_step_count(arguments)
            return Operation.MOVE_FORWARD, (half_steps,)
        case ["getStat", stat_name] if stat_name in STAT_NAMES:
            return Operation.GET_STAT, (stat_name,)
    return _parse_drawing_command(text)


_parse_cached = lru_cache(maxsize=8192)(_parse_uncached)


def _parse_drawing_command(text: str) -> Request | None:
    fields = _DRAWING_COMMAND_PATTERN.fullmatch(text)
    if fields is None:
        return None
    cell = _parse_int32(fields["x"]), _parse_int32(fields["y"])
    if None in cell:
        return None

    raw_value = fields["value"]
    value = (raw_value or "").strip(" ")
    match fields["action"], fields["layer"]:
        case action, "Wall" if value in HEADING_CODES:
            return Operation.SET_WALL, (cell, HEADING_CODES.index(value), action == "set")
        case "set", "Color" if value in COLOURS_BY_CODE:
            return Operation.SET_COLOUR, (cell, value)
        case "set", "Text" if raw_value is not None:
            printable_text = _NOT_PRINTABLE_ASCII_PATTERN.sub("?", raw_value[:MAX_TEXT_LENGTH])
            return Operation.SET_TEXT, (cell, printable_text)
        case "clear", "Color" if not value:
            return Operation.SET_COLOUR, (cell, None)
        case "clear", "Text" if not value:
            return Operation.SET_TEXT, (cell, None)
    return None


def _parse_step_count(arguments: list[str]) -> int:
    """Parse the optional count of a sensor or move command: 1 if it is absent, 0 if it is invalid."""
    if not arguments:
        return 1
    return _parse_int32(arguments[0]) or 0


def _parse_int32(token: str) -> int | None:
    """Parse a signed 32-bit decimal integer as Qt does. Return None if `token` is not one."""
    fields = _INTEGER_PATTERN.fullmatch(token)
    if fields is None:
        return None
    value = int(fields["sign"] + fields["digits"])
    return value if -(2**31) <= value < 2**31 else None
