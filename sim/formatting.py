"""Text for messages, index labels and metric values."""

import difflib
import re
from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from textwrap import shorten
from typing import Any

import numpy as np

type IndexLabel = bool | int | float | str

MAX_LABEL_LENGTH = 1000


def format_unknown_name(category: str, name: object, valid_names: Iterable[object]) -> str:
    """Format the error message for a `name` that is not in `valid_names`.

    >>> format_unknown_name("parameter", "widht", ["width", "height"])
    "unknown parameter 'widht' (did you mean 'width'?); valid names: width, height"
    """
    names = [str(valid_name) for valid_name in valid_names]
    close_matches = difflib.get_close_matches(str(name), names, n=1)
    hint = f" (did you mean {close_matches[0]!r}?)" if close_matches else ""
    return f"unknown {category} {name!r}{hint}; valid names: {', '.join(names) or 'none'}"


def truncate_repr(value: object) -> str:
    """Return `repr(value)`, truncated to fit in a message."""
    return shorten(repr(value)[:500], 100, placeholder=" ...")


def make_index_label(value: Any) -> IndexLabel:
    """Return the number or string that represents `value` in the index of a DataFrame.

    None becomes "None", because `groupby` drops the rows of a missing label.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | int | float):
        return value
    if isinstance(value, partial):
        arguments = [str(make_index_label(argument)) for argument in value.args]
        arguments += [f"{name}={make_index_label(argument)}" for name, argument in value.keywords.items()]
        return f"{make_index_label(value.func)}({', '.join(arguments)})"
    name = getattr(value, "name", None) or getattr(value, "__name__", None)
    if isinstance(name, str):
        return name
    return re.sub(r" at 0x\w+", "", str(value))  # a memory address differs between processes


def shorten_label(label: IndexLabel) -> IndexLabel:
    """Replace a label of more than `MAX_LABEL_LENGTH` characters with its beginning and its checksum."""
    if not isinstance(label, str) or len(label) <= MAX_LABEL_LENGTH:
        return label
    return f"{label[:60]}... {sha256(label.encode(errors='replace')).hexdigest()[:12]}"


def format_metric(value: object) -> str:
    """Format a metric value; a float gets six significant digits."""
    return f"{value:.6g}" if isinstance(value, float) and abs(value) < 1e6 else str(value)
