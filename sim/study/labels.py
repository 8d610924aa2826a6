"""Unique index labels for the values of swept parameters."""

from collections import defaultdict
from contextlib import suppress
from numbers import Real
from os import PathLike
from typing import Any

from ..fingerprint.digest import compute_digest
from ..formatting import IndexLabel, make_index_label, shorten_label
from .grid import NamedScenario


class UniqueLabelGenerator:
    """Labels parameter values, and numbers different values that have the same text, such as two lambdas."""

    def __init__(self) -> None:
        self._indexers: dict[tuple[str, str], _ValueIndexer] = defaultdict(_ValueIndexer)

    def get_label(self, name: str, value: Any, raw_value: Any) -> IndexLabel:
        """Return the label of a parameter's `value`, which was `raw_value` before validation."""
        label = shorten_label(make_index_label(value))
        if not isinstance(label, str) or isinstance(value, NamedScenario):
            return label
        if isinstance(raw_value, Real):  # a number that became a Constant belongs on a numeric axis
            return make_index_label(raw_value)
        if isinstance(raw_value, PathLike) and raw_value is value:
            return str(raw_value)
        index = self._indexers[name, label].find_or_add_value(value)
        return f"{label} #{index + 1}" if index else label


class _ValueIndexer:
    """Numbers values in order of appearance. Identical or equal values, or equal digests, share an index."""

    def __init__(self) -> None:
        self._entries_by_id: dict[int, tuple[int, Any]] = {}  # holds the values, so that no ID is reused
        self._index_by_value: dict[Any, int] = {}
        self._index_by_digest: dict[str, int] = {}

    def find_or_add_value(self, value: Any) -> int:
        if id(value) not in self._entries_by_id:
            index = self._find_equal_value(value)
            if index is None:
                index = self._find_or_add_digest(value)
                with suppress(TypeError):  # unhashable
                    self._index_by_value[value] = index
            self._entries_by_id[id(value)] = index, value
        return self._entries_by_id[id(value)][0]

    def _find_equal_value(self, value: Any) -> int | None:
        try:
            return self._index_by_value.get(value)
        except TypeError:  # unhashable
            return None

    def _find_or_add_digest(self, value: Any) -> int:
        if not self._entries_by_id:
            return 0  # most labels have one value, which then needs no digest
        if not self._index_by_digest:
            _, first_value = next(iter(self._entries_by_id.values()))
            self._index_by_digest[compute_digest(first_value)] = 0
        return self._index_by_digest.setdefault(compute_digest(value), len(self._index_by_digest))
