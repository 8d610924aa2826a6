"""Look-up, recognition and pickling of scipy.stats objects, without importing scipy at start-up."""

import copyreg
import re
import sys
from typing import Any

from ..errors import InputError

_RANDOM_VARIABLE_METHODS = ("icdf", "sample", "standard_deviation", "support")


def get_scipy_family(name: str) -> Any:
    """Return the scipy.stats family `name`, which is called to create a frozen distribution."""
    from scipy import stats  # takes half a second to import

    family = getattr(stats, name, None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise InputError(f"scipy.stats has no distribution {name!r}")
    return family


def is_random_variable(value: object) -> bool:
    """Return whether `value` is a new-style scipy distribution. They have no public base class."""
    return all(hasattr(type(value), name) for name in _RANDOM_VARIABLE_METHODS)


def is_discrete_variable(variable: object) -> bool:
    """Return whether a random variable takes only integer values."""
    return any(cls.__name__ == "DiscreteDistribution" for cls in type(variable).__mro__)


def format_random_variable(variable: object) -> str:
    """Format a random variable on one line. The text of a `Mixture` has several."""
    text = " ".join(str(variable).split())
    return re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", text)


def register_scipy_reducer() -> None:
    """Make `stats.Normal` safe to pickle and copy, if scipy.stats is imported.

    By default it is restored as a `StandardNormal`, because `Normal.__new__` without arguments returns one.
    """
    normal_class = getattr(sys.modules.get("scipy.stats"), "Normal", None)
    if normal_class is not None:
        copyreg.pickle(normal_class, _reduce_without_constructor)


def _reduce_without_constructor(value: object) -> Any:
    return object.__new__, (type(value),), vars(value)
