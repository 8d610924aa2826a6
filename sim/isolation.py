"""Copies of mutable parameter values, so that what one run does to them cannot reach the next."""

import io
import pickle
import random
from collections.abc import Mapping
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from .notation import SerializableValue

_ATOMIC_TYPES = frozenset([type(None), bool, int, float, complex, str, bytes, range, object])
_IMMUTABLE_TYPES = (
    SerializableValue,
    type,
    FunctionType,
    BuiltinFunctionType,
    ModuleType,
    PurePath,
    np.generic,
)
# A copy would give every run the same numbers. Shared, a generator that is used fails the study's replay.
_GENERATOR_TYPES = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_SHARED_TYPES = _IMMUTABLE_TYPES + _GENERATOR_TYPES
_IMMUTABLE_PACKAGES = ("tickwise.", "scipy.stats.")


def copy_mutable_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return deep copies of those `values` that are mutable, by name."""
    return {name: _copy_value(value) for name, value in values.items() if not _is_shared(value)}


def _is_shared(value: object) -> bool:
    if type(value) in _ATOMIC_TYPES or isinstance(value, _SHARED_TYPES):
        return True
    if type(value).__eq__ is object.__eq__:  # a copy would not equal the original
        return True
    if type(value) is tuple:
        return _ATOMIC_TYPES.issuperset(map(type, value)) or all(map(_is_shared, value))
    if isinstance(value, np.ndarray):
        return not value.flags.writeable
    return type(value).__module__.startswith(_IMMUTABLE_PACKAGES)


def _copy_value(value: object) -> Any:
    """Copy `value` through pickle which, unlike `copy.deepcopy`, can be told what to share."""
    if type(value) is list and _ATOMIC_TYPES.issuperset(map(type, value)):
        return value.copy()
    buffer = io.BytesIO()
    pickler = _SharingPickler(buffer)
    try:
        pickler.dump(value)
        buffer.seek(0)
        return _SharingUnpickler(buffer, pickler.replacements).load()
    except Exception:  # it holds a resource, such as a lock or a connection
        return value


class _SharingPickler(pickle.Pickler):
    """Writes an index into `replacements` for each value that is not to be pickled."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.replacements: list[Any] = []

    def reducer_override(self, value: Any) -> Any:  # pickle does not call this for built-in containers
        if value is _get_replacement:
            return NotImplemented
        if _is_shared(value):
            self.replacements.append(value)
        elif isinstance(value, pd.DataFrame | pd.Series):
            self.replacements.append(value.copy(deep=False))  # pandas copies the data on the first write
        elif type(value) is np.ndarray and value.dtype != object:
            self.replacements.append(value.copy())
        else:
            return NotImplemented
        return _get_replacement, (len(self.replacements) - 1,)


class _SharingUnpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, replacements: list[Any]) -> None:
        super().__init__(file)
        self._replacements = replacements

    def find_class(self, module: str, name: str) -> Any:
        # Every other class and function is shared, so this is the only one that is looked up by name.
        return self._replacements.__getitem__


def _get_replacement(index: int) -> None:
    """Stand for the lookup of a replacement, which `_SharingUnpickler` provides."""
