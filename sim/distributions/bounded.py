"""Parametric distributions with a minimum and a maximum."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from .base import Distribution, Sample


@dataclass(frozen=True)
class Uniform(Distribution):
    """The continuous uniform distribution.

    Parameters
    ----------
    low
        The minimum.
    high
        The maximum, at least `low`.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Uniform(4, 9).mean
    6.5
    """

    low: float
    high: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_constraint(self.low <= self.high, "low must be at most high")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return rng.uniform(self.low, self.high, size)

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def moments(self) -> tuple[float, float]:
        return (self.low + self.high) / 2, (self.high - self.low) / sqrt(12)


@dataclass(frozen=True)
class Integers(Uniform):
    """The discrete uniform distribution on a range of integers.

    Parameters
    ----------
    low
        The minimum, inclusive.
    high
        The maximum, inclusive.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Integers(1, 6).mean
    3.5
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_constraint(isinstance(self.high + self.low, int), "low and high must be integers")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        # One uniform number per sample keeps scenarios with other bounds synchronized; rng.integers does not.
        return self.low + (rng.random(size) * (self.high - self.low + 1)).astype(np.int64)

    @property
    def moments(self) -> tuple[float, float]:
        return (self.low + self.high) / 2, sqrt(((self.high - self.low + 1) ** 2 - 1) / 12)


@dataclass(frozen=True)
class Triangular(Distribution):
    """The triangular distribution.

    Parameters
    ----------
    low
        The minimum.
    mode
        The most likely value, in [`low`, `high`].
    high
        The maximum, greater than `low`.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Triangular(1, 2, 6).mean
    3.0
    """

    low: float
    mode: float
    high: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_constraint(self.low <= self.mode <= self.high, "mode must be between low and high")
        self._check_constraint(self.low < self.high, "low must be less than high")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return rng.triangular(self.low, self.mode, self.high, size)

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def moments(self) -> tuple[float, float]:
        left_width, right_width = self.mode - self.low, self.high - self.mode
        variance = (left_width * left_width + left_width * right_width + right_width * right_width) / 18
        return (self.low + self.mode + self.high) / 3, sqrt(variance)


@dataclass(frozen=True)
class Bernoulli(Distribution):
    """The Bernoulli distribution: 1 with probability `p`, and otherwise 0.

    Parameters
    ----------
    p
        The probability of 1, in [0, 1].

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Bernoulli(0.5).moments
    (0.5, 0.5)
    """

    p: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_constraint(0 <= self.p <= 1, "p must be between 0 and 1")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return (rng.random(size) < self.p).astype(np.int64)

    @property
    def support(self) -> tuple[float, float]:
        return int(self.p == 1), int(self.p > 0)

    @property
    def moments(self) -> tuple[float, float]:
        return self.p, sqrt(self.p * (1 - self.p))
