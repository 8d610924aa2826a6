"""The base class of the distributions, and the conversion of numbers, text and scipy objects to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

from ..arrays import FloatArray
from ..errors import InputError
from ..formatting import format_unknown_name, truncate_repr
from ..notation import SerializableValue, evaluate_call
from ..validation import validate_finite_number
from .scipy_interop import (
    format_random_variable,
    get_scipy_family,
    is_discrete_variable,
    is_random_variable,
    register_scipy_reducer,
)

type Sample = NDArray[Any]

_DISTRIBUTIONS_BY_NAME: dict[str, type[Distribution]] = {}
"""The built-in distributions, by their name in text notation."""


class Distribution(SerializableValue, ABC):
    """Base class of the distributions, and the type of a model parameter that holds one.

    A parameter of this type also accepts a number, a scipy.stats distribution, or text such as
    `"exponential(15)"` and `"scipy.weibull_min(1.5, scale=3)"`. A subclass is a frozen dataclass that
    defines `sample`, `support` and `moments`.

    Attributes
    ----------
    mean
        The expected value.
    sd
        The standard deviation.

    Examples
    --------
    >>> import tickwise as tw
    >>> service_time = tw.Distribution.of("exponential(15)")
    >>> service_time, service_time.sd, service_time.support
    (Exponential(mean=15), 15, (0, inf))
    """

    mean: float
    sd: float

    @abstractmethod
    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        """Draw independent samples.

        Parameters
        ----------
        rng
            The source of randomness.
        size
            The number of samples.
        """

    @property
    @abstractmethod
    def support(self) -> tuple[float, float]:
        """The minimum and the maximum possible value."""

    @property
    @abstractmethod
    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation."""

    @property
    def is_numeric(self) -> bool:
        """Whether the samples are numbers. If not, `support` and `moments` raise an `InputError`."""
        return True

    def compute_deviations(self, samples: Sample) -> FloatArray | None:
        """Map samples to numbers with expectation 0, which serve as control variates.

        Parameters
        ----------
        samples
            Samples of this distribution.

        Returns
        -------
        numpy.ndarray or None
            Two rows: the deviations from the mean, and their squares minus the variance. None if the
            variance is 0 or not finite, or the samples are not numbers.
        """
        return compute_moment_deviations(samples, *self.moments) if self.is_numeric else None

    if not TYPE_CHECKING:  # a type checker would accept every misspelt attribute

        def __getattr__(self, name):
            # Not properties, because `mean` and `sd` are dataclass fields in some subclasses.
            if name == "mean":
                return self.moments[0]
            if name == "sd":
                return self.moments[1]
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    @classmethod
    def of(cls, value: Any) -> Distribution:
        """Convert `value` to a distribution.

        Parameters
        ----------
        value
            A distribution, its text notation, a number, or a scipy.stats distribution: either a frozen one
            or a random variable such as `stats.Normal(mu=5, sigma=2)`.

        Raises
        ------
        InputError
            If `value` is none of these.
        """
        if isinstance(value, Distribution):
            return value
        if isinstance(value, str):
            return _parse_distribution(value)
        if is_random_variable(value):
            return ScipyRandomVariable(value)
        if hasattr(value, "dist") and hasattr(value, "rvs"):
            return ScipyDistribution(value)
        if isinstance(value, int | float | np.number):
            return Constant(value)  # type: ignore[arg-type]
        raise InputError(
            f"expected a number or a distribution such as Exponential(15), got {truncate_repr(value)}"
        )

    def convert_to_scipy(self) -> Any:
        """Return the equivalent frozen scipy.stats distribution."""
        raise NotImplementedError(f"{type(self).__name__} has no scipy.stats equivalent")

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__.startswith(f"{__package__}.") and not cls.__name__.startswith(("_", "Scipy")):
            _DISTRIBUTIONS_BY_NAME[cls.__name__.lower()] = cls

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            object.__setattr__(self, name, validate_finite_number(f"{type(self).__name__}: {name}", value))

    def __str__(self) -> str:
        values = (str(getattr(self, field.name)) for field in fields(self))  # type: ignore[arg-type]
        return f"{type(self).__name__.lower()}({', '.join(values)})"

    def _check_constraint(self, is_satisfied: bool, constraint: str) -> None:
        if not is_satisfied:
            raise InputError(f"{constraint}, got {self!r}")


@dataclass(frozen=True)
class Constant(Distribution):
    """A degenerate distribution with one value.

    Parameters
    ----------
    value
        The value of every sample.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Constant(3).support
    (3, 3)
    """

    value: float

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return np.full(size, self.value)

    @property
    def support(self) -> tuple[float, float]:
        return self.value, self.value

    @property
    def moments(self) -> tuple[float, float]:
        return self.value, 0

    def __str__(self) -> str:
        return str(self.value)


class ScipyDistribution(Distribution):
    """A frozen scipy.stats distribution. Its text notation is `scipy.weibull_min(1.5, scale=3)`."""

    def __init__(self, frozen: Any) -> None:
        self.frozen = frozen
        self._check_constraint(not np.isnan(self.support).any(), "parameters must be valid in scipy.stats")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return np.asarray(self.frozen.rvs(size=size, random_state=rng))

    @cached_property
    def support(self) -> tuple[float, float]:
        low, high = self.frozen.support()
        return float(low), float(high)

    @cached_property
    def moments(self) -> tuple[float, float]:
        from scipy import stats

        # A model may freeze the same family again in every run, and some moments need numerical integration.
        frozen, family = self.frozen, getattr(stats, str(self.frozen.dist.name), None)
        arguments = *frozen.args, *frozen.kwds.values()
        if type(family) is type(frozen.dist) and all(isinstance(value, Real) for value in arguments):
            return _compute_scipy_moments(family, *frozen.args, **frozen.kwds)
        return _compute_scipy_moments(frozen)

    def convert_to_scipy(self) -> Any:
        return self.frozen

    def __repr__(self) -> str:
        arguments = [str(value) for value in self.frozen.args]
        arguments += [f"{name}={value}" for name, value in self.frozen.kwds.items()]
        return f"scipy.{self.frozen.dist.name}({', '.join(arguments)})"

    __str__ = __repr__


@lru_cache
def _compute_scipy_moments(distribution: Any, /, *args: Any, **kwargs: Any) -> tuple[float, float]:
    return float(distribution.mean(*args, **kwargs)), float(distribution.std(*args, **kwargs))


@dataclass(frozen=True, repr=False)
class ScipyRandomVariable(Distribution):
    """A scipy.stats random variable, such as `stats.Normal(mu=5, sigma=2)`. It has no text notation."""

    variable: Any

    def __post_init__(self) -> None:
        register_scipy_reducer()
        self._check_constraint(np.ndim(self.variable.support()[0]) == 0, "parameters must be scalars")
        self._check_constraint(not np.isnan(self.support).any(), "parameters must be valid in scipy.stats")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        dtype = np.int64 if is_discrete_variable(self.variable) else float  # scipy returns floats for both
        return np.asarray(self.variable.sample(size, rng=rng), dtype=dtype)

    @property
    def support(self) -> tuple[float, float]:
        low, high = self.variable.support()
        return float(low), float(high)

    @cached_property
    def moments(self) -> tuple[float, float]:
        return float(self.variable.mean()), float(self.variable.standard_deviation())

    def __repr__(self) -> str:
        return format_random_variable(self.variable)

    __str__ = __repr__


def _parse_distribution(text: str) -> Distribution:
    with suppress(ValueError):
        return Constant(float(text))
    return evaluate_call(text, "exponential(15)", _get_constructor)


def _get_constructor(name: str) -> Callable[..., Distribution]:
    if name.startswith("scipy."):
        family = get_scipy_family(name.rpartition(".")[2])
        return lambda *args, **kwargs: ScipyDistribution(family(*args, **kwargs))
    constructor = _DISTRIBUTIONS_BY_NAME.get(name.replace("_", ""))
    if constructor is None:
        raise InputError(format_unknown_name("distribution", name, sorted(_DISTRIBUTIONS_BY_NAME)))
    return constructor


def _validate_non_negative(distribution: Distribution) -> Distribution:
    if not distribution.is_numeric:
        raise InputError(f"must have numeric values, got {distribution!r}")
    minimum = distribution.support[0]
    if minimum < 0:
        hint = ". Use Gamma(mean, sd) or LogNormal(mean, sd)." if minimum == -inf else ""
        raise InputError(f"must have non-negative support, got {distribution!r}{hint}")
    return distribution


Duration = Annotated[Distribution, AfterValidator(_validate_non_negative)]
"""The type of a model parameter that holds a `Distribution` with non-negative support."""


def compute_moment_deviations(samples: Sample, mean: float, sd: float) -> FloatArray | None:
    """Compute the result of `Distribution.compute_deviations` from the moments."""
    if not 0 < sd < inf:
        return None
    deviations = np.asarray(samples, dtype=float) - mean
    excess_squares = deviations * deviations - sd * sd
    excess_squares[np.abs(excess_squares) < 1e-12 * sd * sd] = (
        0  # two equally likely values give only rounding
    )
    return np.array([deviations, excess_squares])
