"""Short, distinct and literal labels for parameter values and names.

A long label keeps its beginning and the tokens at which it differs from the other labels:

    schedule([4, 4, 5, 5, 6, 6, 5, 3], every=60)  ->  schedule([4, 4…6, 5, 3], every=…
    schedule([4, 4, 5, 5, 6, 6, 5, 4], every=60)  ->  schedule([4, 4…6, 5, 4], every=…
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from ...sim import look

MAX_LABEL_LENGTH = 32
MAX_SERIES_LABEL_LENGTH = 48
MIN_LABEL_LENGTH = 12
FLOAT_DIGIT_COUNTS = range(6, 18)
TOKEN_PATTERN = re.compile(r"\d{1,17}(?:\.\d{1,17})?|[^\W\d_]{1,12}|.")
"""A number, a word or any other character. Part of a number would read as another number."""


def format_labels(values: Iterable[object], max_length: int = MAX_LABEL_LENGTH) -> list[str]:
    """Format each value as one line without mathtext. Different values get different labels.

    A label exceeds `max_length` only as far as necessary to distinguish it.
    """
    values = list(values)
    distinct_values = {repr(value): value for value in values}
    texts = shorten_texts(_format_values(list(distinct_values.values())), max_length)
    labels = dict(zip(distinct_values, texts))
    return [look.escape_mathtext(labels[repr(value)]) for value in values]


def format_series_labels(series_values: Sequence[Sequence[object]]) -> list[str]:
    """Format a distinct legend entry for each series, from its values of the same parameters."""
    columns = list(zip(*series_values))
    if not columns:
        return [""] * len(series_values)
    for max_length in range(MAX_LABEL_LENGTH, MIN_LABEL_LENGTH - 1, -4):
        labels = [", ".join(row) for row in zip(*(format_labels(column, max_length) for column in columns))]
        if max(map(len, labels)) <= MAX_SERIES_LABEL_LENGTH:
            break
    return _number_duplicates(labels)


def _format_values(values: list[object]) -> list[str]:
    """Format `values` in full, with as many digits as are needed to distinguish the floats."""
    floats = [value for value in values if isinstance(value, float)]
    digit_count = next(
        (count for count in FLOAT_DIGIT_COUNTS if len({f"{v:.{count}g}" for v in floats}) == len(floats)),
        FLOAT_DIGIT_COUNTS[0],
    )
    texts = [
        f"{value:.{digit_count}g}" if isinstance(value, float) else " ".join(str(value).split())
        for value in values
    ]
    # Quotes show the difference between 1 and "1", or between strings that differ in whitespace.
    text_counts = Counter(texts)
    return [
        repr(value) if isinstance(value, str) and (not text or text_counts[text] > 1) else text
        for value, text in zip(values, texts)
    ]


def shorten_texts(texts: list[str], max_length: int) -> list[str]:
    """Shorten `texts` to about `max_length` characters each, such that all results differ."""
    if all(len(text) <= max_length for text in texts):
        return _number_duplicates(texts)
    token_lists = [tuple(TOKEN_PATTERN.findall(text)) for text in texts]
    prefix_counts = Counter(tokens[:end] for tokens in token_lists for end in range(len(tokens) + 1))
    shortened = []
    for text, tokens in zip(texts, token_lists):
        branch_indices = [
            index
            for index in range(len(tokens))
            if prefix_counts[tokens[: index + 1]] < prefix_counts[tokens[:index]]
        ]
        if prefix_counts[tokens] > 1:  # Another text continues where this one ends.
            branch_indices.append(len(tokens) - 1)
        is_short = len(text) <= max_length
        shortened.append(text if is_short else _elide_tokens(tokens, {0, *branch_indices}, max_length))
    return _number_duplicates(shortened)


def _elide_tokens(tokens: Sequence[str], required_indices: set[int], max_length: int) -> str:
    """Join the tokens at `required_indices`, and as many of their neighbours as fit in `max_length`."""
    distances = [min(abs(index - other) for other in required_indices) for index in range(len(tokens))]
    kept_indices = set(required_indices)
    for index in sorted(range(len(tokens)), key=distances.__getitem__):
        if distances[index] > 0 and len(_join_tokens(tokens, kept_indices | {index})) > max_length:
            break
        kept_indices.add(index)
    return _join_tokens(tokens, kept_indices)


def _join_tokens(tokens: Sequence[str], kept_indices: set[int]) -> str:
    """Join the tokens at `kept_indices`, with an ellipsis for each gap of more than one character."""
    parts = []
    for is_kept, indices in groupby(range(len(tokens)), key=kept_indices.__contains__):
        text = "".join(tokens[index] for index in indices)
        parts.append(text if is_kept or len(text) == 1 else "…")
    return "".join(parts)


def _number_duplicates(texts: list[str]) -> list[str]:
    text_counts = Counter(texts)
    return [text if text_counts[text] == 1 else f"{text} #{number}" for number, text in enumerate(texts, 1)]
