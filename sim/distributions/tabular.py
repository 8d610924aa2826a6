"""Distributions that are given by a list of values, or by a weight for each value."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np

from ..arrays import FloatArray
from ..errors import InputError
from ..formatting import truncate_repr
from ..validation import is_finite_number, validate_finite_number, validate_finite_numbers
from .base import Distribution, Sample, compute_moment_deviations

_HASHED_VALUE_COUNT = 8
"""A distribution is hashed in every run, so its hash must take O(1) time."""
_MAX_REPR_VALUE_COUNT = 100


@dataclass(frozen=True, init=False, repr=False)
class Empirical(Distribution):
    """The empirical distribution of a data set or a frequency table.

    Parameters
    ----------
    values
        The observations, each of which is sampled with equal probability, or a dict `{value: weight}`.
        Weights are non-negative, and need not sum to 1. A pandas Series is a list of observations.

    Attributes
    ----------
    weights
        The weight of each of `values`, or None for a list of observations.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Empirical([2, 2, 5]).mean
    3.0
    >>> tw.Empirical({1: 0.75, 10: 0.25}).mean
    3.25
    """

    values: Sequence[float]
    weights: tuple[float, ...] | None = field(default=None, init=False)

    def __init__(self, values: Sequence[float] | Mapping[Any, float]) -> None:
        vars(self).update(values=values)
        self.__post_init__()

    def __post_init__(self) -> None:
        values: Any = self.values
        if isinstance(values, Mapping):
            weights = _validate_weights("Empirical: values", values)
            numbers = [validate_finite_number("Empirical: each key of values", value) for value in values]
            values, weights = zip(*sorted(zip(numbers, weights)))
            vars(self).update(weights=weights)
        vars(self).update(values=validate_finite_numbers("Empirical: values", values))

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        if self.weights is None:
            return self._sorted_values[(rng.random(size) * len(self.values)).astype(np.intp)]
        return self._sorted_values[self._weight_table.sample_indices(rng, size)]

    @property
    def support(self) -> tuple[float, float]:
        if self.weights is None:
            return self._sorted_values[0].item(), self._sorted_values[-1].item()
        return self._weight_table.compute_support(self._sorted_values)

    @property
    def moments(self) -> tuple[float, float]:
        if self.weights is None:
            return float(self._sorted_values.mean()), float(self._sorted_values.std())
        return self._weight_table.compute_moments(self._sorted_values)

    @cached_property
    def _sorted_values(self) -> Sample:
        return np.sort(self.values)

    @cached_property
    def _weight_table(self) -> _WeightTable:
        return _WeightTable(self.weights or ())

    def _get_argument(self, max_count: int | None = None) -> list[float] | dict[float, float]:
        values = self.values[:max_count]
        return list(values) if self.weights is None else dict(zip(values, self.weights))

    def __hash__(self) -> int:
        return hash((len(self.values), self.values[:_HASHED_VALUE_COUNT]))

    def __str__(self) -> str:
        return f"empirical({self._get_argument()})"

    def __repr__(self) -> str:
        return f"Empirical({truncate_repr(self._get_argument(_MAX_REPR_VALUE_COUNT))})"


@dataclass(frozen=True, init=False, repr=False)
class Categorical(Distribution):
    """A random choice among labels, such as the routes through a system.

    Parameters
    ----------
    weights
        A dict `{label: weight}`. A label is any hashable value, and is sampled as it is. Weights are
        non-negative, and need not sum to 1. Scenarios share random numbers if their labels have one order.

    Attributes
    ----------
    labels, weights
        The keys and the values of the dict, as tuples.

    Notes
    -----
    `mean`, `sd` and `support` exist only if every label is a number. Text notation and scenario files
    require labels that are Python literals.

    Examples
    --------
    >>> import numpy as np
    >>> import tickwise as tw
    >>> destination = tw.Categorical({"rehab": 0.24, "home": 0.76})
    >>> destination.sample(np.random.default_rng(0), 3).tolist()
    ['home', 'home', 'rehab']
    """

    labels: tuple[Hashable, ...]
    weights: tuple[float, ...]
    _label_types: tuple[type, ...]  # compared, because 1 == 1.0 == True

    def __init__(self, weights: Mapping[Any, float]) -> None:
        if not isinstance(weights, Mapping):
            raise InputError(
                "Categorical: weights must be a dict such as {'rehab': 0.24, 'home': 0.76}, "
                f"got {truncate_repr(weights)}"
            )
        labels = tuple(
            label.item() if isinstance(label, np.str_ | np.number | np.bool) else label for label in weights
        )
        vars(self).update(
            labels=labels,
            weights=_validate_weights("Categorical: weights", weights),
            _label_types=tuple(map(type, labels)),
        )
        has_nan = any(isinstance(label, float) and np.isnan(label) for label in labels)
        self._check_constraint(not has_nan, "labels must not be NaN")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return self._label_array[self._weight_table.sample_indices(rng, size)]

    @cached_property
    def is_numeric(self) -> bool:
        return all(map(is_finite_number, self.labels))

    @property
    def support(self) -> tuple[float, float]:
        return self._weight_table.compute_support(self._get_numeric_labels())

    @property
    def moments(self) -> tuple[float, float]:
        return self._weight_table.compute_moments(self._get_numeric_labels())

    def compute_deviations(self, samples: Sample) -> FloatArray | None:
        if self.is_numeric:
            return super().compute_deviations(samples)
        index_by_label = {label: index for index, label in enumerate(self.labels)}
        indices = np.fromiter(map(index_by_label.__getitem__, samples), float, len(samples))
        moments = self._weight_table.compute_moments(np.arange(len(self.labels)))
        return compute_moment_deviations(indices, *moments)

    @cached_property
    def _label_array(self) -> Sample:
        return np.fromiter(self.labels, dtype=object)  # np.array would unpack tuples

    @cached_property
    def _weight_table(self) -> _WeightTable:
        return _WeightTable(self.weights)

    def _get_numeric_labels(self) -> Sample:
        self._check_constraint(self.is_numeric, "mean, sd and support require numeric labels")
        return self._label_array.astype(float)

    def __hash__(self) -> int:
        return hash(self.weights[:_HASHED_VALUE_COUNT])

    def __str__(self) -> str:
        return f"categorical({dict(zip(self.labels, self.weights))})"

    def __repr__(self) -> str:
        return f"Categorical({truncate_repr(dict(zip(self.labels[:_MAX_REPR_VALUE_COUNT], self.weights)))})"


class _WeightTable:
    """The probabilities of the indices 0, 1, 2 and so on."""

    def __init__(self, weights: Sequence[float]) -> None:
        cumulative_weights = np.cumsum(weights, dtype=float)
        self._probabilities = np.array(weights, dtype=float) / cumulative_weights[-1]
        self._cdf = cumulative_weights / cumulative_weights[-1]

    def sample_indices(self, rng: np.random.Generator, size: int) -> Sample:
        # Inversion keeps scenarios with other weights synchronized.
        indices: Sample = self._cdf.searchsorted(rng.random(size), side="right")
        return indices

    def compute_support(self, values: Sample) -> tuple[float, float]:
        possible_values = values[self._probabilities > 0]
        return possible_values.min().item(), possible_values.max().item()

    def compute_moments(self, values: Sample) -> tuple[float, float]:
        mean = float(self._probabilities @ values)
        return mean, sqrt(self._probabilities @ (values - mean) ** 2)


def _validate_weights(name: str, weights_by_key: Mapping[Any, float]) -> tuple[float, ...]:
    weights = []
    for key, raw_weight in weights_by_key.items():
        weight = validate_finite_number(f"{name}[{key!r}]", raw_weight)
        if weight < 0:
            raise InputError(f"{name}[{key!r}] must be a non-negative weight, got {weight}")
        weights.append(weight)
    if not any(weights):
        raise InputError(f"{name} must have a weight greater than 0, got {truncate_repr(weights_by_key)}")
    return tuple(weights)
