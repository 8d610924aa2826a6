"""Comparison of a parameter value with a reconstruction of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..distributions import ScipyDistribution
from ..notation import SerializableValue
from ..parameters import Parameters
from .digest import compute_digest


def are_equivalent(first: Any, second: Any) -> bool:
    """Return whether two values have the same types and content.

    `==` alone is insufficient, because many classes compare by identity. Digests alone are too strict: they
    distinguish NumPy scalars from Python's, and depend on the order of a dict.
    """
    first, second = (value.item() if isinstance(value, np.generic) else value for value in (first, second))
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(are_equivalent(first[key], second[key]) for key in first)
    if type(first) in (list, tuple) and type(second) in (list, tuple):
        return len(first) == len(second) and all(map(are_equivalent, first, second, strict=True))
    if type(first) is not type(second):
        return False
    if isinstance(first, Parameters):
        return are_equivalent(first.get_explicit_params(), second.get_explicit_params())
    if isinstance(first, ScipyDistribution):
        return are_equivalent(_describe_scipy_distribution(first), _describe_scipy_distribution(second))
    if isinstance(first, str | int | SerializableValue) and type(first).__eq__ is not object.__eq__:
        return bool(first == second)  # the digest of a serializable value would miss what its text omits
    return compute_digest(first) == compute_digest(second)


def _describe_scipy_distribution(distribution: ScipyDistribution) -> list[Any]:
    frozen = distribution.frozen
    return [type(frozen.dist), frozen.args, frozen.kwds, distribution.support]  # any family can have any name
