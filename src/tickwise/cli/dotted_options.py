"""Options with a dotted name, such as `--service.mean 4 5`. They are too many to declare to cyclopts."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

from ..sim.errors import InputError
from ..sim.notation import parse_literal
from .model_loader import load_function

_DOTTED_OPTION_PATTERN = re.compile(r"--(?P<name>(?P<root>[\w-]+)\.[^=]*)(?:=(?P<value>.*))?", re.DOTALL)
_OPTION_PATTERN = re.compile(r"-(?![\d.]|inf$)")  # a negative number is a value
_KEYWORD_VALUES = {"true": True, "false": False, "none": None}


def extract_dotted_options(
    tokens: Sequence[str], field_names: Container[str]
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the text of each dotted option of a field, and the other tokens."""
    texts_by_name: dict[str, list[str]] = {}
    other_tokens = []
    index = 0
    while index < len(tokens):
        match = _DOTTED_OPTION_PATTERN.fullmatch(tokens[index])
        if match and match["root"].replace("-", "_") in field_names:
            texts = list(takewhile(lambda token: not _OPTION_PATTERN.match(token), tokens[index + 1 :]))
            index += len(texts)
            if match["value"] is not None:
                texts.insert(0, match["value"])
            texts_by_name.setdefault(match["name"].replace("-", "_"), []).extend(texts)
        else:
            other_tokens.append(tokens[index])
        index += 1
    return texts_by_name, other_tokens


def parse_part_value(text: str) -> Any:
    """Parse a literal or a FILE.py:function. Other text is left to the value that it becomes a part of."""
    if ".py:" in text:
        return load_function(text)
    with suppress(InputError):
        return parse_literal(text)
    return _KEYWORD_VALUES.get(text.lower(), text)
