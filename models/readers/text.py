"""Size-limited file reading, text decoding and CSV row splitting."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import charset_normalizer

from ...sim.errors import InputError

type FilePath = str | PathLike[str]
type NumberedRow = tuple[int, list[str]]
"""The 1-based line number of a row, and its cells."""

MEGABYTE = 2**20
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""The supported encodings, in order of preference."""
CSV_DELIMITERS = ",;\t|"


def read_bounded_bytes(path: FilePath, max_bytes: int) -> bytes:
    """Read the file at `path`, or raise `InputError` if it is unreadable or larger than `max_bytes`."""
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes // MEGABYTE} MB")
    return data


def decode_text(data: bytes) -> str:
    """Decode `data` with the first of `ENCODINGS` that is valid for it."""
    # The library's ranking is ignored, because it scores ASCII art and numeric columns as noise.
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=100)
    if not matches:
        raise InputError("is not a text file in UTF-8, UTF-16, UTF-32 or Windows-1252; save it as UTF-8")
    return str(min(matches, key=lambda match: ENCODINGS.index(match.encoding)))


def read_csv_rows(text: str, delimiter: str) -> Iterator[NumberedRow]:
    """Yield the non-empty rows of CSV `text`, with the whitespace around each cell stripped."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    first_line = 1
    try:
        for row in reader:
            is_multiline = reader.line_num > first_line
            if is_multiline and _has_unclosed_quote(row, delimiter):
                raise InputError(f"line {first_line}: unclosed quote; the cell includes the following rows")
            first_line = reader.line_num + 1
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {first_line}: {error}; check for an unclosed quote") from None


def _has_unclosed_quote(row: list[str], delimiter: str) -> bool:
    """Return whether a multiline cell contains a line with a digit and as many delimiters as a data row."""
    min_delimiter_count = max(1, len(row) - 1)
    continuation_lines = (line for cell in row for line in cell.split("\n")[1:])
    return any(
        line.count(delimiter) >= min_delimiter_count and re.search(r"\d", line) for line in continuation_lines
    )


@contextmanager
def prefix_input_errors(location: object) -> Iterator[None]:
    """Prefix the message of any `InputError` raised in the block with `location`, such as a file name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
